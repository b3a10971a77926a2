"""The revisions of a sweep's code, and what follows from a trial's having run an older one."""

from ..spec.code import Note
from ..spec.revision import Revision
from ..spec.sweep_spec import SweepSpec
from . import records
from .trial import Trial
from .versions import compare


class Revisions(list[Revision]):
    """Oldest first, and numbered from 1. The server starts only the newest."""

    def __init__(self, spec: SweepSpec) -> None:
        super().__init__([Revision(code=spec.code, options=spec.options, origin=spec.origin)])
        self.environments: dict[int, records.Environment] = {}  # on each one's first worker

    def numbered(self, number: int | None) -> Revision:
        """Give the revision of this number; for None, the newest."""
        return self[(number or len(self)) - 1]

    def is_outdated(self, trial: Trial) -> bool:
        """Say whether a trial's newest attempt began before the newest revision."""
        return trial.revision < len(self)

    def share_code(self, one: int, other: int | None = None) -> bool:
        return self.numbered(one).code_from == self.numbered(other).code_from

    def checkpoint(self, trial: Trial, number: int | None = None) -> records.Checkpoint | None:
        """Give the checkpoint from which a trial resumes under a revision. Other code has none."""
        return trial.checkpoint if self.share_code(trial.saved_by, number) else None

    def on_checkpoint(self, trial: Trial, record: records.Checkpoint) -> None:
        last = self.checkpoint(trial, trial.revision)
        if record["step"] > (last["step"] if last else 0):
            trial.lost_attempts = 0
        trial.checkpoint, trial.saved_by = record, trial.revision

    def version_notes(self) -> list[Note]:
        """Compare the packages of the newest revision that has reached a worker."""
        if not self.environments:
            return []
        number = max(self.environments)
        return compare(self.numbered(number).code.versions, self.environments[number]["versions"])

    def add_axes(self, names: list[str]) -> None:
        for revision in self[:-1]:
            revision.later_axes = [*revision.later_axes, *names]
