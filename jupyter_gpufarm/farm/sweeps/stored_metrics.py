"""Finds metrics in what a done trial has left: its reports, its log and its JSON outputs.

This blocks. With metrics that the user named, it runs as a program of its own, which can be killed
if a pattern or `storage` hangs.
"""

import json
import math
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from ...core.records import Peak
from ...core.trial import finite
from ...remote import values
from ...remote.programs.metrics import json_files, printed
from ...remote.programs.metrics.patterns import Patterns
from ...store.trial_folder import TrialFolder

Curve = dict[float, Any]  # encoded values by step


class Asked(TypedDict):
    """One trial, and what to find out about it."""

    folder: str
    attempt: int
    outputs: str | None  # the URL of its outputs, if they are in `storage`
    metrics: dict[str, Any]  # those that it has
    returned: list[str] | None  # those of them that go before any curve
    wanted: dict[str, str | None]  # more metrics, each with any pattern
    earlier: list[str]  # those of `metrics` that an earlier `rank` may have read from the log
    peaks: list[str]  # as in `Goal.peak`


class Found(TypedDict):
    """The answer to `Asked`."""

    metrics: dict[str, Any]  # those of `wanted` that were found
    peaks: dict[str, Peak]
    problems: list[str]


def find(asked: Asked) -> Found:
    folder, attempt = TrialFolder(Path(asked["folder"])), asked["attempt"]
    found = Found(metrics={}, peaks={}, problems=[])
    curves: dict[str, Curve] = {}
    for step, _, reported in folder.reports(attempt) if asked["peaks"] else ():
        for name, value in reported.items():
            curves.setdefault(name, {})[step] = value
    returned, logs = asked["returned"], _logs(folder, attempt)
    if returned is None:  # older formats don't say; a value that ends no curve was returned
        ends = {name: next(reversed(curve.values())) for name, curve in curves.items()}
        returned = [name for name, end in ends.items() if asked["metrics"].get(name, end) != end]
    for name, pattern in asked["wanted"].items():
        curve = _matched(name, pattern, logs, found) if pattern else _printed(name, logs)
        if curve:
            curves[name], found["metrics"][name] = curve, next(reversed(curve.values()))
        elif not pattern and (value := _in_json(name, asked, found)) is not None:
            found["metrics"][name] = values.encode(value)
    finals = asked["metrics"] | found["metrics"]
    ranking = [key.partition(" ")[2] for key in asked["peaks"]]
    for name in [*ranking, *asked["earlier"]] if ranking else ():
        if name not in curves and finite(finals.get(name)) is not None:  # it may have been printed
            curves[name] = _printed(name, logs, ending_in=finite(finals[name]))
    counted = {name: curve for name, curve in curves.items() if name not in returned}
    found["peaks"] = {key: _peak(key, counted) for key in asked["peaks"]}
    return found


def _peak(key: str, curves: Mapping[str, Curve]) -> Peak:
    """Find the best point, the first of equals, and the other metrics' values at that point.

    Curves that end at the same step are matched by step, and those of the same length by position.
    Any other counts something else, such as batches, and is left out.
    """
    direction, _, metric = key.partition(" ")
    curve, sign = curves.get(metric, {}), -1 if direction == "max" else 1
    losses = [(v * sign, at) for at, v in enumerate(map(finite, curve.values())) if v is not None]
    if not losses:
        return Peak(step=None, metrics={})
    _, at = min(losses)
    step, end, there = list(curve)[at], max(curve), {}
    for name, other in curves.items():
        if step in other and max(other) == end:
            there[name] = other[step]
        elif len(other) == len(curve):
            there[name] = list(other.values())[at]
    return Peak(step=int(step), metrics=there)


def _logs(folder: TrialFolder, attempt: int) -> list[str]:
    """List the log of the attempt, after those of the attempts whose checkpoint it went on from."""
    first = attempt
    while first > 1 and folder.stream(first, "resumed").exists():
        first -= 1
    paths = (folder.stream(each, "log") for each in range(first, attempt + 1))
    return [str(path) for path in paths if path.exists()]


def _matched(name: str, pattern: str, logs: list[str], found: Found) -> Curve:
    curve: Curve = {}
    for log in logs:
        reader = Patterns({name: pattern}, log, len(curve), None)
        curve |= {step: values.encode(v[name]) for step, v in reader.new_points(True).items()}
        found["problems"] += reader.warnings() if log == logs[-1] else ()
    return curve


def _printed(name: str, logs: list[str], ending_in: float | None = None) -> Curve:
    """Read the values that were printed under a name; none unless the last is `ending_in`."""
    points: list[printed.Point] = []
    for log in logs:
        lines = printed.Printed(name, log)
        lines.read(final=True)
        points += [] if (label := lines.label()) is None else lines.series[label]
    if points and ending_in is not None:
        last = points[-1]
        if not math.isclose(last.value, ending_in, rel_tol=1e-6, abs_tol=1.01 * last.error):
            return {}
    return {step: values.encode(point.value) for step, point in enumerate(points)}


def _in_json(name: str, asked: Asked, found: Found) -> float | None:
    with tempfile.TemporaryDirectory(prefix="gpufarm-") as scratch:
        root = TrialFolder(Path(asked["folder"])).outputs(asked["attempt"])
        if asked["outputs"]:
            root = Path(scratch)
            _fetch_json(asked["outputs"], root)
        paths = [str(path) for path in root.rglob("*") if path.suffix in (".json", ".jsonl")]
        files = json_files.numbers_in(paths)
    having = {
        str(Path(path).relative_to(root)): number
        for path, numbers in files.items()
        if (number := json_files.look_up(numbers, name)) is not None
    }
    if len(set(having.values())) > 1:
        found["problems"].append(
            f"{' and '.join(sorted(having))} give different values of '{name}'."
        )
        return None
    return next(iter(having.values()), None)


def _fetch_json(url: str, folder: Path) -> None:
    import fsspec

    system, root = fsspec.core.url_to_fs(url)
    for path, about in system.find(root, detail=True).items():
        target = folder / path.removeprefix(f"{root}/")
        is_json = target.suffix in (".json", ".jsonl") and about["size"] <= json_files.LARGEST
        if is_json and target.resolve().is_relative_to(folder.resolve()):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(system.cat_file(path))


def printed_names(folder: TrialFolder, attempt: int) -> list[str]:
    return [name for log in _logs(folder, attempt)[-1:] for name in printed.names_in(log)]


if __name__ == "__main__":
    print(json.dumps([find(asked) for asked in json.load(sys.stdin)]))
