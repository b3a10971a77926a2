"""Models and the user's classes, from a real trial's process into this one."""

import gc
import textwrap

import pytest

from jupyter_gpufarm.errors import GpuFarmError, GpuFarmWarning
from tests.client.returning import result

from ..bench import TORCH

pytestmark = pytest.mark.filterwarnings("error::jupyter_gpufarm.errors.GpuFarmWarning")

CELL = """
    import dataclasses, enum, typing, torch
    SCALE, OFFSETS = 2, torch.ones(2)

    class Mode(enum.Enum):
        FAST = 1

    class Pair(typing.NamedTuple):
        a: int

    @dataclasses.dataclass
    class Settings:
        widths: list = dataclasses.field(default_factory=list)
        mode: Mode = Mode.FAST

    def scaled(x):
        return x * SCALE + OFFSETS

    class CellNet(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer, self.settings = torch.nn.Linear(2, 2), Settings([2])
            self.device, self.after = torch.device("cuda"), lambda x: x + 1

        @torch.no_grad()
        def forward(self, x):
            return self.after(scaled(self.layer(x.to(self.device))))

    def train():
        net = CellNet()
        return {
            "model": torch.nn.DataParallel(net), "optimizer": torch.optim.SGD(net.parameters()),
            "bias": net.layer.bias.detach().bfloat16(), "loss": torch.tensor(0.5), "pair": Pair(1),
            "cut": {torch.zeros(10**6)[:1]}, "ran_on": torch.device("cuda:1"),
        }
"""


def run_cell(source):
    cell = {"__name__": "__main__"}
    exec(compile(textwrap.dedent(source), "<another cell>", "exec"), cell)
    return cell


def result_of(attempt):
    assert attempt.outcome.error is None, attempt.log
    for _ in range(2):  # forget the classes of the cells that were run before
        gc.collect()
    return result(attempt.outcome, attempt.folder.outputs)


@pytest.fixture(scope="module")
def trained(bench):
    return bench.run(CELL, TORCH)


def test_a_model_works_in_a_process_that_never_had_its_class(trained):
    import torch

    back = result_of(trained)
    net = back["model"]
    assert torch.equal(net(torch.zeros(2)), net.layer.bias * 2 + 1 + 1)
    assert back["optimizer"].param_groups[0]["params"][0] is net.layer.weight
    assert torch.equal(back["bias"], net.layer.bias.bfloat16())
    assert (back["loss"].item(), back["ran_on"].type, net.device.type) == (0.5, "cuda", "cpu")
    assert (trained.folder.outputs / ".gpufarm/result.pickle").stat().st_size < 20_000


def test_it_has_the_callers_own_classes_where_they_are_the_same(trained):
    cell = run_cell(CELL)
    back = result_of(trained)
    assert type(back["model"]) is cell["CellNet"]
    assert back["model"].settings == cell["Settings"]([2], cell["Mode"].FAST)
    assert type(back["pair"]) is cell["Pair"]


@pytest.mark.parametrize(
    "edit", [("x * SCALE", "x / SCALE"), ("= 2, ", "= 3, "), ("ones", "zeros")]
)
def test_a_class_that_was_edited_since_is_not_taken_for_the_trials(trained, edit):
    import torch

    cell = run_cell(CELL.replace(*edit))
    with pytest.warns(GpuFarmWarning, match="CellNet, or a variable that it reads, is not what"):
        net = result_of(trained)["model"]
    assert not isinstance(net, cell["CellNet"])
    assert torch.equal(net(torch.zeros(2)), net.layer.bias * 2 + 1 + 1)


def test_a_class_of_a_shipped_module_needs_no_file_here(bench):
    files = {"shipped_nets.py": "def twice(x):\n return 2 * x\nclass A:\n f = lambda s: twice(4)"}
    source = "import shipped_nets; return shipped_nets.A(), shipped_nets.twice"
    model, twice = result_of(bench.run(source, files=files))
    assert (model.f(), twice(1)) == (8, 2)


def test_a_class_that_cannot_be_stored_must_be_defined_here(bench):
    module = "import threading\nLOCK = threading.Lock()\nclass Guarded:\n f = lambda s: LOCK"
    attempt = bench.run("import guard; return guard.Guarded()", files={"guard.py": module})
    with pytest.raises(GpuFarmError, match=r"Guarded is not defined here.*lock.*Run the cell"):
        result_of(attempt)


def test_a_keras_model_with_a_layer_of_the_users(bench, monkeypatch):
    import torch

    monkeypatch.setenv("KERAS_BACKEND", "torch")
    source = """
        import os
        os.environ["KERAS_BACKEND"] = "torch"
        import keras
        class Twice(keras.layers.Layer):
            def call(self, x):
                return 2 * x
        return keras.Sequential([keras.Input((1,)), Twice()])
    """
    assert result_of(bench.run(source, TORCH))(torch.ones(1, 1)).item() == 2
