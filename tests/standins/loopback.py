"""Ports and requests on 127.0.0.1."""

import json
import socket
import urllib.request

from jupyter_gpufarm.remote.ranks import wiring


def free_ports(count: int) -> list[int]:
    return wiring.free_ports("127.0.0.1", count)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def get_json(url: str, **headers: str) -> dict:
    no_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with no_proxy.open(urllib.request.Request(url, headers=headers), timeout=30) as response:
        return json.load(response)
