import io
import re
import signal
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import jupyter_gpufarm as gf
from tests.cli.calling import PROGRAM, Terminal, answer, gpufarm

SCRIPT = """
import argparse, os, time
import jupyter_gpufarm as gf

parser = argparse.ArgumentParser()
parser.add_argument("--x", type=float, default=0)
parser.add_argument("--tag", default="")
parser.add_argument("--gate")
parser.add_argument("--seed", type=int, default=1)
args = parser.parse_args()
print("begun", args.x, flush=True)
gf.report(score=args.x + args.seed, odd=float("nan"))
while args.gate and not os.path.exists(f"{args.gate}/open"):
    time.sleep(0.02)
if args.x == 13 and gf.trial().attempt == 1:
    raise ValueError("[/unlucky] \\x1b[2J")
print("ended", args.x)
"""


@pytest.fixture(scope="module", autouse=True)
def project(cpu_farm):
    (cpu_farm.folder / "train.py").write_text(SCRIPT)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(cpu_farm.folder)
        yield


@pytest.fixture(scope="module")
def finished(project):
    line = "run train.py x=-2,1 tag==cmd --seeds 2 --maximize score --name finished"
    return gpufarm(*line.split())


def test_a_run_in_a_pipe(finished):
    assert "Launched 'finished': 4 trials" in finished.stderr
    assert not {"\x1b", "\r"} & set(finished.output)
    lines = finished.stdout.splitlines()
    assert "4 of 4 done" in lines[0]
    assert [line.split()[:2] for line in lines[3:5]] == [["x=1", "1.5"], ["x=-2", "-1.5"]]


def test_looking_at_a_sweep(finished):
    best = answer("show", "finished")["leaders"][0]
    assert (best["params"], best["mean"]) == ({"x": 1, "tag": "=cmd"}, 1.5)
    assert "finished" in [sweep["name"] for sweep in answer("list")]
    rows = [line.split()[:4] for line in gpufarm("list").stdout.splitlines()]
    assert ["finished", "finished", "4/4", "0"] in rows
    used = answer("usage", "finished")
    assert used["total"]["cpu"]["used_hours"] == used["sweeps"][0]["used_hours"] > 0
    assert "SLOT-HOURS" in gpufarm("usage").stdout

    best = gf.get("finished").trials()[0]
    assert gpufarm("logs", "finished", best.id[:8]).stdout == best.logs()
    assert gpufarm("logs", "finished").stdout.count(" <==\nbegun") == 4


def test_results_in_each_format(finished, tmp_path):
    table = gf.get("finished").to_pandas()
    gpufarm("results", "finished", "-o", tmp_path / "r.parquet")
    csv = pd.read_csv(io.StringIO(gpufarm("results", "finished").stdout))
    parquet, rows = pd.read_parquet(tmp_path / "r.parquet"), answer("results", "finished")
    for found in (csv, parquet, pd.DataFrame(rows)):
        assert list(found) == list(table)
        assert found["score"].tolist() == [-2, -1, 1, 2]
    assert (csv["tag"][0], parquet["tag"][0], rows[0]["odd"]) == ("'=cmd", "=cmd", None)
    assert [row["mean"] for row in answer("results", "finished", "--summary")] == [1.5, -1.5]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("show finishd", "Did you mean 'finished'? `gpufarm list`"),
        ("cancel ..", "no sweep"),
        ("logs finished xyz", "no trial 'xyz'"),
        ("results finished -o absent/r.csv", "cannot be written"),
        ("results finished -o r.xlsx", "--format"),
        ("results finished --summary --metric scor", "Did you mean 'score'"),
        ("run train.py x=5 --name finished", "differs in"),
        ("delete finished absent", "no sweep 'absent'"),
    ],
)
def test_bad_input_changes_nothing(finished, line, cause):
    assert cause in gpufarm(*line.split(), status=2).stderr
    assert gf.get("finished").state == "finished"


