"""Many shipped files: each trial has its own, and the home has them once."""

import os
import shutil
from pathlib import Path

import jupyter_gpufarm as gf
from benchmarks.work import as_cell
from jupyter_gpufarm.client import freezing


def spoils_its_files(x):
    whole = sum(Path("data", str(n)).read_text() == f"file {n}" for n in range(50))
    whole -= len(os.listdir("data")) != 51
    Path("data", str(x)).write_text("spoilt")
    Path("data", "new").write_text("new")
    Path("data", "49").unlink()
    return {"whole": whole}


def test_trials_get_whole_copies_and_sweeps_share_content(cpu_farm, tmp_path, monkeypatch, capsys):
    code = as_cell(spoils_its_files, Path=Path, os=os)
    (data := tmp_path / "project" / "data").mkdir(parents=True)
    for number in range(50):
        (data / str(number)).write_text(f"file {number}")
    (data / "large").write_bytes(os.urandom(3 << 20))
    monkeypatch.chdir(data.parent)
    monkeypatch.setattr(freezing, "_QUIET", 0)
    first = gf.launch(code, {"x": range(8)}, include=["data"]).wait(120)
    assert "Storing: " in capsys.readouterr().err
    for trial in first.trials():
        assert trial.metrics["whole"] == 50
        outputs = {name: Path(path).read_text() for name, path in trial.outputs().items()}
        assert outputs == {f"data/{trial.params['x']}": "spoilt", "data/new": "new"}

    again = gf.launch(code, {"x": 0}, include=["data"]).wait(120)
    assert {path.stat().st_nlink for path in (again.path / "snapshot").iterdir()} == {2}
    shutil.copytree(again.path, cpu_farm.home / "copied")
    first.delete()
    assert {path.stat().st_nlink for path in (again.path / "snapshot").iterdir()} == {1}
    again.delete()
    copied = gf.get("copied").extend({"x": 1}).wait(120)
    assert list(copied.to_pandas()["whole"]) == [50, 50]
