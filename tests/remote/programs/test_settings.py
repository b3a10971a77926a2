"""Values and seeds reach settings objects, config files and `wandb.config`."""

import ast
import sys
import textwrap

import pytest

from jupyter_gpufarm.capture.programs.kinds import Cell, Command, Notebook, Script
from jupyter_gpufarm.errors import InvalidSweep
from jupyter_gpufarm.remote.job import Runtime
from tests.capture.programs.files import notebook_json

CLASSES = {
    "frozen dataclass": """
        import dataclasses
        @dataclasses.dataclass(frozen=True)
        class Opt:
            beta: float = 0.9
        @dataclasses.dataclass(frozen=True)
        class Config:
            lr: float = 0.1
            seed: int = dataclasses.field(default=42)
            opt: Opt = Opt()
    """,
    "pydantic": """
        import pydantic
        class Opt(pydantic.BaseModel, frozen=True):
            beta: float = 0.9
        class Config(pydantic.BaseModel, frozen=True):
            lr: float = 0.1
            seed: int = pydantic.Field(42)
            opt: Opt = Opt()
    """,
    "named tuple": """
        import typing
        class Opt(typing.NamedTuple):
            beta: float = 0.9
        class Config(typing.NamedTuple):
            lr: float = 0.1
            seed: int = 42
            opt: Opt = Opt()
    """,
    "namespace": """
        from argparse import Namespace
        def Config():
            return Namespace(lr=0.1, seed=42, opt=Namespace(beta=0.9))
    """,
}
SHOW = "print([cfg.lr, cfg.opt.beta, cfg.seed])"
DOTTED = {"cfg.lr": 0.5, "cfg.opt.beta": 0.25}
PLAIN = {"lr": 0.5, "opt.beta": 0.25}
SHOWN = "[0.5, 0.25, 7]"


@pytest.mark.parametrize("classes", list(map(textwrap.dedent, CLASSES.values())), ids=list(CLASSES))
def test_settings_objects_in_every_kind_of_code(project, classes):
    function = f"{classes}\ndef train(cfg=Config()):\n    {SHOW}"
    assert project.call(function, DOTTED, seed=7) == SHOWN
    assert project.call(function, PLAIN, seed=7) == SHOWN
    assert project.call(function, seed=7) == "[0.1, 0.9, 7]"
    script = project.write("train.py", f"{classes}\ncfg = Config()\n{SHOW}")
    assert project.output(Script(script), DOTTED, seed=7) == SHOWN
    namespace = {"__name__": "__main__"}
    exec(f"{classes}\ncfg = Config()", namespace)
    assert project.output(Cell(SHOW, namespace), DOTTED, seed=7) == SHOWN
    assert project.output(Cell(f"cfg = Config()\n{SHOW}", namespace), DOTTED, seed=7) == SHOWN


DERIVED = """
    import dataclasses, random
    @dataclasses.dataclass
    class Opt:
        beta: float
    @dataclasses.dataclass
    class Config:
        lr: float
        opt: Opt
        seed: int = 42
        def __post_init__(self):
            self.double = self.lr * 2
"""


@pytest.mark.parametrize("annotation", ["Config", "'Config | None' = None"])
@pytest.mark.parametrize("params", [DOTTED, PLAIN])
def test_a_class_is_built_from_the_annotation(project, annotation, params):
    body = f"random.seed(cfg.seed); assert cfg.double == 1; {SHOW}"
    assert (
        project.call(f"{DERIVED}\n    def train(cfg: {annotation}): {body}", params, seed=7)
        == SHOWN
    )
    assert project.notes() == []


