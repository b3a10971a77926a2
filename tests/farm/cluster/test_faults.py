"""Whatever happens to the messages, the workers, the disk and the server, each trial ends once."""

import logging

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from .simulation import World, whole_log

SWEEPS = {  # the seconds that each trial takes, and the options
    "whole": ([0.01, 0.02, 0.5, 1, 2, 3, 4, 6, 8, 12], {}),
    "halves": ([0.03, 0.7, 1.5, 2.5, 5, 9], {"gpus_per_trial": 0.5}),
    "pairs": ([0.04, 1.2, 7], {"gpus_per_trial": 2}),
    "stored": ([0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 1.1, 2.2], {"storage": True}),
}
THRIFTY, BUDGET, EACH = "thrifty", 40, 3  # its budget, and about each of its 20 trials, in seconds
ENDLESS = "endless"  # its one trial ends only if the kill reaches it
SECONDS = st.sampled_from([0.003, 0.3, 1, 2.5, 15])
NETWORK = {
    "seed": st.integers(0, 1 << 16),
    "fault_rate": st.sampled_from([0, 0.03, 0.1, 0.3]),
    "longest_delay": st.sampled_from([0.1, 3, 60]),
}


class Faults(RuleBasedStateMachine):
    started_alone = freed_early = 0  # attempts, over all runs

    def __init__(self):
        super().__init__()
        self.world = World()
        self.killed_workers, self.lost_a_cluster = set(), False
        self.world.more_outputs, self.world.storing_seconds = {"halves": 9, THRIFTY: 9}, 4
        self.world.start_server()
        self.world.launch(ENDLESS, [1e6])
        for name, (seconds, options) in SWEEPS.items():
            place = {"storage": str(self.world.folder / "store")} if "storage" in options else {}
            self.world.launch(name, seconds, **options | place)
        seconds = [EACH - n / 100 for n in range(20)]
        self.world.launch(THRIFTY, seconds, max_gpu_hours=BUDGET / 3600)

    @initialize(**NETWORK)
    def begin(self, **network):
        self.spoil_the_network(1.5, **network)

    @rule(then=SECONDS, **NETWORK)
    def spoil_the_network(self, then, **network):
        self.world.network.spoil(**network)
        self.world.wait(then)

    @rule(crash=st.booleans(), away=SECONDS, then=SECONDS)
    def restart_the_server(self, crash, away, then):
        self.world.stop_server(crash)
        self.world.wait(away)
        self.world.start_server()
        self.world.wait(then)

    @rule(
        crash=st.booleans(),
        before=st.sampled_from([0.5, 11, 14, 25]),
        which=st.sampled_from([None, 0, 1, "the whole cluster"]),
        after=st.sampled_from([0.3, 4, 40]),
        then=SECONDS,
    )
    def leave_the_cluster_alone(self, crash, before, which, after, then):
        self.world.stop_server(crash)
        self.world.wait(before)
        self.lose_a_worker(which, after)
        self.world.start_server()
        self.world.wait(then)

    @rule(seconds=st.sampled_from([0, 1, 20]), then=SECONDS)
    def change_the_pace_of_storage(self, seconds, then):
        self.world.storing_seconds = seconds
        self.world.wait(then)

    @rule(seconds=SECONDS)
    def fill_the_disk(self, seconds):
        self.world.is_disk_full = True
        self.world.wait(seconds)
        self.world.is_disk_full = False

    @rule(which=st.sampled_from([0, 1, "the whole cluster"]), then=SECONDS)
    def lose_a_worker(self, which, then):
        for cluster in list(self.world.clusters.values()):
            if which == "the whole cluster":
                # Also those that had left: their results may have been waiting in the relay.
                self.killed_workers.update(cluster.workers, self.world.ran_on.values())
                self._forget_what_only_the_relay_knew()
                self.world.loop.run(None, cluster.shutdown())
            elif which is not None and which < len(cluster.workers):
                self.killed_workers.add(address := list(cluster.workers)[which])
                self.world.lose_worker(address)
        self.world.wait(then)

    def _forget_what_only_the_relay_knew(self):
        """With no `storage`, the attempts that it started alone leave no trace."""
        world, names = self.world, (ENDLESS, THRIFTY, *SWEEPS)
        known = {(name, *_attempt(r)) for name in names for r in world.records(name, "start")}
        for attempt in world.started.keys() - known:
            del world.started[attempt]
        self.lost_a_cluster = True

    @rule(
        name=st.sampled_from([ENDLESS, *SWEEPS]),
        verb=st.sampled_from(["cancel", "pause"]),
        seconds=SECONDS,
    )
    def halt_and_resume(self, name, verb, seconds):
        self.world.control(name, verb)
        self.world.wait(seconds)
        self.world.control(name, "resume")

    @rule(name=st.sampled_from(list(SWEEPS)), away=st.sampled_from([0, 15]), then=SECONDS)
    def mend_the_code(self, name, away, then):
        self.world.revise(name)
        if away:
            self.restart_the_server(True, away, 0)
        self.world.wait(then)

    @invariant()
    def no_device_is_overbooked_and_no_attempt_starts_twice(self):
        assert not self.world.problems
        assert not self.world.loop.errors
        assert set(self.world.started.values()) <= {1}

    @invariant()
    def the_budget_is_passed_by_no_more_than_the_trials_in_flight(self):
        in_flight = self.world.profile.max_gpus * EACH
        assert self.lost_a_cluster or self.world.gpu_seconds[THRIFTY] <= BUDGET + in_flight

    def teardown(self):
        try:
            self._let_it_finish()
            self.no_device_is_overbooked_and_no_attempt_starts_twice()
            self.the_budget_is_passed_by_no_more_than_the_trials_in_flight()
            self._nothing_is_held()
            for name in SWEEPS:
                self._each_trial_ended_once_with_its_files(name)
            self._only_lost_workers_lost_attempts()
            self._every_attempt_that_ran_is_in_the_journal()
        finally:
            self.world.finish()

    def _let_it_finish(self):
        world = self.world
        world.control(ENDLESS, "cancel")
        world.wait(5)
        world.network.spoil(seed=0, fault_rate=0)
        for _ in range(300):
            if not world.farm.is_idle:
                world.wait(1)
            for entry in world.farm.runner.sweeps.entries.values():
                assert entry.sweep.state != "paused" or entry.sweep.budget.spent, entry.sweep.reason

    def _nothing_is_held(self):
        world = self.world
        assert world.farm.is_idle
        assert not world.farm.runner.sweeps.engine.bookings
        assert not [*world.processes, *world.clusters, *world.home.clusters()]

    def _each_trial_ended_once_with_its_files(self, name):
        starts, ends = (self.world.records(name, kind) for kind in ("start", "end"))
        assert sorted(map(_attempt, ends)) == sorted(map(_attempt, starts))
        last = [end for end in ends if end["state"] in ("done", "failed")]
        assert [end.get("error") for end in last] == [None] * len(last)
        assert sorted(end["metrics"]["y"] for end in last) == SWEEPS[name][0]
        for end in last:
            folder = self.world.home.folder(name).trial(end["trial"])
            log = folder.stream(end["attempt"], "log").read_text()
            assert log == whole_log(end["metrics"]["y"])
            outputs = folder.outputs(end["attempt"])
            if end.get("stored"):
                attempt = f"attempt-{end.get('outputs_of', end['attempt'])}"
                [outputs] = self.world.folder.glob(f"store/*/{end['trial']}/{attempt}/outputs")
            copies = 1 + self.world.more_outputs.get(name, 0)
            assert [path.read_text() for path in outputs.iterdir()] == [name] * copies
        Faults.freed_early += len(self.world.records(name, "free"))

    def _every_attempt_that_ran_is_in_the_journal(self):
        for name in (ENDLESS, THRIFTY, *SWEEPS):
            starts = self.world.records(name, "start")
            Faults.started_alone += sum("loan" in start for start in starts)
            ran = {attempt[1:] for attempt in self.world.started if attempt[0] == name}
            assert ran <= set(map(_attempt, starts))
            # If the server and the relay both placed an attempt, the later record is what ran.
            revisions = {_attempt(start): start.get("revision", 1) for start in starts}
            for attempt in ran:
                assert revisions[attempt] == self.world.ran_code[name, *attempt]

    def _only_lost_workers_lost_attempts(self):
        """Trouble on the line or at the server throws away no work that a trial has begun."""
        for name in SWEEPS:
            # If the server and the relay both placed an attempt, the later record is what ran.
            for end in {_attempt(end): end for end in self.world.records(name, "end")}.values():
                worker = self.world.ran_on.get((name, *_attempt(end)))
                assert end["outcome"] != "lost" or worker in (None, *self.killed_workers), end


