"""Sizes, pruning and messages, with a real Apprise and a real S3 server on loopback."""

import asyncio
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import fsspec
import psutil
import pytest

import jupyter_gpufarm as gf
from jupyter_gpufarm.client.display import stills
from jupyter_gpufarm.client.sweep import views
from jupyter_gpufarm.farm.housekeeping import apprise_process
from tests.cli.calling import Terminal, answer, gpufarm
from tests.standins.ledger import wait_for

pytestmark = pytest.mark.filterwarnings("ignore::jupyter_gpufarm.errors.GpuFarmWarning")
TOKEN = "very-private-token"


@pytest.fixture
def service():
    """A web hook. It keeps what it is sent in `got`, and answers once `is_awake` is set."""

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            server.got.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            server.is_awake.wait()
            self.send_response(server.status)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        server.got, server.status, server.is_awake = [], 200, threading.Event()
        server.url = f"json://127.0.0.1:{server.server_port}/{TOKEN}"
        server.is_awake.set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.is_awake.set()
        server.shutdown()


@pytest.fixture
def train():
    def train(x, seed=0):
        Path("model[0].pt").write_bytes(bytes(100_000))
        print("trained")
        return {"score": x + seed / 10}

    return train


def test_messages_arrive_and_their_urls_stay_private(farm, service, train, monkeypatch):
    rig = farm()
    monkeypatch.delenv("GPUFARM_NOTIFY", raising=False)
    with pytest.raises(gf.GpuFarmError, match="GPUFARM_NOTIFY is not set"):
        gf.launch(train, {"x": 1}, notify=True)
    monkeypatch.setenv("GPUFARM_NOTIFY", f"{service.url} nosuchservice://{TOKEN}")
    with pytest.raises(gf.GpuFarmError, match="URL that Apprise cannot read") as refusal:
        gf.launch(train, {"x": 1}, notify=True)
    assert (TOKEN in str(refusal.value), gf.sweeps()) == (False, [])

    monkeypatch.setenv("GPUFARM_NOTIFY", service.url)
    rig.stop_server()  # so that the next one has the variable, and could pass it on
    sweep = gf.launch(train, {"x": [1, 2]}, seeds=3, maximize="score", notify=True, name="a")
    sweep.wait(120)
    wait_for(lambda: service.got, "the message")
    [message] = service.got
    assert (message["title"], message["type"]) == ("a finished", "success")
    for words in ("6 of 6 done", "Best: score 2.1", "x=2", sweep._detail().leaders.verdict):
        assert words in message["message"]
    [cluster] = rig.local_cluster_pids()
    assert "GPUFARM_NOTIFY" not in psutil.Process(cluster).environ()

    service.status = 500
    sweep.extend({"x": [3]}).wait(120)
    wait_for(lambda: "may not have arrived" in str(rig.view(sweep)["notes"]), "the note")
    assert "9 of 9 done" in service.got[1]["message"]
    rig.stop_server()
    files = filter(Path.is_file, rig.home.rglob("*"))
    assert not [file for file in files if TOKEN.encode() in file.read_bytes()]


def test_a_service_that_hangs_is_given_up(service, monkeypatch):
    service.is_awake.clear()
    monkeypatch.setattr(apprise_process, "TIMEOUT", 2)
    sending = apprise_process.run(f"{service.url}?rto=600", {"title": "a", "body": "b"})
    assert asyncio.run(sending) == apprise_process.Status.NO_ANSWER


def test_a_missing_apprise_is_named(farm, train, tmp_path, service):
    (tmp_path / "apprise.py").write_text("raise ImportError")
    farm(env={"PYTHONPATH": tmp_path, "GPUFARM_NOTIFY": service.url})
    with pytest.raises(gf.GpuFarmError, match=r"pip install 'jupyter-gpufarm\[notify\]'"):
        gf.launch(train, {"x": 1}, notify=True)


def test_pruning_in_a_bucket_from_python_and_a_terminal(cpu_farm, s3, train, capsys):
    rig, bucket = cpu_farm, fsspec.filesystem("s3", use_listings_cache=False)
    text = "<b>$1$</b> [red]then resume()\x1b[2J"
    grid, options = {"x": [1, 2, 3]}, {"maximize": "score", "storage": "s3://scratch", "env": s3}
    sweep = gf.launch(train, grid, name="a", description=text, **options).wait(120)
    table = sweep.to_pandas()
    wait_for(lambda: (answer("list")[0]["stored_size"] or 0) > 300_000, "the size in storage")
    assert "kB in storage" in gpufarm("list").stdout
    assert "kB in storage" in stills.of_list(views())["text/html"]
    assert r"<b>$1$</b> [red]then resume()\x1b[2J" in gpufarm("show", "a").stdout
    assert "&lt;b&gt;" in stills.of_sweep(sweep._detail())["text/html"]

    for keep in (-1, 1.5, True, "2", None):
        with pytest.raises(gf.GpuFarmError, match="a whole number"):
            sweep.prune(keep=keep)
    assert "--keep" in gpufarm("prune", "a", status=2).output
    shutil.copytree(sweep.path, rig.home / "copy")
    with pytest.raises(gf.GpuFarmError, match="'copy' and 'a' are copies"):
        gf.get("copy").prune(keep=0)
    gf.get("copy").delete()
    with Terminal("prune", "a", "--keep", "0") as terminal:
        terminal.until("outputs of 3 trials")
        terminal.type("n\n")
        assert terminal.status() == 1
    assert len(bucket.glob("scratch/**/*.pt")) == 3

    [marker] = bucket.glob("scratch/*/sweep.txt")
    bucket.rm_file(marker)  # now it seems to be another store
    with pytest.raises(gf.GpuFarmError, match="then prune again"):
        sweep.prune(keep=1)
    bucket.touch(marker)
    assert sweep.prune(keep=1) == 200_000
    assert "Freed 200 kB (200 kB in storage)" in capsys.readouterr().out
    [model] = bucket.glob("scratch/**/*.pt")
    assert sweep.trials(x=3)[0].id in model
    assert sweep.to_pandas().equals(table)
    assert [trial.logs() for trial in sweep.trials()] == ["trained\n"] * 3
    wait_for(lambda: 0 < (answer("list")[0]["stored_size"] or 0) < 200_000, "the new size")
    assert answer("prune", "a", "--keep", "0")["freed_in_storage"] == 100_000
