"""Figures and tables from a real server, for a stored sweep of the first format."""

from jupyter_client.manager import start_new_kernel

from tests.cli.calling import gpufarm


def test_tables_and_figures_show_the_summary(stored, tmp_path):
    sweep = stored(1, "finished")
    means = list(sweep.summary()["mean"])
    points = [line for line in sweep.plot().axes[0].lines if len(line.get_xdata()) == 1]
    assert [line.get_xdata()[0] for line in points] == means
    assert sweep.plot("heatmap").axes[0].collections[0].get_array().tolist() == [[1.5, 2, 3]]
    assert sweep.plot("curves").axes[0].get_ylabel() == "loss"

    text = gpufarm("results", "finished", "--format", "markdown", "--metric", "score,loss").stdout
    assert [line.split(" | ")[0] for line in text.splitlines()[2:5]] == ["| 1", "| 3", "| 2"]
    assert " | loss | n |" in text
    written = gpufarm("results", "finished", "-o", tmp_path / "t.tex", "--metric", "loss")
    assert "Wrote 3 rows" in written.stderr
    assert r"lr & loss & n \\" in (tmp_path / "t.tex").read_text()
    refused = gpufarm("results", "finished", "-o", tmp_path / "t.md", "--metric", "los", status=2)
    assert "Did you mean 'loss'" in refused.stderr
    assert not (tmp_path / "t.md").exists()

    manager, client = start_new_kernel(cwd=tmp_path)
    try:
        for first in ("import jupyter_gpufarm as gf", "%matplotlib inline"):
            shown = []
            cell = f"{first}\ngf.get('finished').plot()"
            client.execute_interactive(cell, output_hook=shown.append, timeout=120)
            assert sum("image/png" in each["content"].get("data", ()) for each in shown) == 1
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
