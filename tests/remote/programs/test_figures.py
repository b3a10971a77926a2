import sys

import pytest
from PIL import Image

import jupyter_gpufarm as gf
from jupyter_gpufarm.capture.programs.kinds import Cell, Command, Notebook, Script
from jupyter_gpufarm.remote.job import Runtime
from jupyter_gpufarm.remote.trial import figures
from tests.capture.programs.files import notebook_json

DRAWING = Runtime(sys.executable, imports=("matplotlib", "PIL"))


def kept(attempt):
    folder = attempt.folder.outputs / "figures"
    found = {str(path.relative_to(folder)): path for path in sorted(folder.rglob("*.png"))}
    assert all(Image.open(path).format == "PNG" for path in found.values())
    return list(found)


def shown(count):
    return [f"shown-{number:06}.png" for number in range(count)]


def test_reported_shown_and_open_figures_outlive_a_failure(bench):
    source = """
        import jupyter_gpufarm as gf, matplotlib.pyplot as plt, PIL.Image
        from IPython.display import display
        figure, axes = plt.subplots()
        gf.report(map=figure, loss=1, step=7)
        gf.report({"../val/x y": PIL.Image.new("F", (9000, 9)), "axes": axes})
        display(figure)
        figure.show()
        plt.show()
        assert not plt.get_fignums()
        plt.title("$\\\\nonsense$")
        gf.report(broken=plt.gcf())
        plt.close()
        plt.plot([1])
        raise KeyError
    """
    attempt = bench.run(source, DRAWING)
    assert attempt.outcome.error.startswith("KeyError")
    assert kept(attempt) == ["axes-000008.png", "map-000007.png", *shown(4), "val/x_y-000008.png"]
    assert [(step, metrics) for step, _, metrics in attempt.reports] == [(7, {"loss": 1})]
    assert "The figure 'broken' was not kept" in attempt.outcome.warnings[0]


def test_a_returned_figure_is_kept_once_and_a_saved_one_not_again(bench):
    source = """
        import matplotlib.pyplot as plt
        plt.plot([1])
        plt.savefig("own.png")
        return {"loss": 1, "map": plt.subplots()[0]}
    """
    attempt = bench.run(source, DRAWING)
    assert (attempt.metrics, kept(attempt)) == ({"loss": 1}, ["map.png"])
    assert not attempt.outcome.warnings


def test_a_script_and_a_command_that_choose_their_backend_and_save_after_showing(project):
    script = project.write(
        "draw.py",
        """
        import matplotlib
        matplotlib.use("Agg")
        import matplotlib.pyplot as plt
        plt.figure(figsize=(1, 1), dpi=50)
        plt.show()
        plt.savefig("own.png")
        """,
    )
    for code in (Script(script), Command(("python", "draw.py"))):
        attempt = project.run(code)
        assert kept(attempt) == shown(1), attempt.log
        assert Image.open(attempt.folder.work / "own.png").size == (50, 50)


def test_a_notebooks_inline_figures(project):
    sources = [
        "import matplotlib.pyplot as plt\nplt.plot([1]);",
        "plt.plot([2])\nplt.show()",
        "%config InlineBackend.figure_format = 'svg'\nplt.plot([3]);",
    ]
    attempt = project.run(Notebook(project.write("n.ipynb", notebook_json(*sources))))
    assert kept(attempt) == shown(3), attempt.log


def test_a_cells_figures(project):
    source = "import matplotlib.pyplot as plt\ndisplay(plt.figure())\nplt.subplots()\nplt.figure()"
    attempt = project.run(Cell(source, {"__name__": "__main__"}))
    assert kept(attempt) == shown(3), attempt.log


def test_past_the_limit_the_newest_figure_replaces_the_one_before(tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "MOST", 3)
    monkeypatch.setattr(figures, "warnings", [])
    for step in range(6):
        figures.keep(Image.new("L", (1, 1)), "map", step, str(tmp_path / "outputs"))
    names = sorted(path.name for path in tmp_path.rglob("*.png"))
    assert names == ["map-000000.png", "map-000001.png", "map-000005.png"]
    assert "less often" in figures.warnings[0]


def test_outside_a_trial_nothing_is_drawn_and_inside_nothing_imported(bench, monkeypatch):
    monkeypatch.setattr(figures, "_png", pytest.fail)
    gf.report(map=Image.new("L", (1, 1)))
    source = """
        import sys, jupyter_gpufarm as gf
        gf.report(loss=1)
        return {"drew": "matplotlib" in sys.modules or "PIL" in sys.modules}
    """
    assert bench.run(source).metrics == {"drew": False}
