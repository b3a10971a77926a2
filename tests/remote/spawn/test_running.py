"""What the code finds around it in a trial, forked or not."""

import json
from pathlib import Path

import psutil
import pytest

from ..bench import EXEC, PLAIN, TORCH

both_ways = pytest.mark.parametrize("runtime", [PLAIN, EXEC], ids=["fork", "exec"])


@both_ways
def test_the_function_gets_its_parameters_objects_and_seed(bench, runtime):
    attempt = bench.run(
        "def train(shape, reduce, seed): return {'got': repr((shape, reduce(shape), seed))}",
        runtime,
        params={"shape": {"$tuple": [2, 3]}, "reduce": {"$object": "largest"}},
        objects={"largest": max},
        seed=7,
        pass_seed=True,
    )
    assert attempt.metrics == {"got": "((2, 3), 3, 7)"}
    assert attempt.outcome.duration > 0


@both_ways
def test_a_trial_sees_nothing_of_the_one_before(bench, runtime):
    source = """
        import builtins, json, os
        seen = hasattr(builtins, "left") or hasattr(json, "left") or "LEFT" in os.environ
        builtins.left = json.left = os.environ["LEFT"] = "behind"
        return {"seen": seen, "pid": os.getpid()}
    """
    first, second = (bench.run(source, runtime).metrics for _ in range(2))
    assert first["pid"] != second["pid"]
    assert second["seen"] is False


@both_ways
def test_it_runs_in_its_folder_and_leaves_no_litter(bench, runtime):
    source = """
        import argparse, os, subprocess, sys
        import local_module
        argparse.ArgumentParser().parse_args()
        subprocess.run([sys.executable, "-c", "import local_module"], check=True)
        return {"cwd": os.getcwd(), "path": sys.path[0], "input": sys.stdin.read()}
    """
    attempt = bench.run(source, runtime, files={"local_module.py": ""})
    work = attempt.folder.work
    assert attempt.metrics == {"cwd": str(work), "path": str(work), "input": ""}
    assert [path.name for path in work.iterdir()] == ["local_module.py"]


@both_ways
def test_the_users_files_do_not_shadow_our_imports(bench, runtime):
    names = ("json", "random", "traceback", "token", "select", "linecache")
    files = {f"{name}.py": "raise SystemExit('shadowed')" for name in names}
    outcome = bench.run("raise KeyError('own')", runtime, files=files).outcome
    assert outcome.error == "KeyError: 'own'"


@both_ways
def test_output_reaches_the_log_at_once_and_in_order(bench, runtime):
    source = """
        import os, sys, time
        print("één")
        print("two", file=sys.stderr)
        os.system("echo three")
        print("four", end="")
        time.sleep(600)
    """
    attempt = bench.start(source, runtime).says("four")
    assert attempt.log == "één\ntwo\nthree\nfour"
    attempt.terminate(0)
    assert attempt.outcome.cause == "stopped"


@both_ways
def test_trial_describes_the_attempt_here_and_in_a_new_interpreter(bench, runtime):
    source = """
        import subprocess, sys
        code = (
            "import json, jupyter_gpufarm as gf; t = gf.trial(); print(json.dumps([t.id, t.params,"
            "t.seed, t.attempt, t.devices, t.rank, t.world_size, t.output_dir.as_posix(),"
            "t.checkpoint_dir.as_posix()]))"
        )
        exec(code)
        subprocess.run([sys.executable, "-c", code], check=True)
    """
    source = "def train(lr):" + source
    fields = {"trial": "abc", "params": {"lr": 0.1}, "seed": 3, "attempt": 2}
    attempt = bench.run(source, runtime, devices=["GPU-a", "GPU-b"], **fields)
    folders = [str(attempt.folder.outputs), str(attempt.folder.checkpoint)]
    expected = ["abc", {"lr": 0.1}, 3, 2, ["GPU-a", "GPU-b"], 0, 1, *folders]
    assert [json.loads(line) for line in attempt.log.splitlines()] == [expected, expected]


def test_a_huge_parameter_does_not_stop_new_programs(bench):
    source = """
        def train(text):
            import subprocess, sys
            code = "import jupyter_gpufarm as gf; print(len(gf.trial().params['text']))"
            subprocess.run([sys.executable, "-c", code], check=True)
    """
    assert bench.run(source, params={"text": "x" * 500_000}).log == "500000\n"


