"""While a trial runs, the next one's process is forked."""

import os
import signal
import time

import psutil
import pytest

from jupyter_gpufarm.remote.spawn import memory

from ..bench import PLAIN, TORCH, alive, until
from .test_templates import with_library

WAITS = """
    import os, time
    print("up")
    while not os.path.exists("go"):
        time.sleep(0.01)
"""
PID = "import os; return os.getpid()"


def others_beside(attempt):
    """The children of the other supervisors of its template."""
    supervisor = psutil.Process(attempt.says("up\n").process.pids()[0]).parent()
    supervisors = [each for each in supervisor.parent().children() if each != supervisor]
    return [child.pid for each in supervisors for child in each.children()]


def leave_a_spare(bench, runtime, ready=lambda pid: True):
    first = bench.start(WAITS, runtime)
    (spare,) = until(lambda: others_beside(first))
    until(lambda: ready(spare))
    (first.folder.work / "go").touch()
    assert first.outcome.error is None
    return spare


@pytest.fixture
def runtime(tmp_path):
    return with_library(tmp_path, "")


def test_a_spare_runs_one_trial_with_that_trials_devices(own_bench, runtime):
    spare = leave_a_spare(own_bench, runtime)
    source = "import os; return {'pid': os.getpid(), 'gpu': os.environ['CUDA_VISIBLE_DEVICES']}"
    assert own_bench.run(source, runtime, devices=["3"]).metrics == {"pid": spare, "gpu": "3"}
    assert not alive(spare)


def test_a_spare_serves_no_other_template_and_ends_with_its_own(own_bench, runtime):
    spare = leave_a_spare(own_bench, runtime)
    assert own_bench.run(PID, PLAIN).metrics["value"] != spare
    own_bench.call(own_bench.launcher.close())
    assert not alive(spare)


def test_a_spare_can_be_cancelled_once_it_is_a_trial(own_bench, runtime):
    spare = leave_a_spare(own_bench, runtime)
    second = own_bench.start(WAITS, runtime).says("up\n")
    assert second.process.pids() == [spare]
    second.terminate(5)
    assert second.outcome.cause == "stopped"


@pytest.mark.parametrize("generations", [0, 1], ids=["itself", "its-supervisor"])
def test_the_death_of_a_spare_costs_no_trial(own_bench, runtime, generations):
    spare = leave_a_spare(own_bench, runtime)
    os.kill(psutil.Process(spare).ppid() if generations else spare, signal.SIGKILL)
    until(lambda: not alive(spare))
    assert own_bench.run("return 1", runtime).metrics == {"value": 1}


def test_a_spare_from_before_a_kill_for_memory_is_not_used(own_bench, runtime, monkeypatch):
    spare = leave_a_spare(own_bench, runtime)
    kills = (memory.kills_so_far() or 0) + 1
    monkeypatch.setattr(memory, "kills_so_far", lambda: kills)
    assert own_bench.run(PID, runtime).metrics["value"] != spare
    until(lambda: not alive(spare))


def test_pytorch_draws_in_a_spare_what_it_draws_in_any_fork(own_bench):
    source = """
        import os, torch

        class Early:  # drawn while the code is loaded, before the trial is seeded
            def __reduce__(self):
                return torch.rand, (2,)

        early = Early()

        def train():
            return {"pid": os.getpid(), "drawn": str([early.tolist(), torch.rand(2).tolist()])}
    """
    usual = own_bench.run(source, TORCH, seed=4).metrics["drawn"]
    spare = leave_a_spare(own_bench, TORCH)
    time.sleep(0.3)  # a fork whose order comes at once does not practise
    assert own_bench.run(source, TORCH, seed=4).metrics == {"pid": spare, "drawn": usual}
