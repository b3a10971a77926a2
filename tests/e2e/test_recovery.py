"""No stored result is lost or run again, and no GPU is kept, whatever dies."""

import os
import signal

import pytest

import jupyter_gpufarm as gf
from tests.e2e import trials
from tests.e2e.rig import assert_whole, records
from tests.standins.ledger import is_running, wait_for

pytestmark = pytest.mark.filterwarnings("ignore::jupyter_gpufarm.errors.GpuFarmWarning")


def test_a_new_server_adopts_the_cluster_and_all_that_happened_meanwhile(gateway_farm, gate):
    gateway, rig = gateway_farm(workers=2)
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": range(4)})
    gate.until(2)
    cluster, first = gateway.clusters(), gate.pids()
    rig.kill_server()
    gate.open(0)
    wait_for(lambda: sum(map(is_running, first)) == 1, "a trial to end with no server")
    rig.until(sweep, done=1, running=2)
    assert gateway.clusters() == cluster
    gate.open()
    assert_whole(sweep, [1, 1, 1, 1])
    assert len(gate.pids()) == 4
    wait_for(lambda: not gateway.clusters(), "the cluster to stop")


def test_trials_on_this_machine_outlive_the_server_too(farm, gate):
    rig = farm({"cpu": {"backend": "local", "cpu_slots": 2, "linger": 0}})
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": range(3)})
    gate.until(2)
    [cluster] = rig.local_cluster_pids()
    rig.kill_server()
    gate.open()
    assert_whole(sweep, [1, 1, 1])
    wait_for(lambda: not is_running(cluster), "the cluster to stop")


def test_where_the_cluster_died_too_only_unfinished_trials_run_again(gpu_farm, gate):
    gateway, rig = gpu_farm
    gate.open(0)
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": range(3)})
    gate.until(2)
    rig.kill_server()
    os.kill(*gateway.scheduler_pids(), signal.SIGKILL)
    wait_for(lambda: not any(map(is_running, gate.pids())), "the trial to go with its cluster")
    gate.open()
    assert_whole(sweep, [1, 2, 1])


def test_a_restarted_gateway_and_then_a_lost_scheduler_are_survived(gateway_farm, gate):
    gateway, rig = gateway_farm(workers=1)
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": range(2)})
    gate.until(1)
    gateway.kill()
    wait_for(
        lambda: "cannot be reached" in str(rig.get("status")["clusters"]), "the outage to show"
    )
    gate.open(0)
    gateway.start()
    gate.until(2)
    os.kill(*gateway.scheduler_pids(), signal.SIGKILL)
    gate.until(3)
    gate.open()
    assert_whole(sweep, [1, 2])
    wait_for(lambda: not gateway.clusters(), "the clusters to stop")


def test_a_killed_worker_costs_no_retry_four_times_over(gpu_farm, gate):
    gateway, _ = gpu_farm
    sweep = gf.launch(trials.resumable, {"hold": gate.hold}, retries=0)
    for attempt in range(1, 5):
        wait_for(lambda n=attempt: len(records(sweep, "checkpoint")) == n, "a checkpoint")
        os.kill(gateway.worker_pids()[0], signal.SIGKILL)
    gate.open(5)
    [trial] = sweep.wait(120).trials()
    assert (trial.attempts, trial.metrics["value"]) == (5, 4)
    assert list(sweep.history()["step"]) == [0, 1, 2, 3, 4]
    assert not list(sweep.path.rglob("checkpoint-*"))


def test_pytorch_goes_on_from_epoch_six_on_another_worker(gpu_farm, gate):
    import torch

    gateway, _ = gpu_farm

    def train(hold):
        model, data = torch.nn.Linear(4, 1), torch.arange(32.0).reshape(8, 4) / 32
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
        file, first = gf.trial().checkpoint_dir / "state.pt", 0
        if file.exists():
            weights, momenta, first = torch.load(file)
            model.load_state_dict(weights)
            optimizer.load_state_dict(momenta)
        for epoch in range(first, 10):
            optimizer.zero_grad()
            loss = (model(data) - 1).pow(2).mean()
            loss.backward()
            optimizer.step()
            gf.report(step=epoch, loss=loss)
            if epoch == 6:  # reported, and not yet saved
                hold(gf.trial().attempt)
            torch.save((model.state_dict(), optimizer.state_dict(), epoch + 1), file)
        return {"first": first, "loss": loss.item()}

    sweep = gf.launch(train, {"hold": gate.hold})
    gate.until(1)
    wait_for(lambda: len(sweep.history()) == 7, "epoch 6")
    wait_for(
        lambda: records(sweep, "checkpoint") and records(sweep, "checkpoint")[-1]["step"] >= 6, "it"
    )
    os.kill(gateway.nanny_pids()[0], signal.SIGKILL)
    gate.open(2)
    [trial] = sweep.wait(180).trials()
    assert len({start["worker"] for start in records(sweep, "start")}) == 2
    assert list(sweep.history()["step"]) == list(range(10))
    torch.manual_seed(0)
    assert trial.metrics == {"first": 6, "loss": train(lambda _: None)["loss"]}


def test_sigterm_saves_the_checkpoint_and_a_half_written_one_is_never_used(gateway_farm, gate):
    gateway, _ = gateway_farm(workers=2)
    polite = gf.launch(trials.save_at_sigterm, {"hold": gate.hold})
    caught = gf.launch(trials.half_write, {"hold": gate.hold})
    gate.until(2)
    wait_for(lambda: records(caught, "checkpoint"), "the good checkpoint")
    gate.open("first")
    wait_for(lambda: len(caught.history()), "the half-written one")
    for pid in gateway.nanny_pids().values():
        os.kill(pid, signal.SIGTERM)
    assert polite.wait(120).trials()[0].metrics == {"state": "saved at the end"}
    assert caught.wait(120).trials()[0].metrics["state"] == "good"


def test_a_sweep_with_secrets_pauses_at_a_restart_until_it_has_them_again(
    cpu_farm, gate, monkeypatch
):
    rig = cpu_farm
    monkeypatch.setenv("MY_TOKEN", "0123456789")
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": range(3)}, secrets=["MY_TOKEN"])
    gate.until(2)
    rig.kill_server()
    monkeypatch.delenv("MY_TOKEN")
    gate.open()
    rig.until(sweep, done=2)
    assert sweep.state == "paused"
    with pytest.raises(gf.GpuFarmError, match="MY_TOKEN has no value"):
        sweep.resume()
    monkeypatch.setenv("MY_TOKEN", "0123456789")
    assert_whole(sweep.resume(), [1, 1, 1])


def test_results_wait_on_the_cluster_while_the_home_cannot_be_written(cpu_farm, gate):
    rig = cpu_farm
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": range(3)})
    wait_for(lambda: len(sweep.history()) == 2, "the first reports")
    with rig.server_held_still():
        (sweep.path / "trials").rename(sweep.path / "away")
        (sweep.path / "trials").touch()
    gate.open()
    wait_for(lambda: "cannot be stored" in str(rig.get("status")["notice"]), "the notice")
    with pytest.raises(gf.GpuFarmError, match="Free some space"):
        sweep.wait(60)
    with rig.server_held_still():
        (sweep.path / "trials").unlink()
        (sweep.path / "away").rename(sweep.path / "trials")
    wait_for(lambda: sweep.state != "paused", "it to go on")
    assert_whole(sweep, [1, 1, 1])
    assert rig.get("status")["notice"] is None
