"""How templates start, are shared, and are let go."""

import asyncio
import dataclasses
import subprocess
import sys
from pathlib import Path

import pytest

from jupyter_gpufarm.remote.job import Runtime
from jupyter_gpufarm.remote.spawn import launcher, template_process

from ..bench import CHECKOUT, PLAIN, alive, until

TEMPLATE = "import os, psutil; return psutil.Process(os.getppid()).ppid()"
IS_WARM = "import sys; return 'pandas' in sys.modules"


def with_library(folder, text, name="pandas"):
    """A runtime in which a library that templates import is a stand-in with this source."""
    (folder / "site").mkdir(exist_ok=True)
    (folder / "site" / f"{name}.py").write_text(text)
    return Runtime(sys.executable, imports=(name,), env=(("PYTHONPATH", str(folder / "site")),))


def hanging_library(folder):
    text = f"import os, time; open(r'{folder}/pid', 'w').write(str(os.getpid())); time.sleep(600)"
    return with_library(folder, text)


def pid_of_hanging_template(folder):
    return int(until(lambda: (folder / "pid").exists() and (folder / "pid").read_text()))


def test_trials_that_start_together_share_a_template(own_bench):
    async def run(job):
        return await (await own_bench.launcher.start(PLAIN, job)).wait()

    async def run_all(jobs):
        return await asyncio.gather(*map(run, jobs))

    outcomes = own_bench.call(run_all([own_bench.job(TEMPLATE) for _ in range(4)]))
    assert len({outcome.metrics["value"] for outcome in outcomes}) == 1


def test_only_the_latest_idle_templates_are_kept(own_bench, monkeypatch):
    monkeypatch.setattr(launcher, "IDLE_TEMPLATES", 1)
    busy = own_bench.start("import time; print('up'); time.sleep(600)").says("up\n")
    runtimes = [PLAIN, *(dataclasses.replace(PLAIN, threads=n) for n in (2, 3))]
    used, old, new = (own_bench.run(TEMPLATE, each).metrics["value"] for each in runtimes)
    until(lambda: not alive(old))
    assert alive(used)
    assert alive(new)
    assert busy.process.pids()


def test_only_fork_safe_libraries_are_imported_ahead(own_bench, tmp_path):
    with_library(tmp_path, "", "tensorflow")
    runtime = with_library(tmp_path, "")
    runtime = dataclasses.replace(runtime, imports=("tensorflow", "pandas"))
    source = "import sys; return {name: name in sys.modules for name in ('pandas', 'tensorflow')}"
    assert own_bench.run(source, runtime).metrics == {"pandas": True, "tensorflow": False}
    by_exec = dataclasses.replace(runtime, start_method="exec")
    assert own_bench.run(IS_WARM, by_exec).metrics == {"value": False}


def test_a_first_array_and_figure_find_their_imports_done_and_draw_from_the_seed(own_bench):
    source = """
import sys
ahead = {"dask.array", "matplotlib.figure"} <= sys.modules.keys()
import dask.array
return {"ahead": ahead, "draw": float(dask.array.random.random(1).compute()[0])}
"""
    runtime = dataclasses.replace(PLAIN, imports=("matplotlib", "xarray"))
    first, other, again = (own_bench.run(source, runtime, seed=n).metrics for n in (1, 2, 1))
    assert first["ahead"]
    assert first["draw"] == again["draw"] != other["draw"]


def test_a_trial_collects_garbage_as_it_would_after_its_own_imports(own_bench, tmp_path):
    runtime = with_library(tmp_path, "import gc; gc.set_threshold(1234)")
    source = "import gc, pandas; return str((gc.isenabled(), gc.get_threshold()))"
    forked = own_bench.run(source, runtime).metrics
    assert "(True, (1234, " in forked["value"]
    assert (
        forked == own_bench.run(source, dataclasses.replace(runtime, start_method="exec")).metrics
    )