def test_a_class_of_a_local_module_gets_the_values_as_arguments(project):
    project.write("settings.py", DERIVED)
    source = "from settings import *\ncfg = Config(\n  9, Opt(9))\nprint(cfg.double, cfg.seed)"
    script = Script(project.write("train.py", source))
    assert project.output(script, {"cfg.lr": 2}, seed=7) == "4 7"
    assert project.output(script, seed=7) == "18 7"
    source = "from settings import *\ndef main(): cfg = Config(9, 9); print(cfg.double)\nmain()"
    assert project.output(Script(project.write("inner.py", source)), {"cfg.lr": 2}) == "4"
    with pytest.raises(InvalidSweep, match=r"Did you mean 'cfg\.lr'"):
        project.output(script, {"cfg.lrr": 2})


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("def train(config): print(config)", "{'lr': 0.5, 'opt': {'beta': 0.25}}"),
        ("def train(c): print([c['lr'], c['opt']['beta'], c['seed']])", SHOWN),
        ("def train(c: dict, seed): print([len(c), seed])", "[2, 7]"),
        (f"def train(cfg): {SHOW}", SHOWN),
        (f"def fit(cfg): {SHOW}\ndef train(args): fit(args)", SHOWN),
        ("def train(c): print([c['lr'] for _ in 'a'])", "[0.5]"),
        ("def train(config, lr=1): print(config, lr)", "{'opt': {'beta': 0.25}} 0.5"),
        (
            "def train(c={'k': 1, 'opt': {'a': 2}}): print(c['k'], c['opt'])",
            "1 {'a': 2, 'beta': 0.25}",
        ),
        ("def train(config=None, **more): print(config, len(more))", "None 2"),
    ],
)
def test_one_parameter_takes_all_values(project, source, shown):
    assert project.call(source, PLAIN, seed=7) == shown


@pytest.mark.parametrize(
    ("source", "params", "words"),
    [
        ("def train(rate): pass", {"rat": 1}, "Did you mean 'rate'"),
        ("def train(rate=1): rate.real", {"rat": 1}, "Did you mean 'rate'"),
        ("def train(rate=1, params=None): pass", {"rat": 1}, "Did you mean 'rate'"),
        ("def train(config, epochs=1): pass", {"epoch": 1}, "Did you mean 'epochs'"),
        ("def train(config): pass", {"config": "a", "lr": 1}, "no parameter 'lr'"),
        ("def train(config: str): pass", {"lr": 1}, "no parameter 'lr'"),
        ("def train(config='c.yaml'): pass", {"lr": 1}, "no parameter 'lr'"),
        (f"{DERIVED}\n    def train(c: Config): pass", {"lrr": 1}, "Did you mean 'lr'"),
        (f"{DERIVED}\n    def train(c: Config): pass", {"opt.beta": 1}, "needs 'lr'"),
        (f"{DERIVED}\n    def train(c=Config(1, Opt(1))): pass", {"c.opt.bet": 1}, "'c.opt.beta'"),
    ],
)
def test_a_misspelt_name_is_refused_at_the_launch(project, source, params, words):
    with pytest.raises(InvalidSweep, match=words):
        project.call(source, params)


CONFIG = "lr: 1e-3\nopt: {beta: 0.9}\nseed: 42\ndata: {seed: 1}\n"
READ = "import sys, yaml; c = yaml.safe_load(open({})); "
READ += "print([c['lr'], c['opt']['beta'], c['seed'] * c['data']['seed']])"
OPTION = (
    "import argparse; p = argparse.ArgumentParser(); p.add_argument('--config', default={!r})\n"
)


def test_a_config_file_for_every_kind_of_code(project):
    project.write("c.yaml", CONFIG)
    source, options = READ.format("'c.yaml'"), {"seed": 7, "config": "c.yaml"}
    assert project.call(f"def train(): {source}", PLAIN, **options) == SHOWN
    assert project.notes() == []
    script = project.write("train.py", source)
    notebook = project.write("train.ipynb", notebook_json(source))
    for program in (Script(script), Notebook(notebook), Command(("python", "train.py"))):
        assert project.output(program, PLAIN, **options) == SHOWN
        assert project.notes() == []
    assert (project.root / "c.yaml").read_text() == CONFIG


def test_a_config_file_for_a_cell(project, monkeypatch):
    project.write("c.yaml", CONFIG)
    monkeypatch.chdir(project.root)
    cell = Cell(READ.format("'c.yaml'"), {})
    assert project.output(cell, PLAIN, seed=7, config="c.yaml") == SHOWN


