"""When messages are sent. `tests/e2e/test_housekeeping.py` sends them with the real Apprise."""

import asyncio

import pytest

from jupyter_gpufarm.farm.housekeeping import apprise_process
from jupyter_gpufarm.farm.housekeeping.apprise_process import Status
from jupyter_gpufarm.farm.housekeeping.notifier import Notifier

VARIABLE = "GPUFARM_NOTIFY"


@pytest.fixture
def phone(monkeypatch):
    class Phone(list):
        status, seconds = Status.OK, 0

        def titles(self):
            return [message["title"] for message in self]

    async def run(urls, message=None):
        if message is None:
            return Status.OK
        phone.append(message)
        await asyncio.sleep(phone.seconds)
        return phone.status

    phone = Phone()
    monkeypatch.setattr(apprise_process, "run", run)
    monkeypatch.setenv(VARIABLE, "stand-in")
    return phone


def restart(world, crash, away=1):
    world.stop_server(crash)
    world.wait(away)
    world.start_server()
    world.wait(5)


def warnings_of(world):
    return [note.text for note in world.view("a").notes if "essage" in note.text]


@pytest.mark.parametrize("crash", [False, True])
def test_each_event_is_told_once_whatever_the_restarts(world, phone, crash):
    world.fault = lambda job: "ValueError: no" if job.params["x"] == 2 else None
    world.launch("a", [1, 2, 100], maximize="y", notify=True)
    world.launch("quiet", [1])
    world.wait(8)
    restart(world, crash)
    assert phone.titles() == ["a has its first failure"]
    for _ in range(2):
        world.control("a", "pause")
        world.wait(1)
        restart(world, crash)
        world.control("a", "resume")
        world.wait(1)
    world.wait(200)
    restart(world, crash)
    assert phone.titles()[1:] == ["a is paused", "a is paused", "a finished"]
    for words in ("a: 2 of 3 done, 1 failed", "Best: y 100 with x=100", "ValueError: no", "-hours"):
        assert words in phone[-1]["body"]
    world.fault = lambda job: None
    world.control("a", "retry")
    world.wait(60)
    assert phone.titles()[4:] == ["a finished"]
    assert phone[-1]["notify_type"] == "success"


def test_an_end_while_the_server_was_away_is_told_on_return(world, phone):
    world.launch("a", [5, 6], notify=True)
    world.wait(4)
    restart(world, crash=True, away=100)
    assert phone.titles() == ["a finished"]
    assert "Best" not in phone[0]["body"]  # it has no goal


def test_an_end_that_was_journaled_just_before_a_crash_is_told(world, phone, monkeypatch):
    world.launch("a", [0.1], notify=True)
    with monkeypatch.context() as patch:
        patch.setattr(Notifier, "review", lambda *_: None)
        world.wait(2.5)
        assert world.view("a").state == "finished"
        world.stop_server(crash=True)
    world.start_server()
    world.wait(5)
    assert phone.titles() == ["a finished"]


def test_a_server_without_urls_leaves_a_note_and_the_sweep_goes_on(world, phone, monkeypatch):
    world.launch("a", [30], notify=True)
    monkeypatch.delenv(VARIABLE)
    world.wait(4)
    restart(world, crash=True)
    [note] = warnings_of(world)
    assert VARIABLE in note
    world.wait(60)
    assert (world.view("a").state, phone, warnings_of(world)) == ("finished", [], [note])


@pytest.mark.parametrize("seconds", [0, 60])
def test_failures_to_send_leave_one_note(world, phone, seconds):
    phone.status, phone.seconds = Status.FAILED, seconds
    world.fault = lambda job: "ValueError: no" if job.params["x"] == 2 else None
    world.launch("a", [1, 2, 10], notify=True)
    world.wait(30)
    assert (world.view("a").counts.done, world.farm.is_idle) == (2, True)
    assert world.farm.has_chores == bool(seconds)
    world.wait(200)
    restart(world, crash=False)
    assert (len(phone), len(warnings_of(world))) == (2, 1)


def test_a_full_disk_is_told_once(world, phone):
    world.launch("a", [3, 30], notify=True)
    world.wait(3)
    world.is_disk_full = True
    world.wait(20)
    world.is_disk_full = False
    world.wait(100)
    assert phone.titles() == ["a is paused", "a finished"]
    assert "Results cannot be stored" in phone[0]["body"]


def test_repeating_a_launch_can_turn_messages_on(world, phone):
    world.launch("a", [30])
    world.launch("a", [30], notify=True, description="now with messages")
    world.wait(4)
    restart(world, crash=True)
    world.wait(60)
    assert phone.titles() == ["a finished"]
