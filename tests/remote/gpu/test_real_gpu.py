"""What the stand-in library promises, checked against a real driver."""

import os
import subprocess
import sys

import pytest

from jupyter_gpufarm.remote.gpu.devices import discover, sample
from jupyter_gpufarm.remote.gpu.occupants import occupants
from tests.programs import require
from tests.standins.ledger import wait_for

pytestmark = pytest.mark.gpu

HOLD_A_GIGABYTE = """
import sys, torch
block = torch.ones(2**30, dtype=torch.uint8, device="cuda")
print(torch.cuda.device_count(), flush=True)
sys.stdin.read()
"""


def test_devices_are_those_that_nvidia_smi_lists():
    listing = subprocess.check_output([require("nvidia-smi"), "-L"], text=True)
    found = discover({})
    assert found
    assert all(f"(UUID: {device.id})" in listing for device in found)


def test_a_process_given_one_device_shows_up_in_its_reading():
    device = discover()[-1]
    before = sample(device)
    env = os.environ | {"CUDA_VISIBLE_DEVICES": device.visible}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD_A_GIGABYTE], env=env, **pipes) as process:
        assert process.stdout.readline() == b"1\n"
        during = sample(device)
    assert not during.lost
    assert before.memory_used + 2**30 <= during.memory_used <= during.memory_total
    assert during.utilization is None or 0 <= during.utilization <= 100


def test_a_process_is_an_occupant_of_its_gpu_while_it_lives():
    """It needs a GPU on which nobody computes. A desktop may be using it."""
    device = discover()[-1]
    assert occupants(device, "ours") == []
    env = os.environ | {"CUDA_VISIBLE_DEVICES": device.visible}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD_A_GIGABYTE], env=env, **pipes) as process:
        process.stdout.readline()
        (found,) = occupants(device, "ours")
    assert found.user is None or (found.user, found.pid) == ("you", process.pid)
    wait_for(lambda: not occupants(device, "ours"), "NVML to forget it", timeout=2)
