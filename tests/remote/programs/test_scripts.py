import ast
import subprocess
import sys

import pytest

from jupyter_gpufarm.capture.programs.kinds import Script
from jupyter_gpufarm.remote.job import Runtime

ARGPARSE = """
    import argparse
    def main():
        parser = argparse.ArgumentParser()
        parser.add_argument("data", nargs="?")
        parser.add_argument("-b", "--batch-size", type=int, default=64)
        parser.add_argument("--shift", type=float)
        parser.add_argument("--note")
        parser.add_argument("--sched")
        parser.add_argument("--amp", action="store_true")
        parser.add_argument("--no-cache", dest="cache", action="store_false")
        parser.add_argument("--tie", action=argparse.BooleanOptionalAction, default=True)
        parser.add_argument("--bias", type=bool, default=True)
        parser.add_argument("--sizes", type=int, nargs="+")
        parser.add_argument("--tag", action="append")
        parser.add_argument("-v", "--verbose", action="count")
        parser.add_argument("--seed", type=int, default=1)
        print(vars(parser.parse_args()))
    if __name__ == "__main__":
        main()
"""


def seen(project, source, params, fixed=(), **options):
    script = Script(project.write("train.py", source), fixed)
    return ast.literal_eval(project.output(script, params, **options))


def test_argparse_sees_the_values_of_the_grid(project):
    params = {
        "data": "mnist",
        "batch_size": 1e3,
        "shift": -1e-5,
        "note": '-it\'s "a b"; $HOME',
        "sched": None,
        "amp": True,
        "cache": False,
        "tie": False,
        "bias": False,
        "sizes": [3, 4],
        "tag": ["a", "b"],
        "verbose": 2,
    }
    assert seen(project, ARGPARSE, params, seed=5) == {**params, "seed": 5}


def test_a_flag_may_be_named_as_it_is_typed(project):
    params = {"batch-size": 8, "no_cache": True, "amp": False}
    args = seen(project, ARGPARSE, params, ("--note", "fixed"))
    assert [args[key] for key in ("batch_size", "cache", "amp", "note")] == [
        8,
        False,
        False,
        "fixed",
    ]


def test_options_go_on_their_own_side_of_a_subcommand(project):
    source = """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--seed", type=int)
        commands = parser.add_subparsers()
        fit = commands.add_parser("fit")
        fit.add_argument("--lr", type=float)
        score = commands.add_parser("score")
        score.add_argument("--model", required=True)
        print(vars(parser.parse_args()))
    """
    assert seen(project, source, {"lr": 0.5}, ("fit",), seed=2) == {"seed": 2, "lr": 0.5}


def test_click_sees_the_values_of_the_grid(project):
    source = """
        import click
        @click.command()
        @click.argument("data")
        @click.option("--learning-rate", "lr", default=0.1)
        @click.option("--shuffle/--no-shuffle", default=True)
        @click.option("--amp", is_flag=True)
        @click.option("-k", type=int, multiple=True)
        @click.option("--seed", default=1)
        def main(**given):
            print(given)
        main()
    """
    params = {"data": "x", "lr": 0.5, "shuffle": False, "amp": True, "k": (1, 2)}
    assert seen(project, source, params, seed=4) == {**params, "seed": 4}


def test_hydra_sees_the_values_of_the_grid(project):
    project.write("conf/main.yaml", "defaults: [{net: small}, _self_]\nseed: 1\nbasin: x\nnote: x")
    project.write("conf/net/small.yaml", "depth: 1")
    project.write("conf/net/big.yaml", "depth: 2\nwide: true")
    source = """
        import hydra, omegaconf
        @hydra.main(version_base=None, config_path="conf", config_name="main")
        def main(config):
            print(omegaconf.OmegaConf.to_container(config))
        main()
    """
    note = "a,b='c' \\"
    params = {"net": "big", "net.depth": 9, "basin": "0102", "note": note, "+sizes": [1, 2]}
    assert seen(project, source, params, seed=3) == {
        "net": {"depth": 9, "wide": True},
        "seed": 3,
        "basin": "0102",
        "note": note,
        "sizes": [1, 2],
    }


def test_an_assignment_is_replaced_in_place(project):
    source = """
        label, hidden = "é", 10
        double = hidden * 2
        SEED = 42
        config = {"lr": 0.1, "sizes": [
            1,
        ]}
        class CFG:
            depth: int = 1
        import sys
        print([double, SEED, config, CFG.depth, sys._getframe().f_lineno])
    """
    params = {"hidden": 7, "config.sizes": [2, 3], "CFG.depth": 4}
    assert seen(project, source, params, seed=5) == [14, 5, {"lr": 0.1, "sizes": [2, 3]}, 4, 11]
    assert project.notes() == []


