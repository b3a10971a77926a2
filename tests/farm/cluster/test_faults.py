"""Whatever befalls the messages, the workers and the server, each trial ends once."""

import logging

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from .in_memory import FAULTS
from .simulation import World

SWEEPS = {  # the seconds that each trial takes, and the options
    "whole": ([0.01, 0.02, 0.5, 1, 2, 3, 4, 6], {}),
    "halves": ([0.03, 0.7, 1.5, 2.5, 5], {"gpus_per_trial": 0.5}),
    "pairs": ([0.04, 1.2], {"gpus_per_trial": 2}),
}
CALLS = [("relay", call) for call in ("take", "forward", "attach", "status", "release")]
CALLS += [("agent", call) for call in ("take", "start", "kill", "keep_only")]
SECONDS = st.sampled_from([0.003, 0.3, 1, 2.5, 15])
FAULT = st.tuples(st.sampled_from(CALLS), st.sampled_from(FAULTS), SECONDS)


class Faults(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world = World()
        self.world.start_server()
        for name, (seconds, options) in SWEEPS.items():
            self.world.launch(name, seconds, **options)

    @initialize(faults=st.lists(FAULT, max_size=8))
    def begin(self, faults):
        self.spoil_calls(faults, 1.5)

    @rule(faults=st.lists(FAULT, max_size=4), then=SECONDS)
    def spoil_calls(self, faults, then):
        for call, *fault in faults:
            self.world.network.faults[call].append(fault)
        self.world.wait(then)

    @rule(crash=st.booleans(), away=SECONDS, then=SECONDS)
    def restart_the_server(self, crash, away, then):
        self.world.stop_server(crash)
        self.world.wait(away)
        self.world.start_server()
        self.world.wait(then)

    @rule(which=st.integers(0, 1), then=SECONDS)
    def lose_a_worker(self, which, then):
        for cluster in self.world.clusters.values():
            for address in list(cluster.workers)[which:][:1]:
                self.world.loop.run(cluster.address, _call(cluster.close_worker, address))
        self.world.wait(then)

    @rule(name=st.sampled_from(list(SWEEPS)), verb=st.sampled_from(["cancel", "pause"]), t=SECONDS)
    def halt_and_resume(self, name, verb, t):
        self.world.control(name, verb)
        self.world.wait(t)
        self.world.control(name, "resume")

    @invariant()
    def no_device_is_overbooked_and_no_attempt_starts_twice(self):
        assert not self.world.problems
        assert not self.world.loop.errors
        assert set(self.world.started.values()) <= {1}

    def teardown(self):
        try:
            self._settle()
        finally:
            self.world.finish()

    def _settle(self):
        world = self.world
        for _ in range(300):
            if not world.farm.is_idle:
                world.wait(1)
        self.no_device_is_overbooked_and_no_attempt_starts_twice()
        for name, (seconds, _) in SWEEPS.items():
            starts, ends = (world.records(name, kind) for kind in ("start", "end"))
            assert sorted(map(_attempt, ends)) == sorted(map(_attempt, starts))
            last = [end for end in ends if end["state"] in ("done", "failed")]
            assert sorted(end.get("metrics", {}).get("y", -1) for end in last) == seconds
            for end in last:
                folder = world.home.folder(name).trial(end["trial"])
                log = folder.stream(end["attempt"], "log").read_text()
                assert log == f"x is {end['metrics']['y']}\n"
        assert world.farm.is_idle
        assert not world.farm.runner.sweeps.engine.bookings
        assert not (world.processes or world.clusters or world.home.clusters())


async def _call(function, *args):
    function(*args)


def _attempt(record):
    return record["trial"], record["attempt"]


def test_each_trial_ends_once_and_nothing_stays_held(caplog):
    seeded = settings(
        max_examples=40,
        stateful_step_count=8,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Faults, settings=seeded)
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
