"""`gf.run` and `%%gpufarm --run`."""

import json
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import jupyter_gpufarm as gf
from jupyter_gpufarm.client.connection import Connection
from jupyter_gpufarm.client.running.call import release
from jupyter_gpufarm.errors import GpuFarmWarning, InvalidSweep
from jupyter_gpufarm.farm.calls import KEPT_CALLS
from tests.standins.ledger import is_running, wait_for

CALLER = """
import os, sys, time
import jupyter_gpufarm as gf

def stay():
    print(os.getpid(), flush=True)
    time.sleep(600)

gf.run(stay)
"""


def calls_in(rig):
    return sorted(path.name for path in rig.home.glob("call-*"))


def start_caller(stack, tmp_path):
    """Start a process that waits for a call. Return it, and the pid that its trial has printed."""
    (tmp_path / "caller.py").write_text(CALLER)
    command = [sys.executable, "caller.py"]
    caller = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE))
    stack.callback(caller.kill)
    return caller, int(caller.stdout.readline())


@pytest.mark.filterwarnings("error::jupyter_gpufarm.errors.GpuFarmWarning")
def test_values_go_in_and_the_object_and_the_output_come_back(cpu_farm, capsys):
    rng = np.random.default_rng(0)  # a sweep would be warned that all seeds share it

    def describe(sizes, data, seed=42):
        print("10%\r100% é")
        return sizes, data * 2, seed, rng.random()

    sizes, doubled, seed, _ = gf.run(describe, {"sizes": [1, 2], "data": np.arange(3)})
    assert (sizes, list(doubled), seed) == ([1, 2], [0, 2, 4], 42)
    assert capsys.readouterr().out == "10%\r100% é\n"
    assert gf.run(describe, {"sizes": [], "data": 1, "seed": 7})[:3] == ([], 2, 7)
    assert gf.run(lambda: None) is None


def test_a_call_finds_its_libraries_imported(cpu_farm):
    def is_warm():
        was_imported = "numpy" in sys.modules
        import numpy  # noqa: F401

        return was_imported

    assert gf.run(is_warm)


def test_the_error_keeps_its_type_its_traceback_and_its_locals(cpu_farm, capsys):
    class Diverged(ValueError):
        def __init__(self, step, loss):
            super().__init__(f"at step {step}")
            self.loss = loss

    def diverge(lr):
        print("started")
        weights = np.zeros((2, 3))
        raise Diverged(len(weights), loss=lr)

    with pytest.raises(Diverged) as raised:
        gf.run(diverge, {"lr": 9.0}, retries=1)
    assert (str(raised.value), raised.value.loss) == ("at step 2", 9.0)
    assert "raise Diverged(len(weights)" in str(raised.value.__cause__)
    assert "(2, 3)" in str(raised.value.__cause__)
    assert capsys.readouterr().out == "started\nstarted\n"
    call = gf.get(raised.value.__notes__[-1].split('"')[1])
    assert "Traceback" in call.trials()[0].logs()
    with pytest.raises(gf.GpuFarmError, match="Make the call again"):
        call.retry()
    with pytest.raises(FileNotFoundError, match="include=") as raised:
        gf.run(lambda: open("absent.csv"))  # noqa: SIM115
    assert raised.value.filename == "absent.csv"
    with pytest.raises(gf.GpuFarmError, match="status 3"):
        gf.run(lambda: sys.exit(3))
    with pytest.raises(gf.GpuFarmError, match=r"SIGKILL|killed"):
        gf.run(lambda: os.kill(os.getpid(), signal.SIGKILL))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seeds": 3}, "among the parameters"),
        ({"maximize": "x"}, "It is for sweeps"),
        ({"timeuot": 3}, "Did you mean 'timeout'"),
        ({"x": 1}, "Parameters go in a dict"),
        ({"keep_worker": "soon"}, "keep_worker"),
        ({"params": [{"x": 1}]}, "use gf.launch"),
        ({"params": {"y": 1}}, "no parameter 'y'"),
    ],
)
def test_bad_input_starts_nothing(cpu_farm, arguments, message):
    before = calls_in(cpu_farm)
    with pytest.raises(InvalidSweep, match=message):
        gf.run(lambda x=0: x, **arguments)
    assert calls_in(cpu_farm) == before


def test_calls_stay_out_of_the_lists_and_the_home_but_not_out_of_usage(cpu_farm):
    count = 2 * KEPT_CALLS
    with ThreadPoolExecutor(count) as threads:
        results = threads.map(lambda x: gf.run(lambda x: np.full(99, x), {"x": x}), range(count))
        assert [result[0] for result in results] == list(range(count))
    (before,) = (line for line in cpu_farm.get("usage") if line["what"] == "calls")
    gf.run(lambda: 1)
    (after,) = (line for line in cpu_farm.get("usage") if line["what"] == "calls")
    assert after["usage"]["used_hours"] > before["usage"]["used_hours"]
    assert len(calls_in(cpu_farm)) == KEPT_CALLS
    assert gf.sweeps() == cpu_farm.get("status")["sweeps"] == []


