import os
import socket
import time

import pytest

from jupyter_gpufarm.owner import Owner, owner_file, read_owner
from jupyter_gpufarm.store.lease import Lease, LeaseLost


def claim(home, host=None):
    return Lease.acquire(home, Owner(host or socket.gethostname(), os.getpid(), "socket", None))


@pytest.fixture(autouse=True)
def meanwhile(monkeypatch):
    """Skip every sleep, and call what is in this list in its place."""
    calls, now = [], [0.0]

    def sleep(seconds):
        now[0] += seconds
        while calls:
            calls.pop()()

    monkeypatch.setattr(time, "sleep", sleep)
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    return calls


def test_there_is_one_owner_and_epochs_only_rise(tmp_path):
    first = claim(tmp_path)
    assert claim(tmp_path) is None
    first.release()
    assert read_owner(tmp_path) is None
    assert claim(tmp_path).epoch == first.epoch + 1


def test_on_another_host_a_free_lock_proves_nothing(tmp_path):
    claim(tmp_path, "elsewhere")._lock.release()
    assert claim(tmp_path) is None
    os.utime(owner_file(tmp_path), (0, 0))
    assert claim(tmp_path) is not None


def test_a_stalled_owner_is_replaced_and_then_knows_it(tmp_path):
    stalled = claim(tmp_path)
    os.utime(owner_file(tmp_path), (0, 0))
    current = claim(tmp_path)
    with pytest.raises(LeaseLost):
        stalled.beat()
    stalled.release()
    current.check()
    assert read_owner(tmp_path).epoch == current.epoch


@pytest.mark.parametrize("host", [None, "elsewhere"])
@pytest.mark.parametrize("hours", [-5, 5])
def test_after_a_jump_of_the_clock_only_a_silent_owner_is_replaced(
    tmp_path, monkeypatch, meanwhile, host, hours
):
    owner = claim(tmp_path, host)
    os.utime(owner_file(tmp_path), (time.time() - 1,) * 2)
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + hours * 3600)
    meanwhile.append(owner.beat)
    assert claim(tmp_path) is None
    assert claim(tmp_path).epoch == owner.epoch + 1


def test_of_two_servers_that_watch_a_silent_owner_one_takes_over(tmp_path, meanwhile):
    claim(tmp_path, "elsewhere")
    os.utime(owner_file(tmp_path), (0, 0))
    quicker = []
    meanwhile.append(lambda: quicker.append(claim(tmp_path)))
    assert claim(tmp_path) is None
    assert read_owner(tmp_path) == quicker[0].owner
