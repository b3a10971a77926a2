import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from jupyter_gpufarm.capture.programs.kinds import Notebook, Script
from jupyter_gpufarm.capture.programs.program import signature_of_program
from jupyter_gpufarm.errors import InvalidSweep

from .files import notebook_json, warnings_of

FLAGS = """
    raise SystemExit("this must never run")
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("--lr-decay", type=float, default=0.9, help="how fast")
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--optimizer", choices=["adam", "sgd"], default="sgd")
    parser.add_argument("--amp", action="store_true")
    parser.add_argument("--always", action="store_true", default=True)
    parser.add_argument("--crop", nargs=2, type=int)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    lr = args.lr_decay / 10
"""


def parameters(root, script, names=()):
    return {each.name: each for each in signature_of_program(script, root, names).parameters}


def test_declarations_prefill_a_form(root, write):
    found = parameters(root, Script(write("train.py", FLAGS)), ["batch-size"])
    assert list(found) == ["lr_decay", "batch-size", "optimizer", "amp", "always", "crop", "seed"]
    decay = found["lr_decay"]
    assert (decay.type, decay.default, decay.help) == ("float", "0.9", "how fast")
    assert (found["optimizer"].choices, found["amp"].default) == (["adam", "sgd"], "false")


@pytest.mark.parametrize(
    ("grid", "fixed", "words"),
    [
        ({"lr": [0.1]}, (), "no parameter 'lr'"),
        ({"batch_size": [32, 0.5]}, (), "batch_size=0.5: --batch-size takes a whole number"),
        ({"lr_decay": ["fast"]}, (), "takes a number"),
        ({"optimizer": ["adamm"]}, (), "one of adam, sgd. Did you mean 'adam'"),
        ({"amp": ["yes"]}, (), "is a switch"),
        ({"always": [False]}, (), "whether or not it is given"),
        ({"crop": [1, 2]}, (), "takes 2 values"),
        ({"batch_size": 1, "batch-size": 2}, (), "both set --batch-size"),
        ({"batch_size": 1}, ("--batch-size=2",), "both swept and among the fixed"),
        ({}, ("--seed", "3"), "each trial gets its own"),
        ({"optimizer": [print]}, (), "only a function can take"),
    ],
)
def test_what_the_script_would_reject_or_misread_is_refused(freeze, write, grid, fixed, words):
    with pytest.raises(InvalidSweep, match=words):
        freeze(Script(write("train.py", FLAGS), fixed), grid)


def test_null_for_an_option_with_a_default_gets_a_warning(freeze, write):
    code = freeze(Script(write("train.py", FLAGS)), {"optimizer": [None, "adam"]})
    assert warnings_of(code) == [
        "optimizer=null leaves --optimizer out, so those trials run with sgd."
    ]


def test_fixed_arguments_meet_requirements(root, write):
    source = "p.add_argument('data'); p.add_argument('out'); p.add_argument('--k', required=True)"
    found = parameters(root, Script(write("train.py", source), ("--k", "3", "mnist")))
    assert [(name, each.required) for name, each in found.items()] == [("out", True)]


def test_options_are_found_in_local_modules_but_not_in_other_programs(root, write):
    write("options.py", "def add(parser):\n    parser.add_argument('--depth')")
    write("other.py", "def main():\n    ArgumentParser().add_argument('--x', required=True)")
    script = write("train.py", "import options, other\noptions.add(ArgumentParser())")
    assert list(parameters(root, Script(script))) == ["depth"]


def test_abseil_flags_are_read(root, write):
    source = "flags.DEFINE_float('lr', 0.1, 'rate')\nflags.DEFINE_enum('net', 'a', ['a', 'b'], '')"
    found = parameters(root, Script(write("train.py", source)))
    assert (found["lr"].default, found["net"].choices) == ("0.1", ["a", "b"])


def test_computed_options_are_left_to_the_trial_unless_they_abbreviate(freeze, write):
    source = "p.add_argument('--lr-decay')\nfor key in KEYS:\n    p.add_argument(f'--{key}')"
    script = Script(write("train.py", source))
    (note,) = freeze(script, {"depth": 1}).notes
    assert (note.level, "the first trial will check depth" in note.text) == ("info", True)
    with pytest.raises(InvalidSweep, match="short for --lr-decay"):
        freeze(script, {"lr": 1})


def test_hydra_keys_are_checked_and_only_its_configs_are_shipped(freeze, write):
    write("main.yaml", "defaults: [{net: a}]\nopt: {lr: 1e-3}")
    write("net/a.yaml", "depth: 1")
    write("private.yaml", "password: x")
    script = Script(
        write("app.py", "@hydra.main(config_path='.', config_name='main')\ndef f(c): 0")
    )
    code = freeze(script, {"opt.lr": 1, "net.depth": 2, "+new": 3})
    assert list(code.files) == ["app.py", "main.yaml", "net/a.yaml"]
    with pytest.raises(InvalidSweep, match=r"Did you mean 'opt\.lr'"):
        freeze(script, {"opt.lrr": 1})