def test_a_trial_holds_no_socket_of_another(bench):
    other = bench.start("import time; print('up'); time.sleep(600)").says("up\n")
    source = """
        import glob, os
        links = [os.path.realpath(path) for path in glob.glob("/proc/self/fd/*")]
        return sum("socket:" in link or "pipe:" in link for link in links)
    """
    assert bench.run(source).metrics == {"value": 1}
    other.terminate(0)
    assert other.outcome.cause == "stopped"


def test_a_pool_maps_a_function_of_the_cell(bench):
    source = """
        def square(x):
            return x * x

        def train():
            import multiprocessing
            with multiprocessing.get_context("fork").Pool(2) as pool:
                return sum(pool.map(square, range(4)))
    """
    assert bench.run(source).metrics == {"value": 14}


def test_a_data_loader_has_workers_and_the_model_is_an_output(bench):
    source = """
        def train():
            import sys
            warm = "torch._dynamo" in sys.modules
            import torch

            class Numbers(torch.utils.data.Dataset):
                def __len__(self):
                    return 8

                def __getitem__(self, index):
                    return torch.tensor([float(index)])

            model = torch.nn.Linear(1, 1)
            optimizer = torch.optim.Adam(model.parameters())
            loader = torch.utils.data.DataLoader(Numbers(), num_workers=2, persistent_workers=True)
            total = 0
            for batch in loader:
                model(batch).sum().backward()
                optimizer.step()
                total += batch.sum()
            torch.save(model.state_dict(), "model.pt")
            sys.loader = loader
            return {"total": total, "warm": warm}
    """
    attempt = bench.run(source, TORCH)
    assert attempt.metrics == {"total": 28.0, "warm": True}
    assert list(attempt.folder.work.iterdir()) == [Path(attempt.folder.work, "model.pt")]
    assert "Traceback" not in attempt.log


def test_thread_pools_work_after_the_fork(bench):
    source = """
        import numpy as np, torch
        from sklearn.cluster import KMeans
        square = torch.ones(300, 300)
        return {
            "torch": (square @ square)[0, 0],
            "numpy": (np.ones((300, 300)) @ np.ones((300, 300)))[0, 0],
            "sklearn": len(KMeans(2).fit(np.random.rand(2000, 2)).cluster_centers_),
        }
    """
    expected = {"torch": 300, "numpy": 300, "sklearn": 2}
    assert bench.run(source, TORCH).metrics == expected


def test_many_trials_leave_no_descriptor_open(own_bench):
    source = "import os; return len(os.listdir(f'/proc/{os.getppid()}/fd'))"
    own_bench.run(source)
    before = psutil.Process().num_fds()
    in_supervisor = [own_bench.run(source).metrics["value"] for _ in range(30)]
    assert psutil.Process().num_fds() <= before
    assert max(in_supervisor) < 15


@both_ways
def test_a_spawned_pool_maps_a_function_of_the_cell(bench, runtime):
    source = """
        def seed_plus(x):
            import jupyter_gpufarm as gf
            return gf.trial().seed + x

        def train():
            import multiprocessing
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                return sum(pool.map(seed_plus, [1, 2]))
    """
    attempt = bench.run(source, runtime, seed=10)
    assert attempt.metrics == {"value": 23}
    assert (attempt.log, list(attempt.folder.work.iterdir())) == ("", [])


def test_a_job_and_an_answer_larger_than_a_socket_holds_arrive_whole(bench):
    source = "def train(text): return {f'm{n}': text[n : n + 9000] for n in range(200)}"
    text = "0123456789é" * 200_000
    found = bench.run(source, params={"text": text}).metrics
    assert found == {f"m{n}": text[n : n + 9000] for n in range(200)}


def test_the_rehearsal_leaves_nothing_that_a_new_interpreter_would_lack(bench):
    source = """
        import gc, os, random, signal, sys
        import jupyter_gpufarm as gf
        return {
            "trial": gf.trial().id,
            "drawn": random.random(),
            "paths": len(sys.path),
            "finders": len(sys.meta_path),
            "descriptors": len(os.listdir("/proc/self/fd")),
            "alarm": signal.alarm(0),
            "collects": gc.isenabled(),
            "variables": " ".join(sorted(name for name in os.environ if "GPUFARM" in name)),
        }
    """
    assert bench.run(source, PLAIN).metrics == bench.run(source, EXEC).metrics
