"""Reports the printed values of the ranking metric as its curve, for `watcher`."""

from __future__ import annotations

from . import claims
from .printed import EXACT, Label, Printed


class PrintedCurve:
    """Sends the values that `Printed` finds, unless a better source has the metric."""

    def __init__(self, name: str, log: str, first_step: int) -> None:
        self.lines = Printed(name, log)
        self._name, self._first_step = name, first_step
        self._label = EXACT  # that of the points which were sent
        self._seen = self._sent = 0  # counts of points

    def follow(self, may_send: bool) -> None:
        """Send what the previous call found. A better source may come just after a print."""
        self.lines.read(final=False)
        label = self.lines.label()
        if label is None or label.qualifier:  # after "train", a "test" may be yet to come
            return
        seen, self._seen = self._seen, len(self.lines.series[label])
        if may_send and not claims.is_expected(*claims.FITS, claims.WANDB, claims.MLFLOW):
            self._send(label, seen)

    def complete(self, is_the_source: bool) -> None:
        """Send the rest, if the curve was begun or the printed lines give the result."""
        label = self.lines.label()
        if label is not None and (self._sent or is_the_source):
            self._send(label, len(self.lines.series[label]))

    def points(self) -> list[tuple[int, float]]:
        """Return each value with its offset in the log."""
        label = self.lines.label()
        return [] if label is None else [point[:2] for point in self.lines.series[label]]

    def _send(self, label: Label, end: int) -> None:
        if self._sent and label != self._label:
            return
        new = self.lines.series[label][self._sent : end]
        steps = enumerate(new, self._first_step + self._sent)
        claims.offer(claims.PRINTED, [(step, {self._name: point.value}) for step, point in steps])
        self._sent, self._label = self._sent + len(new), label
