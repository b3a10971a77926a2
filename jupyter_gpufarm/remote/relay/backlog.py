"""Works out which of a sweep's lent trials have yet to run, and how many may start."""

import itertools
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..policy import budget
from ..policy.crowds import Apart, Crowds, Seat
from ..policy.failure_watch import PROBES_WEIGHED, FailureWatch
from ..policy.runs import Run, canary_id, original_of
from ..wire.protocol import Checkpoint, Ended, Ending, LentTrial, Loan, Order, Terms


@dataclass(slots=True)
class _Try:
    """An attempt that the relay has seen."""

    number: int
    revision: int
    outcome: Ending | None = None
    got_further: bool = False  # whether it saved a checkpoint of a later step than it began at

    def outcome_for(self, revision: int) -> Ending | None:
        """Give its outcome. A failure or a loss under an older revision costs its trial nothing."""
        is_free = self.revision < revision and self.outcome in ("failed", "lost")
        return "cancelled" if is_free else self.outcome


class Backlog:
    """One sweep: its loan, and every attempt that has passed through the relay.

    A loan is out of date by the time it comes. So the queue is worked out from both: each lent
    trial names the first attempt whose end the server had not seen.
    """

    def __init__(self) -> None:
        self.loan: Loan | None = None
        self.params: dict[int, dict[str, Any]] = {}
        self.watch = FailureWatch()
        self.started: dict[str, float] = {}  # when each running attempt did, by key
        self.crowds = Crowds()  # by key; empty unless the sweep's trials share GPUs by "auto"
        self._apart: dict[str, Apart] = {}  # by trial
        self.checkpoints: dict[str, Checkpoint] = {}  # the newest seen here, by trial
        self.is_halted = False  # until the user resumes it
        self.longest = 0.0
        self.spent = 0.0  # GPU-seconds, apart from those of the running attempts
        self._sending: dict[str, float] = {}  # as `started`, once they have freed their devices
        self._revision = 1  # the newest that an order or a loan has had
        self._saved_by: dict[str, int] = {}  # the `code_from` of each of `checkpoints`
        self._tries: defaultdict[str, list[_Try]] = defaultdict(list)
        self._quickest: tuple[float, Order] | None = None  # of the trials that were done here
        self._queue: dict[str, LentTrial] | None = None  # None if it must be worked out again

    def lend(self, loan: Loan) -> None:
        is_resumed = self.loan is not None and self.loan["resets"] != loan["resets"]
        if is_resumed:
            self.watch.reset()
            self.is_halted = False
        self.loan, self.params, self._queue = loan, dict(loan["params"]), None
        self.watch.is_armed = loan["is_armed"]
        self.watch.devices.aside.update(loan["set_aside"])
        for config in loan["worked"]:
            self.watch.add_worked(config, self.params[config])
        self.longest = max(self.longest, loan["longest"])
        self.spent = max(0.0, loan["held"] - self._running_seconds())
        self.crowds.own_causes.update(loan.get("own_causes", ()))
        self._note_revision(loan["order"]["revision"])

    def _note_revision(self, revision: int) -> None:
        """Once the server has used a newer revision, start nothing under an older loan."""
        if revision > self._revision:
            self.crowds.own_causes.clear()
        self._revision = max(self._revision, revision)
        if self.loan is not None and self.loan["order"]["revision"] < self._revision:
            self.recall()

    def recall(self) -> None:
        """Start no more of its trials. Its budget still holds for those that run."""
        if self.loan is not None:
            self.loan["trials"], self._queue = [], None

    @property
    def gpus(self) -> float:
        """What one trial books."""
        return self.loan["devices_per_trial"] * self.loan["order"]["gpu_share"] if self.loan else 0

    @property
    def per_gpu(self) -> int:
        """How many trials may run on what one has booked."""
        return self.loan.get("per_gpu", 1) if self.loan else 1

    @property
    def held(self) -> float:
        """What its running trials have booked."""
        return len(self.crowds.on or self.started) * self.gpus

    @property
    def queue(self) -> dict[str, LentTrial]:
        """The trials that may start, in order, each as it stands now."""
        if self._queue is None:
            now = map(self._if_queued, self.loan["trials"] if self.loan else ())
            self._queue = {trial["id"]: trial for trial in now if trial is not None}
        return self._queue

    def start(self, order: Order) -> None:
        trial, devices = order["trial"], tuple(order["devices"])
        self.started[order["key"]] = time.monotonic()
        if order.get("is_auto"):
            seat = Seat(
                (order["worker"], devices[0]), time.monotonic(), order.get("is_solo", False)
            )
            self.crowds.join(order["key"], seat)
        self._tries[trial].append(_Try(order["attempt"], order["revision"]))
        self._note_revision(order["revision"])
        self.watch.start(Run(trial, order["config"], order["params"], order["worker"], devices))
        if self._queue is not None:
            self._queue.pop(trial, None)

    def save(self, order: Order, checkpoint: Checkpoint) -> None:
        self.checkpoints[order["trial"]] = checkpoint
        self._saved_by[order["trial"]] = order["code_from"]
        first_step = order["checkpoint"]["step"] if order["checkpoint"] else 0
        self._tries[order["trial"]][-1].got_further |= checkpoint["step"] > first_step

    def free(self, order: Order) -> None:
        """Stop an attempt's clock, since it has let go of its devices."""
        if order["key"] in self.started:
            started = self._sending[order["key"]] = self.started.pop(order["key"])
            seconds = time.monotonic() - started
            if order["key"] in self.crowds.seats:
                self.spent += self.crowds.leave(order["key"], seconds).used
            else:
                self.spent += seconds * self.gpus

    def end(self, order: Order, ended: Ended) -> None:
        trial, outcome = order["trial"], ended["outcome"]
        if order["key"] in self.crowds.seats and outcome == "failed":
            outcome = self._outcome_in_crowd(order, ended.get("cause") or "")
        self.free(order)
        seconds = time.monotonic() - self._sending.pop(order["key"])
        self.longest = max(self.longest, seconds)
        if order["revision"] == self._revision:
            self.is_halted |= "pause" in ended
        elif outcome != "done":
            outcome = "cancelled"  # it says nothing of the mended code
        is_quickest = self._quickest is None or seconds < self._quickest[0]
        if outcome == "done" and is_quickest and not original_of(trial):
            self._quickest = seconds, order
        for each in self._tries[trial]:
            if each.number == order["attempt"] and each.outcome is None:
                each.outcome = outcome
        cause = ended.get("cause") or ended.get("error") or ""
        pardoned = self.watch.end(trial, outcome, cause, order["is_last_try"]).pardoned
        for run in pardoned:
            for each in [each for each in self._tries[run.trial] if each.outcome == "failed"][-1:]:
                each.outcome = "cancelled"  # which costs no retry
        if pardoned or outcome != "done":
            self._queue = None

    def _outcome_in_crowd(self, order: Order, cause: str) -> Ending:
        """Return what a failure counts as. One that sharing may have caused costs nothing."""
        if apart := self.crowds.excuse(order["key"], cause):
            self._apart[order["trial"]] = apart
            return "cancelled"
        self.crowds.own_causes.add(cause)
        return "failed"

    def candidates(self) -> Iterator[LentTrial]:
        """Yield the queued trials in order. If the sweep is in doubt, a probe goes first."""
        if self.watch.wants_canary:
            yield from self._canary()
            return
        if self.watch.in_doubt and self.queue:
            trials = list(self.queue.values())[::-1]
            worked = (trial for trial in trials if trial["config"] in self.watch.worked)
            spread = trials[:: 1 + len(trials) // PROBES_WEIGHED]
            weighed = {t["config"]: t for t in (*spread, *itertools.islice(worked, PROBES_WEIGHED))}
            yield weighed[self.watch.probe({config: self.params[config] for config in weighed})]
        yield from self.queue.values()

    def startable(self, terms: Terms, workers: int) -> int:
        """Count the trials that its queue, its `max_gpus` and its budget allow to start now."""
        if self.loan is None or self.is_halted or self.watch.has_failed_everywhere:
            return 0
        gpus = self.gpus / self.per_gpu
        most = int(self.loan["max_gpus"] / gpus + 1e-9) - len(self.started)
        most = min(len(self.queue), most)
        if self.watch.wants_canary:
            most = min(most, int(self._quickest is not None and not self.watch.has_canary))
        if most > 0 and self.loan["budget"] is not None:
            elapsed, slots = self._elapsed(), terms["paid_slots"]
            each, in_use = max([self.longest, *elapsed]), min(workers, len(elapsed))
            left = self.spendable(terms, workers)
            left = budget.after_running(left, elapsed, each, gpus, slots, in_use)
            any_done = bool(self.watch.worked)
            most = int(min(most, budget.affordable(left, each, gpus, len(elapsed), any_done)))
        return max(0, most)

    def spendable(self, terms: Terms, workers: int) -> float:
        """Count the GPU-seconds until its running trials must be killed."""
        if self.loan is None or self.loan["budget"] is None:
            return math.inf
        devices = max(self.held, self.gpus, workers * terms["paid_slots"])
        held = self.spent + self._running_seconds()
        return budget.spendable(self.loan["budget"], held, devices)

    def _canary(self) -> Iterator[LentTrial]:
        if self.loan is not None and self._quickest is not None:
            _, order = self._quickest
            self.params[order["config"]] = order["params"]
            yield {
                "id": canary_id(order["trial"], f"{self.loan['token']}{len(self._tries)}"),
                "config": order["config"],
                "seed": order["seed"],
                "attempt": 1,
                "failures": 0,
                "losses": 0,
                "checkpoint": None,
            }

    def _elapsed(self) -> list[float]:
        return [time.monotonic() - started for started in self.started.values()]

    def _running_seconds(self) -> float:
        """Count the GPU-seconds of the running attempts."""
        if self.crowds.seats:
            return self.crowds.used(time.monotonic())
        return sum(self._elapsed()) * self.gpus

    def _if_queued(self, lent: LentTrial) -> LentTrial | None:
        """Bring a lent trial up to date. Return None if it runs, is done or has no retry left."""
        assert self.loan is not None
        tries = [each for each in self._tries.get(lent["id"], ()) if each.number >= lent["attempt"]]
        if not tries:
            return lent
        outcomes = [each.outcome_for(self._revision) for each in tries]
        failures = lent["failures"] + outcomes.count("failed")
        is_failed = outcomes[-1] == "failed" and failures > self.loan["retries"]
        if None in outcomes or "done" in outcomes or is_failed:
            return None
        losses = lent["losses"]
        for each, outcome in zip(tries, outcomes, strict=True):
            losses = (0 if each.got_further else losses) + (outcome == "lost")
        if outcomes[-1] == "lost" and losses >= self.loan["max_losses"]:
            return None
        is_of_this_code = self._saved_by.get(lent["id"]) == self.loan["order"]["code_from"]
        saved = self.checkpoints.get(lent["id"]) if is_of_this_code else None
        if apart := self._apart.get(lent["id"]):
            lent = {**lent, "apart": apart}
        return {
            **lent,
            "attempt": 1 + max(each.number for each in tries),
            "failures": failures,
            "losses": losses,
            "checkpoint": saved or lent["checkpoint"],
        }
