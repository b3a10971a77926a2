import pytest

from jupyter_gpufarm.backends.local.grant import grant
from jupyter_gpufarm.remote.gpu import nvml
from jupyter_gpufarm.remote.gpu.nvml import Card

VISIBLE = "CUDA_VISIBLE_DEVICES"
JOB = {"SLURM_JOB_ID": "7"}


@pytest.fixture(autouse=True)
def cards(monkeypatch):
    slices = tuple(Card(3, f"MIG-{n}", None, place=n) for n in range(2))
    found = [*(Card(n, f"GPU-{n}", None) for n in range(3)), Card(3, "GPU-3", None, slices=slices)]
    monkeypatch.setattr(nvml, "cards", lambda: found)
    return found


@pytest.mark.parametrize(
    ("devices", "environ", "expected"),
    [
        ([2, "0", "GPU-2"], {}, "GPU-2 GPU-0"),
        ([3], {}, "MIG-0 MIG-1"),
        (["3:1", "MIG-0"], {}, "MIG-1 MIG-0"),
        ([0, 1], {VISIBLE: "1,2"}, "GPU-1"),
        (None, {**JOB, VISIBLE: "MIG-1", "SLURM_JOB_GPUS": "4"}, "MIG-1"),
        (None, {**JOB, "SLURM_JOB_GPUS": "0,1,2", "SLURM_STEP_GPUS": "2"}, "GPU-2"),
        (None, JOB, ""),
        (None, {**JOB, VISIBLE: "NoDevFiles"}, ""),
        (None, {"LSB_JOBID": "7", "JSM_NAMESPACE_RANK": "1", VISIBLE: "1"}, "GPU-1"),
        (None, {"LSB_JOBID": "7"}, ""),
    ],
)
def test_which_gpus_may_be_used(devices, environ, expected):
    found = grant(devices, environ)
    assert (found.gpus, found.problem) == (expected.split(), None)


def test_a_job_that_sees_only_its_own_gpus_counts_them_from_zero(cards):
    del cards[2:]
    assert grant(None, {**JOB, "SLURM_JOB_GPUS": "5,6"}).gpus == ["GPU-0", "GPU-1"]


@pytest.mark.parametrize(
    ("devices", "environ", "words"),
    [
        ([0, 4], {}, "no working GPU '4' (it has: 0, 1, 2, 3:0, 3:1)"),
        ([-1], {}, "no working GPU '-1'"),
        (["cuda:0"], {}, "no working GPU 'cuda:0'"),
        ([0], {VISIBLE: "1"}, "none of them is among those"),
    ],
)
def test_devices_that_cannot_be_had(devices, environ, words):
    assert words in grant(devices, environ).problem
