"""A copy of the shipped files that serves one trial after another."""

import asyncio
import mmap
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from jupyter_gpufarm.remote.agent.workspace import Workspace
from jupyter_gpufarm.remote.disk.spare_copies import SpareCopies
from jupyter_gpufarm.remote.job import AttemptFolder

NAMES = ["a", "b", "sub/deep/c", "../up", *(f"many/{n}" for n in range(40))]


def write_and_set_the_time_back(work):
    before = (work / "a").stat()
    (work / "a").write_text("X")
    os.utime(work / "a", ns=(before.st_atime_ns, before.st_mtime_ns))


def write_through_a_map(work):
    with open(work / "a", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[0] -= 32


def put_a_link_for_a_folder(work):
    (work / "sub").rename(work / "moved")
    (work / "sub").symlink_to("moved")


def leave_litter(work):
    (work / "__pycache__").mkdir()
    (work / "__pycache__" / "a.pyc").touch()
    (work / "sub" / "empty").mkdir()
    os.mkfifo(work / "pipe")


DEEDS = [  # what a trial does, and the outputs that it then has
    (lambda work: None, {}),
    (lambda work: (work / "a").write_text("X"), {"a": "X"}),
    (lambda work: (work / "../up").write_text("X"), {"from-parent-folder/up": "X"}),
    (write_and_set_the_time_back, {"a": "X"}),
    (write_through_a_map, {"a": "A"}),
    (lambda work: (work / "b").replace(work / "a"), {"a": "b"}),
    (lambda work: (work / "a").chmod(0o755), {}),
    (lambda work: (work / "sub").chmod(0o700), {}),
    (lambda work: shutil.rmtree(work / "sub"), {}),
    (lambda work: shutil.rmtree(work.parents[1]), {}),
    (lambda work: os.link(work / "a", work / "twin"), {"twin": "a"}),
    (lambda work: (work.parents[2] / "outputs/link").symlink_to(work / "a"), {"link": "a"}),
    (put_a_link_for_a_folder, {"moved/deep/c": "sub/deep/c"}),
    (leave_litter, {}),
]


def contents(root):
    return {
        str(path.relative_to(root)): (path.lstat().st_mode, path.is_file() and path.read_text())
        for path in root.rglob("*")
    }


async def two_trials(root, deed):
    """Return the first trial's outputs, and the inodes that the second has kept of its files."""
    files = {name: root / f"blob-{number}" for number, name in enumerate(NAMES)}
    for name, blob in files.items():
        blob.write_text(name)
    copies = SpareCopies(root)
    first, second = (Workspace(AttemptFolder(root / name)) for name in ("first", "second"))
    first.fill(files)
    shipped, before = contents(first.folder.above), (first.folder.work / "many/0").stat()
    deed(first.folder.work)
    outputs, _ = first.outputs()
    copies.take_back("s", "p", asyncio.sleep(0, first.give_up_copy(outputs, copies.new_place())))
    if copy := await copies.take("s", "p"):
        second.make()
        second.adopt(copy)
    else:
        second.fill(files)
    assert contents(second.folder.above) == shipped
    assert second.outputs() == ({}, [])
    is_reused = (second.folder.work / "many/0").stat().st_ctime_ns == before.st_ctime_ns
    for name in NAMES:
        (second.folder.work / name).write_text("the second trial's")
    assert [blob.read_text() for blob in files.values()] == NAMES
    return {name: path.read_text() for name, path in outputs.items()}, is_reused


@pytest.mark.parametrize(("deed", "expected"), DEEDS)
def test_the_next_trial_sees_no_change_and_the_outputs_stay(tmp_path, deed, expected):
    outputs, _ = asyncio.run(two_trials(tmp_path, deed))
    assert outputs == expected


def test_untouched_files_are_not_copied_again(tmp_path):
    assert asyncio.run(two_trials(tmp_path, write_and_set_the_time_back)) == ({"a": "X"}, True)


def test_a_write_that_a_file_system_does_not_date_is_not_passed_on():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        outputs, _ = asyncio.run(two_trials(Path(folder), write_through_a_map))
    assert outputs == {"a": "A"}


def test_a_spare_is_made_ahead_and_goes_with_its_sweep(tmp_path):
    async def run():
        (blob := tmp_path / "blob").write_text("data")
        copies, workspace = SpareCopies(tmp_path), Workspace(AttemptFolder(tmp_path / "first"))
        workspace.fill({"a": blob})
        for _ in range(2):
            copies.prepare_next("s", "p", like=workspace.copy)
        assert await copies.take("s", "another pack") is None
        taken = await copies.take("s", "p")
        assert contents(taken.root) == contents(workspace.folder.above)
        assert await copies.take("s", "p") is None
        copies.prepare_next("s", "p", like=taken)
        await copies.release(lambda *_: False)
        assert list(tmp_path.glob("copy-*")) == [taken.root]

    asyncio.run(run())
