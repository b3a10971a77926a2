"""Provides `gf.report` and `gf.trial`, which the user's code calls while it trains.

A process learns of its trial from `GPUFARM_*` variables, so children of any kind do too.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import values
from .trial import reports

if TYPE_CHECKING:
    from pathlib import Path


def report(
    named: Mapping[str, Any] | int | None = None, /, step: Any = None, **metrics: Any
) -> None:
    """Add a point to the curves of this trial: `report(loss=0.3, step=epoch)`.

    Names that aren't identifiers go in a dict: `report({"val/loss": 0.3})`. Without `step`, a
    report follows the last one. Outside a trial the values are checked, and nothing is stored.
    A Matplotlib figure or a PIL image is kept among the outputs, as `figures/<name>-<step>.png`.
    """
    if isinstance(named, Mapping):
        metrics = {**named, **metrics}
        inside = metrics.pop("step", None)
        step = inside if step is None else step
    elif named is not None:
        if step is not None or not metrics:
            raise TypeError("gf.report needs a name for each value, as in gf.report(loss=0.3).")
        step = named
    reports.add(step, metrics)


class Trial:
    """The trial that this code runs in. Outside one it is a stand-in, with temporary folders."""

    def __init__(self) -> None:
        find = os.environ.get
        self.id = find("GPUFARM_TRIAL_ID", "interactive")
        self.seed = int(find("GPUFARM_SEED", "0"))
        self.attempt = int(find("GPUFARM_ATTEMPT", "1"))
        self.devices = [device for device in find("GPUFARM_DEVICES", "").split(",") if device]
        self.rank = int(find("GPUFARM_RANK", "0"))
        self.world_size = int(find("GPUFARM_WORLD_SIZE", "1"))

    @cached_property
    def params(self) -> dict[str, Any]:
        """The configuration of this trial."""
        text = os.environ.get("GPUFARM_PARAMS", "{}")
        if "GPUFARM_PARAMS_FILE" in os.environ:
            with open(os.environ["GPUFARM_PARAMS_FILE"]) as file:
                text = file.read()
        return {name: values.decode(value) for name, value in json.loads(text).items()}

    @cached_property
    def output_dir(self) -> Path:
        """Files written here are kept with the results."""
        return _folder("GPUFARM_OUTPUT_DIR", "gpufarm-outputs-")

    @cached_property
    def checkpoint_dir(self) -> Path:
        """Files written here are there again at the next attempt."""
        return _folder("GPUFARM_CHECKPOINT_DIR", "gpufarm-checkpoint-")

    def __repr__(self) -> str:
        return f"Trial(id={self.id!r}, params={self.params!r}, seed={self.seed})"


_trial: Trial | None = None


def trial() -> Trial:
    """Return the trial that this code runs in, or a usable stand-in outside one."""
    global _trial
    if _trial is None:
        _trial = Trial()
    return _trial


def forget() -> None:
    global _trial
    _trial = None


def _folder(variable: str, prefix: str) -> Path:
    from pathlib import Path

    if variable in os.environ:
        return Path(os.environ[variable])
    import tempfile

    return Path(tempfile.mkdtemp(prefix=prefix))
