import signal

import pytest

from jupyter_gpufarm.remote.spawn import exit_reasons, memory

from ..bench import EXEC, PLAIN, TORCH

# A mapping whose file has shrunk faults as one on a full /dev/shm does.
BUS_ERROR = """
    import mmap, tempfile
    with tempfile.TemporaryFile() as file:
        file.truncate(4096)
        pages = mmap.mmap(file.fileno(), 4096)
        file.truncate(0)
        pages[0] = 1
"""


@pytest.mark.parametrize("runtime", [PLAIN, EXEC], ids=["fork", "exec"])
def test_an_exception_comes_with_the_users_frames_alone(bench, runtime):
    files = {"model.py": "import jupyter_gpufarm as gf\ndef fit():\n    gf.report(loss=[1])\n"}
    attempt = bench.run("import model; model.fit()", runtime, files=files)
    outcome = attempt.outcome
    assert outcome.error.startswith("TypeError: gf.report takes one number")
    assert outcome.traceback.count("  File ") == 2
    assert "gf.report(loss=[1])" in outcome.traceback
    assert attempt.log == outcome.traceback


def test_the_same_fault_has_the_same_cause(bench):
    source = """
        def train(size, kind):
            import builtins, os
            raise getattr(builtins, kind)(f"{size} of {object()} in {os.getcwd()}/a\\nis wrong")
    """
    faults = [([3, 4], "ValueError"), ([-1e-5], "ValueError"), ([3, 4], "TypeError")]
    a, b, c = (bench.run(source, params={"size": s, "kind": k}).outcome for s, k in faults)
    assert a.error != b.error
    assert a.cause == b.cause != c.cause
    assert "\n" not in a.error


@pytest.mark.parametrize(
    ("source", "words", "number"),
    [
        ("assert False", ["AssertionError in train"], None),
        ("raise KeyboardInterrupt", ["KeyboardInterrupt"], None),
        ("import sys; sys.exit(3)", ["status 3"], None),
        ("import os; os._exit(4)", ["status 4"], None),
        ("import sys; sys.exit('no data')", ["no data"], None),
        ("import absent_package.part", ["'absent_package'", "image", "include="], None),
        ("import json.absent", ["'json' has no module 'json.absent'"], None),
        ("open('data/train.csv')", ["data/train.csv", "include="], None),
        ("open('/dev/full', 'wb', buffering=0).write(b'x')", ["disk is full"], None),
        ("bytearray(2**60)", ["ran out of memory"], None),
        ("import os; os.abort()", ["aborted"], signal.SIGABRT),
        ("import ctypes; ctypes.string_at(0)", ["segmentation fault"], signal.SIGSEGV),
        ("import os; os.kill(os.getpid(), 9)", ["out of memory", "more memory"], signal.SIGKILL),
        ("import os; os.kill(os.getpid(), 15)", ["SIGTERM"], signal.SIGTERM),
        (BUS_ERROR, [memory.shared_memory(), "num_workers=0"], signal.SIGBUS),
    ],
)
def test_a_failure_is_put_in_words(bench, source, words, number):
    attempt = bench.run(source)
    assert all(word in attempt.outcome.error for word in words), attempt.outcome.error
    assert attempt.outcome.cause
    assert attempt.outcome.signal == number
    if number in (signal.SIGSEGV, signal.SIGABRT):
        assert "in train" in attempt.log
    assert not list(attempt.folder.work.iterdir())


def test_cuda_out_of_memory_is_known_inside_another_error(bench):
    source = """
        import torch
        try:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
        except RuntimeError as error:
            raise ValueError("fit failed") from error
    """
    outcome = bench.run(source, TORCH).outcome
    assert outcome.cause == "GPU out of memory"
    assert "smaller batch" in outcome.error


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("os.kill(os.getpid(), signal.SIGBUS)", "/dev/shm out of memory"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "out of memory"),
        ("open('scan.png')", "FileNotFoundError at <cell>:4"),
    ],
)
def test_the_fault_of_a_data_loaders_worker_is_the_trials(bench, fault, cause):
    source = f"""
        import os, signal, torch
        list(torch.utils.data.DataLoader([1], num_workers=1, collate_fn=lambda _: {fault}))
    """
    assert bench.run(source, TORCH).outcome.cause == cause


@pytest.mark.parametrize(
    ("membership", "counter", "limit"),
    [
        ("0::/pods/a", "pods/a/memory.events", "memory.max"),
        ("0::/hidden/by/the/container", "memory.events", "memory.max"),
        ("5:cpu:/\n4:memory:/a\n0::/", "memory/a/memory.oom_control", "memory.limit_in_bytes"),
    ],
)
def test_the_kernels_count_of_kills_is_found(tmp_path, membership, counter, limit):
    path = tmp_path / counter
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("oom_kill_disable 0\noom 5\noom_kill 2\n")
    path.with_name(limit).write_text(f"{8 * 2**30}\n")
    assert memory.find_cgroup(membership, tmp_path) == path
    assert memory.oom_kills(path.read_bytes()) == 2
    ending = {"status": -signal.SIGKILL, "oom": True, "limit": memory.limit(path)}
    assert "ran out of memory (the limit is 8.0 GiB)" in exit_reasons.explain(ending, False).error


def test_a_killed_worker_is_explained_when_pytorch_misses_the_signal(bench):
    source = """
        import os, signal, torch
        torch.utils.data._utils.signal_handling._SIGCHLD_handler_set = True
        torch.utils.data._utils.MP_STATUS_CHECK_INTERVAL = 0.1
        die = lambda _: os.kill(os.getpid(), signal.SIGKILL)
        list(torch.utils.data.DataLoader([1], num_workers=1, collate_fn=die))
    """
    outcome = bench.run(source, TORCH).outcome
    assert "killed by signal" not in outcome.traceback
    assert outcome.cause == "out of memory"


def test_lightning_on_two_devices_in_a_function_names_the_launcher(bench):
    source = """
        import lightning
        lightning.Fabric(accelerator="cpu", devices=2).launch()
    """
    assert 'launcher="torch" and gpus_per_trial=2' in bench.run(source, TORCH).outcome.error
