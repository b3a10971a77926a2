import os
import subprocess
import sys
import uuid

import pytest

from jupyter_gpufarm.remote.gpu import gpu_lock
from jupyter_gpufarm.remote.gpu.gpu_lock import GpuLock

# For each device that it is told, it says whether it got it. As root, it is another user.
CONTENDER = """
import os, sys
from jupyter_gpufarm.remote.gpu.gpu_lock import GpuLock
if os.getuid() == 0:
    os.setuid(int(sys.argv[1]))
print(os.getuid(), flush=True)
for line in sys.stdin:
    print(int(GpuLock(line.strip(), sys.argv[1]).take()), flush=True)
"""


@pytest.fixture
def device():
    return f"GPU-{uuid.uuid4()}"


@pytest.fixture
def contenders():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    started = [
        subprocess.Popen([sys.executable, "-c", CONTENDER, str(uid)], **pipes)
        for uid in (5001, 5002, 5003)
    ]
    yield {process: int(process.stdout.readline()) for process in started}
    for process in started:
        process.communicate()


def race(contenders, device):
    for process in contenders:
        print(device, file=process.stdin)
    return [process for process in contenders if int(process.stdout.readline())]


def test_of_users_who_start_together_one_gets_the_gpu(contenders, device):
    assert {len(race(contenders, f"{device}-{n}")) for n in range(200)} == {1}


def test_a_lock_names_its_user_and_dies_with_its_process(contenders, device):
    (winner,) = race(contenders, device)
    lock = GpuLock(device, "me")
    assert (lock.take(), lock.rival()) == (False, contenders[winner])
    winner.kill()
    winner.wait()
    assert lock.take()


def test_a_rival_that_comes_between_the_look_and_the_lock_wins_alone(device, monkeypatch):
    slow, quick = GpuLock(device, "slow"), GpuLock(device, "quick")
    look = slow.rival

    def look_and_be_overtaken():
        found = look()
        quick.take()
        return found

    monkeypatch.setattr(slow, "rival", look_and_be_overtaken)
    assert (slow.take(), quick.held, quick.rival()) == (False, True, None)


def test_the_workers_of_one_home_share_a_gpu_until_the_last_lets_go(device):
    first, second, other = (GpuLock(device, tenant) for tenant in ("ours", "ours", "theirs"))
    assert (first.take(), first.held_by_sibling()) == (True, False)
    assert (second.take(), second.held_by_sibling()) == (True, True)
    first.release()
    assert (other.take(), other.rival()) == (False, os.getuid())
    second.release()
    assert other.take()


def test_where_there_can_be_no_locks_trials_go_on(device, monkeypatch, tmp_path):
    monkeypatch.setattr(gpu_lock, "_PLACE", str(tmp_path / "missing"))
    assert GpuLock(device, "me").take()
