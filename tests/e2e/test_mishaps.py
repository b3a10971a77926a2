"""Folders that are copied, deleted or damaged, a full home, and trials that say too much."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jupyter_gpufarm as gf
from tests.e2e import trials
from tests.standins import mounts
from tests.standins.ledger import is_running, wait_for

SHORT = {"cpu": {"backend": "local", "cpu_slots": 2, "linger": 0}}


def test_a_copy_of_a_running_sweep_is_paused_and_a_deleted_one_is_cancelled(farm, gate):
    rig = farm(SHORT)
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": range(3)})
    wait_for(lambda: len(sweep.history()) == 2, "two trials to run")
    shutil.copytree(sweep.path, rig.folder / "copy")
    (rig.folder / "copy").rename(rig.home / "copy")
    assert (gf.get("copy").state, rig.counts(gf.get("copy"))["queued"]) == ("paused", 3)
    sweep.path.rename(rig.folder / "trash")
    wait_for(lambda: not any(map(is_running, gate.pids())), "its trials to be killed")
    wait_for(lambda: not rig.get("status")["clusters"], "the cluster to stop")
    assert [each.name for each in gf.sweeps()] == ["copy"]
    gate.open()
    assert list(gf.get("copy").resume().wait(60).to_pandas()["value"]) == [0, 1, 2]


def test_damage_is_reported_for_that_sweep_alone(farm):
    rig = farm()
    good, bad = (gf.launch(trials.echo, {"x": x}).wait(60) for x in (1, 2))
    trial = bad.trials()[0].id
    rig.stop_server()
    (bad.path / "status.json").unlink()
    for segment in bad.path.glob("journal/*"):
        segment.write_text(segment.read_text().replace(trial, "0" * len(trial)))
    (rig.home / ".farm" / "clusters" / "torn.json").write_text("{")
    assert good.trials()[0].metrics == {"value": 1}
    assert "damaged" in rig.get("status")["notice"]
    with pytest.raises(gf.GpuFarmError, match=r"journal of .* is damaged"):
        bad.to_pandas()
    (rig.home / ".farm" / "clusters" / "torn.json").unlink()
    bad.delete()
    assert rig.get("status")["notice"] is None


def test_a_flood_of_reports_and_output_is_bounded_and_keeps_its_last_values(cpu_farm, gate):
    sweep = gf.launch(trials.flood, {"hold": gate.hold})
    gate.until(1)
    [pid] = gate.pids()
    wait_for(lambda: os.stat(f"/proc/{pid}/fd/1").st_blocks * 512 < 130 << 20, "the log to shrink")
    gate.open()
    with pytest.warns(UserWarning, match="thinned"):
        [trial] = sweep.wait(120).trials()
    assert trial.metrics == {"batch": 699_999, "epoch": 6}
    assert trial.logs().endswith("the end\n")
    sizes = {path.name: path.stat().st_size >> 20 for path in sweep.path.rglob("attempt-1/*")}
    assert (sizes["reports.jsonl"], sizes["log.txt"]) == (16, 51)
    assert list(sweep.history()["epoch"].dropna()) == list(range(7))


def test_a_sweep_whose_output_does_not_fit_can_be_cancelled_and_deleted(tmp_path):
    if reason := mounts.why_unavailable():
        pytest.skip(f"needs a mount namespace: {reason}")
    command = [sys.executable, "-m", "tests.e2e.small_home", tmp_path]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == 0
