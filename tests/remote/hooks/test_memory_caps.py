"""What the frameworks are told. test_real_gpu.py has what they then do."""

import dataclasses
import json

import pytest

from tests.standins.other_python import find_python

from ..bench import EXEC, PLAIN, TORCH

GPU = {"devices": ["GPU-1"]}
# A CPU build never starts CUDA, so this runs what PyTorch has put off until then.
TORCH_CAPS = """
import torch
caps = []
torch.cuda.set_per_process_memory_fraction = lambda *given: caps.append(given)
for call, _ in torch.cuda._queued_calls:
    if call.__module__.endswith("memory_caps"):
        call()
return {"caps": str(caps), "started": torch.cuda.is_initialized()}
"""


def test_pytorch_from_a_template_is_capped_for_that_trial_alone(bench):
    capped = bench.run(TORCH_CAPS, TORCH, gpu_share=0.4, **GPU)
    assert capped.metrics == {"caps": "[(0.4, 0)]", "started": False}
    assert bench.run(TORCH_CAPS, TORCH, **GPU).metrics["caps"] == "[]"
    assert bench.run(TORCH_CAPS, TORCH, gpu_share=0.4).metrics["caps"] == "[]", "a CPU slot"


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ({}, ["25%", "0.25"]),
        ({"CUPY_GPU_MEMORY_LIMIT": "1%", "XLA_CLIENT_MEM_FRACTION": ".1"}, ["1%", None]),
    ],
)
def test_a_python_that_a_trial_starts_is_capped_unless_the_user_did(bench, own, expected):
    child = """
import jax, json, os, sitecustomize
names = "CUPY_GPU_MEMORY_LIMIT", "XLA_PYTHON_CLIENT_MEM_FRACTION"
print(json.dumps([sitecustomize.OWN, *map(os.environ.get, names)]))
"""
    source = "import subprocess, sys; subprocess.run([sys.executable, 'child.py'], check=True)"
    files = {"child.py": child, "jax.py": "", "sitecustomize.py": "OWN = True"}
    runtime = dataclasses.replace(EXEC, env=(("PYTHONPATH", "."), *own.items()))
    log = bench.run(source, runtime, files=files, gpu_share=0.25, **GPU).log
    assert json.loads(log) == [True, *expected]


def test_an_older_python_that_a_trial_starts_is_capped_too(bench):
    child = "import jax, os; print(os.environ['XLA_PYTHON_CLIENT_MEM_FRACTION'])"
    source = f"import subprocess; subprocess.run([{str(find_python(['3.9']))!r}, 'child.py'])"
    files = {"child.py": child, "jax.py": ""}
    assert bench.run(source, EXEC, files=files, gpu_share=0.25, **GPU).log.strip() == "0.25"


def test_running_out_of_a_share_and_having_two_slices_are_explained(bench):
    source = "raise RuntimeError('CUDA out of memory.')"
    error = bench.run(source, PLAIN, gpu_share=0.25, **GPU).outcome.error
    assert "may use 25% of its GPU's memory: raise gpus_per_trial" in error
    (warning,) = bench.run("pass", PLAIN, devices=["MIG-1", "MIG-2"]).outcome.warnings
    assert "several MIG slices" in warning
