import errno
import os
import re

import pytest

from jupyter_gpufarm.store.output_names import OutputNames, stored_name, substitute


def store(folder, names):
    """Place each file's first piece, and a second one as a later server would."""
    first, placed = OutputNames(folder), []
    for name in names:
        placed.append(first.place(name, is_first_piece=True))
        (folder / placed[-1]).write_text(ascii(name))
    for is_first_piece in (True, False):
        assert [OutputNames(folder).place(name, is_first_piece) for name in names] == placed
    assert [stored_name(folder, name) for name in names] == placed
    assert [(folder / each).read_text() for each in placed] == list(map(ascii, names))
    assert sum(path.is_file() for path in folder.rglob("*")) == len(names)
    return placed


@pytest.mark.parametrize(
    "refused",
    ["x" * 300 + ".pt", "é" * 200 + "/m.pt", "file/m.pt", "folder", "a\0b", "\udcff", "../up", "."],
    ids=lambda name: ascii(name[:9]),
)
def test_only_the_refused_name_is_replaced(tmp_path, refused):
    names = ["file", "folder/é b.txt", refused, "last"]
    assert store(tmp_path / "out", names) == [*names[:2], substitute(refused), "last"]
    assert re.fullmatch(r"[\w.-]{9,70}", substitute(refused), re.ASCII)


def test_substitutes_differ_and_keep_the_suffix():
    first, second = (substitute(start + "x" * 300 + ".pt") for start in "ab")
    assert first != second
    assert first.endswith(".pt")


def refusing(monkeypatch, error):
    real = os.open

    def open_(path, *args):
        if ":" in os.path.basename(path):
            raise error
        return real(path, *args)

    monkeypatch.setattr(os, "open", open_)


@pytest.mark.parametrize(
    "error",
    [OSError(errno.EINVAL, ""), OSError(errno.EILSEQ, ""), UnicodeEncodeError("", "", 0, 1, "")],
)
def test_a_character_that_is_refused(tmp_path, monkeypatch, error):
    refusing(monkeypatch, error)
    assert store(tmp_path, ["12:30.log", "ok"]) == [substitute("12:30.log"), "ok"]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS])
def test_a_disk_in_trouble_renames_nothing(tmp_path, monkeypatch, code):
    refusing(monkeypatch, OSError(code, "trouble"))
    with pytest.raises(OSError, match="trouble"):
        OutputNames(tmp_path).place("12:30.log", is_first_piece=True)


def test_names_that_differ_in_case_alone_do_not_overwrite_each_other(tmp_path, monkeypatch):
    def lexists(path):
        return str(path).lower() in {str(each).lower() for each in tmp_path.rglob("*")}

    monkeypatch.setattr(os.path, "lexists", lexists)
    placed = store(tmp_path, ["A.txt", "a.txt", "Dir/a", "dir/a", "Dir/b"])
    assert placed == ["A.txt", substitute("a.txt"), "Dir/a", substitute("dir/a"), "Dir/b"]
