"""The results beside their targets, as Markdown."""

import shutil
import sys
from pathlib import Path

from .results import Row, medians
from .targets import SECTIONS, Line, Unit

_BEGIN = "<!-- make bench ARGS=--publish writes from here -->\n"
_END = "<!-- to here -->\n"
_QUIET, _UNSHARED = 0.2, 0.02
_SCALES: dict[Unit, list[tuple[float, str]]] = {
    "time": [(1, " s"), (1e-3, " ms"), (1e-6, " µs")],
    "times": [(1, " times")],
    "share": [(0.01, "%")],
    "bytes": [(1e6, " MB")],
    "bytes/s": [(1e3, " kB/s")],
    "count": [(1, "")],
}


def in_words(value: float, unit: Unit, digits: int = 3) -> str:
    scales = _SCALES[unit]
    scale, name = next((each for each in scales if abs(value) >= each[0]), scales[-1])
    return f"{float(f'{value / scale:.{digits}g}'):,g}{name}" if value else f"0{scales[0][1]}"


def markdown(rows: dict[str, Row]) -> str:
    lines = ["| work | target | result | range of the runs |", "|---|---|---|---|"]
    for title, section in SECTIONS.items():
        lines += [f"| **{title}** | | | |"]
        lines += ["| " + " | ".join(_cells(line, rows)) + " |" for line in section]
    return "\n".join([*lines, "", *_settings(rows), ""])


def publish(rows: dict[str, Row], chart: Path, docs: Path) -> None:
    if not rows or any(row.small for row in rows.values()):
        sys.exit("Only figures of the full sizes are published. Run `make bench` first.")
    page = docs / "benchmarks.md"
    before, _, rest = page.read_text().partition(_BEGIN)
    text = markdown(rows)
    if chart.exists():
        shutil.copyfile(chart, docs / "images" / "benchmarks.png")
        text = f"![Bars of the first two parts of the table](images/benchmarks.png)\n\n{text}"
    page.write_text(f"{before}{_BEGIN}\n{text}\n{_END}{rest.partition(_END)[2]}")


def _cells(line: Line, rows: dict[str, Row]) -> list[str]:
    limits = {"at most": line.most, "at least": line.least}
    target = "".join(f"{k} {in_words(v, line.unit)}" for k, v in limits.items() if v is not None)
    value = line.value(medians(rows))
    if value is None:
        return [line.work, target, "not run", ""]
    result = in_words(value, line.unit)
    if target.endswith(f" {result}"):  # rounding would hide on which side it lies
        result = in_words(value, line.unit, digits=4)
    result += "" if line.holds(value) else ", **missed**"
    row, _, figure = line.figure.partition(".")
    samples = rows[row].samples[figure]
    low, high = (in_words(pick(samples), line.unit) for pick in (min, max))
    spread = "one run" if len(samples) == 1 else f"{low} to {high} in {len(samples)}"
    return [line.work, target, result, "" if line.over else spread]


def _settings(rows: dict[str, Row]) -> list[str]:
    groups: dict[str, list[str]] = {}
    for name, row in rows.items():
        text = f"{row.machine}, on {row.date}"
        text += ", while other work ran" * (row.busy > _QUIET) + ", at tiny sizes" * row.small
        text += f", while the host took {row.stolen:.0%} of the CPU time" * (row.stolen > _UNSHARED)
        groups.setdefault(text, []).append(f"`{name}`")
    if len(groups) == 1:
        return [f"Measured on {text}." for text in groups]
    return [f"- {', '.join(names)}: {text}." for text, names in groups.items()]