def _attempt(record):
    return record["trial"], record["attempt"]


def test_each_trial_ends_once_and_nothing_stays_held(caplog):
    seeded = settings(
        max_examples=30,
        stateful_step_count=13,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # shrinking takes many minutes
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Faults, settings=seeded)
    assert Faults.started_alone > 100
    assert Faults.freed_early > 100
    errors = [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR]
    assert [error for error in errors if "No space left" not in error] == []


def test_the_same_faults_give_the_same_journal():
    def journal():
        machine = Faults()
        try:
            machine.begin(seed=1, fault_rate=0.1, longest_delay=3)
            machine.restart_the_server(crash=True, away=2.5, then=15)
            return [machine.world.records(name, "end") for name in SWEEPS]
        finally:
            machine.teardown()

    first = journal()
    assert any(first)
    assert journal() == first


def test_a_cluster_of_an_older_version_is_stopped_and_its_trials_run_again():
    async def attach(**_):
        return {"version": 4, "roster": 0}

    machine = Faults()
    world = machine.world
    try:
        world.wait(5)
        (old,) = world.clusters.values()
        machine.killed_workers.update(old.workers)
        world.stop_server(True)
        old.relay.attach = attach
        world.start_server()
        world.wait(10)
        assert old.address not in world.clusters
        assert [end["outcome"] for end in world.records(ENDLESS, "end")] == ["lost"]
    finally:
        machine.teardown()
