"""`Sweep.plot`."""

from typing import Any

from matplotlib.figure import Figure


def plot(sweep: Any, kind: str, metric: str | None, **settings: Any) -> Figure:
    raise NotImplementedError
