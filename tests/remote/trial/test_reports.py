import subprocess
import sys

import numpy as np
import pytest

import jupyter_gpufarm as gf

from ..bench import CHECKOUT, TORCH


def points(attempt):
    assert attempt.outcome.error is None, attempt.log
    return [(step, metrics) for step, _, metrics in attempt.reports]


def test_steps_count_on_from_the_first_or_the_last_given(bench):
    source = """
        import jupyter_gpufarm as gf
        gf.report(loss=1.5)
        gf.report({"val/loss": 2}, phase="val", skipped=None)
        gf.report(loss=float("nan"), step=20)
        gf.report(loss=3)
        gf.report({"loss": 4, "step": 30.0})
        gf.report(40, loss=5)
    """
    assert points(bench.run(source, first_step=6)) == [
        (6, {"loss": 1.5}),
        (7, {"val/loss": 2, "phase": "val"}),
        (20, {"loss": {"$float": "nan"}}),
        (21, {"loss": 3}),
        (30, {"loss": 4}),
        (40, {"loss": 5}),
    ]


def test_scalars_of_numpy_and_pytorch_become_plain(bench):
    source = """
        import jupyter_gpufarm as gf, numpy as np, torch
        loss = torch.tensor(0.25, requires_grad=True) * 2
        half = torch.ones(1, dtype=torch.bfloat16)
        gf.report(loss=loss, half=half, n=np.int8(3), ok=np.True_, step=torch.tensor(2))
    """
    attempt = bench.run(source, TORCH)
    assert points(attempt) == [(2, {"loss": 0.5, "half": 1.0, "n": 3, "ok": True})]
    assert attempt.log == ""


def test_threads_and_children_share_one_count(bench):
    source = """
        import multiprocessing, subprocess, sys, threading
        code = "import jupyter_gpufarm as gf\\nfor i in range(200): gf.report(i=i)"
        exec(code, {})
        makers = [multiprocessing.get_context(way).Process for way in ("fork", "spawn")]
        makers = [threading.Thread, threading.Thread, *makers]
        workers = [make(target=exec, args=(code, {})) for make in makers]
        for worker in workers:
            worker.start()
        subprocess.run([sys.executable, "-c", code], check=True)
        for worker in workers:
            worker.join()
    """
    assert [step for step, _ in points(bench.run(source))] == list(range(6 * 200))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: gf.report(loss=np.zeros(3)), r"'loss' is an ndarray of shape \(3,\)"),
        (lambda: gf.report(loss=[1.0]), "'loss' is a list"),
        (lambda: gf.report(loss=1j), "'loss' is a complex"),
        (lambda: gf.report(0.5), "needs a name"),
        (lambda: gf.report(loss=1, step=0.5), "whole number, not 0.5"),
    ],
)
def test_a_mistake_shows_outside_a_trial_too(call, words):
    with pytest.raises(TypeError, match=words):
        call()


def test_outside_a_trial_both_calls_are_harmless_and_light(tmp_path):
    code = """if True:
        import os, sys, jupyter_gpufarm as gf
        gf.report(loss=1.0)
        trial = gf.trial()
        assert (trial.params, trial.seed, trial.rank, trial.world_size) == ({}, 0, 0, 1)
        assert not sys.modules.keys() & {"asyncio", "numpy", "pydantic", "tempfile"}
        assert not os.listdir()
        (trial.output_dir / "a").touch()
        assert os.listdir(gf.trial().output_dir) == ["a"]
        assert not os.listdir(trial.checkpoint_dir)
    """
    env = {"TMPDIR": str(tmp_path), "PYTHONPATH": str(CHECKOUT)}
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=env, capture_output=True)
    assert done.stderr == b""
    assert len(list(tmp_path.iterdir())) == 2
