"""Real servers and clusters to measure, and ways to time and weigh them."""

import contextlib
import io
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil

import jupyter_gpufarm as gf
from jupyter_gpufarm.client.connection import Connection
from tests.e2e.rig import Rig
from tests.standins.gateway import Gateway
from tests.standins.ledger import wait_for

from . import work
from .run import SLOTS

_LINGER = 3600  # the cluster stays between sweeps


def local(folder: Path, linger: float = _LINGER) -> Rig:
    """Return a context in which `gf` uses a scratch home and CPU slots of this machine."""
    return Rig(folder, {"cpu": {"backend": "local", "cpu_slots": SLOTS, "linger": linger}})


@contextlib.contextmanager
def through_gateway(folder: Path) -> Iterator[Rig]:
    """Have `gf` use a running cluster of a real gateway, whose workers have one stand-in GPU."""
    with Gateway(folder / "gateway", SLOTS, lean=False) as gateway:
        profile = {**gateway.profiles["t4"], "linger": _LINGER}
        with Rig(folder / "farm", {"t4": profile}) as rig:
            reserve(rig)
            yield rig


def reserve(rig: Rig) -> None:
    """Start all the workers, whatever the queue needs, and a plain template on each."""
    Connection(rig.home).send("POST", "clusters", {"profile": "t4", "workers": SLOTS})
    wait_for(lambda: len(rig.devices()) == SLOTS, "the workers", 600)
    warm_up()


def warm_up() -> None:
    sweep(work.empty, 2 * SLOTS)


def sweep(
    function: Callable[..., Any], trials: int, constants: Any = None, **options: Any
) -> tuple[float, gf.Sweep]:
    """Run a sweep and check it. Return the seconds from `launch` to the end, and the sweep."""
    code = function if function.__module__ == "__main__" else work.as_cell(function)
    grid, launch = {"x": range(trials), **(constants or {})}, gf.launch
    with contextlib.redirect_stderr(io.StringIO()):  # its line of progress
        began = time.perf_counter()
        launched = launch(code, grid, **options).wait()
        seconds = time.perf_counter() - began
    table = launched.to_pandas()
    assert set(table["state"]) == {"done"}, table["error"].dropna().unique()
    assert "value" not in table or table["value"].equals(table["x"]), table
    return seconds, launched


def timed(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


@contextlib.contextmanager
def growth(pid: int, tell: Callable[[float], None]) -> Iterator[None]:
    """Tell by how many bytes the memory of a process rose at its highest."""
    process, over = psutil.Process(pid), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not over.wait(0.05):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
    tell(max(*sizes, process.memory_info().rss) - sizes[0])
