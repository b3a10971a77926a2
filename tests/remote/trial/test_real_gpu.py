"""CUDA in trials that are forked from a template, on a real GPU."""

import importlib.util

import pytest

from jupyter_gpufarm.remote.gpu.devices import discover, sample

from ..bench import TORCH, until

pytestmark = pytest.mark.gpu


def test_a_forked_trial_computes_on_its_one_gpu(bench):
    source = """
        import sys
        warm = "torch._dynamo" in sys.modules
        import torch
        x = torch.rand(64, 64, device="cuda")
        return {"warm": warm, "count": torch.cuda.device_count(), "sum": (x @ x).sum(), "x": x}
    """
    devices = [discover()[-1].visible]
    first, again, other = (bench.run(source, TORCH, devices=devices, seed=n) for n in (1, 1, 2))
    assert (first.metrics["warm"], first.metrics["count"]) == (True, 1)
    assert first.metrics["sum"] == again.metrics["sum"] != other.metrics["sum"]
    assert (first.outcome.used_cuda, first.outcome.cpu_build) == (True, None)
    assert first.outcome.arrays == {"x": "returned/x.npy"}


def test_asking_for_a_gpu_is_not_using_it_and_a_cpu_slot_has_none(bench):
    source = "import torch; return torch.cuda.is_available()"
    asked = bench.run(source, TORCH, devices=[discover()[-1].visible])
    assert (asked.metrics, asked.outcome.used_cuda) == ({"value": True}, False)
    assert bench.run(source, TORCH).metrics == {"value": False}


def test_memory_that_a_trial_leaves_behind_is_freed(bench):
    device = discover()[-1]
    before = sample(device).memory_used
    source = """
        import time, torch
        torch.kept = torch.ones(2**30, dtype=torch.uint8, device="cuda")
        print("up")
        time.sleep(600)
    """
    attempt = bench.start(source, TORCH, devices=[device.visible]).says("up\n")
    assert sample(device).memory_used >= before + 2**30
    attempt.terminate(0)
    assert attempt.outcome.cause == "stopped"
    until(lambda: sample(device).memory_used < before + 2**27)


def test_a_real_out_of_memory_error_is_put_in_words(bench):
    source = "import torch; torch.empty(2**42, dtype=torch.uint8, device='cuda')"
    outcome = bench.run(source, TORCH, devices=[discover()[-1].visible]).outcome
    assert outcome.cause == "GPU out of memory"


@pytest.mark.parametrize(
    ("library", "allocate"),
    [
        ("torch", "torch.ones(size, dtype=torch.uint8, device='cuda')"),
        ("cupy", "cupy.ones(size, 'uint8')"),
        ("jax", "jax.numpy.ones((1024, size // 1024), 'uint8').block_until_ready()"),
        ("tensorflow", "tensorflow.random.uniform((1024, size // 4096))[0, 0].numpy()"),
    ],
)
def test_a_fraction_of_a_gpu_gets_no_more_than_that_of_its_memory(bench, library, allocate):
    if importlib.util.find_spec(library) is None:
        pytest.skip(f"needs {library}")
    device = discover()[-1]
    total = sample(device).memory_total

    def error(part):
        source = f"import {library}; size = {int(total * part)}; {allocate}"
        return bench.run(source, TORCH, devices=[device.visible], gpu_share=0.25).outcome.cause

    assert (error(0.1), error(0.4)) == (None, "GPU out of memory")