@pytest.mark.parametrize(
    "data",
    [
        '\ufeffword = "é"; n = 1\nprint(word * n)\n'.encode(),
        'word = "é"\r\nn = (\r\n1)\r\nprint(word * n)\r\n'.encode(),
        'word = "é"\rn = 1\rprint(word * n)\r'.encode(),
        '# coding: latin-1\nword = "é"; n = 1\nprint(word * n)'.encode("latin-1"),
    ],
)
def test_marks_line_ends_and_codings_change_nothing(project, data):
    script = Script(project.write("train.py", data))
    assert project.output(script, {"n": 2}) == "éé"
    assert project.output(script, {"word": "λ"}) == "λ"


def test_a_spawned_child_sees_the_swept_value(project):
    source = """
        import multiprocessing
        hidden = 10
        def look():
            print(hidden)
        if __name__ == "__main__":
            child = multiprocessing.get_context("spawn").Process(target=look)
            child.start()
            child.join()
    """
    assert seen(project, source, {"hidden": 3}) == 3


@pytest.mark.parametrize("start_method", ["fork", "exec"])
def test_a_script_is_seeded(project, start_method):
    source = "import random, numpy; print([random.random(), numpy.random.rand()])"
    runtime = Runtime(sys.executable, ("numpy",), start_method=start_method)
    a, again, b = (seen(project, source, {}, seed=seed, runtime=runtime) for seed in (1, 1, 2))
    assert a == again
    assert not set(a) & set(b)


def test_variables_are_metrics_even_after_an_exit(project):
    source = "import sys\naccuracy = 0.5\npred = [1, 2]\nsys.exit(0)\nlate = 1"
    script = Script(project.write("train.py", source))
    outcome = project.run(script, metrics=["accuracy", "pred", "late"]).outcome
    assert (outcome.metrics, list(outcome.arrays)) == ({"accuracy": 0.5}, ["pred"])
    assert "'late'" in outcome.warnings[0]


def test_a_script_in_a_subfolder_has_its_modules_and_files(project):
    project.write("src/models/net.py", "NAME = 'net'")
    project.write("src/keyword.py", "NAME = 'mine'")  # the template has imported Python's own
    project.write("lib/extra.py", "NAME = 'extra'")
    project.write("base.cfg", "base")
    source = """
        import sys
        sys.path.append("lib")
        import extra, keyword
        from models import net
        print(net.NAME, extra.NAME, keyword.NAME, open(sys.argv[1]).read())
    """
    script = Script(project.write("src/train.py", source), ("base.cfg",))
    assert project.output(script) == "net extra mine base"


def test_an_error_shows_the_users_line(project):
    outcome = project.run(Script(project.write("train.py", "n = 1\n1 / n\n")), {"n": 0}).outcome
    assert outcome.error == "ZeroDivisionError: division by zero"
    assert 'train.py", line 2' in outcome.traceback
    assert "jupyter_gpufarm" not in outcome.traceback


def test_folders_that_it_writes_into_are_there_as_they_are_at_home(project):
    project.write("results/old.txt", "")
    project.write("logs/old.txt", "")
    source = """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--log-file", default="logs/run.txt")
        open(parser.parse_args().log_file, "w").close()
        open("results/new.txt", "w").close()
    """
    attempt = project.run(Script(project.write("train.py", source)))
    assert attempt.outcome.error is None
    assert sorted(path.name for path in attempt.folder.work.glob("*/*")) == ["new.txt", "run.txt"]


@pytest.mark.parametrize(
    ("imports", "has_init", "name"),
    [
        ("from .util import K", True, "pkg.jobs"),
        ("from ..util import K", True, "pkg.jobs"),
        ("from ..util import K", False, "pkg.jobs"),
        ("from pkg.util import K", True, "pkg.jobs"),
        ("from pkg.util import K", False, "pkg.jobs"),
        ("import pkg.util; from util import K", True, "None"),
    ],
)
def test_a_module_of_a_package_runs_as_one(project, imports, has_init, name):
    for folder in ("pkg", "pkg/jobs"):
        project.write(f"{folder}/util.py", "K = 2")
        if has_init:
            project.write(f"{folder}/__init__.py", "")
    script = project.write("pkg/jobs/train.py", f"{imports}\nn = 1\nprint(K * n, __package__)")
    assert project.output(Script(script), {"n": 3}) == f"6 {name}"


def test_a_module_may_be_launched_from_inside_its_package(project):
    project.write("__init__.py", "K = 2")
    script = project.write("train.py", "from . import K\nn = 1\nprint(K * n, __spec__.name)")
    assert project.output(Script(script), {"n": 3}) == "6 project.train"


def test_a_script_has_the_globals_that_python_gives_it(project):
    script = project.write("train.py", "print(sorted(globals()), type(__builtins__), __spec__)")
    by_hand = subprocess.check_output([sys.executable, project.root / script], text=True)
    assert project.output(Script(script)) == by_hand.strip()
