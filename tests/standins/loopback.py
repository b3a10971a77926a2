"""Ports and requests on 127.0.0.1."""

import json
import socket
import subprocess
import urllib.request
from pathlib import Path

from tests.standins.ledger import wait_for


def free_ports(count: int) -> list[int]:
    return [_reserve_port() for _ in range(count)]


def _reserve_port() -> int:
    """A server takes seconds to start, in which another test could be given its port.

    So the port is left with a closed connection (TIME_WAIT). For a minute the kernel gives it
    to nobody, but a server that asks for it by number, with SO_REUSEADDR, gets it.
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        with socket.create_connection(address):
            listener.accept()[0].close()  # the side that closes first keeps the port
        return address[1]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def get_json(url: str, **headers: str) -> dict:
    no_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with no_proxy.open(urllib.request.Request(url, headers=headers), timeout=30) as response:
        return json.load(response)


def wait_for_gateway(server: subprocess.Popen, address: str, log: Path) -> None:
    """Wait until a Dask Gateway answers. Fail at once, with its log, if it exits."""

    def answers() -> bool:
        if server.poll() is not None:
            raise RuntimeError(f"The gateway exited:\n{log.read_text()}")
        try:
            return bool(get_json(f"{address}/api/health"))
        except OSError:
            return False

    wait_for(answers, f"the gateway in {log.parent}")
