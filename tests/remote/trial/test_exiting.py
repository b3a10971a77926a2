import gzip
import os
import zipfile

import pytest

from ..bench import EXEC, PLAIN, TORCH


@pytest.mark.parametrize("runtime", [PLAIN, TORCH, EXEC], ids=["fork", "torch", "exec"])
def test_threads_hooks_and_open_files_finish_as_in_python(bench, runtime):
    source = """
        import atexit, gzip, logging.handlers, os, tempfile, threading, zipfile

        def late():
            threading.main_thread().join()
            print("thread")

        threading.Thread(target=late).start()
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        atexit.register(print, "hook")
        os.kept = [open("plain", "w"), gzip.open("packed", "wt")]
        for file in os.kept:
            file.write("whole")
        os.kept += [zipfile.ZipFile("zipped", "w"), tempfile.TemporaryDirectory(dir=os.getcwd())]
        os.kept[2].writestr("member", "whole")
        held = logging.handlers.MemoryHandler(100, target=logging.FileHandler("logged"))
        logging.getLogger().addHandler(held)
        logging.warning("whole")
    """
    attempt = bench.run(source, runtime)
    work = attempt.folder.work
    assert (attempt.outcome.error, attempt.log) == (None, "thread\nhook\n")
    assert sorted(os.listdir(work)) == ["logged", "packed", "plain", "zipped"]
    assert (work / "plain").read_text() == "whole"
    assert (work / "logged").read_text() == "whole\n"
    assert gzip.decompress((work / "packed").read_bytes()) == b"whole"
    with zipfile.ZipFile(work / "zipped") as archive:
        assert archive.read("member") == b"whole"


def test_a_file_that_cannot_be_finished_is_named(bench):
    attempt = bench.run("import os; os.kept = open('/dev/full', 'w'); os.kept.write('x'); return 1")
    assert attempt.metrics == {"value": 1}
    assert "'/dev/full' was left open" in attempt.outcome.warnings[0]


@pytest.mark.parametrize("leave", ["sys.exit()", "sys.exit(0)", "os._exit(0)"])
def test_status_zero_is_success_without_a_value(bench, leave):
    assert bench.run(f"import os, sys; {leave}").metrics == {}


def test_a_fork_that_returns_is_not_the_result(bench):
    source = """
        import os
        if child := os.fork():
            return {"parent": os.waitpid(child, 0)[1]}
        return {"child": [1, 2]}
    """
    attempt = bench.run(source)
    assert attempt.metrics == {"parent": 0}
    assert not os.listdir(attempt.folder.outputs)


def test_a_failed_trial_does_not_wait_for_its_threads_for_ever(bench):
    source = """
        import sys, threading
        sys.modules["jupyter_gpufarm.remote.trial.exiting"].SECONDS_AFTER_FAILURE = 1
        threading.Thread(target=threading.Event().wait).start()
        raise ValueError("diverged")
    """
    assert bench.run(source).outcome.error == "ValueError: diverged"


@pytest.mark.parametrize(
    ("start", "named"),
    [
        ("threading.Thread(target=wait, name='monitor').start()", "the thread 'monitor'"),
        ("multiprocessing.Process(target=wait, name='feed').start()", "the process 'feed'"),
        ("concurrent.futures.ThreadPoolExecutor(1, 'pool').submit(wait)", "the thread 'pool_0'"),
    ],
)
def test_a_result_is_kept_when_something_idle_is_left_running(bench, start, named):
    source = f"""
        import concurrent.futures, multiprocessing, threading
        wait = threading.Event().wait
        {start}
        return 1
    """
    attempt = bench.run(source, timeout=1)  # so near that it waits no longer
    assert attempt.metrics == {"value": 1}
    (warning,) = attempt.outcome.warnings
    assert named in warning
