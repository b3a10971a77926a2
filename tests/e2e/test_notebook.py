"""From a real kernel under a real Jupyter server to a real gateway."""

import json
import os
import signal
from pathlib import Path

import pytest

from tests.e2e.jupyter import API, Jupyter
from tests.standins.ledger import wait_for

EXAMPLE = Path(__file__).parents[2] / "examples" / "digits.ipynb"
GRID = "lr=1e-3,1e-2 width=16,32 epochs=3"
BY_HAND = """
import itertools, random, numpy, torch
by_hand = []
for lr, width, seed in itertools.product([1e-3, 1e-2], [16, 32], range(3)):
    random.seed(seed); numpy.random.seed(seed); torch.manual_seed(seed)
    by_hand.append((lr, width, seed, train(lr=lr, width=width, epochs=3, seed=seed)["accuracy"]))
"""


def defining_cells():
    for cell in json.loads(EXAMPLE.read_text())["cells"]:
        if cell["cell_type"] == "code":
            yield (source := "".join(cell["source"]))
            if "def train" in source:
                return


@pytest.mark.timeout(600)
def test_the_magic_gives_what_the_function_gives_by_hand_though_its_kernel_is_killed(
    gateway_farm, stack, tmp_path
):
    gateway, rig = gateway_farm(1, {"gpus_per_worker": 2, "max_gpus": 2}, sizes=[2])
    jupyter = stack.enter_context(Jupyter(tmp_path / "notebooks"))
    first, second = jupyter.kernel(), jupyter.kernel()
    for cell in defining_cells():
        first.run(cell)
    expected = first.run(BY_HAND, "by_hand")
    first.run("%load_ext jupyter_gpufarm")
    magic = f"%gpufarm run train {GRID} --seeds 3 --maximize accuracy --name digits"
    os.kill(first.run(magic, "__import__('os').getpid()"), signal.SIGKILL)
    assert "application/vnd.jupyter.widget-view+json" in first.shown
    assert first.shown["text/plain"].startswith("<Sweep digits: running")
    assert rig.server_pid() == jupyter.process.pid
    notes = jupyter.json("GET", f"{API}/sweeps/digits/status")["notes"]
    assert any("DEVICE" in note["text"] for note in notes)

    rows = second.run(
        "import jupyter_gpufarm as gf; table = gf.get('digits').wait().to_pandas()",
        "[(r.lr, r.width, r.seed, r.accuracy) for r in table.itertuples()]",
    )
    assert sorted(rows) == expected
    assert len({accuracy for *_, accuracy in rows}) > 6
    wait_for(lambda: not gateway.clusters(), "the cluster to stop")
    first.close()
    second.close()
