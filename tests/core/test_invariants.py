"""Whatever happens in whatever order, the engine keeps its promises."""

import copy
from collections import Counter

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from jupyter_gpufarm.core import messages as m
from jupyter_gpufarm.core.scheduling import scaling
from jupyter_gpufarm.core.sweep import WHOLE, Sweep
from tests.core.bench import Bench

OUTCOMES = st.sampled_from(["done", "failed", "lost", "cancelled"])
NAMES = st.sampled_from(["a", "b"])
MAX_GPUS = 5


class Farm(RuleBasedStateMachine):
    @initialize(sizes=st.tuples(*[st.sampled_from([0.4, 1, 2])] * 2), retries=st.integers(0, 1))
    def begin(self, sizes, retries):
        self.bench = Bench(gpus_per_worker=2, max_gpus=MAX_GPUS, max_losses=3, linger=5)
        self.bench.open("a", {"x": [1, 2]}, 2, gpus_per_trial=sizes[0], retries=retries)
        self.bench.open("b", {"x": [1, 2, 3]}, gpus_per_trial=sizes[1], max_gpus=2)
        self.joined = 0
        self.attempts = []

    @property
    def sweeps(self):
        return self.bench.pool.sweeps

    def running(self):
        return [(s, trial) for s in self.sweeps.values() for trial in s.running.values()]

    def records(self, name):
        writes = [action for action in self.bench.actions if isinstance(action, m.Write)]
        return [write.record for write in writes if write.sweep == name]

    # Few device names, so that workers often see the same GPU.
    @rule(devices=st.lists(st.sampled_from("123456"), min_size=1, max_size=2, unique=True))
    def join(self, devices):
        self.joined += 1
        self.bench.join(f"w{self.joined}", *devices)
        self.dispatch()

    @rule()
    def dispatch(self):
        self.bench.dispatch()
        self.attempts += [(s.name, trial.id, trial.attempt) for s, trial in self.running()]

    @precondition(lambda self: self.bench.pool.workers)
    @rule(data=st.data())
    def lose_worker(self, data):
        self.bench.lose(data.draw(st.sampled_from(sorted(self.bench.pool.workers))))

    @precondition(lambda self: self.attempts)
    @rule(data=st.data(), outcome=OUTCOMES)
    def hear_of_an_attempt(self, data, outcome):
        name, trial, attempt = data.draw(st.sampled_from(self.attempts[::-1]))
        stale = self.bench.engine.current(name, trial, attempt) is None
        before = copy.deepcopy((self.sweeps[name].trials, self.bench.engine.bookings))
        actions = self.bench.send(m.AttemptEnded(name, trial, attempt, outcome, 0, {"error": "e"}))
        assert stale == (actions == [])
        assert stale == (before == (self.sweeps[name].trials, self.bench.engine.bookings))

    @rule(name=NAMES, verb=st.sampled_from(["pause", "resume", "cancel", "retry"]))
    def control(self, name, verb):
        self.bench.send(m.Control(name, verb))

    @rule(name=NAMES, x=st.integers(1, 4), seed=st.integers(0, 2))
    def extend(self, name, x, seed):
        self.bench.send(m.Extend(name, self.sweeps[name].grid, [{"x": x}], [seed]))

    @rule(seconds=st.sampled_from([0, 10]))
    def scale(self, seconds):
        step = self.bench.scale(seconds)
        busy = {trial.placement.worker for _, trial in self.running()}
        assert not (isinstance(step, scaling.Stop) and busy)
        if isinstance(step, scaling.Resize):
            assert busy.isdisjoint(step.release)

    @rule()
    def restart_the_server(self):
        """What the journals give is the state that was running, and the engine goes on from it."""
        old = self.bench
        self.bench = Bench(**old.pool.profile.model_dump())
        self.bench.actions, self.bench.now = old.actions, old.now
        for name, sweep in old.pool.sweeps.items():
            again = Sweep(sweep.spec)
            for record in self.records(name):
                again.apply(record)
            assert (again.trials, again.state) == (sweep.trials, sweep.state)
            self.bench.engine.open(again, "p")
        for worker in old.pool.workers.values():
            self.bench.join(worker.id, *worker.devices)

    @invariant()
    def no_device_is_overbooked(self):
        booked = Counter()
        for sweep, trial in self.running():
            assert len(trial.placement.devices) == sweep.devices_per_trial
            booked.update(dict.fromkeys(trial.placement.devices, sweep.share))
        assert booked == self.bench.engine.bookings
        assert all(parts <= WHOLE for parts in booked.values())
        assert booked.total() <= MAX_GPUS * WHOLE
        assert len(self.sweeps["b"].running) * self.sweeps["b"].parts <= 2 * WHOLE

    @invariant()
    def attempts_take_turns_and_a_done_trial_stays_done(self):
        for name, sweep in self.sweeps.items():
            last = {}
            for record in (r for r in self.records(name) if r["type"] in ("start", "end")):
                before = last.get(record["trial"], {"type": "end", "attempt": 0})
                assert before.get("state") != "done"
                assert record["type"] != before["type"]
                assert record["attempt"] == before["attempt"] + (record["type"] == "start")
                last[record["trial"]] = record
            assert +sweep.counts == Counter(trial.state for trial in sweep.trials.values())
            assert len(sweep.trials) == len(sweep.configs) * len(sweep.seeds)

    def teardown(self):
        """Given a worker and no more trouble, every trial ends exactly once."""
        if not hasattr(self, "bench"):
            return
        self.bench.join("last", "7", "8")
        for _ in range(100):
            for name in self.sweeps:
                self.control(name, "resume")
                self.control(name, "retry")
            self.bench.dispatch()
            for sweep, trial in self.running():
                self.bench.end(sweep, trial)
        for name, sweep in self.sweeps.items():
            done = [
                record["trial"] for record in self.records(name) if record.get("state") == "done"
            ]
            assert sorted(done) == sorted(sweep.trials)
        assert not self.bench.engine.bookings


TestFarm = Farm.TestCase
TestFarm.settings = settings(
    derandomize=True, max_examples=120, stateful_step_count=40, deadline=None, database=None
)
