import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_gpufarm.capture.functions.snapshot import snapshot
from jupyter_gpufarm.capture.programs.commands.placeholders import split
from jupyter_gpufarm.capture.programs.kinds import Command
from jupyter_gpufarm.capture.programs.metrics_option import with_metrics
from jupyter_gpufarm.capture.programs.program import signature_of_program
from jupyter_gpufarm.errors import InvalidSweep

from .files import warnings_of


@given(st.text("{}$@:lr "))
def test_doubling_the_braces_makes_any_text_literal(text):
    assert "".join(split(text.replace("{", "{{").replace("}", "}}"), ["lr"])) == text


def test_placeholders_are_the_parameters(root):
    command = Command(("Rscript", "fit.R", "--lr={lr}", "{model.depth}", "${HOME}"))
    signature = signature_of_program(command, root)
    assert signature.name == "fit"
    assert [each.name for each in signature.parameters] == ["lr", "model.depth"]


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        (("sh", "-c", "train {lr}"), r'Write "\$GPUFARM_PARAM_LR"'),
        (("env", "A=1", "/bin/bash", "-eo", "pipefail", "-lc", "x {seed}"), "GPUFARM_SEED"),
        (("bash", "-c", "echo {@env:A}"), "inside a shell script"),
        (("echo", "{lrr}"), "Did you mean 'lr'"),
        (("echo", "{lr:.3f}"), "Remove the format"),
        (("echo", "x{@args}"), "an argument of its own"),
        (("echo", "{@arg}"), "Did you mean 'args'"),
        (("python", "absent.py"), "no file 'absent.py'"),
        (("./absent",), "no file 'absent'"),
        (("python train.py --lr {lr}",), "no quotes around the whole"),
        ((), "list of arguments"),
    ],
)
def test_refusals(freeze, argv, words):
    with pytest.raises(InvalidSweep, match=words):
        freeze(Command(argv), {"lr": [1]})


def test_a_shell_script_keeps_its_own_braces_and_may_take_arguments(freeze):
    script = "awk '{print}' \"$1\" ${HOME}"
    code = freeze(Command(("sh", "-c", script, "sh", "{lr}")), {"lr": [1]})
    assert code.program["argv"][2:] == [[script], ["sh"], [{"param": "lr"}]]


def test_only_the_variables_that_a_command_does_not_name_are_pointed_out(freeze):
    code = freeze(Command(("sh", "-c", 'echo "${GPUFARM_PARAM_A}"')), {"a": 1, "b": 2})
    assert warnings_of(code) == [
        "`b` is not passed to the command. Add `{b}` to it, or read `$GPUFARM_PARAM_B`."
    ]


@pytest.mark.parametrize(
    ("source", "arguments", "unpassed"),
    [
        ("", (), ["`lr`", "The seed"]),
        ("", ("{lr}", "{seed}"), []),
        ("", ("{@args}",), ["The seed"]),
        ("os.environ['GPUFARM_PARAM_LR'], os.environ['GPUFARM_SEED']", (), []),
        ("os.environ['GPUFARM_PARAM_LR_DECAY']", ("{seed}",), ["`lr`"]),
        ("json.loads(os.environ['GPUFARM_PARAMS'])", (), ["The seed"]),
        ("import jupyter_gpufarm as gf\ngf.trial().params, gf.trial().seed", (), []),
        ("import wandb\nwandb.config.lr, wandb.config.seed", (), []),
        ("", ("c.json",), []),
        ("", ("--out", "c.json"), ["`lr`", "The seed"]),
    ],
)
def test_what_a_command_is_never_given_gets_a_warning(freeze, write, source, arguments, unpassed):
    write("t.py", source)
    write("c.json", '{"lr": 1, "seed": 2}')
    code = freeze(Command(("python", "t.py", *arguments)), {"lr": [1, 2]}, seeds=2)
    assert [text.partition(" is not passed")[0] for text in warnings_of(code)] == unpassed


def test_names_that_share_a_variable_are_refused(freeze):
    with pytest.raises(InvalidSweep, match="both be GPUFARM_PARAM_A_B"):
        freeze(Command(("true",)), {"a.b": 1, "a_b": 2})


def test_an_absent_file_may_be_a_warning(freeze):
    code = freeze(Command(("sh", "-c", "python absent.py; ls")), missing_ok=True)
    assert "no file 'absent.py'" in warnings_of(code)[0]


def test_only_the_files_that_it_names_are_shipped(freeze, write):
    for name in ("pkg/__main__.py", "conf/a.cfg", "conf/b.cfg", "conf/c.cfg", "notes.txt"):
        write(name)
    command = Command(("python", "-m", "pkg", "--config=conf/{net}.cfg"))
    files = freeze(command, {"net": ["a", "b"]}).files
    assert list(files) == ["conf/a.cfg", "conf/b.cfg", "pkg/__main__.py"]


def test_a_script_named_by_its_full_path_runs_from_the_snapshot(freeze, write):
    code = freeze(Command(("python", str(write("src/train.py")))))
    assert (code.program["argv"][1], list(code.files)) == (["./src/train.py"], ["src/train.py"])


@pytest.mark.parametrize(
    ("metrics", "words"),
    [
        (["loss"], "give a pattern for its output"),
        ({"loss": "loss"}, "needs one group around the value, and has 0"),
        ({"loss": "(a) (b)"}, "has 2"),
        ({"loss": "(a"}, "not a regular expression"),
    ],
)
def test_metrics_that_cannot_be_found_are_refused(freeze, tmp_path, metrics, words):
    with pytest.raises(InvalidSweep, match=words):
        freeze(Command(("true",)), metrics=metrics)
    with pytest.raises(InvalidSweep, match=words):
        with_metrics(snapshot(lambda: 0, tmp_path / "function"), metrics)
