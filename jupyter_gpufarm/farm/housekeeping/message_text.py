"""Words the message that a phone gets about a sweep."""

from typing import Literal

from ...spec.api.views import Leaderboard, SweepView

News = Literal["finished", "cancelled", "paused", "failure"]
_TITLES: dict[News, str] = {
    "finished": "{} finished",
    "cancelled": "{} was cancelled",
    "paused": "{} is paused",
    "failure": "{} has its first failure",
}
_LONGEST_LINE = 400
_MOST_ERRORS = 3


def compose(news: News, view: SweepView, leaders: Leaderboard | None) -> dict[str, str]:
    """Put what matters most first, since some services cut a message short."""
    counts = view.counts
    others = ("failed", "running", "queued", "stopped", "cancelled")
    parts = [f"{counts.done:,} of {counts.total:,} done"]
    parts += [f"{count:,} {state}" for state in others if (count := getattr(counts, state))]
    unit = "GPU-hours" if view.kind == "gpu" else "slot-hours"
    cost = "" if view.usage.cost is None else f", costing {view.usage.cost:,.2f}"
    lines = [
        f"{view.name}: {', '.join(parts)}.",
        view.reason if news == "paused" else None,
        *_best(view, leaders),
        *(f"{each.count:,} failed: {each.message}" for each in view.failures[:_MOST_ERRORS]),
        f"{view.usage.held_hours:,.2f} {unit}{cost}.",
        next((f"Warning: {note.text}" for note in view.notes if note.level == "warning"), None),
        view.description,
    ]
    kind = "failure" if counts.failed else "success" if news == "finished" else "warning"
    body = "\n".join(_cut(line) for line in lines if line)
    return {"title": _TITLES[news].format(view.name), "body": body, "notify_type": kind}


def _best(view: SweepView, leaders: Leaderboard | None) -> list[str | None]:
    if leaders is None or not leaders.ranks or (top := leaders.ranks[0]).mean is None:
        return []
    start = "Best" if view.state == "finished" else "Best so far"
    interval = "" if top.ci_low is None else f" (95%: {top.ci_low:.4g} to {top.ci_high:.4g})"
    return [f"{start}: {leaders.metric} {top.mean:.4g}{interval} with {top.label}", leaders.verdict]


def _cut(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..."
