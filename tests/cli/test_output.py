import io

import pytest
from rich.console import Console

from jupyter_gpufarm.cli import panels
from jupyter_gpufarm.cli.output import Paragraph, Table, picture, print_blocks
from jupyter_gpufarm.cli.safe_text import prose
from jupyter_gpufarm.client.display import stills
from jupyter_gpufarm.spec.api.views import (
    Counts,
    DeviceTrial,
    DeviceView,
    Leaderboard,
    Overview,
    SweepDetail,
    SweepView,
    Unattended,
    Usage,
)

ODD = "[red]a[/b] :smile: \x1b]0;title\x07\x9b2J\u202e\r"
SHOWN = r"[red]a[/b] :smile: \x1b]0;title\x07\x9b2J\u202e\r"
BLOCKS = [Paragraph(ODD), Table([ODD], [[ODD]])]


def drawn(blocks, width):
    console = Console(file=io.StringIO(), width=width)
    console.print(picture(blocks))
    return console.file.getvalue()


def gpu(**fields):
    unknown = dict.fromkeys(DeviceView.model_fields) | {"set_aside": False}
    given = {"id": "u", "kind": "gpu", "label": "GPU 0", "host": "h", "cluster": "c", "lost": False}
    return DeviceView(**unknown | given | {"history": [], "trials": [], "shared": False} | fields)


def test_text_is_neither_markup_nor_control_codes(capsys):
    print_blocks(BLOCKS)
    assert capsys.readouterr().out.count(SHOWN) == drawn(BLOCKS, 100).count(SHOWN) == 3


def test_a_pipe_gets_aligned_uncut_lines(capsys):
    print_blocks([Table(["A", "N"], [["日本", "1"], ["x\ny", "1" * 200]], ["N"])])
    assert capsys.readouterr().out.splitlines()[1:] == [
        "日本  " + "1".rjust(200),
        r"x\ny  " + "1" * 200,
    ]


@pytest.mark.parametrize("width", [60, 80])
def test_a_live_table_keeps_a_line_for_each_device_and_its_readings(width):
    label = " ".join(f"parameter{n}=0.001" for n in range(9))
    trial = DeviceTrial(sweep="s", trial="t", label=label, seed=0, progress="step 4, loss 0.31")
    busy = gpu(utilization=97, memory_used=2**33, memory_total=2**34, trials=[trial])
    _, _, line = drawn([panels.devices([busy], with_sweep=False)], width).splitlines()
    assert line.split()[:5] == ["GPU", "0", "97%", "8.0/16", "GiB"]


@pytest.mark.parametrize("count", [3, 40])
def test_a_terminal_splits_no_figure(capsys, monkeypatch, count):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    print_blocks([Table([*map(str, range(count)), "error"], [["0.12345"] * count + ["no " * 50]])])
    assert capsys.readouterr().out.count("0.12345") == count


def test_unknown_readings_are_not_zero():
    table = panels.devices([gpu(lost=True), gpu(utilization=0)], with_sweep=False)
    assert [row[1:6] for row in table.rows] == [
        ["n/a", "n/a", "n/a", "n/a", "lost"],
        ["0%", "n/a", "n/a", "n/a", "idle"],
    ]


def test_a_device_that_is_set_aside_is_not_called_idle():
    [row] = panels.devices([gpu(set_aside=True)], with_sweep=True).rows
    assert row[-1] == "set aside: trials fail on it"
    still = stills.of_gpus(Overview.model_construct(devices=[gpu(set_aside=True)]))
    assert still["text/plain"].endswith("set aside")


def test_a_running_sweep_says_what_would_wait():
    away = Unattended(safe=False, headline="Needs your server", detail="12 trials would wait.")
    view = SweepView(
        **dict.fromkeys(["metric", "goal", "seconds_left", "trial_seconds", "reason"]),
        **dict.fromkeys(["name", "code", "profile", "path"], "x"),
        state="running",
        kind="gpu",
        created=0,
        counts=dict.fromkeys(Counts.model_fields, 0),
        usage=Usage(held_hours=0, used_hours=0, cost=None),
        notes=[],
        failures=[],
        unattended=away,
    )
    leaders = Leaderboard(metric=None, ranks=[])
    detail = SweepDetail(sweep=view, leaders=leaders, devices=[])
    for blocks in (panels.report(detail, with_notes=False), panels.live(detail, 24)):
        assert "Needs your server. 12 trials would wait." in drawn(blocks, 80)


def test_advice_names_commands():
    assert prose("gf.sweeps() lists them; resume() goes on, unlike job.resume().") == (
        "`gpufarm list` lists them; `gpufarm resume` goes on, unlike job.resume()."
    )
