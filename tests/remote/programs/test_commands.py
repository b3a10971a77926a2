import json
import signal
import sys

import pytest

from jupyter_gpufarm.capture.programs.kinds import Command

ECHO = ("python", "-c", "import json, sys; print(json.dumps(sys.argv[1:]))")
AWKWARD = 'it\'s "a b"; $(touch made) `x` *'


def test_a_value_stays_one_argument(project):
    command = Command((*ECHO, "--note={note}", "{lr}", "{seed}", "{amp}", "{sizes}"))
    params = {"note": AWKWARD, "lr": 1e-3, "amp": True, "sizes": [1, 2]}
    words = json.loads(project.output(command, params, seed=7))
    assert words == [f"--note={AWKWARD}", "0.001", "7", "true", "[1, 2]"]


def test_braces_that_hold_no_name_stay(project):
    texts = ["{{lr}}", '{"a": {"b": {lr}}}', "${HOME}", "{}", "{{{lr}}}"]
    words = json.loads(project.output(Command((*ECHO, *texts)), {"lr": 1}))
    assert words == ["{lr}", '{"a": {"b": 1}}', "${HOME}", "{}", "{1}"]


def test_a_shell_reads_parameters_as_variables(project):
    command = Command(("sh", "-c", 'printf "%s|%s" "$GPUFARM_PARAM_MODEL_NOTE" "$GPUFARM_SEED"'))
    assert project.output(command, {"model.note": AWKWARD}, seed=3) == f"{AWKWARD}|3"


@pytest.mark.parametrize(
    ("macro", "expected"),
    [
        ("args", ["--a=x y", "--on=True", "--off=False"]),
        ("args_no_hyphens", ["a=x y", "on=True", "off=False"]),
        ("args_no_equals", ["--a", "x y", "--on", "True", "--off", "False"]),
        ("args_no_boolean_flags", ["--a=x y", "--on"]),
        ("args_json", ['{"a": "x y", "on": true, "off": false}']),
        ("args_append_hydra", ["+a='x y'", "+on=true", "+off=false"]),
        ("args_override_hydra", ["++a='x y'", "++on=true", "++off=false"]),
        ("interpreter", [sys.executable]),
        ("env:GPUFARM_TRIAL_ID", ["t1"]),
    ],
)
def test_macros(project, macro, expected):
    params = {"a": "x y", "on": True, "off": False}
    assert json.loads(project.output(Command((*ECHO, f"{{@{macro}}}")), params)) == expected


def test_the_json_file_has_the_parameters(project):
    assert project.output(Command(("cat", "{@args_json_file}")), {"lr": 0.5}) == '{"lr": 0.5}'


def test_folders_named_by_variables_exist(project):
    env = {"LOG_DIR": "{@output_dir}/logs/tb", "NAME": "run-{@trial}"}
    attempt = project.run(Command(("sh", "-c", 'touch "$LOG_DIR/$NAME"'), env))
    assert (attempt.folder.outputs / "logs/tb/run-t1").exists()


def test_an_executable_brings_the_scripts_that_it_runs(project):
    project.write("run.sh", "#!/bin/sh\nexec python src/train.py --config=a.cfg\n")
    (project.root / "run.sh").chmod(0o755)
    project.write("src/train.py", "import words; print(words.HELLO, open('a.cfg').read())")
    project.write("src/words.py", "HELLO = 'hello'")
    project.write("a.cfg", "there")
    project.write("unrelated.txt", "")
    assert project.output(Command(("./run.sh",))) == "hello there"
    assert "unrelated.txt" not in project.code.files


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        (("no-such-program",), "cannot run 'no-such-program'"),
        (("sh", "-c", "echo bad config; exit 3"), "status 3"),
        (("sh", "-c", "echo bad config; exit 3"), "bad config"),
        (("sh", "-c", "kill -SEGV $$"), "segmentation fault"),
        (("echo", "{@env:NOT_SET_ANYWHERE}"), "NOT_SET_ANYWHERE, which is not set"),
    ],
)
def test_a_failure_is_put_in_words(project, argv, words):
    assert words in project.run(Command(argv)).outcome.error


def test_a_cancelled_command_has_time_to_save(project):
    script = "trap 'echo saved; trap - TERM; kill $$' TERM; echo ready; while :; do sleep 1; done"
    attempt = project.start(Command(("sh", "-c", script))).says("ready")
    attempt.terminate(60)
    assert attempt.outcome.signal == signal.SIGTERM
    assert "saved" in attempt.log