@pytest.mark.parametrize(
    ("library", "cause"),
    [
        ("raise ImportError('broken build')", "ImportError at pandas.py:1"),
        ("import os; os.abort()", "SIGABRT"),
        ("import threading as t; t.Thread(target=t.Event().wait, daemon=True).start()", None),
    ],
)
def test_after_a_doubtful_import_trials_get_a_new_interpreter(own_bench, tmp_path, library, cause):
    runtime = with_library(tmp_path, library)
    assert own_bench.run(IS_WARM, runtime).metrics == {"value": False}
    assert own_bench.run("import pandas", runtime).outcome.cause == cause


def test_a_missing_interpreter_is_an_outcome(own_bench, tmp_path):
    outcome = own_bench.run("pass", Runtime(str(tmp_path / "python"))).outcome
    assert outcome.cause == "could not start"
    assert f"{tmp_path}/python can't be run" in outcome.error


def test_a_broken_interpreter_is_quoted_and_tried_again(own_bench, tmp_path):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\necho 'libpython.so: not found' >&2; exit 127")
    python.chmod(0o755)
    assert "libpython.so: not found" in own_bench.run("pass", Runtime(str(python))).outcome.error
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"')
    assert own_bench.run("return 1", Runtime(str(python))).metrics == {"value": 1}


def test_an_interpreter_that_hangs_is_given_up(own_bench, tmp_path, monkeypatch):
    monkeypatch.setattr(template_process, "START_SECONDS", 0.1)
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\nexec sleep 600")
    python.chmod(0o755)
    assert "not ready after" in own_bench.run("pass", Runtime(str(python))).outcome.error


def test_a_cancelled_start_runs_nothing_and_harms_no_other(own_bench):
    jobs = [own_bench.job("print('ran'); return 1") for _ in range(2)]

    async def cancel_one():
        first, second = (asyncio.create_task(own_bench.launcher.start(PLAIN, job)) for job in jobs)
        await asyncio.sleep(0)
        first.cancel()
        return await (await second).wait()

    assert own_bench.call(cancel_one()).metrics == {"value": 1}
    assert [path.parent.name for path in own_bench.root.glob("*/log")] == ["attempt-1"]


def test_closing_ends_a_template_that_is_still_importing(own_bench, tmp_path):
    starting = own_bench.launcher.start(hanging_library(tmp_path), own_bench.job("pass"))
    started = asyncio.run_coroutine_threadsafe(starting, own_bench.loop)
    template = pid_of_hanging_template(tmp_path)
    own_bench.call(own_bench.launcher.close())
    assert not alive(template)
    assert own_bench.call(started.result().wait()).cause == "stopped"


WORKER = """
import pathlib, sys
from tests.remote.bench import Bench
from tests.remote.spawn.test_templates import hanging_library
folder = pathlib.Path(sys.argv[1])
Bench(folder).start("pass", hanging_library(folder))
"""


def test_a_template_that_is_still_importing_ends_with_its_worker(tmp_path):
    with subprocess.Popen([sys.executable, "-c", WORKER, str(tmp_path)], cwd=CHECKOUT) as worker:
        template = pid_of_hanging_template(tmp_path)
        worker.kill()
    until(lambda: not alive(template))


def test_a_template_keeps_the_bytecode_of_its_libraries(own_bench, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    assert own_bench.run(IS_WARM, with_library(tmp_path, "")).metrics == {"value": True}
    assert list((tmp_path / "site").glob("__pycache__/pandas.*.pyc"))


def test_huge_pages_neither_fill_a_sparse_range_nor_carry_a_write_to_the_next_trial(
    own_bench, tmp_path
):
    library = """
import mmap
full = bytearray(b"x") * (32 << 20)
apart = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ)
sparse = mmap.mmap(-1, 512 << 20, mmap.MAP_PRIVATE)
for offset in range(0, len(sparse), 2 << 20):
    sparse[offset] = 1
"""
    trial = """
        def train():
            import psutil, pandas
            untouched = pandas.full.count(b"x")
            pandas.full[16 << 20] = 0
            return {"untouched": untouched, "memory": psutil.Process().memory_info().rss}
    """
    runtime = with_library(tmp_path, library)
    first, second = (own_bench.run(trial, runtime).metrics for _ in range(2))
    assert first["untouched"] == second["untouched"] == 32 << 20
    setting = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    if not (setting.exists() and "[always]" in setting.read_text()):  # else Linux itself fills it
        assert second["memory"] < 256 << 20
