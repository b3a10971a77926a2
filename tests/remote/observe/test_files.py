import pytest

from jupyter_gpufarm.capture.programs.kinds import Command, Script
from jupyter_gpufarm.remote.agent.workspace import Workspace
from tests.remote.bench import TORCH


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("open('data/' + 'a.csv')", "data/a.csv"),
        ("import os; os.listdir('../images')", "../images"),
        ("import os; open(os.path.expanduser('~/absent/a.csv'))", "~/absent/a.csv"),
        ("import h5py; h5py.File('my data/a.h5')", "my data/a.h5"),
        ("import pathlib; assert pathlib.Path('data', 'c').is_dir(), 'no data'", "data/c"),
        ("import zarr; zarr.open('sst.zarr')['t']", "sst.zarr/zarr.json"),
        ("raise SystemExit('cannot find data/b.nc.')", "data/b.nc"),
    ],
)
def test_a_failure_names_the_file_that_it_missed(bench, source, name):
    outcome = bench.run(source).outcome
    assert outcome.error
    assert name in outcome.evidence["missed"]


def test_a_command_in_any_language_names_it_in_its_output(project):
    assert "data/a.csv" in project.run(Command(("cat", "data/a.csv"))).outcome.evidence["missed"]


def test_a_trial_that_goes_on_without_a_file_reports_it(bench):
    source = """
        import contextlib, glob, os, pathlib
        for name in ("weights.pt", "later.txt"):
            with contextlib.suppress(OSError):
                open(name)
        open("later.txt", "w").close()
        os.path.exists("mask.npy")
        glob.glob("*.nc"), glob.glob("*.txt"), list(pathlib.Path().glob("*.csv"))
    """
    evidence = bench.run(source).outcome.evidence
    assert evidence == {"missed": ["mask.npy", "weights.pt"], "unmatched": ["*.nc", "*.csv"]}


def test_our_own_search_for_modules_is_no_missed_file(project):
    script = Script(project.write("train.py", "print(1)"))
    assert project.run(script).outcome.evidence == {}


def test_files_that_stay_outside_are_reported_whoever_wrote_them(bench, tmp_path):
    source = """
        def train(folder):
            import h5py, os, tempfile, torch
            os.chdir(folder)
            torch.save(1, "m.pt")
            h5py.File("m.h5", "w").close()
            for name in ("draft", "gone", ".hidden", tempfile.mkstemp(dir=folder)[1]):
                with open(name, "w") as file:
                    file.write("x")
            os.rename("draft", "m.txt"), os.remove("gone")
    """
    outcome = bench.run(source, TORCH, params={"folder": str(tmp_path)}).outcome
    written = [file["path"] for file in outcome.evidence["written"]]
    assert written == [str(tmp_path / name) for name in ("m.pt", "m.h5", "m.txt")]


def test_what_is_saved_beside_the_working_folder_is_an_output(bench):
    source = """
        import torch
        torch.save(1, "../models/m.pt")
        for name in ("../reports/a.txt", "../../b.txt", "results/c.txt"):
            open(name, "w").close()
    """
    attempt = bench.run(source, TORCH)
    assert (attempt.metrics, attempt.outcome.evidence) == ({}, {})
    assert sorted(Workspace(attempt.folder).outputs()[0]) == [
        "from-parent-folder/from-parent-folder/b.txt",
        "from-parent-folder/models/m.pt",
        "from-parent-folder/reports/a.txt",
        "results/c.txt",
    ]


def test_a_sigterm_that_the_code_handles_leaves_a_mark_but_not_one_to_its_children(bench):
    source = """
        def train(own):
            import os, signal
            handler = lambda *_: print("handled")
            signal.signal(signal.SIGTERM, handler)
            if own or not os.fork():
                signal.raise_signal(signal.SIGTERM)
            else:
                os.wait()
            return signal.getsignal(signal.SIGTERM) is handler
    """
    for own in (True, False):
        attempt = bench.run(source, params={"own": own})
        assert (attempt.metrics, attempt.log) == ({"value": True}, "handled\n")
        assert attempt.folder.terminated.exists() is own


def test_a_path_that_is_written_again_is_checked_again_once_it_means_another_place(bench, tmp_path):
    source = """
        def train(folder):
            import os, pathlib, shutil
            for _ in range(2):
                pathlib.Path("results/a.txt").write_text("x")
                shutil.rmtree("results")
            for place in (".", folder):
                os.chdir(place)
                pathlib.Path("b.txt").write_text("x")
    """
    outcome = bench.run(source, params={"folder": str(tmp_path)}).outcome
    assert outcome.error is None
    assert [file["path"] for file in outcome.evidence["written"]] == [str(tmp_path / "b.txt")]
