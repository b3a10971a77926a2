"""An attempt, as the search for the owner of a failure sees it."""

from collections.abc import Mapping
from dataclasses import dataclass

Params = Mapping[str, object]
Value = tuple[str, str]  # a parameter's name, and its value as text

LOSSES_BEFORE_ALONE = 2  # a trial that was lost so often may be what kills its workers
_CANARY = "-canary-"


@dataclass(slots=True, eq=False)
class Run:
    """One attempt. `FailureWatch` fills in the fields that have a default."""

    trial: str
    config: int
    params: Params
    worker: str
    devices: tuple[str, ...]
    started: int = 0  # these two count starts, in place of a clock
    ended: int = 0
    cause: str = ""
    is_probe: bool = False  # it was chosen as the most likely to work
    on_probation: bool = False  # it is the last chance of its devices
    is_pardoned: bool = False  # its trial was queued again at no cost
    worked_elsewhere: bool = False


def values_of(params: Params) -> set[Value]:
    return {(name, repr(value)) for name, value in params.items()}


def canary_id(trial: str, tag: object) -> str:
    """Name a canary: a copy of a trial that has worked. Its result is not used."""
    return f"{trial}{_CANARY}{tag}"


def original_of(trial: str) -> str | None:
    """Give the trial that a canary copies, or None if this is no canary."""
    original, is_canary, _ = trial.partition(_CANARY)
    return original if is_canary else None
