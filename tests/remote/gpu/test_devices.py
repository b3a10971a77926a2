"""Devices are read in a child process, because the loader takes LD_LIBRARY_PATH only at start."""

import os
import socket
import subprocess
import sys

import pytest

from jupyter_gpufarm.remote.gpu import devices
from jupyter_gpufarm.remote.gpu.devices import Device, Reading
from tests.standins.gpus import IDLE, MODEL, StandInGpus

HOST = socket.gethostname()
EVALUATE_LINES = """
import sys
from jupyter_gpufarm.remote.gpu.devices import *
for line in sys.stdin:
    print(repr(eval(line)), flush=True)
"""


class Probe:
    """One long-lived process that sees the stand-in GPUs, as an agent is."""

    def __init__(self, process):
        self.process = process

    def discover(self, visible=None):
        environ = {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible}
        return self._ask(f"discover({environ})")

    def ids(self, visible=None):
        return [device.id for device in self.discover(visible)]

    def sample(self, device):
        return self._ask(f"sample({device!r})")

    def _ask(self, expression):
        print(expression, file=self.process.stdin, flush=True)
        return eval(self.process.stdout.readline(), {"Device": Device, "Reading": Reading})


@pytest.fixture
def gpus(tmp_path):
    return StandInGpus(tmp_path, 8)


@pytest.fixture
def probe(gpus):
    command = [sys.executable, "-c", EVALUATE_LINES]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | gpus.env, text=True, **pipes) as process:
        yield Probe(process)


@pytest.fixture
def no_nvml(monkeypatch):
    monkeypatch.setitem(sys.modules, "pynvml", None)


def test_every_gpu_is_found_and_named_by_uuid(gpus, probe):
    assert probe.discover() == [Device(uuid, uuid, MODEL) for uuid in gpus.uuids]


@pytest.mark.parametrize(
    ("visible", "indices"),
    [
        ("5,7", [5, 7]),
        ("7, 5", [7, 5]),
        ("{3},{1}", [3, 1]),
        ("{2:.16}", [2]),
        ("", []),
        ("-1", []),
        ("NoDevFiles", []),
        ("0,2,-1,1", [0, 2]),
        ("1,8,2", [1]),
        ("1,GPU-none,2", [1]),
        ("1,{1},2", [1]),
        ("GPU-", []),
        ("MIG-none", []),
    ],
)
def test_the_inherited_variable_cuts_the_list_down(gpus, probe, visible, indices):
    assert probe.ids(visible.format(*gpus.uuids)) == [gpus.uuids[index] for index in indices]


def test_a_gpu_with_mig_on_is_its_slices(gpus, probe):
    slices = gpus.split(0, 2)
    assert probe.ids() == slices + gpus.uuids[1:]
    assert probe.ids("0") == slices
    [piece] = probe.discover(slices[1])
    assert piece.visible == slices[1]
    assert probe.sample(piece) == Reading(memory_used=0, memory_total=8 * 2**30, processes=0)


def test_a_reading_follows_its_own_gpu(gpus, probe):
    first, second = probe.discover("5,7")
    gpus.set(7, utilization=87, memory_used=5 * 2**30, power=61.5, processes=[1, 4_000_000])
    assert probe.sample(second) == Reading(87, 5 * 2**30, 16 * 2**30, 61.5, 70, 35, 2)
    assert probe.sample(first) == Reading(0, 0, 16 * 2**30, 10, 70, 35, 0)


@pytest.mark.parametrize("error", ["NotSupported", "Unknown"])
def test_a_failing_call_gives_none_rather_than_zero_or_the_last_value(gpus, probe, error):
    [device] = probe.discover("0")
    gpus.set(0, utilization=50)
    assert probe.sample(device).utilization == 50
    gpus.set(0, utilization=error)
    assert probe.sample(device) == Reading(None, 0, 16 * 2**30, 10, 70, 35, 0)
    gpus.fail(0, error)
    assert probe.sample(device) == Reading()
    gpus.set(0, **IDLE)
    assert probe.sample(device).utilization == 0


def test_a_lost_gpu_does_not_take_its_neighbours_along(gpus, probe):
    lost, neighbour = probe.discover("0,1")
    gpus.set(0, lost=True)
    assert probe.sample(lost) == Reading(lost=True)
    assert probe.sample(neighbour).temperature == 35
    assert probe.discover("0,1") == probe.discover(f"{lost.id},{neighbour.id}") == [neighbour]


def test_a_gpu_can_be_sampled_by_a_process_that_did_not_discover_it(gpus, probe):
    gpus.set(0, lost=True)
    lost, neighbour = (Device(uuid, uuid, MODEL) for uuid in gpus.uuids[:2])
    assert probe.sample(neighbour).temperature == 35
    assert probe.sample(lost).lost


def test_a_gpu_whose_uuid_is_unknown_goes_by_its_index(gpus, probe):
    gpus.set(3, uuid="NotSupported", utilization=12)
    [device] = probe.discover("3")
    assert device == Device(f"{HOST}:3", "3", MODEL)
    assert probe.sample(device).utilization == 12
    assert probe.ids(gpus.uuids[3]) == [gpus.uuids[3]]


def test_with_a_broken_driver_the_variable_is_believed(gpus, probe):
    gpus.break_driver()
    [device] = probe.discover("5")
    assert device == Device(f"{HOST}:5", "5", None)
    assert probe.sample(device) == Reading()


@pytest.mark.usefixtures("no_nvml")
def test_without_pynvml_the_variable_is_believed():
    found = devices.discover({"CUDA_VISIBLE_DEVICES": "2,MIG-ab,-1,3"})
    assert found == [Device(f"{HOST}:2", "2", None), Device("MIG-ab", "MIG-ab", None)]
    assert [devices.sample(device) for device in found] == [Reading(), Reading()]


@pytest.mark.usefixtures("no_nvml")
def test_without_pynvml_or_the_variable_device_nodes_are_counted(tmp_path, monkeypatch):
    for node in ["nvidia3", "nvidia6", "nvidiactl", "nvidia-uvm"]:
        (tmp_path / node).touch()
    monkeypatch.setattr(devices, "_NODES", tmp_path)
    assert [device.visible for device in devices.discover({})] == ["0", "1"]
    assert devices.discover({"CUDA_VISIBLE_DEVICES": ""}) == []
