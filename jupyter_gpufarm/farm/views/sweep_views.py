"""Describes a sweep and its trials, as the API shows them."""

from ...core import findings
from ...core.statistics.lines import short_label, trials_in_order
from ...core.sweep import Sweep
from ...core.trial import Trial
from ...remote.policy.runs import original_of
from ...spec.api.views import (
    Budget,
    Counts,
    DeviceTrial,
    Frame,
    SearchView,
    SweepView,
    TrialView,
    Usage,
)
from ...spec.code import Note
from .. import clock
from ..sweeps.open_sweeps import OpenSweep

NO_ROOM = "no_room"  # the key of the warning that the outputs may not fit


def sweep_view(entry: OpenSweep, waiting: str | None = None) -> SweepView:
    """Describe a sweep. `waiting` says what its cluster is waiting for."""
    sweep, options = entry.sweep, entry.sweep.spec.options
    if entry.findings is None or entry.findings[0] != sweep.results_version:
        entry.findings = sweep.results_version, findings.warnings(sweep), findings.failures(sweep)
    notes = [*sweep.notes.values(), *entry.findings[1], *_stalls(entry)]
    if sweep.state == "finished" and NO_ROOM in sweep.notes:  # they did fit
        notes.remove(sweep.notes[NO_ROOM])
    reasons = {"paused": sweep.reason, "running": waiting}
    return SweepView(
        name=sweep.name,
        state=sweep.state,
        code=sweep.revisions[-1].code.signature.name,
        profile=sweep.spec.profile.name,
        kind=sweep.spec.profile.kind,
        path=str(entry.folder.path),
        created=sweep.spec.created,
        counts=_counts(sweep),
        description=options.description,
        metric=sweep.goal.metric,
        goal=sweep.goal.direction,
        rank_by=sweep.goal.rank_by,
        average_over=list(sweep.goal.average_over),
        revisions=len(sweep.revisions),
        size=entry.size,
        stored_size=entry.stored_size,
        is_call=sweep.spec.call is not None,
        usage=_usage(entry),
        seconds_left=_seconds_left(sweep),
        trial_seconds=_trial_seconds(sweep),
        reason=reasons.get(sweep.state),
        notes=sorted(notes, key=lambda note: note.level != "warning"),
        failures=entry.findings[2],
        saved_hours=_saved_hours(sweep),
        budget=_budget(sweep),
        search=options.search
        and SearchView(
            method=options.search, samples=sweep.samples, drawn=len(sweep.groups.members)
        ),
    )


def trial_views(sweep: Sweep, best_first: bool) -> list[TrialView]:
    trials = [trial for row in sweep.by_config() for trial in row]
    if best_first:
        trials = trials_in_order(sweep, trials)
    return [trial_view(sweep, trial) for trial in trials]


def trial_view(sweep: Sweep, trial: Trial) -> TrialView:
    peak = trial.peak(sweep.goal)
    return TrialView(
        revision=sweep.revision_of(trial),
        frames=[Frame(**frame) for frame in trial.ending.get("frames", ()) if trial.error],
        pruned=0 < trial.attempt == trial.pruned,
        best_step=peak["step"] if peak else None,
        at_best=peak["metrics"] if peak else {},
        id=trial.id,
        params=sweep.configs[trial.config],
        seed=trial.seed,
        state=trial.state,
        attempts=trial.attempt,
        metrics=trial.metrics,
        arrays=trial.ending.get("arrays", {}),
        error=trial.error,
        traceback=trial.ending.get("traceback") if trial.error else None,
        duration=trial.ending.get("duration"),
        devices=list(trial.placement.devices) if trial.placement else [],
        reason=stop["reason"] if (stop := sweep.stop_of([trial])) else None,
    )


def on_device(entry: OpenSweep, trial: Trial) -> DeviceTrial:
    return DeviceTrial(
        sweep=entry.sweep.name,
        trial=original_of(trial.id) or trial.id,
        label=short_label(entry.sweep, trial.config),
        seed=trial.seed,
        progress=entry.progress.get(trial.id),
    )


def _counts(sweep: Sweep) -> Counts:
    """Count the trials in each state, including those that a search has yet to draw."""
    counts = dict.fromkeys(Counts.model_fields, 0) | {str(k): n for k, n in sweep.counts.items()}
    undrawn = sweep.undrawn_trials
    counts["cancelled" if sweep.intent == "cancelled" else "queued"] += undrawn
    return Counts(**{**counts, "total": len(sweep.trials) + undrawn})


def _saved_hours(sweep: Sweep) -> float | None:
    usual = _trial_seconds(sweep)
    if usual is None or not sweep.counts["stopped"]:
        return None
    seconds = max(0.0, usual * sweep.counts["stopped"] - sweep.stopped_seconds)
    return seconds * sweep.gpus_each / 3600


def _budget(sweep: Sweep) -> Budget | None:
    hours, spent = sweep.budget.hours, sweep.budget.spent and sweep.state == "paused"
    return None if hours is None else Budget(max_gpu_hours=hours, spent=spent)


def _stalls(entry: OpenSweep) -> list[Note]:
    stalled = [(entry.sweep.running.get(id_), seconds) for id_, seconds in entry.stalled.items()]
    return [
        Note(
            level="warning",
            text=f"Trial {trial.id} ({short_label(entry.sweep, trial.config)} seed={trial.seed}) "
            f"may be stuck: it has not reported or printed for {seconds / 60:.0f} min. Look at "
            "its log, and cancel the sweep if need be; `timeout` ends such trials by itself.",
        )
        for trial, seconds in stalled
        if trial is not None
    ][:3]


def _usage(entry: OpenSweep) -> Usage:
    sweep = entry.sweep
    running = sweep.running_gpu_seconds(clock.now())
    used = (sweep.used_seconds + running) / 3600
    held = used + (sweep.idle_seconds + entry.idle_seconds) / 3600
    price = sweep.spec.profile.price_per_gpu_hour
    return Usage(held_hours=held, used_hours=used, cost=None if price is None else held * price)


def _trial_seconds(sweep: Sweep) -> float | None:
    return sweep.done_seconds / sweep.counts["done"] if sweep.counts["done"] else None


def _seconds_left(sweep: Sweep) -> float | None:
    usual = _trial_seconds(sweep)
    if sweep.state != "running" or usual is None or not sweep.running:
        return None
    rests = [max(0.0, usual - spent) for spent in sweep.running_seconds(clock.now())]
    return max((sum(rests) + usual * sweep.to_start) / max(1, sweep.holding), *rests)
