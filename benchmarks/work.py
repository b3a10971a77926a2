"""The trials. Every contender gets them as a notebook's cell would define them."""

import inspect
import linecache
from collections.abc import Callable
from typing import Any

SLEEP = 2.0
SPIKE = 1e6


def as_cell(function: Callable[..., Any], **variables: Any) -> Callable[..., Any]:
    """Define `function` again in `__main__`, so that it travels by value, without this file."""
    source, name = inspect.getsource(function), f"<cell {function.__name__}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    scope: dict[str, Any] = {"__name__": "__main__", "SPIKE": SPIKE, **variables}
    exec(compile(source, name, "exec"), scope)
    defined: Callable[..., Any] = scope[function.__name__]
    return defined


def empty(x: int) -> int:
    return x


def sleeper(x: int, seconds: float) -> int:
    import time

    import torch

    assert torch.__version__
    time.sleep(seconds)
    return x


def sleeper_with_adam(x: int, seconds: float) -> int:
    import time

    import torch

    torch.optim.Adam([torch.zeros(1, requires_grad=True)])
    time.sleep(seconds)
    return x


def on_modelled_gpu(x: int, gpus: str, busy: float, memory: float, steps: int) -> int:
    """Steps of 0.1 s, of which the part `busy` is a turn at the GPU."""
    import time

    from tests.standins.modelled_gpu import Context

    with Context(gpus) as gpu:
        gpu.allocate(memory)
        for _ in range(steps):
            gpu.compute(0.1 * busy)
            time.sleep(0.1 * (1 - busy))
    return x


def reporter(x: int, points: int) -> dict[str, float]:
    """A falling curve with one spike up and one down."""
    import time

    import jupyter_gpufarm as gf

    losses = [1 / (1 + step + x) for step in range(points)]
    losses[points // 3], losses[points // 2] = SPIKE, -SPIKE
    began = time.perf_counter()
    for step, loss in enumerate(losses):
        gf.report(loss=loss, step=step)
    return {"call": (time.perf_counter() - began) / points}


def saver(x: int, seconds: float, files: int, size: int, url: str = "") -> dict[str, float]:
    """Wait as for a GPU, and leave files. With `url`, write them there, as a Dask task must."""
    import os
    import time

    began, outputs = time.time(), {f"out-{n}": os.urandom(size) for n in range(files)}
    for name, data in () if url else outputs.items():
        with open(name, "wb") as file:
            file.write(data)
    time.sleep(max(0.0, began + seconds - time.time()))
    ended = time.time()
    if url:
        import fsspec

        fsspec.filesystem("s3").pipe({f"{url}/{x}/{name}": data for name, data in outputs.items()})
    return {"began": began, "ended": ended}


ONES: Any = None


def reader(x: int) -> int:
    return x * int(ONES[-1 - x])
