"""One sweep in the server's memory."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, field

from ...core.records import Record
from ...core.sweep import Sweep
from ...core.trial import Trial
from ...spec.api.views import Failure
from ...spec.code import Note
from ...store.sweep_folder import SweepFolder


@dataclass
class OpenSweep:
    """A sweep's state, its folder, and what is never written down."""

    sweep: Sweep
    folder: SweepFolder
    secrets: dict[str, str] = field(default_factory=dict)
    unwritten: list[Record] = field(default_factory=list)
    idle_seconds: float = 0.0  # not yet in the journal
    gone: bool = False  # its folder was deleted or renamed, so nothing more is written
    watched: float = 0.0  # when this server was last connected to its cluster
    progress: dict[str, str] = field(default_factory=dict)  # the last report of running trials
    stalled: dict[str, float] = field(default_factory=dict)  # for how long, by trial
    findings: tuple[int, list[Note], list[Failure]] | None = None  # by `results_version`
    halting: asyncio.Event = field(default_factory=asyncio.Event)  # set for a moment as it halts

    def secret_names(self) -> list[str]:
        """The secrets that the launch named, and those that were found in captured objects."""
        return [*self.sweep.spec.options.secrets, *self.sweep.spec.code.secrets]

    def missing_secrets(self) -> list[str]:
        return [name for name in self.secret_names() if name not in self.secrets]

    def env(self) -> dict[str, str]:
        return {**self.sweep.spec.options.env, **self.secrets}

    def storage(self, trial: str = "") -> str | None:
        """The place of the sweep, or of one of its trials, in `storage`."""
        spec = self.sweep.spec
        return f"{spec.storage}/{trial}".rstrip("/") if spec.storage else None

    def key(self, trial: Trial) -> str:
        """Name the newest attempt for agents. The time tells it from a deleted sweep's."""
        assert trial.placement is not None
        return f"{self.sweep.name}/{trial.id}/{trial.attempt}/{trial.placement.started}"
