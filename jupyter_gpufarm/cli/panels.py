"""What the CLI shows of a sweep, its verdict and its devices, as tables and paragraphs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..client.progress import status_line
from ..client.pruning import size_of
from ..spec.api.views import DeviceView, SweepDetail, SweepView
from ..spec.code import Note
from ..spec.rank_text import plain_table
from .output import Block, Paragraph, Table
from .safe_text import command, counted, prose

_BAR = 40
_MOST_FAILURES = 5


def heading(view: SweepView) -> str:
    return prose(status_line(view))


def notes(found: Iterable[Note]) -> list[Paragraph]:
    return [
        Paragraph(f"Warning: {note.text}", "yellow")
        if note.level == "warning"
        else Paragraph(note.text)
        for note in found
    ]


def live(detail: SweepDetail, lines: int) -> Iterator[Block]:
    """Show a running sweep, in about `lines` lines."""
    counts = detail.sweep.counts
    ended = counts.total - counts.queued - counts.running
    filled = _BAR * ended // max(counts.total, 1)
    bar = f"{'━' * filled}{'·' * (_BAR - filled)} {100 * ended // max(counts.total, 1)}%"
    yield Paragraph(f"{status_line(detail.sweep)}\n{bar}")
    yield from _unattended(detail.sweep)
    if detail.devices:
        table = devices(detail.devices, with_sweep=False)
        room = max(lines - (17 if detail.sweep.unattended else 14), 2)
        yield replace(table, rows=table.rows[:room])
        if len(table.rows) > room:
            yield Paragraph(f"and {len(table.rows) - room} more: gpufarm gpus", "dim")
    yield from (replace(table, cut=True) for table in leaders(detail, 3))


def report(detail: SweepDetail, with_notes: bool) -> Iterator[Block]:
    view = detail.sweep
    unit = "GPU-hours" if view.kind == "gpu" else "slot-hours"
    cost = "" if view.usage.cost is None else f", costing {view.usage.cost:,.2f}"
    size = "" if view.size is None else f"Size: {size_of(view)}\n"
    yield Paragraph(status_line(view), "bold")
    if view.description:
        yield Paragraph(view.description, is_verbatim=True)
    if view.reason and view.state != "running":
        yield Paragraph(view.reason, "yellow")
    yield from _unattended(view)
    yield from notes(view.notes if with_notes else [])
    if detail.devices:
        yield devices(detail.devices, with_sweep=False)
    yield from leaders(detail, 10)
    yield from _findings(detail, unit)
    for failure in view.failures[:_MOST_FAILURES]:
        yield Paragraph(
            f"{counted(failure.count, 'trial')} failed: {failure.message}\n"
            f"  {command('logs', view.name, failure.trial)}",
            "red",
        )
    yield Paragraph(
        f"{view.code} on profile {view.profile}, {view.usage.held_hours:,.2f} {unit}{cost}\n"
        f"Files: {view.path}\n{size}Results: {command('results', view.name)}",
        "dim",
    )


def leaders(detail: SweepDetail, most: int) -> Iterator[Table]:
    """Show the best configurations; in the order of the grid if the sweep has no goal."""
    header, *rows = plain_table(detail.leaders, most)
    if rows:
        names = [name.upper() for name in header]
        names[1] = f"MEAN {detail.leaders.metric}"  # the user's name keeps its case
        yield Table(names, rows, names[1:4])


def devices(found: list[DeviceView], with_sweep: bool) -> Table:
    """A row for each trial on each device. A shared GPU's readings are of the whole."""
    gpus = any(device.kind == "gpu" for device in found)
    readings = ["USE", "MEMORY", "POWER", "TEMP"] * gpus
    places = ["HOST", *["MODEL"] * gpus] * with_sweep
    rows = []
    for device in found:
        label = f"{device.label} (whole)" if device.shared else device.label
        start = [label, *[device.host, device.model or "n/a"][: len(places)]]
        start += _readings(device) * gpus
        work = [
            [f"{t.sweep}: " * with_sweep + f"{t.label} seed={t.seed}", t.progress or ""]
            for t in device.trials
        ]
        work += [[f"in use by {device.taken_by}", ""]] * (device.taken_by is not None)
        work += [["set aside: trials fail on it", ""]] * device.set_aside
        rows += [start + cells for cells in work or [["lost" if device.lost else "idle", ""]]]
    headers = ["DEVICE", *places, *readings, "TRIAL", *["LAST REPORT"] * (not with_sweep)]
    return Table(headers, [row[: len(headers)] for row in rows], readings, cut=True)


def _unattended(view: SweepView) -> Iterator[Paragraph]:
    if away := view.unattended:
        yield Paragraph(f"{away.headline}. {away.detail}", "green" if away.safe else "yellow")


def _readings(device: DeviceView) -> list[str]:
    used, total = device.memory_used, device.memory_total
    return [
        "n/a" if device.utilization is None else f"{device.utilization:.0f}%",
        "n/a" if used is None or not total else f"{used / 2**30:.1f}/{total / 2**30:.0f} GiB",
        "n/a" if device.power is None else f"{device.power:.0f} W",
        "n/a" if device.temperature is None else f"{device.temperature:.0f} °C",
    ]


def _findings(detail: SweepDetail, unit: str) -> Iterator[Paragraph]:
    view, ranking = detail.sweep, detail.leaders
    shares = ", ".join(f"{part.name} {part.share:.0%}" for part in ranking.spread)
    lines = [ranking.verdict, shares and f"The spread comes from: {shares}.", ranking.spread_note]
    if text := " ".join(filter(None, lines)):
        yield Paragraph(text)
    if view.counts.stopped:
        saved = f", which saved about {view.saved_hours:.3g} {unit}" if view.saved_hours else ""
        yield Paragraph(
            f"{counted(view.counts.stopped, 'trial')} stopped{saved}. To run them too:\n"
            f"  {command('resume', view.name, '--stopped')}"
        )
    if view.budget:
        hours = view.budget.max_gpu_hours
        yield Paragraph(f"Budget: {view.usage.held_hours:.3g} of {hours:g} {unit}")
