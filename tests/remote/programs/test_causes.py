import json
import signal
import sys

import pytest

from jupyter_gpufarm.capture.programs.kinds import Command, Notebook, Script
from jupyter_gpufarm.remote.job import GPU_FAULT
from jupyter_gpufarm.remote.spawn import exit_reasons
from jupyter_gpufarm.remote.trial import causes

TRAIN = """\
import json, os
name = os.environ["GPUFARM_PARAM_NAME"]
if name == "other":
    json.loads(name)
json.loads(f"{name} is no JSON") if name == "library" else int(name)
"""
ECC = "CUDA error: uncorrectable ECC error encountered"
ADVICE = "\nCompile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.\n"
TORCHRUN = ("python", "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d")


def outcomes(project, program, *names):
    return [project.run(program, {"name": name}).outcome for name in names]


@pytest.mark.parametrize(
    "program",
    [
        Script,
        lambda path: Command(("python", str(path))),
        lambda path: Command(("sh", "-c", f"python {path} || {{ echo cleaning up; exit 2; }}")),
    ],
    ids=["script", "command", "shell"],
)
def test_the_cause_is_the_type_and_the_users_line(project, program):
    path = project.write("train.py", TRAIN)
    found = outcomes(project, program(path), "adam", "sgd", "library", "other")
    assert [outcome.cause for outcome in found] == [
        "ValueError at train.py:5",
        "ValueError at train.py:5",
        "JSONDecodeError at train.py:5",
        "JSONDecodeError at train.py:4",
    ]
    assert found[0].error.endswith("ValueError: invalid literal for int() with base 10: 'adam'")


def test_a_launchers_own_traceback_is_passed_over(project):
    project.write("train.py", TRAIN)
    command = Command((*TORCHRUN, "--rdzv-endpoint=127.0.0.1:0", "train.py"))
    attempt = project.run(command, {"name": "adam"})
    assert "ChildFailedError" in attempt.log
    assert attempt.outcome.cause == "ValueError at train.py:5"


def test_processes_that_fail_at_once_do_not_mix_their_tracebacks(project):
    # Python asks an error for its message halfway through its traceback. The other fails then.
    source = """
        import subprocess, sys
        class Slow(Exception):
            def __str__(self):
                subprocess.run([sys.executable, __file__, "other"])
                return "a bad batch"
        raise KeyError("a bad key") if sys.argv[1:] else Slow()
    """
    attempt = project.run(Command(("python", str(project.write("train.py", source)))))
    assert attempt.outcome.error.endswith("It raised Slow: a bad batch")
    assert attempt.log.index("KeyError: 'a bad key'") < attempt.log.rindex("Traceback (most")


def test_libraries_still_see_pythons_own_excepthook(project):
    command = Command(("python", "-c", "import sys; print(sys.excepthook is sys.__excepthook__)"))
    assert project.output(command) == "True"


def printed(file, line, *ending):
    header = "Traceback (most recent call last):"
    return "\n".join([header, f'  File "{file}", line {line}, in main', "    go()", *ending, ""])


BUG = printed("train.py", 5, "ValueError: a bad batch")
MISSED = printed("train.py", 9, "RuntimeError: Connection closed by peer [10.0.0.2]:4")
LAUNCHER = printed("/venv/site-packages/torch/api.py", 383, "torch.ChildFailedError: ")
CHAINED = "\nDuring handling of the above exception, another exception occurred:\n\n"


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (BUG + printed("train.py", 7) + LAUNCHER, "ValueError at train.py:5"),
        (BUG + printed("train.py", 7) + " 40%|## " + LAUNCHER, "ValueError at train.py:5"),
        (BUG + MISSED + MISSED + LAUNCHER, "ValueError at train.py:5"),
        (MISSED + BUG + LAUNCHER, "ValueError at train.py:5"),
        (MISSED + MISSED + LAUNCHER, "RuntimeError at train.py:9"),
        (BUG + CHAINED + MISSED + LAUNCHER, "RuntimeError at train.py:9"),
        (BUG + "epoch\n" * 50 + MISSED + LAUNCHER, "RuntimeError at train.py:9"),
        (BUG + MISSED, "RuntimeError at train.py:9"),
    ],
    ids=[
        "a rank is killed as it prints",
        "and a progress bar is in the way",
        "the others miss the culprit",
        "the culprit prints last",
        "all lost a connection",
        "the earlier error was handled",
        "the earlier error was logged long before",
        "there is no launcher",
    ],
)
def test_which_of_several_tracebacks_is_the_cause(project, log, cause):
    command = Command(("sh", "-c", f"cat {project.write('ranks.txt', log)}; exit 1"))
    assert project.run(command, include=["ranks.txt"]).outcome.cause == cause


def test_a_value_written_into_a_notebooks_cell_does_not_split_the_cause(project):
    cell = {"cell_type": "code", "metadata": {}, "source": "name = 'a'\nint(name)", "outputs": []}
    content = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    notebook = Notebook(project.write("train.ipynb", json.dumps(content)))
    one, two = outcomes(project, notebook, "adam", "sgd")
    assert one.error != two.error
    assert one.cause == two.cause == "ValueError at <ipython-input-1>:2"


