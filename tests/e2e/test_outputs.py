"""What a notebook's outputs hold after a run with nobody watching, and what the widget does."""

import json

import nbclient
import nbformat

import jupyter_gpufarm as gf
from jupyter_gpufarm.client.display import outputs, widget
from tests.standins.ledger import wait_for

LAUNCH = """
import jupyter_gpufarm as gf, os, time
def train(lr):
    while not os.path.exists({gate!r}): time.sleep(0.05)
    return {{"loss": lr}}
sweep = gf.launch(train, {{"lr": [0.5, 0.25]}}, minimize="loss")
sweep
"""


def test_a_later_wait_puts_the_final_leaderboard_into_an_executed_notebook(cpu_farm, tmp_path):
    gate = str(tmp_path / "gate")
    sources = [
        LAUNCH.format(gate=gate),
        "display(sweep)",
        "%load_ext jupyter_gpufarm\n%gpufarm gpus",
        "%gpufarm",
        f"open({gate!r}, 'w').close(); gf.get(sweep.name).wait();",
        LAUNCH.format(gate=gate) + "sweep.wait();",
    ]
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbclient.execute(book, cwd=str(tmp_path), kernel_name="python3")
    nbformat.validate(book)
    for cell in book.cells[:2]:
        data = cell.outputs[-1].data
        assert data["text/plain"].startswith("<Sweep train-1: finished, 2 of 2 done")
        assert "lr=0.25" in data["text/plain"]
        assert "<td>lr=0.25</td>" in data["text/html"]
        assert data[outputs.MIME_TYPE]["saved"]["state"] == "finished"
    views = [cell.outputs[-1].data[outputs.MIME_TYPE]["view"] for cell in book.cells[2:4]]
    assert views == ["gpus", "form"]
    assert "widget" not in json.dumps(book).replace(str(tmp_path), "")
    assert "This repeats the sweep 'train-1'" in json.dumps(book.cells[-1].outputs)


def test_the_widget_sends_its_state_again_and_leaves_a_later_namesake_alone(
    cpu_farm, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(widget, "_REPEAT_FOR", 0)
    first = gf.launch(lambda: 1, name="namesake").wait()
    shown, sent = widget.sweep_widget(first, first._view().created), []
    monkeypatch.setattr(shown, "_send", lambda message, buffers=None: sent.append(message))
    try:
        shown._on_message(shown, {"again": True}, [])
        wait_for(lambda: any("detail" in each.get("state", ()) for each in sent), "the state")

        first.delete()
        second = gf.launch(lambda: __import__("time").sleep(600), name="namesake")
        shown._on_message(shown, {"id": "x", "action": "cancel"}, [])
        assert {"id": "x", "result": None} in [each.get("content") for each in sent]
        wait_for(lambda: "was deleted" in shown.error, "the explanation")
        assert shown.detail["sweep"]["state"] == "finished"
        assert second.state == "running"
    finally:
        shown.close()
        gf.get("namesake").cancel()
