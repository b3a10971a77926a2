import textwrap

import pytest

from jupyter_gpufarm.capture.programs.program import snapshot_program
from jupyter_gpufarm.spec.grid.configurations import read_grid


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def write(root):
    def write(name, text=""):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text))
        return root / name

    return write


@pytest.fixture
def freeze(root, tmp_path):
    def freeze(program, grid=None, **options):
        axes = read_grid(grid, label=repr)
        return snapshot_program(program, tmp_path / "blobs", root=root, grid=axes, **options)

    return freeze
