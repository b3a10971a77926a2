"""Break everything at random under a sweep on a real gateway, and check its results."""

import contextlib
import itertools

import jupyter_gpufarm as gf
from tests.e2e import chaos_user, trials
from tests.e2e.chaos_faults import MOST_PER_GPU, ORPHAN_AFTER, Chaos, lent_starts
from tests.e2e.rig import Rig, journal, processes_in, records
from tests.e2e.runs import SPOILT, Runs
from tests.standins.gateway import Gateway
from tests.standins.gpus import IDLE
from tests.standins.ledger import wait_for
from tests.standins.link import Link


def survive(folder, faults, seed, tell=print, gpus_per_trial="1"):
    """Raise unless the sweep ends as an undisturbed one would. Return what it went through."""
    runs = Runs(folder / "shared" / "chaos")
    with contextlib.ExitStack() as stack:
        gateway = stack.enter_context(Gateway(folder / "gateway", 3, shared=[folder / "shared"]))
        for index in range(3):
            gateway.gpus.set(index, memory_used=int(0.75 * IDLE["memory_total"] / MOST_PER_GPU))
        link = stack.enter_context(Link(gateway.origin))
        changes = {"proxy_address": link.address, "orphan_after": ORPHAN_AFTER}
        rig = stack.enter_context(Rig(folder / "farm", {"t4": gateway.profiles["t4"] | changes}))
        with contextlib.closing(
            Chaos(gateway, link, rig, runs, seed, tell, gpus_per_trial)
        ) as chaos:
            chaos.deal(faults)

        (runs.folder / "hurry").touch()
        sweep = gf.get(chaos_user.NAME)
        wait_for(lambda: sweep.state != "running", "the last trials", 600)
        chaos_user.repair(sweep)
        assert_results_are_as_worked_out_here(sweep.wait(600))
        assert_each_was_done_once(sweep, runs)
        assert_only_the_spoilt_gpu_did_harm(sweep)
        assert lent_starts(rig), "the relay started no trial"
        wait_for(lambda: not gateway.clusters(), "every cluster to stop")
        wait_for(lambda: not processes_in(gateway.folder), "every process to end")
        return {
            **chaos.dealt,
            "trials": len(sweep.trials()),
            "runs": len(runs.all()),
            "runs on a spoilt GPU": sum(run.spoilt for run in runs.all()),
            "lost with outputs in flight": lost_in_flight(sweep),
            "starts by the relay": len(lent_starts(rig)),
            "most trials a GPU": max([1, *(each["per_gpu"] for each in records(sweep, "share"))]),
            "failures excused by sharing": sum("apart" in end for end in records(sweep, "end")),
            "GPUs set aside": len(records(sweep, "set_aside")),
            "pauses": len(pauses(sweep)),
            "reports": len(sweep.history()),
        }


def assert_results_are_as_worked_out_here(sweep):
    """No table, curve or output may depend on what happened on the way."""
    table = sweep.to_pandas().set_index(["lr", "seed"])
    grid = list(itertools.product(chaos_user.RATES, range(len(table) // len(chaos_user.RATES))))
    assert sorted(table.index) == grid
    curves, steps = sweep.history().groupby(["lr", "seed"]), range(chaos_user.EPOCHS)
    by_id = {trial.id: trial for trial in sweep.trials()}
    for point in grid:
        totals = list(itertools.accumulate(trials.gain(*point, step) for step in steps))
        row, curve = table.loc[point], curves.get_group(point)
        assert (row["state"], row["score"], row["total"]) == ("done", totals[-1], totals[-1]), point
        assert (list(curve["step"]), list(curve["total"])) == (list(steps), totals), point
        outputs = {name: path.read_text() for name, path in by_id[row["trial"]].outputs().items()}
        assert outputs == trials.files_of(totals[-1], chaos_user.PIECES), point


def lost_in_flight(sweep):
    last, count = {}, 0
    for record in journal(sweep.path, "start", "free", "end"):
        count += last.get(record["trial"]) == "free" and record.get("outcome") == "lost"
        last[record["trial"]] = record["type"]
    return count


def pauses(sweep):
    return [record for record in records(sweep, "intent") if record["intent"] == "paused"]


def assert_each_was_done_once(sweep, runs):
    """The journal has one result for each trial, and no trial was tried again after that run."""
    done = [end for end in records(sweep, "end") if end["state"] == "done"]
    assert sorted(end["trial"] for end in done) == sorted(trial.id for trial in sweep.trials())
    counted, finished = {(end["trial"], end["metrics"]["pid"]) for end in done}, {}
    for run in runs.all():
        # A worker that was frozen may still begin an older attempt when it wakes.
        assert run.attempt < finished.get(run.trial, float("inf")), f"{run} came after the result"
        if (run.trial, run.pid) in counted:
            finished[run.trial] = run.attempt
    assert len(finished) == len(done)


def assert_only_the_spoilt_gpu_did_harm(sweep):
    """The user retries and resumes, which must not hide a failure or pause with another cause."""
    failures = [e for e in records(sweep, "end") if e["outcome"] == "failed" or "apart" in e]
    assert [end for end in failures if SPOILT not in end["error"]] == []
    assert [pause for pause in pauses(sweep) if SPOILT not in pause.get("reason", "")] == []
