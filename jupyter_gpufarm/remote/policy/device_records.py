"""Tells a bad device from bad luck, by whether the trials that fail on it work elsewhere.

1. After some failures in a row, a device is a suspect and gets no trials.
2. When a trial succeeds elsewhere, those that failed on the suspect are pardoned: they run again.
3. If they fail elsewhere too, it is cleared. If one works, it gets one more trial.
4. If that fails as well, it is set aside.

A worker with many devices may use up the queue before any of them stands out. So step 2 also
takes the failures of an idle worker on which nothing has worked since they began.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..job import GPU_FAULT
from .runs import Run

_RERUNS = 3  # how many of a suspect's trials are pardoned to test it


@dataclass
class Verdict:
    """What follows from the end of an attempt."""

    pardoned: list[Run] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)
    excused: list[Run] = field(default_factory=list)  # failures that were not the device's fault

    def pardon(self, runs: list[Run]) -> None:
        for run in runs:
            if not run.is_pardoned:
                run.is_pardoned = True
                self.pardoned.append(run)


class DeviceRecords:
    """The failures of one sweep on each device since its last success there."""

    def __init__(self) -> None:
        self.aside: set[str] = set()
        self._failures: defaultdict[str, list[Run]] = defaultdict(list)
        self._have_worked: set[str] = set()
        self._last_success: dict[str, int] = {}  # by worker

    def suspects(self, in_a_row: int) -> set[str]:
        """List the devices that are to get no trial until more is known."""
        return {d for d in self._failures if self._stands_out(d, in_a_row) and not self._proved(d)}

    def is_on_probation(self, device: str, in_a_row: int) -> bool:
        known = device in self._failures
        return known and self._stands_out(device, in_a_row) and self._proved(device)

    def succeeded(self, run: Run, in_a_row: int, busy: Iterable[str]) -> Verdict:
        """Take in a success. `busy` has the workers on which trials still run."""
        verdict = Verdict()
        self._last_success[run.worker] = run.ended
        self._have_worked.update(run.devices)
        own = [failure for d in run.devices for failure in self._failures.pop(d, ())]
        self._excuse(own, verdict)
        barren = self._barren_workers(in_a_row).difference(busy) if self._failures else set()
        for device, failures in list(self._failures.items()):
            for failure in failures:
                failure.worked_elsewhere |= failure.trial == run.trial
            if any(f.worked_elsewhere and f.cause == GPU_FAULT for f in failures):
                self._set_aside(device, verdict)
            elif self._stands_out(device, in_a_row) or failures[-1].worker in barren:
                verdict.pardon(failures[-_RERUNS:])
        return verdict

    def failed(self, run: Run) -> Verdict:
        verdict = Verdict()
        if self.aside.intersection(run.devices):  # it had started before they were set aside
            verdict.pardon([run])
            return verdict
        others = (f for d, found in self._failures.items() if d not in run.devices for f in found)
        is_healthy = all(d in self._have_worked and d not in self._failures for d in run.devices)
        if is_healthy and any(failure.trial == run.trial for failure in others):
            self._excuse([run], verdict)
            return verdict
        for device in run.devices:
            self._failures[device].append(run)
            if run.on_probation:
                self._set_aside(device, verdict)
        return verdict

    def _barren_workers(self, in_a_row: int) -> set[str]:
        runs = {run for failures in self._failures.values() for run in failures}
        counts = Counter(r.worker for r in runs if r.started > self._last_success.get(r.worker, 0))
        return {worker for worker, count in counts.items() if count >= in_a_row}

    def _stands_out(self, device: str, in_a_row: int) -> bool:
        failures = self._failures[device]
        return len(failures) >= in_a_row or any(
            failure.is_pardoned or failure.cause == GPU_FAULT for failure in failures
        )

    def _proved(self, device: str) -> bool:
        return any(failure.worked_elsewhere for failure in self._failures[device])

    def _set_aside(self, device: str, verdict: Verdict) -> None:
        self.aside.add(device)
        verdict.set_aside.append(device)
        verdict.pardon(self._failures.pop(device))

    def _excuse(self, runs: list[Run], verdict: Verdict) -> None:
        """Forget failures that happened on a healthy device, and their like on other devices."""
        if not runs:
            return
        trials, causes = {run.trial for run in runs}, [run.cause for run in runs]
        usual = {cause for cause in set(causes) if causes.count(cause) > 1}
        excused = dict.fromkeys(runs)
        for device, failures in list(self._failures.items()):
            excused |= dict.fromkeys(f for f in failures if f.trial in trials or f.cause in usual)
            failures[:] = [failure for failure in failures if failure not in excused]
            if not failures:
                del self._failures[device]
        verdict.excused += excused
