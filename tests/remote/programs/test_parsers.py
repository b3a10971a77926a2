"""Values and seeds reach parsers whose options are known only when the script runs."""

import ast
import sys

import pytest

from jupyter_gpufarm.capture.programs.kinds import Script
from jupyter_gpufarm.remote.job import Runtime
from jupyter_gpufarm.remote.programs.last_words import cause_in
from tests.remote.bench import TORCH

COMPUTED = """
    import argparse
    first = argparse.ArgumentParser(add_help=False)
    first.add_argument("--preset")
    _, rest = first.parse_known_args()
    parser = argparse.ArgumentParser()
    for name, default in {"batch-size": 1, "lr-decay": 0.5, "bias": True, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    for name, more in {
        "amp": {"action": "store_true"},
        "no-cache": {"action": "store_false", "dest": "cache"},
        "tie": {"action": argparse.BooleanOptionalAction, "default": True},
        "sizes": {"type": int, "nargs": "+"},
    }.items():
        parser.add_argument("--" + name, **more)
    print(vars(parser.parse_args(rest)))
"""
TYRO = """
    import dataclasses, tyro
    @dataclasses.dataclass
    class Optimizer:
        learning_rate: float = 0.1
        use_ema: bool = True
        betas: tuple[float, float] = (0.9, 0.99)
    @dataclasses.dataclass
    class Options:
        opt: Optimizer
        anneal: bool = True
        track: bool = False
        steps: int = 1
        sizes: list[int] = dataclasses.field(default_factory=list)
        limit: int | None = 5
        note: str = ""
        seed: int = dataclasses.field(default=1)
    print(dataclasses.asdict(tyro.cli(Options)))
"""


def seen(project, source, params, fixed=(), **options):
    output = project.output(Script(project.write("train.py", source), fixed), params, **options)
    assert project.notes() == []
    return ast.literal_eval(output.splitlines()[-1])


def test_computed_options_of_argparse(project):
    params = {"batch_size": 1e3, "bias": False, "amp": True, "cache": False, "tie": False}
    params["sizes"] = [1, 2]
    assert seen(project, COMPUTED, params, seed=7) == {**params, "lr_decay": 0.5, "seed": 7}


def test_a_name_that_argparse_would_take_as_short_for_another_fails(project):
    outcome = project.run(Script(project.write("train.py", COMPUTED)), {"lr": 1}).outcome
    assert "would take it as short for --lr-decay" in outcome.error


def test_a_parser_from_an_installed_package(project, tmp_path, monkeypatch):
    site = tmp_path / "site-packages"
    (site / "toolkit").mkdir(parents=True)
    (site / "toolkit/__init__.py").write_text("from .running import start")
    (site / "toolkit/running.py").write_text(
        "import argparse\n"
        "def make_parser():\n"
        "    parser = argparse.ArgumentParser()\n"
        "    fit = parser.add_subparsers().add_parser('fit')\n"
        "    parser.add_argument('--seed', type=int, default=1)\n"
        "    fit.add_argument('--use-amp', action='store_true')\n"
        "    return parser\n"
        "def start():\n"
        "    parser = make_parser()\n"
        "    print(vars(parser.parse_args()))\n"
    )
    monkeypatch.syspath_prepend(site)
    runtime = Runtime(sys.executable, env=(("PYTHONPATH", str(site)),))
    source, options = "import toolkit\ntoolkit.start()", {"seed": 3, "runtime": runtime}
    assert seen(project, source, {"use_amp": True}, ("fit",), **options) == {
        "seed": 3,
        "use_amp": True,
    }


def test_tyro(project):
    params = {"anneal": False, "track": True, "steps": 1e3, "sizes": [1, 2], "limit": None}
    params["note"] = "-a b"
    inner = {"learning_rate": -1e-5, "use_ema": False, "betas": (0.1, 0.2)}
    dotted = {f"opt.{name}": value for name, value in inner.items()}
    assert seen(project, TYRO, params | dotted, seed=7) == {**params, "opt": inner, "seed": 7}


def test_a_subcommand_of_tyro(project):
    source = """
        from tyro.extras import subcommand_cli_from_dict
        def fit(amp: bool = True, seed: int = 1):
            print([amp, seed])
        def score(seed: int = 1):
            pass
        subcommand_cli_from_dict({"fit": fit, "score": score})
    """
    assert seen(project, source, {"amp": False}, ("fit",), seed=7) == [False, 7]