def test_a_running_call_is_on_its_device_and_ends_by_a_cancel_or_an_interrupt(cpu_farm, gate):
    def cancel():
        gate.until(1)
        (view,) = cpu_farm.get("status")["sweeps"]
        if any(t["sweep"] == view["name"] for d in cpu_farm.devices() for t in d["trials"]):
            gf.get(view["name"]).cancel()

    def interrupt():
        gate.until(2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    for act, error in ((cancel, gf.GpuFarmError), (interrupt, KeyboardInterrupt)):
        threading.Thread(target=act).start()
        with pytest.raises(error):
            gf.run(gate.hold)
        assert not any(map(is_running, gate.pids()))


def test_a_call_outlasts_a_restart_of_the_server(cpu_farm, gate):
    def restart():
        gate.until(1)
        cpu_farm.stop_server()
        wait_for(lambda: cpu_farm.server_pid() and cpu_farm.devices(), "the next server")
        gate.open()

    threading.Thread(target=restart).start()
    assert gf.run(lambda hold: hold() or gf.trial().attempt, {"hold": gate.hold}) == 1


def test_a_cell_brings_back_what_it_sets_defines_and_changes(cpu_farm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell.instance()
    first = """
%load_ext jupyter_gpufarm
import numpy as np
class Net:
    def __init__(self): self.weights = np.zeros(2)
class Settings: lr = 1
model, data, scale, old, f = Net(), np.arange(2.0), 2, 1, "stale"
"""
    cell = """
import functools, xml.dom.minidom
from dataclasses import dataclass
SEED = 42
model.weights += data
Settings.lr = 5
same, other = data, Net()
@dataclass
class Wide(Net):
    width: int = 3
    def __post_init__(self): super().__init__()
    def size(self): return self.width * scale
wide = Wide()
@functools.cache
def scaled(x): return x * scale
f = (x for x in data)
del old
wide.size()
"""
    try:
        shell.run_cell(first).raise_error()
        names, data = shell.user_ns, shell.user_ns["data"]
        with pytest.warns(GpuFarmWarning, match=r"'f' did not come back.*earlier value") as caught:
            assert shell.run_cell_magic("gpufarm", "--run --keep-worker 1m", cell) == 6
        assert len(caught) == 1
        assert names["same"] is names["data"] is data
        assert (names["SEED"], names["Settings"].lr, "old" in names) == (42, 5, False)
        assert list(names["model"].weights) == [0, 1]
        names["scale"] = 10
        check = "isinstance(other, Net), isinstance(wide, Wide), Wide(1).size(), scaled(2)"
        assert shell.ev(check) == (True, True, 10, 20)
        assert shell.ev("xml.dom.minidom.__name__") == "xml.dom.minidom"
        with warnings.catch_warnings():
            warnings.simplefilter("error", GpuFarmWarning)
            assert shell.run_cell_magic("gpufarm", "--run", "scaled(wide.size())") == 300
        with pytest.raises(InvalidSweep, match="takes no grid"):
            shell.run_cell_magic("gpufarm", "--run scale=1,2", "scale")
    finally:
        InteractiveShell.clear_instance()


def test_the_worker_stays_for_the_next_call_and_no_longer_than_anyone_wants_it(
    gateway_farm, stack, tmp_path, capsys
):
    gateway, rig = gateway_farm(workers=2, profile={"orphan_after": 2})
    warnings.filterwarnings("ignore", "A trial finished without using its GPU")
    gf.launch(lambda x: x, {"x": [1, 2]}).wait(120)
    gf.run(os.getcwd, keep_worker="1h")
    assert "stays for 60 min for the next call, at a cost of up to 0.35" in capsys.readouterr().err

    def cluster():
        (view,) = rig.get("status")["clusters"]
        return view

    wait_for(lambda: cluster()["workers_ready"] == 1, "the sweep's other worker to go")
    assert cluster()["stops_in"] > 3000
    body = {"workers": 1, "idle_limit": "2h"}
    Connection().send("POST", f"clusters/{cluster()['id']}/resize", body)
    gf.run(os.getcwd, keep_worker=0)
    assert (cluster()["reserved"], cluster()["stops_in"] > 7000) == (1, True)
    gf.run(os.getcwd)
    Connection().send("POST", f"clusters/{cluster()['id']}/resize", {"workers": 0})
    release()
    wait_for(lambda: not gateway.clusters(), "the cluster to stop")

    caller, trial = start_caller(stack, tmp_path)
    caller.kill()
    wait_for(lambda: not gateway.clusters(), "the dead caller's cluster to stop")
    assert not is_running(trial)

    caller, trial = start_caller(stack, tmp_path)
    caller.kill()
    rig.kill_server()
    wait_for(lambda: not is_running(trial), "the relay to end a call that nobody waits for")
    wait_for(lambda: not gateway.worker_pids(), "the relay to give the worker back")


def test_a_call_that_gets_no_worker_says_so_and_leaves_nothing(gateway_farm, capsys):
    gateway, rig = gateway_farm(workers=1, arrive=0, profile={"start_timeout": 12})
    with pytest.raises(gf.GpuFarmError, match=r"could not run.*0 of 1 workers") as raised:
        gf.run(os.getcwd)
    assert "resume" not in str(raised.value)
    assert "Starting the cluster" in capsys.readouterr().err
    wait_for(lambda: not gateway.clusters(), "the cluster to stop")
    (name,) = calls_in(rig)
    assert json.loads((rig.home / name / "spec.json").read_text())["call"] == {"keep_worker": 300}
    assert gf.get(name).state == "cancelled"
