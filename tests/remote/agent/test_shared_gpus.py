"""Real locks, and a list in place of NVML's processes."""

import asyncio
import uuid

import pytest

from jupyter_gpufarm.remote.agent import shared_gpus
from jupyter_gpufarm.remote.agent.shared_gpus import SharedGpus
from jupyter_gpufarm.remote.gpu.devices import Device
from jupyter_gpufarm.remote.gpu.gpu_lock import GpuLock
from jupyter_gpufarm.remote.gpu.occupants import TENANT, Occupant

HOST_PID = Occupant(999)


class Machine:
    def __init__(self):
        self.gpus = [Device(name, name, None) for name in sorted(str(uuid.uuid4()) for _ in "ab")]
        self.processes, self.events = [], []
        self.worker = SharedGpus(self)

    def put(self, event):
        self.events.append(event)

    async def users(self):
        return list((await self.worker.look(self.gpus[:1]))["taken"].values())

    async def run_a_trial(self, count=1):
        async with self.worker.hold(self.gpus[:count]) as free:
            return free


@pytest.fixture
def machine(monkeypatch):
    monkeypatch.setenv(TENANT, "ours")
    machine = Machine()
    monkeypatch.setattr(shared_gpus, "occupants", lambda *_: list(machine.processes))
    return machine


def test_a_process_that_came_after_the_last_sample_is_seen_and_told(machine, monkeypatch):
    async def story():
        assert await machine.users() == []
        machine.processes += [Occupant(7, "ada", "python"), Occupant(8, "bo", "python")]
        assert not await machine.run_a_trial()
        taken = {machine.gpus[0].id: "ada (python, pid 7) and 1 more"}
        assert machine.events == [{"type": "taken", "taken": taken}]
        machine.processes.clear()
        assert await machine.users(), "the next run of her loop may be starting"
        monkeypatch.setattr(shared_gpus, "_QUIET", 0)
        assert await machine.run_a_trial()

    asyncio.run(story())


def test_a_host_pid_is_ours_only_while_a_trial_runs_or_has_just_ended(machine, monkeypatch):
    async def story():
        monkeypatch.setattr(shared_gpus, "_KEEP", 600)
        async with machine.worker.hold(machine.gpus[:1]):
            machine.processes.append(HOST_PID)
            assert await machine.users() == []
            assert await SharedGpus(machine).look(machine.gpus[:1]) == {"taken": {}}
        following = asyncio.create_task(machine.run_a_trial())
        assert await machine.users() == []
        assert not (await asyncio.wait([following], timeout=0.2))[0]
        monkeypatch.setattr(shared_gpus, "_KEEP", 0.1)
        machine.processes.clear()
        assert await following
        machine.processes.append(HOST_PID)  # and this one stays
        assert not await machine.run_a_trial()
        assert await machine.users() == ["an unknown process (pid 999)"]
        assert GpuLock(machine.gpus[0].id, "theirs").take(), "an idle GPU is let go"

    asyncio.run(story())


def test_a_trial_that_loses_the_race_for_one_gpu_keeps_none(machine, monkeypatch):
    first, second = (GpuLock(gpu.id, "theirs") for gpu in machine.gpus)
    assert second.take()
    monkeypatch.setattr(shared_gpus, "_rival", lambda _: None)  # as if it came after the look
    assert not asyncio.run(machine.run_a_trial(2))
    assert list(machine.events[0]["taken"]) == [machine.gpus[1].id]
    assert first.take()


def test_a_worker_that_was_granted_its_gpus_does_not_look(machine, monkeypatch):
    monkeypatch.delenv(TENANT)
    machine.worker = SharedGpus(machine)
    machine.processes.append(HOST_PID)
    assert asyncio.run(machine.run_a_trial())
    assert asyncio.run(machine.worker.look(machine.gpus)) == {}
