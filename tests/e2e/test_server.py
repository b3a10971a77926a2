"""The routes on a real Jupyter server, and who owns a home."""

import datetime
import hashlib
import json
import os
import re
import signal
import socket
from pathlib import Path

import pytest
import websocket

import jupyter_gpufarm as gf
from jupyter_gpufarm.farm.farm import Farm
from jupyter_gpufarm.owner import owner_file, read_owner
from jupyter_gpufarm.server.routes import Routes
from jupyter_gpufarm.store.home import Home
from tests.e2e import trials
from tests.e2e.jupyter import API, Jupyter
from tests.e2e.rig import CPU
from tests.standins.ledger import is_running, wait_for

SIGNATURE = {"name": "train", "parameters": [{"name": "lr", "required": True}]}
AUTHORIZER = """
from jupyter_server.auth import Authorizer
class Listed(Authorizer):
    def is_authorized(self, handler, user, action, resource):
        return resource != "gpufarm" or action in open({allowed!r}).read()
c.ServerApp.authorizer_class = Listed
"""


def every_route(tmp_path):
    """The method and a matching path of each route that the farm has."""
    fill = {"upload": "a" * 32, "sha256": "a" * 64, "verb": "cancel", "series": "history"}
    for route in Routes(Farm(Home(tmp_path), {}, None)).table():
        path = re.sub(r"\{(\w+)(:[^/]*)?\}", lambda name: fill.get(name[1], "x"), route.path)
        yield route.method, path.lstrip("/"), None if route.method in ("GET", "DELETE") else b"{}"


def test_every_route_needs_a_token_and_the_authorizers_consent(farm, stack, tmp_path):
    farm()
    allowed, config = tmp_path / "allowed", tmp_path / "config.py"
    allowed.write_text("read execute")
    config.write_text(AUTHORIZER.format(allowed=str(allowed)))
    jupyter = stack.enter_context(Jupyter(tmp_path / "root", f"--config={config}"))
    routes = [*every_route(tmp_path), ("POST", f"{API}/files", b"{}")]
    assert len(routes) > 15

    def let_through(token):
        passed = {
            m for m, path, body in routes if jupyter.request(m, path, body, token).status != 403
        }
        try:
            jupyter.socket(f"{API}/live", token).close()
        except websocket.WebSocketBadStatusException as refusal:
            return passed if refusal.status_code == 403 else None
        return passed | {"socket"}

    assert let_through(None) == let_through("wrong") == set()
    assert let_through("the-token") == {"GET", "POST", "PUT", "DELETE", "socket"}
    allowed.write_text("read")
    assert let_through("the-token") == {"GET", "socket"}
    allowed.write_text("")
    assert let_through("the-token") == set()


def test_the_api_answers_through_jupyter_with_the_profiles_of_its_config(farm, stack, tmp_path):
    farm(None)
    jupyter = stack.enter_context(Jupyter(tmp_path / "root", f"--GpuFarm.profiles={CPU}"))
    live = jupyter.socket(f"{API}/live")
    assert json.loads(live.recv())["profiles"][0]["description"] == "This machine, 2 CPU slots"

    def plan(grid, **options):
        body = {"signature": SIGNATURE, "form": {"grid": grid, "options": options}}
        answer = jupyter.request("POST", f"{API}/plan", body)
        return answer.status, json.loads(answer.body)

    assert plan({"lr": "1e-3,0.001,0.1"}, seeds="3")[1]["trials"] == 6
    for (status, refusal), field in [
        (plan({"lr": "[1"}), "grid.lr"),
        (plan({"lr": "1", "lt": "1"}), "grid.lt"),
        (plan({"lr": "1"}, profile="t4"), "profile"),
        (plan({"lr": "range(1000)"}, seeds="101"), "grid"),
    ]:
        assert (status, refusal["field"]) == (400, field)
    for body in (b"{", b"[]", b'{"code": 1}', b'{"grid": NaN}'):
        assert jupyter.request("POST", f"{API}/sweeps", body).status == 400
    upload = f"{API}/uploads/{'a' * 32}/{hashlib.sha256(b'code').hexdigest()}"
    assert [jupyter.request("PUT", upload, data).status for data in (b"bad", b"code")] == [400, 201]

    [trial] = gf.launch(trials.page, name="a b").wait(60).trials()
    while not any(view["state"] == "finished" for view in json.loads(live.recv())["sweeps"]):
        pass
    live.close()
    outputs = f"{API}/sweeps/a%20b/trials/{trial.id}/outputs"
    page = jupyter.request("GET", f"{outputs}/page.html")
    assert page.body == b"<script>alert(1)</script>"
    assert page.headers["Content-Type"] == "application/octet-stream"
    assert page.headers["Content-Disposition"].startswith("attachment")
    for name in ("..%2F..%2F..%2F..%2Fspec.json", "%2Fetc%2Fpasswd", "absent"):
        assert jupyter.request("GET", f"{outputs}/{name}").status == 404
    listed = jupyter.request("GET", f"{API}/sweeps/a%20b/trials").body
    assert json.loads(listed, parse_constant=pytest.fail)[0]["metrics"]["value"] == {
        "$float": "nan"
    }


