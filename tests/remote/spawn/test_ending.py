"""Nothing that a trial started outlives it, whatever ends it."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from ..bench import CHECKOUT, PLAIN, alive, until

FAMILY = """
    import json, os, pathlib, signal, subprocess, time
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    supervisor = os.getppid()
    status = pathlib.Path(f"/proc/{supervisor}/stat").read_text()
    template = int(status.rpartition(")")[2].split()[1])
    if not (fork := os.fork()):
        os.setsid()
        time.sleep(600)
        os._exit(0)
    daemon = subprocess.check_output("setsid sleep 600 > /dev/null 2>&1 & echo $!", shell=True)
    print(json.dumps([template, supervisor, os.getpid(), fork, int(daemon)]), "up")
    while not os.path.exists("finish"):
        time.sleep(0.01)
    return 1
"""


def start_family(bench):
    attempt = bench.start(FAMILY).says("up\n")
    template, supervisor, *family = json.loads(attempt.log.removesuffix("up\n"))
    assert sorted(attempt.process.pids()) == sorted(family)
    return attempt, template, supervisor, family


def test_what_a_finished_trial_left_running_is_killed(bench):
    attempt, _, _, family = start_family(bench)
    (attempt.folder.work / "finish").touch()
    assert attempt.metrics == {"value": 1}
    assert not any(map(alive, family))
    assert attempt.process.pids() == []


def test_a_trial_that_ignores_sigterm_is_killed_with_its_family(bench):
    attempt, _, _, family = start_family(bench)
    attempt.terminate(600)
    attempt.terminate(0.05)
    attempt.terminate(600)
    assert (attempt.outcome.cause, attempt.outcome.signal) == ("stopped", signal.SIGKILL)
    assert not any(map(alive, family))
    attempt.process.terminate(0)


def test_the_grace_lets_a_trial_and_its_child_save(bench):
    source = """
        import os, pathlib, signal
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        child = os.fork()
        if child:
            print("up")
        signal.sigwait([signal.SIGTERM])
        pathlib.Path("parent" if child else "child").touch()
        if child:
            os.wait()
    """
    attempt = bench.start(source).says("up\n")
    attempt.terminate(600)
    assert attempt.outcome.error is None
    assert sorted(os.listdir(attempt.folder.work)) == ["child", "parent"]


def test_a_native_call_that_holds_the_gil_stalls_nothing_else(bench):
    stuck = bench.start("import ctypes; print('up'); ctypes.PyDLL(None).sleep(600)").says("up\n")
    assert bench.run("return 1").metrics == {"value": 1}
    stuck.terminate(600)
    assert (stuck.outcome.cause, stuck.outcome.signal) == ("stopped", signal.SIGTERM)


def test_a_trial_that_kills_its_process_group_hits_only_itself(bench):
    assert bench.run("import os; os.killpg(0, 9)").outcome.cause == "SIGKILL"


def test_a_killed_supervisor_takes_its_trial_along_and_no_other(own_bench):
    attempt, _, supervisor, family = start_family(own_bench)
    neighbour, _, _, neighbours = start_family(own_bench)
    os.kill(supervisor, signal.SIGKILL)
    assert attempt.outcome.cause == "supervisor killed"
    assert not any(map(alive, family))
    assert all(map(alive, neighbours))
    (neighbour.folder.work / "finish").touch()
    assert neighbour.metrics == {"value": 1}


def test_a_supervisor_serves_again_and_is_replaced_if_killed_while_idle(own_bench):
    source = "import os; return os.getppid()"
    supervisor = own_bench.run(source).metrics["value"]
    stopped = own_bench.start("import time; print('up'); time.sleep(600)").says("up\n")
    stopped.terminate(0)
    assert stopped.outcome.cause == "stopped"
    assert own_bench.run(source).metrics["value"] == supervisor
    os.kill(supervisor, signal.SIGKILL)
    assert own_bench.run(source).metrics["value"] != supervisor


def test_a_trial_that_is_stopped_at_any_moment_does_not_touch_the_next(bench):
    async def stop_after(job, delay):
        process = await bench.launcher.start(PLAIN, job)
        bench.loop.call_later(delay, process.terminate, 0)
        return await process.wait()

    for step in range(30):
        assert bench.call(stop_after(bench.job("pass"), step / 2000)).cause in (None, "stopped")
        assert bench.run("return 1").metrics == {"value": 1}


def test_a_signal_to_every_process_of_a_job_is_only_for_the_trial(own_bench):
    attempt, _, supervisor, _ = start_family(own_bench)
    os.kill(supervisor, signal.SIGTERM)
    (attempt.folder.work / "finish").touch()
    assert attempt.metrics == {"value": 1}
    assert own_bench.run("return 2").metrics == {"value": 2}


def test_a_killed_template_costs_no_trial(own_bench):
    attempt, template, _, family = start_family(own_bench)
    os.kill(template, signal.SIGKILL)
    assert own_bench.run("return 2").metrics == {"value": 2}
    (attempt.folder.work / "finish").touch()
    assert attempt.metrics == {"value": 1}
    assert not any(map(alive, family))


def test_a_trial_asked_of_a_dying_template_runs_on_the_next(own_bench):
    _, template, _, _ = start_family(own_bench)
    os.kill(template, signal.SIGSTOP)
    until(lambda: psutil.Process(template).status() == psutil.STATUS_STOPPED)
    attempt = own_bench.start("print('ran')")
    os.kill(template, signal.SIGKILL)
    assert (attempt.outcome.error, attempt.log) == (None, "ran\n")


def test_no_survivor_when_template_and_supervisor_are_both_killed(own_bench):
    attempt, template, supervisor, family = start_family(own_bench)
    os.kill(template, signal.SIGKILL)
    os.kill(supervisor, signal.SIGKILL)
    assert attempt.outcome.cause == "supervisor killed"
    assert not any(map(alive, family))


def test_closing_the_launcher_kills_everything(own_bench):
    attempt, template, supervisor, family = start_family(own_bench)
    own_bench.call(own_bench.launcher.close())
    assert not any(map(alive, [template, *family]))
    until(lambda: not alive(supervisor))
    assert attempt.outcome.cause == "stopped"
    assert own_bench.run("return 1").outcome.cause == "stopped"


WORKER = """
import pathlib, sys
from tests.remote.bench import Bench
from tests.remote.spawn.test_ending import start_family
_, template, supervisor, family = start_family(Bench(pathlib.Path(sys.argv[1])))
print([template, supervisor, *family], flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("with_template", [False, True])
def test_no_survivor_when_the_worker_is_killed(tmp_path, with_template):
    command = [sys.executable, "-c", WORKER, str(tmp_path)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=CHECKOUT, **pipes) as worker:
        pids = json.loads(worker.stdout.readline())
        assert all(map(alive, pids))
        if with_template:
            os.kill(pids[0], signal.SIGKILL)
        worker.kill()
    until(lambda: not any(map(alive, pids)))
