import json

import pytest

from jupyter_gpufarm.client.launching import preview
from jupyter_gpufarm.errors import InvalidSweep
from jupyter_gpufarm.spec.options.launch_options import read_options
from jupyter_gpufarm.spec.trial_size import check_size
from tests import specs


@pytest.mark.parametrize(
    ("options", "profile", "reason"),
    [
        ({"launcher": None}, {}, "a worker of profile 't4' has 8. To run it on several workers"),
        ({"max_gpus": 16}, {}, "max_gpus is 16"),
        ({}, {"max_gpus": 16}, "profile 't4' allows 16"),
        ({}, {"max_gpus": 20}, "takes 3 workers with 24 in all"),
        ({}, {"backend": "local"}, "this machine has 8"),
        ({"gpus_per_trial": 0.5}, {}, "one process for each GPU"),
        ({"launcher": "horovod"}, {}, "'torch', 'tensorflow' or 'mpi'"),
    ],
)
def test_what_can_never_run_is_refused(options, profile, reason):
    given = {"gpus_per_trial": 20, "launcher": "torch", **options}
    with pytest.raises(InvalidSweep, match=reason):
        check_size(read_options(given), specs.profile(gpus_per_worker=8, **profile))


def test_a_plan_shows_the_split_and_what_is_paid_for_but_unused(monkeypatch, tmp_path):
    profiles = {"big": {"backend": "gateway", "gpus_per_worker": 8}}
    monkeypatch.setenv("GPUFARM_PROFILES", json.dumps(profiles))
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    found = preview(["env"], None, {"gpus_per_trial": 20, "launcher": "torch"})
    texts = " ".join(note.text for note in found.plan.notes)
    assert "20 ranks, as 8+8+4 on 3 idle workers" in texts
    assert "leaves 4 paid for but unused" in texts
