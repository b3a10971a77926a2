import errno
import hashlib
import os

import pytest

from jupyter_gpufarm.errors import InvalidSweep
from jupyter_gpufarm.store import snapshots

DATA = b"data" * 50_000
SHA = hashlib.sha256(DATA).hexdigest()


def packed(*blobs):
    return b"".join(hashlib.sha256(b).digest() + len(b).to_bytes(8) + b for b in blobs)


def test_a_pack_is_unpacked_unless_it_is_cut_short_or_damaged(tmp_path):
    paths = snapshots.unpack(tmp_path, packed(b"", DATA, b"x", DATA))
    assert [os.path.getsize(path) for path in paths] == [0, len(DATA), 1, len(DATA)]
    for bad in (packed(b"new")[:-1], packed(b"new")[:20], packed(b"new")[:-1] + b"!"):
        with pytest.raises(InvalidSweep, match="does not match"):
            snapshots.unpack(tmp_path, bad)
    assert len(os.listdir(tmp_path)) == 3


def test_known_content_is_linked_from_a_copy_that_is_not_damaged(tmp_path):
    others = [tmp_path / name for name in ("absent", "damaged", "whole")]
    for other in others[1:]:
        snapshots.unpack(other, packed(DATA))
    (others[1] / SHA).write_bytes(DATA.upper())
    wanted = {SHA: len(DATA), "0" * 64: 1}
    assert snapshots.link_known(tmp_path / "new", wanted, others) == ["0" * 64]
    assert (tmp_path / "new" / SHA).samefile(others[2] / SHA)


def test_a_home_without_hard_links_asks_for_the_content_again(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    snapshots.unpack(tmp_path / "old", packed(DATA))
    monkeypatch.setattr(os, "link", refuse)
    assert snapshots.link_known(tmp_path / "new", {SHA: len(DATA)}, [tmp_path / "old"]) == [SHA]
