"""Reports the metrics in the TensorBoard event files that a trial writes in its folders."""

import os
import re
from contextlib import suppress

from ...job import ABOVE, WORK
from . import claims, tfevents

_SPLIT = re.compile(r"train(ing)?|val(id(ation)?)?|eval(uation)?|test|dev", re.IGNORECASE)
_NO_METRIC = "hp_metric"  # Lightning's placeholder, always -1


def files_in(folder: str) -> list[str]:
    """List the files that an attempt was given or has written."""
    tops = (f"{folder}/{name}" for name in (ABOVE, "outputs", "checkpoint"))
    return [f"{path}/{name}" for top in tops for path, _, names in os.walk(top) for name in names]


class Events:
    """Follows event files. It skips what the files `present` at the start already hold."""

    def __init__(self, folder: str, present: list[str]) -> None:
        self._folder = folder
        self._offsets = {path: os.path.getsize(path) for path in filter(_has_events, present)}
        self._shipped = set(self._offsets)
        self._names: dict[tuple[str, str], str] = {}

    @property
    def any_written(self) -> bool:
        return self._offsets.keys() != self._shipped

    def read(self, files: list[str], final: bool) -> None:
        paths = sorted(filter(_has_events, files))
        # A framework's logger repeats what its fit reports, at other steps. Only at the end is it
        # certain which names are left.
        if not paths or (not final and claims.is_expected(*claims.FITS)):
            return
        for path in paths:
            with suppress(OSError):  # the trial may have moved it
                claims.offer(claims.EVENTS, list(self._points(path).items()))

    def _points(self, path: str) -> dict[int, dict[str, float]]:
        points: dict[int, dict[str, float]] = {}
        with open(path, "rb") as file:
            file.seek(self._offsets.get(path, 0))
            for record in tfevents.records(file, os.path.getsize(path)):
                for step, tag, value in tfevents.scalars(record):
                    if tag != _NO_METRIC and abs(step) < 2**62:
                        points.setdefault(step, {})[self._name(os.path.dirname(path), tag)] = value
            self._offsets[path] = file.tell()
        return points

    def _name(self, run: str, tag: str) -> str:
        """Name a curve. The same tag in two folders is two curves, which need two names."""
        if (run, tag) not in self._names:
            last, name = os.path.basename(run), tag
            if last.startswith(f"{tag.replace('/', '_')}_"):  # as `add_scalars` names them
                name = last
            elif _SPLIT.fullmatch(last) and not tag.startswith(last):
                name = f"{last}/{tag}"
            inside = os.path.relpath(run, f"{self._folder}/{WORK}")
            for longer in (f"{last}/{tag}", f"{inside}/{tag}"):
                name = longer if name in self._names.values() else name
            self._names[run, tag] = name
        return self._names[run, tag]


def _has_events(path: str) -> bool:
    return "tfevents" in os.path.basename(path)
