"""The doctor's verdicts on workers that no test here can have."""

import importlib.metadata
import platform

import pytest

from jupyter_gpufarm.farm.doctor.verdicts import verdicts
from jupyter_gpufarm.spec.profile import Profile

TORCH = {"version": "2.9.0", "for_gpus": True, "error": None}
SOUND = {
    "python": platform.python_version(),
    "distributed": importlib.metadata.version("distributed"),
    "gpus": ["Tesla T4"],
    "telemetry": True,
    "driver": "580.0",
    "cuda": 0,
    "shm": 8 << 30,
    "frameworks": {"torch": TORCH},
}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, {}),
        ({"python": "3.99.0"}, {"worker versions": "same minor version"}),
        ({"distributed": "2020.1"}, {"worker versions": "same version"}),
        ({"telemetry": False, "gpus": []}, {"GPU": "nvidia-ml-py"}),
        ({"cuda": None}, {"driver": "NVIDIA_DRIVER_CAPABILITIES"}),
        ({"cuda": 803}, {"driver": "restart"}),
        ({"shm": 64 << 20}, {"/dev/shm": "medium: Memory"}),
        ({"frameworks": {}}, {"framework": "`pip`"}),
        ({"frameworks": {"torch": TORCH | {"error": "too old"}}}, {"PyTorch": "driver 580.0"}),
        ({"frameworks": {"jax": TORCH | {"for_gpus": False}}}, {"JAX": "jax[cuda12]"}),
    ],
)
def test_each_fault_has_its_fix(change, expected):
    checks = verdicts(SOUND | change, Profile(name="t4", backend="gateway"))
    fixes = {check.name: check.fix for check in checks if check.state != "ok"}
    assert fixes.keys() == expected.keys()
    assert all(words in fixes[name] for name, words in expected.items())
