"""Decides which source supplies each metric, so that no curve mixes two sources.

A name that the code reports is the code's. Any other belongs to the source that used it first.
Claims are kept in a file, since the sources may be in different processes.
"""

import ast
import functools
import linecache
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...trial import reports

PATTERN, PRINTED, EVENTS, WANDB, MLFLOW = "pattern", "printed", "events", "wandb", "mlflow"
FITS = KERAS, LIGHTNING, TRAINER = "keras", "lightning", "trainer"
_CALL = re.compile(r"(?<![\w.])(?:gf\.|jupyter_gpufarm\.)?(report\()")
_LONGEST_CALL = 2000

sources: list[Path | str] = []  # the trial's own Python files, and the text of its cells
latest: dict[str, dict[str, Any]] = {}  # the last values of each source, whoever owns the names
kept: dict[str, dict[str, Any]] = {}  # by source, results that override the ends of its curves
is_fitting = False  # whether this process has begun a fit


def offer(source: str, points: list[tuple[int, Mapping[str, Any]]]) -> None:
    """Report those of the values, each at its step, whose names are free or the source's own."""
    last = {name: value for _, metrics in points for name, value in metrics.items()}
    if not (names := set(last)):
        return
    latest.setdefault(source, {}).update(last)
    for name in names & kept.get(source, {}).keys():
        del kept[source][name]
    if source != PATTERN:  # a pattern was asked for by name
        names -= _reported_in_source()
    owners = reports.owners()
    reports.claim(source, names - owners.keys())
    reports.add_found(points, {name for name in names if owners.get(name, source) == source})


def keep(source: str, results: Mapping[str, Any]) -> None:
    """Let these values be the results, unless the source reports their names again."""
    kept.setdefault(source, {}).update(results)


def expect(source: str) -> None:
    """Tell the readers of the log and of event files that a better source may have their names."""
    global is_fitting
    is_fitting = is_fitting or source in FITS
    if source not in reports.owners().values():
        reports.claim(source, {f"\0{source}"})


def is_expected(*wanted: str) -> bool:
    return not set(wanted).isdisjoint(reports.owners().values())


def unclaimed(metrics: Mapping[str, Any]) -> dict[str, Any]:
    owners = reports.owners()
    return {name: value for name, value in metrics.items() if owners.get(name) not in FITS}


def first_step() -> int:
    return int(os.environ.get("GPUFARM_FIRST_STEP", "0"))


@functools.cache
def _reported_in_source() -> set[str]:
    """Find the names in the code's `gf.report` calls, to reserve them before those calls run."""
    # Cells and captured functions are the entries without a modification time.
    entries = [entry for entry in list(linecache.cache.values()) if entry[1:2] == (None,)]
    texts = ["".join(entry[2]) for entry in entries]  # type: ignore[misc]
    for source in sources:
        with suppress(OSError):
            texts.append(source if isinstance(source, str) else os.fsdecode(source.read_bytes()))
    return {name for text in texts for call in _calls(text) for name in _names(call)}


def _calls(text: str) -> Iterator[ast.Call]:
    for match in _CALL.finditer(text):
        rest = text[match.start(1) :][:_LONGEST_CALL]
        for closer in re.finditer(r"\)", rest):
            with suppress(SyntaxError, ValueError):
                if isinstance(call := ast.parse(rest[: closer.end()], mode="eval").body, ast.Call):
                    yield call
                break


def _names(call: ast.Call) -> Iterator[str]:
    yield from (keyword.arg for keyword in call.keywords if keyword.arg)
    for argument in call.args:
        yield from (str(getattr(key, "value", "")) for key in getattr(argument, "keys", ()))
