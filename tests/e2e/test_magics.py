"""The magics and the launcher's bridge, in a real IPython shell."""

import json
import sys

import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.interactiveshell import InteractiveShell

import jupyter_gpufarm as gf
from jupyter_gpufarm.client.connection import Connection
from jupyter_gpufarm.client.display.widget import _shared
from jupyter_gpufarm.errors import GpuFarmWarning
from jupyter_gpufarm.notebook import bridge

CELL = """
def helper(x): return x
def train(lr, options={"depth": 1}, seed=0):
    print("training with", lr)
    return {"score": helper(lr) * options["depth"] + seed}
rates = [1, 2]
"""
SCRIPT = """
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.5)
parser.add_argument("--tag", default="")
print("score", parser.parse_args().lr)
"""


@pytest.fixture
def shell(cpu_farm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell.instance()
    shell.run_cell(CELL, store_history=True).raise_error()
    shell.run_line_magic("load_ext", "jupyter_gpufarm")
    yield shell
    for widget in _shared.values():
        widget.close()
    InteractiveShell.clear_instance()


def scores(sweep, metric="score"):
    return list(sweep.wait(60).to_pandas()[metric])


def test_run_takes_text_variables_and_cells(shell, capsys):
    line = "run train lr=$rates options={depth:1}, {depth:10} --seeds [5] --name <b> # why"
    with pytest.raises(gf.GpuFarmError, match="names a folder"):
        shell.run_line_magic("gpufarm", line)
    sweep = shell.run_line_magic("gpufarm", line.replace("<b>", "magic --maximize score"))
    assert sorted(scores(sweep)) == [6, 7, 15, 25]
    cell = "lr = 1\nresult = helper(lr) * 2"
    assert scores(shell.run_cell_magic("gpufarm", "lr=2,3 --metrics result", cell), "result") == [
        4,
        6,
    ]
    capsys.readouterr()
    shell.run_line_magic("gpufarm", "logs magic lr=2")
    assert capsys.readouterr().out.count("training with 2") == 2
    data, _ = shell.run_line_magic("gpufarm", "show magic")._repr_mimebundle_()
    assert "<td>lr=2 options={depth:10}</td><td>25</td>" in data["text/html"]
    for line, message in [("run trian", "Did you mean 'train'"), ("cancel", "name of a sweep")]:
        with pytest.raises(gf.GpuFarmError, match=message):
            shell.run_line_magic("gpufarm", line)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ca", "cancel"),
        ("run tr", "train"),
        ("run train l", "lr="),
        ("run train --max-", "--max-gpus"),
    ],
)
def test_completion(shell, typed, offered):
    text = f"%gpufarm {typed}"
    with provisionalcompleter():
        found = [text[: c.start] + c.text for c in shell.Completer.completions(text, len(text))]
    assert f"{text.rpartition(' ')[0]} {offered}" in found


def ask(**request):
    return json.loads(repr(bridge.call(json.dumps(request))))


def test_the_form_tries_one_trial_then_estimates_and_can_be_cloned(shell, cpu_farm):
    signature, _ = ask(op="functions")["result"]
    source = {"kind": "function", "name": signature["name"]}
    form = {"grid": {"lr": "1,2,3", "options": ""}, "options": {"seeds": "2"}}
    sweep = gf.get(ask(op="launch", source=source, form=form, probe=True)["result"]["name"])
    with pytest.warns(UserWarning, match="Resume to run the other 5"):
        sweep.wait(60)
    draft = cpu_farm.get(f"sweeps/{sweep.name}/draft")
    assert (draft["source"], draft["form"]["grid"]) == (source, {"lr": "1,2,3"})
    plan, _ = Connection(cpu_farm.home).send("POST", "plan", draft)
    seconds = cpu_farm.get(f"sweeps/{sweep.name}/status")["trial_seconds"]
    assert plan["estimate"]["seconds"] == pytest.approx(3 * seconds)  # six trials on two slots
    assert scores(sweep.resume()) == [1, 2, 2, 3, 3, 4]


def test_each_copied_form_launches_the_same_sweep(shell, cpu_farm, tmp_path):
    (tmp_path / "my script.py").write_text(SCRIPT)
    draft = ask(op="inspect", source={"kind": "file", "name": "my script.py"})["result"]
    draft["form"] = {
        "grid": {"lr": "1e-5, logspace(-2,-1,2)", "tag": '01, two words, "it\'s"'},
        "options": {"seeds": "[3]", "metrics": r"score=score (\S+)", "name": "copied"},
    }
    snippets = Connection(cpu_farm.home).send("POST", "plan", draft)[0]["snippets"]
    assert (
        ask(op="launch", source=draft["source"], form=draft["form"])["result"]["name"] == "copied"
    )
    assert scores(gf.get("copied")) == [lr for lr in (1e-5, 0.01, 0.1) for _ in range(3)]
    # Under one name, any difference in code, grid or options would be refused.
    for kind in ("python", "magic"):
        outcome = shell.run_cell(snippets[kind])
        outcome.raise_error()
        assert outcome.result.name == "copied"
    (tmp_path / "sweep.yaml").write_text(snippets["yaml"])
    assert gf.launch("sweep.yaml").name == "copied"


def test_a_variable_without_its_dollar_is_pointed_out(shell):
    with pytest.raises(gf.GpuFarmError, match=r"write lr=\$rates"):
        shell.run_line_magic("gpufarm", "run train lr={rates}")
    with pytest.warns(GpuFarmWarning, match=r"lr is the text 'rates'.* lr=\$rates"):
        sweep = shell.run_cell_magic("gpufarm", "lr=rates", "lr = 1\nlen(lr)")
    assert scores(sweep, "value") == [5]