def test_progress_counts_as_activity_and_an_open_sidebar_does_not(farm, stack, tmp_path, gate):
    farm()
    jupyter = stack.enter_context(Jupyter(tmp_path / "root"))

    def last_activity():
        return datetime.datetime.fromisoformat(jupyter.json("GET", "api/status")["last_activity"])

    before = last_activity()
    live = jupyter.socket(f"{API}/live")
    live.recv()
    assert jupyter.request("GET", f"{API}/status").status == 200
    assert last_activity() == before
    gf.launch(trials.held, {"hold": gate.hold, "x": 1})
    gate.until(1)
    started = datetime.datetime.now(datetime.UTC)
    wait_for(lambda: last_activity() > started, "the server to count as active")
    live.close()


def test_a_second_server_works_through_the_owner_and_then_takes_over(farm, stack, tmp_path, gate):
    rig = farm()
    first = stack.enter_context(Jupyter(tmp_path / "first"))
    second = stack.enter_context(Jupyter(tmp_path / "second"))
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": range(3)})
    gate.until(2)
    assert second.json("POST", f"{API}/sweeps/{sweep.name}/pause", {})["state"] == "paused"
    assert rig.server_pid() == first.process.pid
    first.process.kill()
    wait_for(lambda: rig.server_pid() == second.process.pid, "the takeover")
    gate.open()
    assert list(sweep.resume().wait(60).to_pandas()["attempts"]) == [1, 1, 1]


def test_jupyter_takes_the_place_of_an_idle_headless_server(farm, stack, tmp_path):
    rig = farm()
    gf.sweeps()
    headless = rig.server_pid()
    jupyter = stack.enter_context(Jupyter(tmp_path / "root"))
    wait_for(lambda: rig.server_pid() == jupyter.process.pid, "the takeover")
    wait_for(lambda: not is_running(headless), "the headless server to end")


def test_with_the_owner_on_another_host_sweeps_are_read_only(cpu_farm):
    rig = cpu_farm
    sweep = gf.launch(trials.echo, {"x": 3}).wait(60)
    rig.stop_server()
    elsewhere = {"host": "login2", "pid": 0, "socket": "", "settings": None, "epoch": 9}
    owner_file(rig.home).write_text(json.dumps(elsewhere))
    assert list(sweep.to_pandas()["value"]) == [3]
    viewer = json.loads((rig.home / ".farm" / f"viewer-{socket.gethostname()}.json").read_text())
    try:
        assert "login2" in rig.get("status")["notice"]
        for change in (sweep.delete, sweep.retry, lambda: gf.launch(trials.echo, {"x": 1})):
            with pytest.raises(gf.GpuFarmError, match=r"the server on login2 .* read-only here"):
                change()
    finally:
        os.kill(viewer["pid"], signal.SIGTERM)
        wait_for(lambda: not is_running(viewer["pid"]), "the viewer to end")
        owner_file(rig.home).unlink()


def test_a_stalled_owner_that_wakes_after_a_takeover_writes_nothing(cpu_farm, gate):
    rig = cpu_farm
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": range(4)})
    gate.until(2)
    stalled = read_owner(rig.home)
    with rig.server_held_still():
        os.utime(owner_file(rig.home), (0, 0))  # as after a minute without a sign of life
        gate.open(0)
        rig.until(sweep, done=1, running=2)
        [segment] = sweep.path.glob(f"journal/*-{stalled.epoch}.jsonl")
        written = segment.read_bytes()
    wait_for(lambda: not is_running(stalled.pid), "the old owner to leave")
    assert segment.read_bytes() == written
    gate.open()
    assert list(sweep.wait(60).to_pandas()["attempts"]) == [1, 1, 1, 1]


def test_scipy_is_loaded_before_anyone_asks_for_a_ranking_of_seeds(cpu_farm, gate):
    cpu_farm.stop_server()
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": range(2)}, seeds=2)
    gate.until(2)
    libraries = Path(f"/proc/{cpu_farm.server_pid()}/maps")
    assert "/scipy/" not in libraries.read_text()
    gate.open(0)
    wait_for(lambda: "scipy/sparse/linalg" in libraries.read_text(), "the server to load SciPy")
    sweep.cancel()


def test_rankings_curves_and_exports_follow_their_queries(cpu_farm):
    def train(lr):
        gf.report(loss=lr)

    name = gf.launch(train, {"lr": [1, 2]}, minimize="loss").wait(60).name

    def get(path):
        return cpu_farm.get(f"sweeps/{name}/{path}")

    assert [rank["mean"] for rank in get("ranking?metric=loss&goal=maximize")["ranks"]] == [2, 1]
    assert [curve["config"] for curve in get("curves?metric=loss&configs=1")["curves"]] == [1]
    assert [(row["lr"], row["loss"]) for row in get("export?format=json")] == [(1, 1), (2, 2)]
    assert [row["mean"] for row in get("export?format=json&table=summary")] == [1, 2]
    turned = get("export?format=json&table=summary&metric=loss&goal=maximize")
    assert [row["mean"] for row in turned] == [2, 1]
    for path in ("ranking?metric=loss", "curves?metric=loss&configs=x"):
        with pytest.raises(gf.GpuFarmError, match="Ask for"):
            get(path)
