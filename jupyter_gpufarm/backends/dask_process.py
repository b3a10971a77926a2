"""What the Dask processes of local and batch clusters share: keys, an address file and an end.

A Dask scheduler runs what it is sent, and even loopback is open to every user of a machine. So
they speak TLS, with a key that only this user can read.
"""

import asyncio
import signal
from collections.abc import Awaitable
from pathlib import Path
from typing import Any

from distributed import Security


def create_keys(folder: Path) -> None:
    fresh = Security.temporary()
    (folder / "cert.pem").write_text(fresh.tls_ca_file)
    (folder / "key.pem").touch(0o600)
    (folder / "key.pem").write_text(fresh.tls_scheduler_key)


def security(folder: Path) -> Security:
    return security_from(str(folder / "cert.pem"), str(folder / "key.pem"))


def security_from(cert: str, key: str) -> Security:
    """Use one certificate for every role. Give paths, or the texts themselves."""
    files = {
        f"tls_{role}_{kind}": given
        for role in ("client", "scheduler", "worker")
        for kind, given in (("cert", cert), ("key", key))
    }
    return Security(require_encryption=True, tls_ca_file=cert, **files)


def publish_address(folder: Path, address: str) -> None:
    """Tell the server where the scheduler listens. It never reads half of the file."""
    (folder / "address.part").write_text(address)
    (folder / "address.part").rename(folder / "address")


def event_on(*signals: signal.Signals) -> asyncio.Event:
    event = asyncio.Event()
    for number in signals:
        asyncio.get_running_loop().add_signal_handler(number, event.set)
    return event


async def first_of(*waits: Awaitable[Any]) -> None:
    """Wait until one of these has ended. The others go on."""
    await asyncio.wait(map(asyncio.ensure_future, waits), return_when=asyncio.FIRST_COMPLETED)