@pytest.mark.parametrize(
    ("source", "grid", "words"),
    [
        ("hidden = 10", {"hiden": 1}, "Did you mean 'hidden'"),
        ("def main():\n    hidden = 10", {"hidden": 1}, "no parameter 'hidden'"),
        ("a = b = 10", {"a": 1}, "its own line"),
        ("c = {'lr': 1}", {"c": {}, "c.lr": 2}, "a part of 'c'"),
        ("x = 1\nprint 'old'", {}, "train.py, line 2 is not valid Python"),
        ("import jupyter_gpufarm as gf\ngf.launch(f)", {}, "launches a sweep itself, in line 2"),
    ],
)
def test_refusals_of_a_flagless_script(freeze, write, source, grid, words):
    with pytest.raises(InvalidSweep, match=words):
        freeze(Script(write("train.py", source)), grid)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("if __name__ == '__main__':\n    torch.manual_seed(0)", "torch.manual_seed(0)"),
        ("def main():\n    seed = 3\n    np.random.seed(seed)", "always with 3"),
        ("def fix(seed):\n    random.seed(seed)\nfix(1)", "fix(1)"),
        ("os.environ['CUDA_VISIBLE_DEVICES'] = '1'", "sets CUDA_VISIBLE_DEVICES"),
        ("pd.read_csv('data/x.csv')", "include=['data/x.csv']"),
        ("p.add_argument('--data-dir', default='data')", "The folder 'data' is not shipped"),
        ("n = 2", "assigns 'n' again"),
        ("n = n * 2\nSEED = 1\ndef main():\n    torch.manual_seed(SEED)", None),
        ("SEED = 1\ntorch.manual_seed(SEED)\nsplit(random_state=0)", None),
    ],
)
def test_warnings(freeze, write, source, words):
    write("data/x.csv", "1")
    found = warnings_of(freeze(Script(write("train.py", f"n = 1\n{source}")), {"n": 5}))
    assert [words in text for text in found] == ([True] if words else [])


def test_variables_must_be_global(freeze, write):
    script = Script(write("train.py", "def main():\n    accuracy = 1"))
    with pytest.raises(InvalidSweep, match=r"no variable 'accuracy' outside.*pattern"):
        freeze(script, metrics=["accuracy"])


def test_a_missing_script_is_refused_with_the_nearest(root, write):
    write("train.py")
    with pytest.raises(InvalidSweep, match=r"Did you mean 'train\.py'"):
        signature_of_program(Script(root / "trian.py"), root)


def test_the_digest_is_repeatable_and_covers_everything(freeze, write):
    script = write("train.py", "import tools\na = b2 = 1\nn = 1")
    write("tools.py")
    digests = [freeze(Script(script)).digest, freeze(Script(script, ("x",))).digest]
    assert freeze(Script(script)).digest == digests[0]
    digests += [
        freeze(Script(script), {"n": 1}).digest,
        freeze(Script(script), metrics=["a"]).digest,
    ]
    write("tools.py", "changed = True")
    digests.append(freeze(Script(script)).digest)
    script.chmod(0o755)
    digests.append(freeze(Script(script)).digest)
    assert len(set(digests)) == 6


def test_each_script_gets_the_modules_beside_it_in_any_thread(freeze, write):
    def shipped(name):
        write(f"{name}/pytest.py", "import numpy")  # this process has imported another
        write(f"{name}/numpy/readme.txt")  # a bare folder hides no package
        code = freeze(Script(write(f"{name}/train.py", "import pytest")))
        return list(code.files), code.imports

    path = list(sys.path)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(shipped, "abcd"))
    assert results == [([f"{n}/pytest.py", f"{n}/train.py"], ["numpy"]) for n in "abcd"]
    assert sys.path == path


@pytest.mark.parametrize(
    ("source", "module", "warm"),
    [
        ("import os\nos.environ['A'] = '1'\nimport torch", "", False),
        ("import tools, torch", "import os\nos.environ.setdefault('A', '1')", False),
        ("import tools\ntools.f()\nimport torch", "def f():\n    os.environ['A'] = '1'", False),
        ("import os, tools\nos.environ['A'] = '1'", "def f():\n    import torch", False),
        ("import os, torch\nos.environ['A'] = '1'", "", True),
        ("import tools, torch\ntools.f()", "def f():\n    os.environ['A'] = '1'", True),
    ],
)
def test_no_library_is_imported_before_the_script_sets_its_variables(
    freeze, write, source, module, warm
):
    write("tools.py", module)
    assert freeze(Script(write("train.py", source))).warm is warm


@pytest.mark.parametrize("first", ["%env A=1", "import os\nos.environ['A'] = '1'"])
def test_nor_before_a_notebook_does(freeze, write, first):
    assert not freeze(Notebook(write("n.ipynb", notebook_json(first, "import torch")))).warm


def test_a_misspelt_name_is_refused_beside_libraries_that_parse_no_arguments(freeze, write):
    source = """
        import lightning, numpy, torch, transformers, wandb
        hidden = 1
        wandb.init()
        torch.manual_seed(numpy.zeros(1)), lightning.Trainer(), transformers.Trainer().model.config
    """
    with pytest.raises(InvalidSweep, match="Did you mean 'hidden'"):
        freeze(Script(write("train.py", source)), {"hiden": 1})


def test_a_fixed_seed_gets_a_warning_where_the_options_are_unknown(freeze, write):
    script = Script(write("train.py", "tyro.cli(main)"), ("--seed", "42"))
    assert warnings_of(freeze(script)) == []
    assert "--seed is among the fixed" in warnings_of(freeze(script, seeds=2))[0]


@pytest.mark.parametrize(("init", "names"), [("config=vars(args)", []), ("", ["sizes"])])
def test_wandb_config_keeps_the_values_that_the_parser_converted(freeze, write, init, names):
    source = f"p.add_argument('--sizes', type=split)\nwandb.init({init})\nwandb.config.sizes"
    code = freeze(Script(write("train.py", source)), {"sizes": "1,2"})
    assert code.program["wandb"]["names"] == names