def test_a_command_with_values_of_mixed_types():
    name = answer("run", "v=1,two,[3]", "--", "echo", "got", "{v}")["name"]
    assert "\ngot two\n" in gpufarm("logs", name).stdout
    parquet = gpufarm("results", name, "--format", "parquet").stdout_bytes
    assert pd.read_parquet(io.BytesIO(parquet))["v"].tolist() == ["1", "two", "[3]"]


def test_a_ranking_metric_that_never_appears_is_an_error():
    result = gpufarm("run", "train.py", "--maximize", "accuracy", status=2)
    assert "They gave: score, odd" in result.stderr


def test_a_warning_from_the_results_is_printed_while_the_sweep_runs_and_stays_with_it(gate):
    # The script never reads --tag. The last seed waits, so the sweep is running at the warning.
    script = SCRIPT.replace("while args.gate and", "while args.seed == 2 and")
    Path("waits.py").write_text(script)
    launch = ["run", "waits.py", "tag=a,b", "--seeds", "3", "--maximize", "score", "--name", "w"]
    with Terminal(*launch, "--", "--x=0.7318264951", f"--gate={gate.folder}") as tty:
        tty.until("Warning:")
        assert gf.get("w").state == "running"
        gate.open()
        assert tty.status() == 0
    shown, results = gpufarm("show", "w"), gpufarm("results", "w")
    for text in (shown.stdout, results.stderr):
        assert re.search(r"Warning: .*\btag\b", text)
    assert "AGAINST THE BEST" not in shown.stdout
    assert "Warning" not in results.stdout


def test_a_failure_and_its_retry():
    shown = gpufarm("run", "train.py", "x=1,13", "--name", "a b", status=1).stdout
    failed = gf.get("a b").trials(x=13)[0]
    assert "\x1b" not in shown
    assert "ValueError: [/unlucky]" in shown
    assert f"gpufarm logs 'a b' {failed.id}" in shown
    gpufarm("retry", "a b")
    assert answer("show", "a b", "--follow")["counts"]["done"] == 2


def test_steering_a_detached_sweep(cpu_farm, gate):
    name = gpufarm("run", "train.py", "x=1,2,3", "-d", "--", "--gate", gate.folder).stdout.strip()
    cpu_farm.until(gf.get(name), running=2)
    assert gpufarm("gpus").stdout.count(f"{name}: x=") == 2
    assert [device["trials"][0]["sweep"] for device in answer("gpus")["devices"]] == [name] * 2
    assert "Cancel it first" in gpufarm("delete", name, status=2).stderr
    assert answer("pause", name)["state"] == "paused"
    assert f"gpufarm resume {name}" in gpufarm("show", name, "-f", status=1).stderr
    assert answer("resume", name)["state"] == "running"
    assert "3 cancelled" in gpufarm("cancel", name).stdout
    gpufarm("delete", name)
    assert not (cpu_farm.home / name).exists()


def test_following_logs_over_a_retry(gate):
    launch = ["run", "train.py", "x=13", "--retries", 1, "-d", "--", "--gate", gate.folder]
    sweep = gf.get(gpufarm(*launch).stdout.strip())
    (trial,) = sweep.trials()
    command = [*PROGRAM, "logs", sweep.name, trial.id, "--follow"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as follower:
        first = follower.stdout.readline()
        gate.open()
        followed = first + follower.stdout.read()
    assert (follower.returncode, followed) == (0, trial.logs())
    assert followed.endswith("ended 13.0\n")


def test_on_a_terminal_it_is_live_and_an_interrupt_leaves_the_sweep(gate):
    with Terminal("run", "train.py", "x=4", "--name", "live", "--", f"--gate={gate.folder}") as tty:
        tty.until("CPU slot ")
        tty.until("score 4")
        tty.process.send_signal(signal.SIGINT)
        assert tty.status() == 130
        assert "Sweep 'live' goes on" in tty.read()
        assert "Traceback" not in tty.read()
    gate.open()
    sweep = gf.get("live").wait()

    for reply, status in (("n", 1), ("y", 0)):
        assert sweep.path.exists()
        with Terminal("delete", "live") as tty:
            tty.until("Delete it")
            tty.type(f"{reply}\n")
            assert tty.status() == status
    assert not sweep.path.exists()
