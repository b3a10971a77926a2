"""Equal code has one digest in any kernel, and different code never shares one."""

import pytest

NOTEBOOK = """
    import dataclasses, enum, typing, lib
    T = typing.TypeVar("T")
    class Mode(enum.Enum):
        A = 1
        B = 2
    @dataclasses.dataclass
    class Config(typing.Generic[T]):
        width: int = 8
        act: object = lambda x: x
        def double(self): return 2 * self.width
    WORDS, MODES, config = {"red", "green", "blue"}, set(Mode), Config()
    LONG = list(range(100))
    left = right = []
    def helper(scale=1.0): return scale * lib.N
    def train():
        return helper(), WORDS, MODES, config, LONG, left, right, "x" in {"x", "y", "z"}
"""
TORCH = """
    import numpy as np, torch
    torch.manual_seed(0)
    DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    class Net(torch.nn.Linear): pass
    net, big = Net(2, 2).to(DEVICE), np.zeros(200_000)
    def train(): return net, big, DEVICE
"""
LAUNCH = "train; objects={'mode': Mode.A}, include=['data.txt']"
FILES = {"lib.py": "N = 1", "data.txt": "1"}


def test_a_restart_keeps_the_digest(lab):
    lab.write(FILES)
    first = lab.freeze(NOTEBOOK, launch=LAUNCH, env={"PYTHONHASHSEED": "1"})
    used = "import pickle\npickle.dumps(train()[2]), train(), snapshot(train, STAGING)"
    cells = "1", "2", "\n\n    # a comment" + NOTEBOOK, used
    assert lab.freeze(*cells, launch=LAUNCH, env={"PYTHONHASHSEED": "2"}).digest == first.digest


def test_tensors_count_by_value(lab):
    digest = lab.freeze(TORCH).digest
    assert lab.freeze("junk = [bytearray(n) for n in range(999)]", TORCH).digest == digest
    for change in ("net.bias.data[0] = 9", "big[-1] = 1", "DEVICE = torch.device('cpu')"):
        assert lab.freeze(TORCH, change).digest != digest


def test_the_name_of_a_script_does_not_count(lab):
    text = "def train(): return 1\nlaunch(train)"
    assert lab.script("a.py", text).digest == lab.script("b.py", "\n" + text).digest


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return helper()", "return -helper()"),
        ("scale * lib", "scale + lib"),
        ("scale=1.0", "scale=1"),
        ("2 * self", "3 * self"),
        ("int = 8", "int = 9"),
        ("lambda x: x", "lambda x: -x"),
        ("B = 2", "B = 3"),
        ('"green"', '"grey"'),
        ('"z"', '"w"'),
        ("range(100)", "range(1, 101)"),
        ("left = right = []", "left, right = [], []"),
        ("Mode.A}", "Mode.B}"),
        ("N = 1", "N = 22"),
        ("'data.txt'", "'data.txt', 'more.txt'"),
    ],
)
def test_any_change_changes_the_digest(lab, old, new):
    lab.write({**FILES, "more.txt": ""})
    before = lab.freeze(NOTEBOOK, launch=LAUNCH).digest
    lab.write({name: text.replace(old, new) for name, text in FILES.items()})
    assert lab.freeze(NOTEBOOK.replace(old, new), launch=LAUNCH.replace(old, new)).digest != before
