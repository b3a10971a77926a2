"""What the form is told about code: its metrics, its config files and where it is defined."""

import json
import sys
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell

from jupyter_gpufarm.errors import InvalidSweep
from jupyter_gpufarm.notebook import bridge


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shell(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    yield InteractiveShell.instance()
    InteractiveShell.clear_instance()


def inspect(name, variables=None, config=""):
    source = {"kind": "function" if variables else "file", "name": name}
    request = {"op": "inspect", "source": source, "form": {"options": {"config": config}}}
    return bridge.answer(request, variables or {})


def defaults(found):
    return {each.name: each.default for each in found.signature.parameters}


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ('print(f"epoch {e}: loss {a:.3f}, val accuracy: {b}")', ["val_accuracy", "loss"]),
        ('print("NSE =", f(), "in", t, "s"); print("Loaded", n, "rows")', ["nse"]),
        ('log.info("Test RMSE: %.2f", x); print("kge={}".format(k))', ["test_rmse", "kge"]),
        ('lr = 0.1\nprint(f"lr: {lr} device: {d} peak: {p}")', ["peak"]),
        ('wandb.log({"f1": a, "epoch": e}); w.add_scalar("val/auc", x, 1)', ["val/auc", "f1"]),
        ('out = {"kge": k}\nout["bias"] = b\njson.dump(out, file)', ["kge", "bias"]),
        ("best_loss = 9\nloss_fn = f()\ntest_loss, rows = g()", ["test_loss"]),
        ('m.compile(loss="mse", metrics=["mae"])', ["loss", "mae"]),
        ("print(model)", []),
    ],
)
def test_the_metrics_of_a_script(code, names):
    Path("fit.py").write_text(code)
    assert inspect("fit.py").metrics == names


def test_the_metrics_of_a_notebook():
    cells = [{"cell_type": "code", "source": text} for text in ("%time x = 1", "nse = f(x)")]
    Path("a.ipynb").write_text(json.dumps({"cells": cells}))
    assert inspect("a.ipynb").metrics == ["nse"]


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("return score(lr)", ["nse", "seconds"]),
        ("gf.report(loss=1, step=2); return lr * 2", ["loss", "value"]),
        ("return model", []),
    ],
)
def test_the_metrics_of_a_function(shell, body, names):
    shell.run_cell("def score(x): return dict(seconds=1, nse=x)", store_history=True)
    shell.run_cell(f"def train(lr=1):\n    {body}", store_history=True)
    found = inspect("train", shell.user_ns)
    assert (found.metrics, found.text) == (names, f"def train(lr=1):\n    {body}")


def test_a_config_file_offers_its_keys_with_their_values(shell):
    Path("conf").mkdir()
    Path("conf/base.yaml").write_text("model: {depth: 2}\nbasin: rhine\nseed: 1\n")
    Path("other.toml").write_text("k = 0.5\n")
    Path("fit.py").write_text("settings = load('./conf/base.yaml')")
    found = inspect("fit.py")
    assert found.named_configs == ["conf/base.yaml"]
    assert found.nearby_configs == ["other.toml", "conf/base.yaml"]
    assert defaults(inspect("fit.py", config="conf/base.yaml")).items() >= {
        ("model.depth", "2"),
        ("basin", "rhine"),
    }
    shell.run_cell("def train(lr=1): pass", store_history=True)
    assert defaults(inspect("train", shell.user_ns, "other.toml")) == {"lr": "1", "k": "0.5"}
    with pytest.raises(InvalidSweep, match=r"There is no file absent\.yaml") as refusal:
        inspect("fit.py", config="absent.yaml")
    assert refusal.value.field == "config"


def test_a_function_is_told_from_its_namesakes(shell, monkeypatch):
    def place(notebook, value, name="train"):
        monkeypatch.setenv("JPY_SESSION_NAME", f"/home/ada/{notebook}.ipynb")
        cell = f"import functools\ndef train(x=1): return {value}"
        shell.run_cell(f"{cell}\nsmall = functools.partial(train, x=0)", store_history=True)
        return {each.name: each.defined_in for each in bridge.functions(shell.user_ns)}[name]

    assert place("a", 1) == place("a", 2) == "/home/ada/a.ipynb"
    assert place("b", 1) != place("a", 1) != place("a", 1, "small")
    assert place("Untitled", 1) == place("Untitled", 1) != place("Untitled", 2)
