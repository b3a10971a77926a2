import pytest

from jupyter_gpufarm.farm.sweeps import file_evidence
from tests import specs


@pytest.fixture
def code(tmp_path):
    for name in ("data/a.csv", "sst.zarr/t/.zarray", "top.nc", ".env", "../raw/b.csv"):
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text("1")
    return specs.sweep().spec.code.model_copy(update={"root": str(tmp_path / "project")})


@pytest.mark.parametrize(
    ("missed", "advice"),
    [
        ("data/a.csv", "include=['data']."),
        ("top.nc", "include=['top.nc']."),
        ("sst.zarr/t/.zarray", "include=['sst.zarr']."),
        ("{root}/data/a.csv", "include=['data'], and open it as 'data/a.csv'."),
        ("../raw/b.csv", "--include ../raw or include=['../raw']."),
        ("/etc/passwd", "through the link, and launch again with include=['etc']."),
    ],
)
def test_a_failure_names_the_file_and_the_include_that_mends_it(code, missed, advice):
    name = missed.format(root=code.root)
    error = file_evidence.explained("OSError: no", code, {"missed": ["absent.txt", name]})
    assert error.startswith(f"OSError: no. This machine has '{name}'")
    assert error.endswith(advice)
    # Only what needs no change to the code is offered as a button.
    offered = file_evidence.to_ship(error)
    assert offered is None if name.startswith("/") else advice.endswith(f"[{offered!r}].")


def test_a_file_that_this_machine_lacks_too_or_that_libraries_probe_for_draws_no_word(code):
    evidence = {"missed": ["absent.txt", ".env"], "unmatched": ["*.h5"]}
    assert file_evidence.explained("OSError: no", code, evidence) == "OSError: no"
    assert file_evidence.notes_of(code, evidence) == {}


def test_a_finished_trial_whose_pattern_matched_nothing_is_warned_of(code):
    (note,) = file_evidence.notes_of(code, {"unmatched": ["data/*.csv"]}).values()
    assert note.level == "warning"
    assert "'data/a.csv'" in note.text


@pytest.mark.parametrize(
    ("path", "appended", "levels"),
    [
        ("/home/worker/m.pt", False, ["warning"]),
        ("/home/worker/log.csv", True, ["warning"]),
        ("{root}/top.nc", False, ["warning"]),
        ("{root}/top.nc", True, []),
        ("/etc/passwd", False, ["info"]),
    ],
    ids=["on-a-worker", "a-log-there", "temporary", "a-shared-log", "a-shared-disk"],
)
def test_a_file_written_elsewhere_is_named(code, path, appended, levels):
    path = path.format(root=code.root)
    notes = file_evidence.notes_of(code, {"written": [{"path": path, "appended": appended}]})
    assert [note.level for note in notes.values() if path in note.text] == levels
