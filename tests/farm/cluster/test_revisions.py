"""Each attempt runs the revision that the journal gives it, with or without the server."""

from unittest import mock

import pytest

from jupyter_gpufarm.farm.cluster.lender import Lender
from jupyter_gpufarm.remote.relay import packs

from .absence import away, come_back
from .simulation import code_of

TWELVE = [5 + n / 100 for n in range(12)]


def revisions_of_results(world):
    """Check every start against the code that its process found."""
    starts = {(r["trial"], r["attempt"]): r.get("revision", 1) for r in world.records("s", "start")}
    assert all(starts[key[1:]] == code for key, code in world.ran_code.items())
    done = [end for end in world.records("s", "end") if end["state"] == "done"]
    return sorted(starts[end["trial"], end["attempt"]] for end in done)


def test_the_relay_goes_on_alone_with_the_new_code_even_with_room_for_one_pack(world):
    with mock.patch.object(packs, "_MOST_PACKS", 1):
        world.launch("s", TWELVE)
        world.wait(4)
        world.revise("s")
        away(world, after=0.5)
    assert come_back(world).counts.done == 12
    assert revisions_of_results(world) == [1] * 4 + [2] * 8


def test_what_the_relay_runs_before_it_hears_of_a_revision_counts_as_the_old_one(world):
    world.fault = lambda job: "bug" if code_of(job) == 1 and job.params["x"] == TWELVE[-1] else None
    world.launch("s", TWELVE)
    world.wait(4)
    with mock.patch.object(Lender, "lend", mock.AsyncMock()):
        world.revise("s")
        away(world, after=0)
    come_back(world)
    world.wait(20)
    assert world.view("s").counts.done == 12
    assert revisions_of_results(world) == [1] * 11 + [2]


def test_results_that_come_back_through_storage_keep_their_revision(world):
    world.launch("s", TWELVE, storage=str(world.folder / "store"))
    world.wait(4)
    world.revise("s")
    away(world, after=0.5, crash=False)
    assert not world.clusters
    assert come_back(world).counts.done == world.started.total() == 12
    assert revisions_of_results(world) == [1] * 4 + [2] * 8
    assert sum("loan" in start for start in world.records("s", "start")) == 8


def test_an_old_loan_is_not_used_once_the_new_code_has_run(world):
    world.launch("s", TWELVE)
    world.wait(4)
    with mock.patch.object(Lender, "lend", mock.AsyncMock()):
        world.revise("s")
        away(world, after=5)
    come_back(world)
    world.wait(20)
    assert revisions_of_results(world) == [1] * 4 + [2] * 8


@pytest.mark.parametrize("is_alone", [False, True])
@pytest.mark.parametrize("new_code", [False, True])
def test_only_the_same_code_resumes_from_a_checkpoint(world, new_code, is_alone):
    world.saves = True
    world.launch("s", [40], timeout=25)
    world.wait(15)
    world.revise("s", new_code, timeout=100)
    if is_alone:
        away(world, after=1)
        come_back(world)
    world.wait(100)
    timed_out, done = world.records("s", "end")
    assert (timed_out["outcome"], timed_out["state"], done["state"]) == ("failed", "queued", "done")
    assert done["metrics"]["first"] == (0 if new_code else 2)
    assert any("from the beginning" in note.text for note in world.view("s").notes) == new_code


def test_mended_code_that_is_still_broken_pauses_the_sweep_again(world):
    world.fault = lambda job: "bug" if code_of(job) < 3 else None
    world.launch("s", [1 + n / 100 for n in range(40)])
    for _ in range(2):
        world.wait(20)
        assert (world.view("s").state, world.view("s").counts.queued > 25) == ("paused", True)
        world.revise("s")
    world.wait(60)
    assert revisions_of_results(world) == [3] * 40
