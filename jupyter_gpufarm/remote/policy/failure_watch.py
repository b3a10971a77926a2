"""Finds the owner of a sweep's failures: some configurations, a device, or the whole sweep.

Failures in a row put the sweep in doubt. It then runs probes: the queued trials that are most
likely to work. If those fail too and none had a configuration that has worked, a canary repeats a
trial that did. If that fails, on more than one worker, the sweep is broken and must pause.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Mapping

from .device_records import DeviceRecords, Verdict
from .runs import Params, Run, Value, original_of, values_of

AT_THE_START = 3  # equal failures that break a sweep in which nothing has worked
WAIT_FOR_A_WORKER = 60.0  # seconds, if a broken sweep has failed on only one and others are coming
PROBES_WEIGHED = 500  # about how many configurations a probe is chosen from
_MIDWAY = 8
_ON_A_DEVICE = 3
_DOUBT = 2
_HABIT = 3  # a cause that was excused so often is a trait of some configurations
_BY_CHANCE = 1e-4


class FailureWatch:
    """Follows the starts and ends of one sweep's attempts, in the engine or in the relay."""

    def __init__(self) -> None:
        self.worked: dict[int, Params] = {}  # the configurations that have succeeded
        self.is_armed = True  # off from a pause until the next success, so that a resume goes on
        self.has_canary = False  # whether one is running
        self.resets = 0
        self._running: dict[str, Run] = {}
        self._starts = self._successes = 0
        self._excused: Counter[str] = Counter()  # by cause
        self._unproven: list[Run] = []  # excused too, but all trials may have failed since
        self._worked_values: set[Value] = set()
        self._unread: list[Params] = []  # not yet in those, since most sweeps never need them
        self.reset()

    def reset(self) -> None:
        """Give every device and the sweep a new chance."""
        self.resets += 1
        self.devices = DeviceRecords()
        self.streak: deque[Run] = deque(maxlen=100)  # the trials that have failed in a row
        self.in_doubt = self.is_broken = False
        self.wants_canary = False  # then no other trial may start
        self._failed_on: dict[str, tuple[str, ...]] = {}  # by trial

    @property
    def has_failed_everywhere(self) -> bool:
        """Whether it is broken, and another worker would not help."""
        return self.is_broken and len({run.worker for run in self.streak}) > 1

    def add_worked(self, config: int, params: Params) -> None:
        if config not in self.worked:
            self.worked[config] = params
            self._unread.append(params)

    def start(self, run: Run) -> None:
        self._starts += 1
        run.started, run.is_probe = self._starts, self.in_doubt
        in_a_row = self._unlikely(_ON_A_DEVICE)
        run.on_probation = any(self.devices.is_on_probation(d, in_a_row) for d in run.devices)
        self._running[run.trial] = run
        self.has_canary |= original_of(run.trial) is not None

    def end(self, trial: str, outcome: str, cause: str, is_final: bool) -> Verdict:
        """Take in the end of an attempt. `is_final` means that its trial has no retry left."""
        run = self._running.pop(trial, None)
        if original_of(trial):  # it has no second attempt
            outcome, is_final = "failed" if outcome == "lost" else outcome, True
            self.has_canary = False
        if run is None or outcome not in ("done", "failed"):
            return Verdict()
        run.ended, run.cause = self._starts, cause
        verdict = self._succeeded(run) if outcome == "done" else self._failed(run, is_final)
        self._unproven += verdict.excused
        if outcome == "done":  # only a trial that began later shows that the sweep still works
            self._excused.update(f.cause for f in self._unproven if f.ended < run.started)
            self._unproven = [f for f in self._unproven if f.ended >= run.started]
        for pardoned in verdict.pardoned:
            if pardoned in self.streak:
                self.streak.remove(pardoned)
        self._judge()
        return verdict

    def avoided(self, fits_without: Callable[[set[str]], bool], trial: str = "") -> set[str]:
        """Choose the devices that a trial must not get.

        `fits_without` tells whether the workers could hold a trial with some devices left out.
        """
        avoided = set(self.devices.aside)
        if self.is_broken:
            avoided.update(device for run in self.streak for device in run.devices)
        suspects = self.devices.suspects(self._unlikely(_ON_A_DEVICE))
        for devices in (suspects, self._failed_on.get(trial)):
            if devices and fits_without(avoided.union(devices)):
                avoided.update(devices)
        return avoided

    def has_failed_before(self, trial: str) -> bool:
        return trial in self._failed_on

    def probe(self, queued: Mapping[int, Params]) -> int:
        """Choose the configuration most like those that worked, and least like the others."""
        tried = [*self.streak, *(run for run in self._running.values() if run.is_probe)]
        tried_values = {value for run in tried for value in values_of(run.params)}
        worked, guilty = self._values_that_worked(), self._guilty_values()

        def promise(config: int) -> tuple[int, ...]:
            values = values_of(queued[config])
            distance = min(abs(config - run.config) for run in tried)
            likeness = len(values & worked), len(values - tried_values), distance
            return config in self.worked, values.isdisjoint(guilty), *likeness

        return max(queued, key=promise)

    def _succeeded(self, run: Run) -> Verdict:
        # One that began before the failures did says nothing of what has broken since.
        if self.streak and (not self.worked or run.started > self.streak[0].ended):
            if original_of(run.trial):  # so that failures of this kind need no second canary
                self._excused.update(failure.cause for failure in self.streak)
            self.streak.clear()
        self.is_armed |= not self.streak
        self._successes += 1
        self._failed_on.pop(run.trial, None)
        self.add_worked(run.config, run.params)
        busy = (each.worker for each in self._running.values())
        return self.devices.succeeded(run, self._unlikely(_ON_A_DEVICE), busy)

    def _failed(self, run: Run, is_final: bool) -> Verdict:
        self._failed_on[run.trial] = run.devices
        is_usual = self._excused[run.cause] >= _HABIT or run.cause.endswith("out of memory")
        is_expected = is_usual and self.worked and run.config not in self.worked
        if is_final and not is_expected:
            self.streak.append(run)
        return self.devices.failed(run)

    def _judge(self) -> None:
        self.in_doubt = self.is_armed and len(self.streak) >= _DOUBT
        self.is_broken = self.wants_canary = False
        if not self.in_doubt or not any(run.is_probe for run in self.streak):
            return
        is_long = len(self.streak) >= self._unlikely(_MIDWAY)
        if self.worked:
            self.is_broken = is_long and any(run.config in self.worked for run in self.streak)
            self.wants_canary = is_long and not self.is_broken
        else:
            alike = max(Counter(run.cause for run in self.streak).values())
            self.is_broken = is_long or alike >= AT_THE_START

    def _guilty_values(self) -> set[Value]:
        """Find the values that have failed more than once and never worked, though others have."""
        if not self.worked:
            return set()
        counts = Counter(value for run in self.streak for value in values_of(run.params))
        return {value for value, count in counts.items() if count > 1} - self._values_that_worked()

    def _values_that_worked(self) -> set[Value]:
        while self._unread:
            self._worked_values |= values_of(self._unread.pop())
        return self._worked_values

    def _unlikely(self, least: int) -> int:
        """Count the failures in a row that chance would hardly give, at this sweep's usual rate."""
        if not self._excused:
            return least
        failures = self._excused.total()
        rate = failures / (failures + self._successes + _MIDWAY)
        return max(least, math.ceil(math.log(_BY_CHANCE) / math.log(rate)))
