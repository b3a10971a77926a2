"""Each warning, and the innocent code that looks like its cause."""

import re

import pytest

from tests.capture.conftest import warnings_of

IMPORTS = "import os, random, numpy as np, torch, lib\nfrom pathlib import Path"
FILES = {
    "data/train.csv": "1",
    "model.pt": "left by a run by hand",
    "lib.py": """
        import torch
        def fix(value=42): torch.manual_seed(value)
        def fixed(): torch.manual_seed(7)
        def harmless(): pass
    """,
    "data/reader.py": "import pathlib\nopen(pathlib.Path(__file__).parent / 'train.csv')",
    "pinned.py": "import os\nos.environ['CUDA_VISIBLE_DEVICES'] = '0'",
}


def warnings(lab, cell, body):
    lab.write(FILES)
    return warnings_of(lab.freeze(IMPORTS, cell, f"def train(seed): {body}"))


@pytest.mark.parametrize(
    ("cell", "body", "expected"),
    [
        ("net = torch.nn.Linear(1, 1)", "net", r"'net' \(used by train\) is a built model"),
        ("x = {'a': torch.optim.SGD([torch.ones(1)])}", "x", "'x' .* holds a built optimizer"),
        ("rng = np.random.default_rng(0)", "rng", "'rng' .* draws the same numbers"),
        ("rng = torch.Generator()", "rng", "'rng' .* draws the same numbers"),
        ("", "torch.manual_seed(0)", r"train calls torch.manual_seed\(0\)"),
        ("SEED = 42", "np.random.seed(SEED)", r"seed\(SEED\), always with 42"),
        ("cfg = {'seed': 1}", "random.seed(cfg['seed'])", "always with 1"),
        ("from numpy.random import seed as sow", "sow(3)", r"sow\(3\)"),
        ("", "lib.fix(3)", r"train calls lib.fix\(3\)"),
        ("", "lib.fix()", "always with 42"),
        ("", "lib.fixed()", r"lib.fixed calls torch.manual_seed\(7\)"),
        ("", "os.environ['CUDA_VISIBLE_DEVICES'] = '1'", "train sets CUDA_VISIBLE_DEVICES"),
        ("", "import pinned", "pinned sets CUDA_VISIBLE_DEVICES"),
        ("", "torch.ones(1).to('cuda:1')", "train names cuda:1"),
        ("D = 'cuda:2' if torch.cuda.is_available() else 'cpu'", "D", "'D'.* names cuda:2"),
        ("", "open('data/train.csv')", r"not shipped.*include=\['data/train.csv'\]"),
        ("", "open(os.path.join('data', 'train.csv'))", r"include=\['data'\]"),
        ("", "open(f'data/{seed}.csv')", r"include=\['data'\]"),
        ("ROOT = Path('data')", "list(ROOT.iterdir())", r"'ROOT'.*include=\['data'\]"),
        ("P = Path.home() / 'x.nc'", "open(P)", "'P'.*share this disk.*make it relative"),
        ("", "open(os.path.expanduser('~/x.nc'))", "share this disk"),
        ("", "import data.reader", r"module data.reader .*include=\['data/train.csv'\]"),
        ("epochs = 1", "epoch", "'epoch', which is not defined.*Did you mean 'epochs'"),
        ("", "globals()['Net']", r"calls globals\(\)"),
    ],
)
def test_a_warning(lab, cell, body, expected):
    (warning,) = warnings(lab, cell, body)
    assert re.search(expected, warning)


@pytest.mark.parametrize(
    ("cell", "body"),
    [
        ("loss = torch.nn.MSELoss()", "loss"),
        ("teacher = torch.nn.Linear(1, 1).requires_grad_(False)", "teacher"),
        ("torch.manual_seed(0)", "torch.manual_seed(seed + 1); lib.fix(seed); lib.harmless()"),
        ("", "torch.Generator().manual_seed(42); np.random.default_rng(0)"),
        ("", "torch.manual_seed(0); torch.manual_seed(seed)"),
        ("", "os.environ.get('CUDA_VISIBLE_DEVICES'), 'cuda:0'"),
        ("SPLIT = 'data'", "return {'data': SPLIT}['data'], 'a/b', '/usr/lib', '.', ''"),
        ("", "torch.save(1, 'model.pt'); torch.load('model.pt')"),
        ("OUT = 'model.pt'", "open(OUT, 'wb')"),
        ("", "out = Path('data') / 'x'; out.write_text('')"),
        ("def setup():\n global late\n late = 1", "setup(); late"),
    ],
)
def test_no_false_alarm(lab, cell, body):
    assert warnings(lab, cell, body) == []