def test_an_exit_is_known_by_its_line_or_else_by_its_words(project):
    source = "name = 'a'\nprint('no', name)\nraise SystemExit(3)"
    script = Script(project.write("train.py", source))
    assert {o.cause for o in outcomes(project, script, "adam", "sgd")} == {"status 3 at train.py:3"}
    command = Command(("sh", "-c", 'echo "no $0_$$.cfg"; exit 3', "{name}"))
    one, two = outcomes(project, command, "adam", "sgd")
    assert one.cause == two.cause != project.run(Command(("sh", "-c", "exit 3"))).outcome.cause


def test_an_error_that_was_logged_long_before_is_not_the_cause(project):
    source = f"""
        import sys, traceback
        try:
            raise RuntimeError({ECC!r})
        except RuntimeError:
            traceback.print_exc()
        print("epoch\\n" * 50 + "it diverged")
        sys.exit(1)
    """
    outcome = project.run(Command(("python", str(project.write("train.py", source))))).outcome
    assert outcome.error.endswith("Its output ends: it diverged")


CHECK = """import os
print("F0102 03:04:05.678    91 io.cpp:36] Check failed: {}")
print("*** Check failure stack trace: ***", *["    @ 0x7f  caffe::Net<>::Init()"] * 20, sep="\\n")
os.abort()
"""


@pytest.mark.parametrize(
    ("source", "cause", "number"),
    [
        (f"raise RuntimeError({ECC + ADVICE!r})", GPU_FAULT, None),
        (f"print({ECC!r}); raise SystemExit(1)", GPU_FAULT, None),
        (f"import os; print({ECC + ADVICE!r}, flush=True); os.abort()", GPU_FAULT, signal.SIGABRT),
        ("raise RuntimeError('CUDA out of memory.')", "GPU out of memory", None),
        ("raise OSError('NCCL\\nCuda failure 2 \\'out of memory\\'')", "GPU out of memory", None),
        ("bytearray(2**60)", "out of memory", None),
        (CHECK.format("error == cudaSuccess (2 vs. 0)  out of memory"), "GPU out of memory", 6),
        (CHECK.format("status == 0"), "check in io.cpp:36", signal.SIGABRT),
    ],
)
@pytest.mark.parametrize("program", [Script, lambda path: Command((sys.executable, str(path)))])
def test_a_fault_of_the_worker_is_known_in_any_program(project, program, source, cause, number):
    outcome = project.run(program(project.write("train.py", source))).outcome
    assert (outcome.cause, outcome.signal) == (cause, number)
    assert ("uncorrectable ECC error" in outcome.error) == (cause == GPU_FAULT)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"CUDA error: unspecified launch failure{ADVICE}", GPU_FAULT),
        ("CUDA error: uncorrectable NVLink error detected during the execution", GPU_FAULT),
        ("CUDA error: all CUDA-capable devices are busy or unavailable", GPU_FAULT),
        ("CUDA error: CUDA-capable device(s) is/are busy or unavailable", GPU_FAULT),
        (
            "CUDA error: Invalid access of peer GPU memory over nvlink or a hardware error",
            GPU_FAULT,
        ),
        ("failed call to cuDevicePrimaryCtxRetain: CUDA_ERROR_ECC_UNCORRECTABLE", GPU_FAULT),
        ("Error 802: system not yet initialized", GPU_FAULT),
        ("NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus.", GPU_FAULT),
        ("NVMLError_GpuIsLost: GPU is lost", GPU_FAULT),
        (f"CUDA error: device-side assert triggered{ADVICE}", None),
        (f"CUDA error: an illegal memory access was encountered{ADVICE}", None),
        ("Assertion `t >= 0 && t < n_classes` failed.\nunspecified launch failure", None),
        ("mat1 and mat2 shapes cannot be multiplied (4x3 and 2x5)", None),
        ("No CUDA GPUs are available", None),
        ("OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB", "GPU out of memory"),
        ("OOM when allocating tensor with shape[9] on /device:GPU:0", "GPU out of memory"),
        ("OOM when allocating tensor with shape[9] on /device:CPU:0", "out of memory"),
        ("what():  std::bad_alloc", "out of memory"),
    ],
)
def test_whose_fault_the_words_are(text, cause):
    outcome = exit_reasons.recognize(text)
    assert (outcome and outcome.cause) == cause


@pytest.mark.parametrize(
    "file",
    [
        "/opt/conda/lib/python3.10/json/decoder.py",
        "/venv/site-packages/torch/nn/linear.py",
        "pandas/_libs/index.pyx",
        "/tmp/__autograph_generated_filex7.py",
        "<string>",
    ],
)
def test_frames_that_the_user_did_not_write_are_passed_over(file):
    log = f'[rank1]:   File "/a/train.py", line 3\n[rank1]:   File "{file}", line 9\n[rank1]: a.Bad'
    [found] = causes.tracebacks_in(log.splitlines())
    assert causes.of_exception(found.kind, found.frames) == "Bad at train.py:3"
