"""Which files are shipped."""

from pathlib import Path
from unittest import mock

import pytest

from jupyter_gpufarm.capture.includes import Selection
from jupyter_gpufarm.errors import InvalidSweep

from .conftest import infos_of, warnings_of


def test_local_imports_are_followed_and_nothing_else_is_shipped(lab):
    lab.write(
        {
            "pkg/__init__.py": "",
            "pkg/a.py": "from . import b\ndef f():\n from .deep.c import C\n return b.B + C",
            "pkg/b.py": "import numpy\nB = 1\nif __name__ == '__main__': import unused",
            "pkg/deep/c.py": "C = 2",
            "pkg/other.py": "",
            "late.py": "open('imported', 'w')\nfrom pkg.b import B",
            "unused.py": "",
        }
    )
    code = lab.freeze("import pkg.a", "def train():\n import late\n return pkg.a.f() + late.B")
    assert list(code.files) == [
        "late.py",
        "pkg/__init__.py",
        "pkg/a.py",
        "pkg/b.py",
        "pkg/deep/c.py",
    ]
    assert code.imports == ["numpy"]
    assert not (lab.cwd / "imported").exists()
    lab.write({"pkg/b.py": "B = 100"})
    assert lab.run(code) == 4
    assert not list(lab.root.glob(str(Path("trial*", "work", "**", "__pycache__"))))


def test_modules_from_other_folders_and_editable_installs(lab):
    lab.write(
        {
            "../tools/tool.py": "N = 1",
            "../checkout/src/mine/__init__.py": """
                import pathlib
                N = int((pathlib.Path(__file__).parent / "tables" / "n.txt").read_text())
            """,
            "../checkout/src/mine/tables/n.txt": "2",
        }
    )
    cell = """
        import importlib.util, os, sys
        sys.path.append("../tools")
        class EditableFinder:
            def find_spec(name, path=None, target=None):
                if name == "mine":
                    file = os.path.abspath("../checkout/src/mine/__init__.py")
                    return importlib.util.spec_from_file_location(name, file)
        sys.meta_path.append(EditableFinder)
        import tool
        def train():
            import mine
            return tool.N + mine.N
    """
    assert lab.run(lab.freeze(cell)) == 3


def test_modules_imported_by_a_computed_name(lab):
    lab.write({"models/__init__.py": "", "models/a.py": "N = 1", "models/b.py": "N = 2"})
    cell = "import importlib\ndef train(m): return importlib.import_module(f'models.{m}').N"
    assert lab.run(lab.freeze(cell), "f('a'), f('b')") == (1, 2)


def test_a_local_module_wins_over_one_that_the_template_imported(lab):
    lab.write({"numpy.py": "MINE = True"})
    cells = (
        "import sys\ndel sys.modules['numpy']",
        "def train():\n import numpy\n return numpy.MINE",
    )
    code = lab.freeze(*cells)
    assert code.imports == []
    assert lab.run(code)


def test_a_function_of_a_local_module_keeps_its_module(lab):
    lab.write({"jobs.py": "SEEN = []\ndef make(): return lambda: SEEN.append(1)"})
    cell = "import jobs\nadd = jobs.make()\ndef train(): return add() or jobs.SEEN"
    assert lab.run(lab.freeze(cell)) == [1]


def test_a_setting_changed_from_the_notebook_is_kept(lab):
    lab.write({"config.py": "LR = 1\ndef lr(): return LR"})
    code = lab.freeze("import config\nconfig.LR = 5", launch="config.lr")
    assert lab.run(code) == 5
    assert code.notes == []


@pytest.mark.parametrize(
    ("edit", "warned"),
    [
        ("N = 1\ndef f(): return 2", True),
        ("N = 2\ndef f(): return 1", True),
        ("N = 1\n# a comment\ndef f(): return 1", False),
    ],
)
def test_a_module_edited_since_its_import(lab, edit, warned):
    lab.write({"lib.py": "N = 1\ndef f(): return 1"})
    code = lab.freeze("import lib", f"print({edit!r}, file=open('lib.py', 'w'))", launch="lib.f")
    assert ["lib.py differs" in text for text in warnings_of(code)] == [True] * warned


def test_included_files_reach_the_trial_and_excluded_modules_do_not(lab):
    lab.write({"data/a.csv": "1", "data/b.tmp": "", "lib.py": ""})
    cell = "def train(local=False):\n if local: import lib\n return open('data/a.csv').read()"
    code = lab.freeze(cell, launch="train; include=['data'], exclude=['*.tmp', 'lib.py']")
    assert list(code.files) == ["data/a.csv"]
    assert lab.run(code) == "1"
    assert "lib.py" in infos_of(code)
    assert warnings_of(code) == []


@pytest.fixture
def folder(tmp_path):
    data = ["data/b.csv", "data/raw/c.csv", "data/__pycache__/d.pyc"]
    for name in ["a.csv", "[x].txt", ".venv/e.csv", *data]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "data/loop").symlink_to(tmp_path / "data")
    return tmp_path


@pytest.mark.parametrize(
    ("include", "exclude", "names"),
    [
        (["./a.csv", "[x].txt"], [], "[x].txt a.csv"),
        (["data/b.csv ", "c.csv"], [], "data/b.csv data/raw/c.csv"),
        ("a.csv", [], "a.csv"),
        (["data/"], [], "data/b.csv data/raw/c.csv"),
        (["*.csv"], ["raw/"], "a.csv data/b.csv"),
        (["/*.csv"], [], "a.csv"),
        (["./data/*.csv"], [], "data/b.csv"),
        (["data", "!b.csv"], [], "data/raw/c.csv"),
        (["data"], ["./data/raw"], "data/b.csv"),
    ],
)
def test_patterns(folder, include, exclude, names):
    assert sorted(Selection(folder, include, exclude).files()) == names.split()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("dta", "matches no file.*Did you mean 'data'"),
        ("*.npy", "no file"),
        ("../x", "no file"),
        ("../../../x", "outside"),
    ],
)
def test_an_include_that_gives_nothing_is_refused(folder, entry, message):
    with pytest.raises(InvalidSweep, match=message):
        Selection(folder, [entry], []).files()


@pytest.mark.parametrize("entry", ["../x", "data/x.csv", "data/rwa/*.csv"])
def test_a_mistyped_path_is_refused_without_a_search(folder, entry):
    with (
        mock.patch("os.scandir", side_effect=AssertionError("it searched")),
        pytest.raises(InvalidSweep, match="matches no file"),
    ):
        Selection(folder, [entry], []).files()