def test_typer(project):
    source = """
        import typer
        app = typer.Typer()
        @app.callback()
        def main(verbose: bool = False):
            app.verbose = verbose
        @app.command()
        def fit(data: str, batch_size: int = 1, amp: bool = True, k: list[int] = [], seed: int = 1):
            print([app.verbose, data, batch_size, amp, k, seed])
        app()
    """
    params = {"verbose": True, "batch_size": 2, "amp": False, "k": [1, 2], "data": "x"}
    assert seen(project, source, params, ("fit",), seed=7) == [True, "x", 2, False, [1, 2], 7]


def test_hugging_face(project):
    source = """
        import dataclasses
        from transformers import HfArgumentParser, TrainingArguments
        @dataclasses.dataclass
        class Model:
            sizes: list[int] = dataclasses.field(default_factory=list)
            fast: bool = True
        model, t = HfArgumentParser((Model, TrainingArguments)).parse_args_into_dataclasses()
        print([model.sizes, model.fast, t.learning_rate, t.do_train, t.seed, t.data_seed])
    """
    params = {"sizes": [1, 2], "fast": False, "learning_rate": 1e-5, "do_train": True}
    found = seen(project, source, params, ("--output_dir", "out"), seed=7, runtime=TORCH)
    assert found == [[1, 2], False, 1e-5, True, 7, None]


def test_lightning_cli(project):
    project.write(
        "nets.py",
        """
        import lightning
        class Net(lightning.LightningModule):
            def __init__(self, lr: float = 1, sizes: list[int] = [], drop: float | None = 1, k=0):
                super().__init__()
                self.seen = [lr, sizes, drop, k]
        """,
    )
    project.write(
        "c.yaml", "seed_everything: true\nmodel: {class_path: nets.Net, init_args: {k: 1}}"
    )
    source = """
        import torch
        from lightning.pytorch.cli import LightningCLI
        class Cli(LightningCLI):
            def fit(self, **_):
                print([*self.model.seen, self.trainer.max_epochs, torch.initial_seed()])
        Cli()
    """
    params = {"model.lr": 1e-5, "model.sizes": [1, 2], "model.drop": None, "model.init_args.k": 3}
    params["trainer.max_epochs"] = 2
    found = seen(project, source, params, ("fit", "--config", "c.yaml"), seed=7, runtime=TORCH)
    assert found == [1e-5, [1, 2], None, 3, 2, 7]


def test_placeholders_among_the_fixed_arguments(project):
    source = """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--name")
        parser.add_argument("--seed", type=int)
        parser.add_argument("--lr", type=float)
        parser.add_argument("--width")
        parser.add_argument("--out")
        print(vars(parser.parse_args()))
    """
    fixed = ("--seed", "{seed}", "--name={lr}-{{lr}}-{epoch}-${seed}", "--width", "{w}")
    found = seen(project, source, {"lr": 0.5, "w": 3}, (*fixed, "--out={@output_dir}"), seed=7)
    assert found.pop("out").endswith("/outputs")
    assert found == {"name": "0.5-{lr}-{epoch}-${seed}", "seed": 7, "lr": 0.5, "width": "3"}


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (TYRO, "Unrecognized options: --stepz=1"),
        ("import typer\ndef main(steps: int = 1): pass\ntyper.run(main)", "No such option"),
    ],
)
def test_the_cause_is_what_the_box_says(project, source, words):
    error = project.run(Script(project.write("train.py", source)), {"stepz": 1}).outcome.error
    assert words in error
    assert error.isascii()


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("usage: t.py [-h]\nt.py: error: no --x\n", "t.py: error: no --x"),
        (
            'error: Parser key "lr":\n  Expected a float\n',
            'error: Parser key "lr": Expected a float',
        ),
        (
            "ERROR: Could not consume arg\nUsage: t.py\n\nFor more, run:\n  t.py -h",
            "ERROR: Could not consume arg",
        ),
        ("error: retrying\nepoch 1\n\x1b[31mout of data\x1b[0m\n=====\n", "out of data"),
        (
            "╭─ Traceback ─╮\n│ x = 1 / 0 │\n╰───╯\nZeroDivisionError: zero",
            "ZeroDivisionError: zero",
        ),
        ("", ""),
    ],
)
def test_the_cause_among_other_lines(output, cause):
    assert cause_in(output) == cause


def test_a_switch_is_no_place_for_the_seed(project):
    source = "import argparse\np = argparse.ArgumentParser()\n"
    source += "p.add_argument('--manual-seed', action='store_true')\nprint(vars(p.parse_args()))"
    assert seen(project, source, {}, seed=7) == {"manual_seed": False}
