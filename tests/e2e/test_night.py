"""A night with no server, and hardware that breaks, on real parts.

tests/farm/cluster/test_night.py has more cases, in virtual time.
"""

import json
import os
import signal
import time
import urllib.request

import psutil
import pytest

import jupyter_gpufarm as gf
from jupyter_gpufarm.owner import read_owner
from tests.e2e import trials
from tests.e2e.rig import CPU, Rig, assert_whole, records
from tests.programs import require
from tests.standins.hub import PROXY, Hub
from tests.standins.ledger import is_running, wait_for
from tests.standins.link import Link

pytestmark = pytest.mark.filterwarnings("ignore::jupyter_gpufarm.errors.GpuFarmWarning")


class Ada:
    """Starts and stops her server through the hub's API, as its culler does."""

    def __init__(self, hub):
        self._url, self._headers = f"{hub.url}/hub/api/users/ada", {}
        token = self._ask(
            "POST", "/tokens", {"auth": {"username": "ada", "password": hub.password}}
        )
        self._headers = {"Authorization": f"token {token['token']}"}
        self.home = hub.folder / "home" / "ada" / "gpufarm"

    def _ask(self, method, path="", body=None):
        request = urllib.request.Request(
            self._url + path, json.dumps(body or {}).encode(), self._headers, method=method
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")

    def log_in(self):
        self._ask("POST", "/server")
        wait_for(lambda: self._ask("GET")["server"], "her server")
        wait_for(lambda: (owner := read_owner(self.home)) and is_running(owner.pid), "its farm")

    def be_culled(self):
        self._ask("DELETE", "/server")
        wait_for(lambda: not self._ask("GET")["servers"], "her server to stop")


@pytest.mark.timeout(600)
def test_a_sweep_finishes_after_the_hub_has_stopped_the_server(stack, tmp_path, volume, gate, s3):
    for program in ("cc", "node", str(PROXY)):
        require(program)
    # The cluster must go on because the server has said goodbye, and not because it is silent.
    hub = stack.enter_context(Hub(tmp_path / "hub", 2, [volume], orphan_after=3600))
    ada, gateway = Ada(hub), hub.gateway
    ada.log_in()
    rig = stack.enter_context(Rig(tmp_path / "kernel", profiles=None, home=ada.home))

    for count, options in ((40, {}), (6, {"storage": "s3://scratch/ada", "env": s3})):
        for file in gate.folder.iterdir():
            file.unlink()
        gate.open(0)
        sweep = gf.launch(trials.held, {"hold": gate.hold, "x": range(count)}, **options)
        rig.until(sweep, done=1)
        rig.until_safe_to_leave(sweep)
        ada.be_culled()
        gate.open()
        gate.until(count)
        wait_for(lambda: not gateway.nanny_pids(), "every worker to go")
        if options:
            wait_for(lambda: not gateway.scheduler_pids(), "the scheduler to go too")
        assert rig.server_pid() is None
        assert len(records(sweep, "end")) == 1
        ada.log_in()
        assert_whole(sweep, [1] * count)
        assert len(gate.pids()) == count
        wait_for(lambda: not gateway.scheduler_pids(), "the cluster to stop")
    ada.be_culled()


def test_a_hung_trial_is_ended_with_its_checkpoint_and_a_quiet_busy_one_is_not(farm, gate):
    def train(how, gate):
        state = gf.trial().checkpoint_dir / "state"
        if state.exists():
            return {"resumed": 1}
        state.write_text("saved")
        (gate / f"{os.getpid()}.pid").touch()
        while how == "busy" and not (gate / "open").exists():
            sum(range(300_000))
            time.sleep(0.01)
        if how == "hung":
            signal.pause()
        return {"resumed": 0}

    rig = farm({"cpu": CPU["cpu"] | {"orphan_after": 2, "stall_after": 3}})
    folder = gate.folder
    sweep = gf.launch(lambda how: train(how, folder), {"how": ["hung", "busy"]})
    gate.until(2)
    rig.kill_server()
    wait_for(lambda: sum(map(is_running, gate.pids())) == 1, "the hung trial to be ended")
    gate.open()
    [hung], [busy] = (sweep.wait(120).trials(how=how) for how in ("hung", "busy"))
    assert (busy.state, hung.state) == ("done", "failed")
    assert "computed nothing for 3 s while the server was away" in hung.error
    assert sweep.retry().wait(120).trials(how="hung")[0].metrics == {"resumed": 1}


def test_a_frozen_worker_is_ended_and_its_trial_runs_again(gpu_farm, gate):
    gateway, rig = gpu_farm
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": [7]})
    gate.until(1)
    [first], frozen = gate.pids(), psutil.Process(gateway.worker_pids()[0])
    frozen.suspend()
    wait_for(lambda: len(gate.pids()) == 2, "the second attempt", 180)
    assert not is_running(frozen.pid)
    assert not is_running(first)
    gate.open()
    assert_whole(sweep, [2])
    assert "stopped answering" in str(rig.view(sweep)["notes"])


def test_a_file_crosses_a_slow_link_once_for_two_workers_with_progress(
    stack, gateway_farm, gate, tmp_path, monkeypatch
):
    gateway, rig = gateway_farm(workers=2)
    link = stack.enter_context(Link(gateway.origin, bits_per_second=2e6))
    profile = gateway.profiles["t4"] | {"proxy_address": link.address}
    monkeypatch.setenv("GPUFARM_PROFILES", json.dumps({"t4": profile}))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.bin").write_bytes(os.urandom(4_500_000))
    hold = gate.hold
    sweep = gf.launch(
        lambda x: hold() or os.path.getsize("data.bin"), {"x": range(2)}, include="data.bin"
    )
    wait_for(lambda: "of 4.5 MB" in str(rig.view(sweep)["reason"]), "its progress")
    gate.until(2)
    gate.open()
    table = sweep.wait(180).to_pandas()
    assert (list(table["value"]), list(table["attempts"])) == ([4_500_000] * 2, [1] * 2)
    assert 4.5e6 < link.carried["up"] < 9e6
