"""How a sweep's files reach the workers, and when they go again, in virtual time."""

import hashlib
import uuid
from unittest import mock

import pytest

from jupyter_gpufarm.farm.commands import Commands
from jupyter_gpufarm.remote import storage
from jupyter_gpufarm.remote.agent import blobs
from jupyter_gpufarm.remote.relay import packs
from jupyter_gpufarm.spec.code import Blob
from jupyter_gpufarm.spec.grid.configurations import read_grid
from jupyter_gpufarm.spec.sweep_spec import LaunchRequest
from tests import specs

MANY = {f"many/{n}": b"%d" % n * (n % 7) for n in range(300)} | {"large": b"12345" * 400_000}


@pytest.fixture
def world(start):
    return start(max_gpus=2, linger=5000)


def run(world, name, **options):
    files, upload = {}, uuid.uuid4().hex
    world.home.snapshot_of(upload).mkdir(parents=True)
    for place, data in (MANY | {"data": name.encode()}).items():
        files[place] = Blob(sha256=hashlib.sha256(data).hexdigest(), size=len(data))
        world.home.upload(upload, files[place].sha256).write_bytes(data)
    code = specs.CODE.model_copy(update={"kind": "script", "files": files})
    grid, options = read_grid({"x": [1, 2, 3, 4]}), {"name": name, **options}
    request = LaunchRequest(code=code, upload=upload, grid=grid, options=options)
    world.loop.run("server", Commands(world.farm).launch(request))
    world.wait(30)
    assert world.view(name).counts.done == 4


def spy(owner, name):
    return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


def sent(calls):
    return sum(len(call.args[-1]) for call in calls.call_args_list)


@pytest.mark.parametrize("room_at_relay", [packs.LIMIT, 0])
def test_files_travel_packed_and_once_and_go_when_no_sweep_needs_them(world, room_at_relay):
    with (
        mock.patch.object(packs, "LIMIT", room_at_relay),
        mock.patch.object(blobs, "_KEEP", 60),
        spy(blobs.Blobs, "put_all") as to_worker,
        spy(packs.Packs, "put") as to_relay,
    ):
        run(world, "first")
        assert to_worker.call_count < 10
        at_first = sent(to_worker), sent(to_relay)
        run(world, "again")
        assert sent(to_worker) - at_first[0] == len("again")
        assert sent(to_relay) - at_first[1] == len("again") * bool(room_at_relay)
        world.wait(70)
        [worker] = world.workers
        assert [path for path in (world.folder / worker).rglob("*") if path.is_file()] == []
        world.extend("first", x=[5])
        world.wait(30)
    assert [end["outcome"] for end in world.records("first", "end")] == ["done"] * 5


@pytest.mark.parametrize("fault", [None, "put", "get", "damage"])
def test_what_the_relay_has_no_room_for_comes_from_storage_if_it_can(world, fault):
    step, large = storage._Request._step, hashlib.sha256(MANY["large"]).hexdigest()

    def faulty(request, asked):
        if large in asked and asked[0] == fault:
            raise storage.StorageError("refused")
        done = step(request, asked)
        if large in asked and asked[0] == "put" and fault == "damage":
            next(world.folder.glob(f"store/*/snapshot/{large}")).write_text("damaged")
        return done

    with (
        mock.patch.object(packs, "LIMIT", 0),
        mock.patch.object(storage._Request, "_step", faulty),
        spy(blobs.Blobs, "put_all") as to_worker,
    ):
        run(world, "s", storage=str(world.folder / "store"))
    assert (sent(to_worker) < len(MANY["large"])) == (fault is None)
    assert next(world.folder.glob(f"worker-*/blobs/{large}")).read_bytes() == MANY["large"]
    assert not list(world.folder.glob("store/*/snapshot"))
