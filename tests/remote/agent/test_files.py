import asyncio
import os
import sys

import pytest

from jupyter_gpufarm.remote.agent.packages import Packages
from jupyter_gpufarm.remote.agent.tails import Tail
from jupyter_gpufarm.remote.agent.workspace import Workspace
from jupyter_gpufarm.remote.job import AttemptFolder, Runtime
from jupyter_gpufarm.remote.wire.protocol import CHUNK


def joined(tail, final):
    text = bytearray()
    for offset, data in tail.pieces(final):
        text[offset:] = data
    return bytes(text)


def test_a_log_beyond_its_limit_keeps_its_start_and_its_end(tmp_path):
    (tmp_path / "log").write_bytes(b"start" + b"." * 3 * CHUNK + b"end")
    text = joined(Tail(tmp_path / "log", limit=100), final=True)
    assert text.startswith(b"start")
    assert text.endswith(b"end")
    assert b"bytes of output are left out" in text
    assert len(text) < CHUNK + 200


def test_a_secret_is_masked_even_across_two_pieces(tmp_path):
    (tmp_path / "log").write_bytes(b"." * (CHUNK - 3) + b"hunter22.")
    text = joined(Tail(tmp_path / "log", secrets=["hunter22"]), final=True)
    assert text == b"." * (CHUNK - 3) + b"********."


def test_outputs_are_the_new_regular_files_and_none_hides_another(tmp_path):
    (tmp_path / "shipped").write_text("shipped")
    folder = AttemptFolder(tmp_path / "attempt")
    workspace = Workspace(folder)
    workspace.fill({"same.py": tmp_path / "shipped", "edited.txt": tmp_path / "shipped"})
    (folder.work / "edited.txt").write_text("changed")
    for place in (folder.work, folder.outputs):
        (place / "model.pt").write_text(place.name)
    (folder.outputs / "latest.pt").symlink_to("model.pt")
    (folder.outputs / "outside").symlink_to(tmp_path / "shipped")
    os.mkfifo(folder.outputs / "pipe")
    found, skipped = workspace.outputs()
    assert {name: path.read_text() for name, path in found.items()} == {
        "model.pt": "outputs",
        "latest.pt": "outputs",
        "from-working-folder/model.pt": "work",
        "edited.txt": "changed",
    }
    assert sorted(skipped) == ["outside", "pipe"]


@pytest.mark.parametrize(
    "trace",
    [
        lambda folder: folder.log.write_text("said"),
        lambda folder: folder.log.chmod(0o400),
        lambda folder: os.link(folder.log, folder.root.with_name("kept")),
        lambda folder: folder.reports.touch(),
        lambda folder: (folder.work / ".hidden").touch(),
        lambda folder: (folder.outputs / "empty").mkdir(),
        lambda folder: (folder.checkpoint / "link").symlink_to("nowhere"),
        lambda folder: folder.work.chmod(0o500),
        lambda folder: folder.root.chmod(0o500),
        lambda folder: folder.outputs.rename(folder.root / "elsewhere"),
    ],
)
def test_a_folder_with_any_trace_of_a_trial_is_not_used_again(tmp_path, trace):
    workspace = Workspace(folder := AttemptFolder(tmp_path / "attempt"))
    workspace.make()
    folder.log.touch(0o600)
    assert workspace.is_as_new()
    trace(folder)
    assert not workspace.is_as_new()
    assert not workspace.renew(AttemptFolder(tmp_path / "next"))


def test_a_folder_that_is_used_again_has_left_its_old_path(tmp_path):
    workspace = Workspace(old := AttemptFolder(tmp_path / "old"))
    workspace.make()
    old.log.touch(0o600)
    assert workspace.renew(new := AttemptFolder(tmp_path / "new"))
    assert (old.root.exists(), new.checkpoint.exists()) == (False, True)
    workspace.remove()
    assert not workspace.renew(old)


def test_versions_are_read_again_once_a_package_is_installed(tmp_path):
    os.utime(tmp_path, (0, 0))
    packages = Packages(tmp_path / "unused")
    runtime = Runtime(sys.executable, env=(("PYTHONPATH", str(tmp_path)),))
    first, again = (asyncio.run(packages.versions(runtime, ["ocean"])) for _ in range(2))
    assert first is again
    assert first["versions"] == {"ocean": None}
    (about := tmp_path / "ocean-2.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: ocean\nVersion: 2.0\n")
    assert asyncio.run(packages.versions(runtime, ["ocean"]))["versions"] == {"ocean": "2.0"}
