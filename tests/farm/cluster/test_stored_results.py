"""Results that wait in `storage` or on the cluster while the server is away, in virtual time."""

from .absence import NIGHT, away, come_back
from .simulation import whole_log


def test_a_result_in_storage_is_not_run_again_though_the_new_server_lacks_the_secrets(start):
    world = start(keep_results=0)
    world.launch("s", [20], {"MY_TOKEN": "0123456789"}, storage=str(world.folder / "store"))
    away(world)
    assert not world.clusters
    assert come_back(world).counts.done == world.started.total() == 1
    [end] = world.records("s", "end")
    assert world.home.folder("s").trial(end["trial"]).stream(1, "log").read_text() == whole_log(20)
    assert [file.read_text() for file in world.folder.glob("store/**/outputs/*")] == ["s"]


def test_a_sweep_waits_if_the_storage_with_its_results_cannot_be_read(start):
    world = start(max_gpus=2)
    store = world.folder / "store"
    world.launch("s", [10, 11, 12], storage=str(store))
    away(world)
    assert not world.clusters
    unmounted = store.rename(world.folder / "unmounted")
    view = come_back(world)
    assert (view.state, "cannot be read" in view.reason) == ("paused", True)
    unmounted.rename(store)
    world.control("s", "resume")
    world.wait(NIGHT)
    done = [end for end in world.records("s", "end") if end["state"] == "done"]
    assert sorted(end["metrics"]["y"] for end in done) == [10, 11, 12]
    assert world.started.total() == 3


def test_cancel_keeps_the_results_that_were_waiting_for_a_server(start):
    world = start(max_gpus=2, orphan_after=60)
    world.launch("s", [10, 1000, 1001, 1002])
    away(world, 20)
    world.start_server()
    world.control("s", "cancel")
    world.wait(10)
    counts = world.view("s").counts
    assert (counts.done, counts.cancelled) == (1, 3)
