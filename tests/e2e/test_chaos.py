import pytest

from tests.e2e.chaos import survive
from tests.e2e.chaos_faults import COMMON


@pytest.mark.timeout(600)
@pytest.mark.filterwarnings("ignore::jupyter_gpufarm.errors.GpuFarmWarning")
def test_a_sweep_ends_as_an_undisturbed_one_after_each_kind_of_fault(tmp_path):
    went_through = survive(tmp_path, faults=len(COMMON), seed=1, gpus_per_trial="auto")
    assert went_through["runs"] > went_through["trials"] + went_through["runs on a spoilt GPU"]
    assert went_through["runs on a spoilt GPU"]
    assert went_through["most trials a GPU"] > 1
