"""That the benchmarks still run. How fast anything is, only `make bench` says."""

import importlib
import subprocess
import sys

import pytest

from benchmarks import __main__ as bench
from benchmarks import chart, results, table, targets
from benchmarks.peers import ray_tune
from benchmarks.run import ROOT


def row(**samples):
    setting = {"date": "2030-01-02", "commit": "", "machine": "2 cores", "busy": 0, "small": False}
    return results.Row(**setting, samples=samples)


def test_the_quick_rows_give_each_of_their_figures(tmp_path, capsys, monkeypatch):
    for name in bench.ROWS:
        importlib.import_module(f"benchmarks.rows.{name}")
    monkeypatch.setenv("CI", "true")
    quick, file = ["history", "scale", "simulated"], tmp_path / "results.json"
    results.store(file, "report", row(call=[1e-6]))
    assert bench.main([*quick, "ray", "--small", "--repeats=1", f"--results={file}"]) == 0
    assert "Ray is never run in CI" in capsys.readouterr().out
    figures = {line.figure for lines in targets.SECTIONS.values() for line in lines}
    wanted = {name for name in figures if name.split(".")[0] in [*quick, "report"]}
    assert results.medians(results.load(file)).keys() == wanted | {"scale.small"}
    with pytest.raises(SystemExit, match="full sizes"):
        table.publish(results.load(file), tmp_path / "none.png", tmp_path)


def test_the_table_tells_of_a_shared_host_and_of_a_narrow_miss():
    training = row(busy=[0.9698]).model_copy(update={"stolen": 0.14})
    text = table.markdown({"training": training})
    assert "| at least 97% | 96.98%, **missed** |" in text
    assert "while the host took 14% of the CPU time." in text


def test_the_page_gets_medians_ratios_and_misses_and_keeps_its_text(tmp_path):
    rows = {"empty": row(local=[0.009, 0.008, 0.03], dask_local=[0.002])}
    rows["ray"] = row(default=[3.6], local=[0.012])
    (tmp_path / "images").mkdir()
    page, original = tmp_path / "benchmarks.md", (ROOT / "docs" / "benchmarks.md").read_text()
    page.write_text(original)
    chart.draw(results.medians(rows), tmp_path / "chart.png")
    for _ in range(2):
        table.publish(rows, tmp_path / "chart.png", tmp_path)
    text = page.read_text()
    for line in (
        "| jupyter-gpufarm, local |  | 9 ms | 8 ms to 30 ms in 3 |",
        "| ours to Dask futures, local | at most 3.5 times | 4.5 times, **missed** |",
        "| Ray Tune's default to ours, local |  | 300 times |",
        "| ours to Dask futures, gateway | at most 3.5 times | not run |",
        "Measured on 2 cores, on 2030-01-02.",
    ):
        assert text.count(line) == 1, line
    assert text.startswith(original[:200])
    assert text.endswith(original[-2000:])
    assert (tmp_path / "images" / "benchmarks.png").read_bytes().startswith(b"\x89PNG")


def test_ray_is_refused_unless_every_precaution_is_taken(tmp_path):
    env = {**ray_tune.SETTINGS, "HOME": str(tmp_path)}
    assert "scratch folder" in ray_tune.objections(env, ["lo"])[0]
    (tmp_path / ray_tune.BOOTSTRAP).write_text("{}")
    assert ray_tune.objections(env, ["lo"]) == []
    assert "eth0" in ray_tune.objections(env, ["lo", "eth0"])[0]
    for name in ray_tune.SETTINGS:
        assert name in ray_tune.objections({**env, name: "1"}, ["lo"])[0]
    # With -S no installed package can be imported, so Ray stays out even if the check were broken.
    command = [sys.executable, "-I", "-S", ray_tune.__file__, "1", "1"]
    refused = subprocess.run(command, env={}, capture_output=True, text=True)
    assert refused.stderr.startswith("Ray is not started")
