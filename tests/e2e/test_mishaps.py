"""A full home, and trials that say too much."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import jupyter_gpufarm as gf
from tests.e2e import trials
from tests.standins import mounts
from tests.standins.ledger import wait_for


def test_a_flood_of_reports_and_output_is_bounded_and_keeps_its_last_values(cpu_farm, gate):
    name = "batch" * 100  # so long that the reports reach their limit in epoch 3
    sweep = gf.launch(trials.flood, {"hold": gate.hold, "name": name})
    gate.until(1)
    [pid] = gate.pids()
    wait_for(lambda: os.stat(f"/proc/{pid}/fd/1").st_blocks * 512 < 130 << 20, "the log to shrink")
    gate.open()
    with pytest.warns(UserWarning, match="thinned"):
        [trial] = sweep.wait(120).trials()
    assert trial.metrics == {name: 69_999, "epoch": 6}
    assert trial.logs().endswith("the end\n")
    sizes = {path.name: path.stat().st_size >> 20 for path in sweep.path.rglob("attempt-1/*")}
    assert (sizes["reports.jsonl"], sizes["log.txt"]) == (16, 51)
    assert list(sweep.history()["epoch"].dropna()) == list(range(7))


def test_a_sweep_whose_output_does_not_fit_can_be_cancelled_and_deleted(tmp_path):
    if reason := mounts.why_unavailable():
        pytest.skip(f"needs a mount namespace: {reason}")
    command = [sys.executable, "-m", "tests.e2e.small_home", tmp_path]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == 0
