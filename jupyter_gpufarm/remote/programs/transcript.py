"""Writes the executed copy of a notebook among the outputs, again after every cell."""

import base64
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..job import AttemptFolder, Job
from ..trial import environment, exiting

_LONGEST_STREAM = 200_000  # the log has the rest
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}


class Transcript:
    """Collects the cells' outputs. Printed text comes from the log, which has children's too."""

    def __init__(self, cells: list[dict[str, Any]], name: str, job: Job) -> None:
        blank: dict[str, Any] = {"execution_count": None, "outputs": []}
        self._cells = [{**each, **blank} if each["cell_type"] == "code" else each for each in cells]
        folder = AttemptFolder(Path(job.folder))
        self._job, self._path, self._log = job, folder.outputs / name, folder.log
        self._outputs: list[dict[str, Any]] = []
        self._displays: dict[str, dict[str, Any]] = {}
        self._read = 0
        self._save()

    @contextmanager
    def cell(self, index: int, count: int) -> Iterator[None]:
        self._outputs = []
        self._cells[index].update(execution_count=count, outputs=self._outputs)
        try:
            yield
        finally:
            self._take_printed()
            self._save()

    def add(self, kind: str, display_id: str | None = None, **fields: Any) -> None:
        self._take_printed()
        self._outputs.append({"output_type": kind, **fields})
        if display_id:
            self._displays[display_id] = self._outputs[-1]

    def update(self, display_id: str, **fields: Any) -> None:
        self._displays.get(display_id, {}).update(fields)

    def clear(self) -> None:
        self._take_printed()
        self._outputs.clear()

    def _take_printed(self) -> None:
        exiting.flush_streams()
        with self._log.open("rb") as file:
            end = file.seek(0, os.SEEK_END)
            start = file.seek(max(self._read, end - _LONGEST_STREAM))
            text = file.read(end - start).decode(errors="replace")
        if start > self._read:
            text = f"[{start - self._read:,} bytes of output are only in the log]\n{text}"
        if text:
            self._outputs.append({"output_type": "stream", "name": "stdout", "text": text})
        self._read = end

    def _save(self) -> None:
        notebook = {"cells": self._cells, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 4}
        text = environment.masked(json.dumps(notebook, indent=1, default=_as_json), self._job)
        draft = self._log.with_name("notebook.draft")  # a cancel must not leave half a notebook
        draft.write_text(text)
        self._path.parent.mkdir(exist_ok=True)
        draft.replace(self._path)


def _as_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.tolist() if hasattr(value, "tolist") else str(value)