def test_a_config_file_is_inferred_from_the_arguments(project):
    path = project.root / project.write("conf/c.yaml", CONFIG)
    plain = project.write("plain.py", READ.format("sys.argv[1]"))
    read = READ.format("p.parse_args().config")
    default = project.write("default.py", OPTION.format("conf/c.yaml") + read)
    other = project.write("other.py", OPTION.format("absent.yaml") + read)
    main = f"def main(config: str = 'conf/c.yaml'): {READ.format('config')}"
    typer = project.write("typed.py", f"import typer\n{main}\ntyper.run(main)")
    for program, more, options in [
        (Script(typer), {}, {}),
        (Script(plain, ("conf/c.yaml",)), {}, {}),
        (Script(plain, (str(path),)), {}, {}),
        (Script(default), {}, {}),
        (Script(other), {"config": "conf/c.yaml"}, {}),
        (Script(other), {}, {"config": "conf/c.yaml"}),
        (Command(("python", "plain.py", "conf/{name}.yaml")), {"name": "c"}, {}),
        (Command(("sh", "-c", "python plain.py conf/c.yaml")), {}, {}),
    ]:
        assert project.output(program, PLAIN | more, seed=7, **options) == SHOWN


WANDB = """
import os, wandb
def train():
    wandb.login()
    with wandb.init(config={"lr": 1, "opt": {"beta": 1, "eps": 2}, "a.b": 1, "seed": 1}) as run:
        print([dict(run.config), wandb.config.lr, os.environ["WANDB_MODE"]], file=open("seen", "w"))
    print(open("seen").read())
"""


@pytest.mark.parametrize("kind", ["script", "command", "function"])
def test_wandb_config_with_no_account(project, tmp_path, kind):
    params = {"lr": 1e-5, "opt.beta": "é", "a.b": [1]}
    project.runtime = Runtime(sys.executable, env=(("HOME", str(tmp_path)),))
    script = project.write("train.py", f"{WANDB}train()")
    if kind == "function":
        output = project.call(WANDB, params, seed=7)
    else:
        program = Script(script) if kind == "script" else Command(("python", "train.py"))
        output = project.output(program, params, seed=7)
    config = {"lr": 1e-5, "opt": {"beta": "é", "eps": 2}, "a.b": [1], "seed": 7}
    assert ast.literal_eval(output.splitlines()[-1]) == [config, 1e-5, "offline"]
    assert project.notes() == []


@pytest.mark.parametrize(
    ("variable", "mode"),
    [(("WANDB_API_KEY", "x"), "None"), (("WANDB_MODE", "disabled"), "disabled")],
)
def test_a_choice_of_wandb_mode_is_kept(project, variable, mode):
    source = "import os\nif False:\n    import wandb\nprint(os.environ.get('WANDB_MODE'))"
    runtime = Runtime(sys.executable, env=(variable,))
    assert project.output(Script(project.write("train.py", source)), runtime=runtime) == mode


def test_nested_names_go_as_one_dict_to_the_option_of_their_top_name(project):
    source = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--opt')\n"
    script = Script(project.write("train.py", source + "print(p.parse_args().opt)"))
    assert project.output(script, {"opt.beta": 0.5, "opt.on": True}) == "{'beta': 0.5, 'on': True}"


def test_a_copy_of_a_dataclass_changes_nothing_else(project):
    source = """
        import dataclasses
        @dataclasses.dataclass
        class Config:
            lr: float = 1
            out: str = "a"
            def __post_init__(self):
                self.out, self.double = f"runs/{self.out}", self.lr * 2
        base = Config()
        base.note = "later"
        def train(cfg=base):
            print(cfg.out, cfg.double, cfg.note)
    """
    assert project.call(source, {"cfg.lr": 2}) == "runs/a 4 later"


def test_the_word_seed_in_a_table_of_data_is_left_alone(project):
    assert project.call("def train(n=1, ids={'seed': 3}): print(ids)", seed=7) == "{'seed': 3}"
    project.write("vocab.json", '{"seed": 3}')
    assert project.output(Command(("cat", "vocab.json")), seed=7) == '{"seed": 3}'


def test_loaded_settings_take_only_the_keys_that_they_have(project):
    source = """import json\ncfg = json.loads('{"opt": {"lr": 1}, "seed": 1}')\nprint(cfg)"""
    script = Script(project.write("train.py", source))
    assert project.output(script, {"cfg.opt.lr": 2}, seed=7) == "{'opt': {'lr': 2}, 'seed': 7}"
    assert "'cfg.opt' has no key 'lrr'" in project.run(script, {"cfg.opt.lrr": 2}).outcome.error
