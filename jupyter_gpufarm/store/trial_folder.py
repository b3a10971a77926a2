"""The files of one trial: what its attempts logged, reported and left behind.

Every piece is written at the offset that it had on the worker, so that a piece which arrives
again after a crash is stored once.
"""

import contextlib
import errno
import itertools
import json
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from ..remote.wire.protocol import STREAMS, Stream
from ..spec.decoding import loads

Report = tuple[int | float, float, dict[str, Any]]  # step, time, encoded metrics
# Small, since JSON holds Python's lock for a whole block, and Jupyter's own thread waits for it.
_BLOCK, _ROWS = 1 << 15, 1000
_DISCARDED = "discarded.part"


def is_inside(name: str) -> bool:
    """Say whether a name from a worker or a URL stays inside the folder that it is joined to."""
    path = PurePosixPath(name)
    odd = "\0" in name or any(0xD800 <= ord(char) <= 0xDFFF for char in name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts and not odd


class TrialFolder:
    """Names, writes and reads the files of one trial. `SweepFolder.trial` makes it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def attempt(self, attempt: int) -> Path:
        return self.path / f"attempt-{attempt:d}"

    def stream(self, attempt: int, stream: Stream) -> Path:
        return self.attempt(attempt) / STREAMS[stream]

    def outputs(self, attempt: int) -> Path:
        return self.attempt(attempt) / "outputs"

    def checkpoint(self, attempt: int, number: int) -> Path:
        return self.path / f"checkpoint-{attempt:d}-{number:d}.tar"

    def write(self, path: Path, offset: int, data: bytes) -> list[Path]:
        """Store a piece, and return what must be synced for it to last."""
        # Even if it exists: a first piece that comes again may not have been synced before.
        is_new = not offset or not path.exists()
        new = [*path.parents][: len(path.parts) - len(self.path.parts) + 2] if is_new else []
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
            file.seek(offset)
            file.write(data)
        return [path, *new]

    def drop_checkpoints(self, keep: Path | None = None) -> None:
        for path in self.path.glob("checkpoint-*"):
            if path != keep and not (keep and path.suffix == ".part"):
                path.unlink()

    def prune(self, attempts: int, checkpoints: bool) -> int:
        """Delete the outputs of the first `attempts`, and return the bytes freed."""
        paths = list(self.path.glob("checkpoint-*")) if checkpoints else []
        for outputs in map(self.outputs, range(1, attempts + 1)):
            paths += [outputs, staged(outputs), outputs.with_name(_DISCARDED)]
        freed = 0
        for path in filter(os.path.lexists, paths):
            freed += bytes_in(path)
            with contextlib.suppress(FileNotFoundError):
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()
        return freed

    def has_unfinished(self, attempt: int) -> bool:
        return os.path.exists(staged(self.outputs(attempt))) or any(self._half_checkpoints(attempt))

    def drop_unfinished(self, attempt: int) -> Path | None:
        """Give up the files that are still arriving. Return a folder that is left to remove."""
        for path in self._half_checkpoints(attempt):
            path.unlink()
        outputs = staged(self.outputs(attempt))
        try:
            return outputs.rename(outputs.with_name(_DISCARDED))
        except OSError:  # there are none, or a rename needs room too
            shutil.rmtree(outputs, ignore_errors=True)
            return None

    def _half_checkpoints(self, attempt: int) -> Iterator[Path]:
        return self.path.glob(f"checkpoint-{attempt:d}-*.part")

    def rows(self, attempt: int, stream: Stream) -> Iterator[Any]:
        """Read the whole lines of a stream of JSON."""
        return itertools.chain.from_iterable(rows for _, rows in self.blocks(attempt, stream))

    def blocks(self, attempt: int, stream: Stream) -> Iterator[tuple[bytes, list[Any]]]:
        """Read `rows` a block at a time, each as the text of a JSON list and as that list."""
        with (
            contextlib.suppress(FileNotFoundError),
            open(self.stream(attempt, stream), "rb") as file,
        ):
            while data := file.read(_BLOCK) + file.readline():
                lines = data[: max(0, data.rfind(b"\n"))]
                text = b"[%b]" % lines.replace(b"\n", b",")
                try:
                    rows = loads(text)
                except ValueError:  # a process was killed in the middle of a line
                    rows = [row for row in map(_row, lines.split(b"\n")) if row is not None]
                    text = _text(rows)
                if rows:
                    yield text, rows

    def report_texts(self, attempts: int) -> Iterator[bytes]:
        """Give `reports` as JSON lists. Those of one attempt are not encoded a second time."""
        if self.stream(attempts, "resumed").exists():
            reports = self.reports(attempts)
            while rows := list(itertools.islice(reports, _ROWS)):
                yield _text(rows)
        else:
            yield from (text for text, _ in self.blocks(attempts, "reports"))

    def reports(self, attempts: int) -> Iterator[Report]:
        """Join the reports of all attempts into one curve.

        An attempt that started from a checkpoint continues the curve from its own first step. Any
        other attempt that reported something replaces it.
        """
        chain: list[tuple[int, dict[str, float]]] = []
        # By metric, since a batch loss and an epoch's accuracy count steps differently.
        taken_over_at: dict[str, float] = {}
        origin = 0  # the attempt whose checkpoint the curve so far began at
        for attempt in range(attempts, 0, -1):
            chain.insert(0, (attempt, dict(taken_over_at)))
            began = attempt in (attempts, origin) or self.stream(attempt, "reports").exists()
            if began and not self.stream(attempt, "resumed").exists():
                break
            with contextlib.suppress(OSError, ValueError, KeyError):
                origin = json.loads(self.stream(attempt, "resumed").read_bytes())["attempt"]
            for step, _, metrics in self.rows(attempt, "reports"):
                for name in metrics:
                    taken_over_at[name] = min(step, taken_over_at.get(name, step))
        for attempt, ends in chain:
            for step, at, metrics in self.rows(attempt, "reports"):
                if ends:
                    metrics = {k: v for k, v in metrics.items() if step < ends.get(k, step + 1)}
                if metrics:
                    yield step, at, metrics

    def last_reported(self, attempts: int) -> dict[str, Any]:
        return {k: v for _, _, metrics in self.reports(attempts) for k, v in metrics.items()}


def staged(path: Path) -> Path:
    """Give the path at which a file or folder is assembled before it gets its name."""
    return path.with_name(f"{path.name}.part")


def size_of(path: Path) -> int:
    """Tell how much of a file is there: nothing, if it cannot be found."""
    try:
        return path.stat().st_size
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno in (errno.EIO, errno.ESTALE):
            raise  # the disk is in trouble, and the file may well be whole
        return 0


def bytes_in(path: Path) -> int:
    """Add up a file or a folder. Links are not followed, and what cannot be read is left out."""
    size, todo = 0, [str(path)]
    while todo:
        with contextlib.suppress(OSError):
            about = os.lstat(name := todo.pop())
            if stat.S_ISDIR(about.st_mode):
                todo += (f"{name}/{each}" for each in os.listdir(name))
            else:
                size += about.st_size
    return size


def _text(rows: list[Any]) -> bytes:
    return json.dumps(rows, separators=(",", ":")).encode()


def _row(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None
