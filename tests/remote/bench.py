"""A launcher on a loop of its own, so that tests drive real trials from plain functions."""

from __future__ import annotations

import asyncio
import itertools
import json
import sys
import textwrap
import threading
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from jupyter_gpufarm.capture.functions.snapshot import snapshot
from jupyter_gpufarm.remote.job import AttemptFolder, Job, Outcome, Runtime
from jupyter_gpufarm.remote.spawn.launcher import Launcher
from jupyter_gpufarm.remote.spawn.trial_process import TrialProcess
from tests.standins.image import OFFLINE

CHECKOUT = Path(__file__).parents[2]
PLAIN = Runtime(sys.executable)
# Use this one wherever a trial needs PyTorch: another would take seconds to start its own template.
TORCH = Runtime(
    sys.executable,
    imports=("numpy", "torch", "sklearn", "pandas"),
    threads=2,
    env=(*OFFLINE.items(), ("KERAS_BACKEND", "torch")),
)
EXEC = Runtime(sys.executable, start_method="exec")
TIMEOUT = 120


def until(condition: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@dataclass
class Attempt:
    bench: Bench
    folder: AttemptFolder
    process: TrialProcess

    @property
    def outcome(self) -> Outcome:
        return self.bench.call(self.process.wait())

    @property
    def metrics(self) -> dict[str, Any]:
        """What a trial returned, which must have succeeded."""
        assert self.outcome.error is None, self.log
        return self.outcome.metrics

    @property
    def log(self) -> str:
        return self.folder.log.read_text() if self.folder.log.exists() else ""

    @property
    def reports(self) -> list[Any]:
        return [json.loads(line) for line in self.folder.reports.read_text().splitlines()]

    def says(self, word: str) -> Attempt:
        until(lambda: word in self.log or self.process.ended.done())
        assert word in self.log, self.outcome
        return self

    def terminate(self, grace: float) -> None:
        self.bench.loop.call_soon_threadsafe(self.process.terminate, grace)


class Bench:
    def __init__(self, root: Path, bundle: Path = CHECKOUT) -> None:
        self.root = root
        self.launcher = Launcher(bundle)
        self.loop = asyncio.new_event_loop()
        self._numbers = itertools.count()
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()

    def call(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(TIMEOUT)

    def job(self, source: str, *, files: dict[str, str] | None = None, **fields: Any) -> Job:
        """A job for the function `train` of `source`, which is run as a notebook's cell is."""
        folder = AttemptFolder(self.root / f"attempt-{next(self._numbers)}")
        for path in (folder.work, folder.outputs, folder.checkpoint):
            path.mkdir(parents=True)
        for name, text in (files or {}).items():
            (folder.work / name).write_text(text)
        cell = {"__name__": "__main__"}
        exec(compile(_cell(source), "<cell>", "exec"), cell)
        staging = self.root / "blobs"
        code = snapshot(cell["train"], staging, objects=fields.pop("objects", {}))
        payload = {name: str(staging / blob.sha256) for name, blob in code.payload.items()}
        defaults = {"trial": "t1", "attempt": 1, "params": {}, "seed": 0, "devices": []}
        fields = {**defaults, "pass_seed": False, **fields}
        return Job(folder=str(folder.root), payload=payload, **fields)

    def start(self, source: str, runtime: Runtime = PLAIN, **fields: Any) -> Attempt:
        job = self.job(source, **fields)
        process = self.call(self.launcher.start(runtime, job))
        return Attempt(self, AttemptFolder(Path(job.folder)), process)

    def run(self, source: str, runtime: Runtime = PLAIN, **fields: Any) -> Attempt:
        attempt = self.start(source, runtime, **fields)
        self.call(attempt.process.wait())
        return attempt

    def close(self) -> None:
        self.call(self.launcher.close())
        self.call(self.loop.shutdown_default_executor())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()


def _cell(source: str) -> str:
    """Statements with no `train` among them are its body."""
    text = textwrap.dedent(source)
    return text if "def train(" in text else "def train():\n" + textwrap.indent(text, "    ")
