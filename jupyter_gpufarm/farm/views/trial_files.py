"""Reads the files of a sweep's trials. These block, so callers run them in a thread."""

import contextlib
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...core.trial import Trial
from ...errors import NotFound
from ...remote.results.layout import OWN
from ...store.trial_folder import is_inside
from ..sweeps.open_sweeps import OpenSweep

_MOST_OUTPUTS, _MOST_FIGURES = 1000, 2000


def trial_of(entry: OpenSweep, trial_id: str) -> Trial:
    """Find a trial by its id, or as `3-0`: the fourth configuration with the first seed."""
    if place := re.fullmatch(r"([0-9]{1,6})-([0-9]{1,6})", trial_id):
        with contextlib.suppress(IndexError):
            return entry.sweep.by_config()[int(place[1])][int(place[2])]
    if trial_id not in entry.sweep.trials:
        raise NotFound(f"Sweep '{entry.sweep.name}' has no trial '{trial_id}'.")
    return entry.sweep.trials[trial_id]


def history(entry: OpenSweep) -> Iterator[bytes]:
    """Yield lines of JSON, each with some of a trial's reports as `[step, time, metrics]`."""
    for trial in _started(entry):
        for rows in entry.folder.trial(trial.id).report_texts(trial.attempt):
            yield _line(entry, trial, rows)


def telemetry(entry: OpenSweep) -> Iterator[bytes]:
    """Do as `history`, with rows `[time, device, utilization, memory_used, power, temperature]`."""
    for trial in _started(entry):
        for attempt in range(1, trial.attempt + 1):
            for rows, _ in entry.folder.trial(trial.id).blocks(attempt, "gpu"):
                yield _line(entry, trial, rows, attempt=attempt)


def environment(entry: OpenSweep) -> dict[str, Any]:
    """Tell which Python, packages and GPU models the trials ran on, by the newest revision."""
    known = entry.sweep.revisions.environments
    found = known[max(known)] if known else None
    models = {trial.ending.get("gpu_model") for trial in entry.sweep.trials.values()}
    return {
        "python": found["python"] if found else None,
        "versions": {name: v for name, v in found["versions"].items() if v is not None}
        if found
        else {},
        "gpu_models": sorted(filter(None, models)),
    }


def logs(entry: OpenSweep, trial: Trial, offset: int = 0) -> tuple[bytes, int]:
    """Return what a trial's attempts printed from `offset` on, and the size, which only grows.

    A negative offset counts from the end.
    """
    parts: list[tuple[bytes | Path, int]] = []
    for attempt in range(1, trial.attempt + 1):
        heading = f"\n--- attempt {attempt} ---\n".encode() * (attempt > 1)
        path = entry.folder.trial(trial.id).stream(attempt, "log")
        parts += [(heading, len(heading)), (path, path.stat().st_size if path.exists() else 0)]
    total = sum(size for _, size in parts)
    text, skip = b"", offset if offset >= 0 else max(0, total + offset)
    for part, size in parts:
        if skip < size:
            with io.BytesIO(part) if isinstance(part, bytes) else open(part, "rb") as file:
                file.seek(skip)
                text += file.read(size - skip)
        skip = max(0, skip - size)
    return text, total


def outputs(entry: OpenSweep, trial: Trial) -> dict[str, Any]:
    """Tell where the outputs of the newest attempt are: a URL in `storage`, or these files."""
    if trial.ending.get("stored"):
        attempt = trial.ending.get("outputs_of", trial.attempt)
        url = f"{entry.storage(trial.id)}/attempt-{attempt}/outputs"
        env = entry.sweep.revisions.numbered(trial.revision).options.env
        # Without the sweep's endpoint, a reader would look for that bucket at Amazon.
        endpoint = env.get("AWS_ENDPOINT_URL_S3") or env.get("AWS_ENDPOINT_URL")
        options = {"endpoint_url": endpoint} if endpoint and url.startswith("s3") else {}
        return {"url": url, "options": options, "files": {}}
    folder = entry.folder.trial(trial.id).outputs(trial.attempt)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {"url": None, "files": {str(path.relative_to(folder)): str(path) for path in files}}


def to_show(files: dict[str, str]) -> tuple[list[tuple[str, str]], list[str]]:
    """List a trial's outputs with their paths, and the figures among them. Leave out our own."""
    figures = [name for name in files if name.startswith("figures/") and name.endswith(".png")]
    shown = set(figures[:_MOST_FIGURES])
    outputs = [(name, path) for name, path in files.items() if not name.startswith(OWN)]
    outputs.sort(key=lambda output: output[0] in shown)  # so that figures crowd out no other file
    return outputs[:_MOST_OUTPUTS], figures[:_MOST_FIGURES]


def output_file(entry: OpenSweep, trial: Trial, name: str) -> Path:
    folder = entry.folder.trial(trial.id).outputs(trial.attempt)
    path = folder / name
    if not (is_inside(name) and path.is_file() and path.resolve().is_relative_to(folder.resolve())):
        where = f" Its outputs are in {entry.storage(trial.id)}." * bool(trial.ending.get("stored"))
        raise NotFound(f"Trial {trial.id} has no output '{name}' here.{where}")
    return path


def _started(entry: OpenSweep) -> list[Trial]:
    return [trial for row in entry.sweep.by_config() for trial in row if trial.attempt]


def _line(entry: OpenSweep, trial: Trial, rows: bytes, **more: int) -> bytes:
    about = {"trial": trial.id, "params": entry.sweep.configs[trial.config], "seed": trial.seed}
    text = json.dumps(about | more, separators=(",", ":")).encode()
    return b'%b,"rows":%b}\n' % (text[:-1], rows)
