"""Getting what an attempt made off the worker: to `storage`, or else through the relay."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import re
from pathlib import Path
from typing import Any

from .. import storage
from ..job import AttemptFolder, Runtime
from ..storage import Step, StorageError
from ..wire.outbox import Outbox
from ..wire.protocol import CHUNK, STREAMS, Body
from .blobs import sha256_of
from .tails import LOG_LIMIT, Tail, masked

WINDOW = 8 * CHUNK  # what may wait in the outbox; the rest waits on this worker's disk
_TIMEOUT = 120.0
_TEXTS = ("error", "cause", "traceback", "warnings", "metrics", "evidence")
_MARKER = re.compile(r"checkpoint-(\d+)-(\d+)\.json")


class Uploader:
    def __init__(self, order: Body, folder: AttemptFolder, runtime: Runtime, outbox: Outbox):
        self._secrets = [order["env"][name] for name in order["secrets"]]
        self.tails = {
            "resumed": Tail(folder.resumed),
            "log": Tail(folder.log, LOG_LIMIT, self._secrets),
            "reports": Tail(folder.reports),
            "gpu": Tail(folder.gpu),
        }
        self.warnings: list[str] = []
        self.url: str | None = order["storage"]  # the place of this trial
        self._key, self._attempt = order["key"], order["attempt"]
        self._folder, self._runtime, self._outbox = folder, runtime, outbox
        self._checkpoints = 0
        self._stored: list[str] = []  # the files of checkpoints that are in `storage`

    async def send(self, body: Body, data: bytes = b"") -> None:
        while data and not await self._outbox.until(lambda: self._outbox.size < WINDOW, 60):
            pass
        self._outbox.put({**self._masked(body), "key": self._key}, data)

    async def flush(self, final: bool = False) -> None:
        for name, tail in self.tails.items():
            for offset, data in tail.pieces(final):
                await self.send({"type": "stream", "stream": name, "offset": offset}, data)

    async def fetch_result(self) -> Body | None:
        """The `ended` of an earlier attempt that was done though the server never heard of it."""
        earlier = range(self._attempt - 1, 0, -1)
        files = {attempt: self._folder.root / f"result-{attempt}" for attempt in earlier}
        await self._store([["get", f"attempt-{n}/result.json", str(p)] for n, p in files.items()])
        for attempt, file in files.items():
            with contextlib.suppress(OSError, ValueError):
                ended = json.loads(file.read_bytes())
                if ended["outcome"] == "done":
                    paths = {STREAMS[name]: str(tail.path) for name, tail in self.tails.items()}
                    await self._store(
                        [["get", f"attempt-{attempt}/{n}", p] for n, p in paths.items()]
                    )
                    return {**ended, "outputs_of": attempt}
        return None

    async def fetch_checkpoint(self, archive: Path) -> Body | None:
        """Download the newest whole checkpoint in `storage`, and give its description."""
        [names] = await self._store([["list", ""]])
        self._stored = [name for name in names if name.startswith("checkpoint-")]
        found = [(int(m[1]), int(m[2])) for m in map(_MARKER.fullmatch, names) if m]
        marker = archive.with_suffix(".json")
        for attempt, number in sorted(found, reverse=True):
            stem = f"checkpoint-{attempt}-{number}"
            steps = [["get", f"{stem}.json", str(marker)], ["get", f"{stem}.tar", str(archive)]]
            if all(await self._store(steps, 3600)) and marker.read_bytes().endswith(b"}"):
                described: Body = json.loads(marker.read_bytes())
                if described["sha256"] == await asyncio.to_thread(sha256_of, archive):
                    return described
        return None

    async def send_checkpoint(self, archive: Path, step: int) -> None:
        self._checkpoints += 1
        number = self._checkpoints
        digest = await asyncio.to_thread(sha256_of, archive)
        about = {"number": number, "step": step, "sha256": digest, "bytes": archive.stat().st_size}
        about["attempt"] = self._attempt
        await self.flush()  # the curve up to here must not be lost while the checkpoint is kept
        stem = f"checkpoint-{self._attempt}-{number}"
        # The marker goes last, and only then the checkpoints before it.
        steps = [
            *self._stream_steps("resumed", "reports"),
            ["put", str(archive), f"{stem}.tar"],
            ["put", self._as_file(about), f"{stem}.json"],
            *(["remove", name] for name in sorted(self._stored)),
        ]
        if stored := await self._try_to_store(steps):
            self._stored = [f"{stem}.json", f"{stem}.tar"]
        else:
            await self._send_file({"type": "checkpoint_piece", "number": number}, archive)
        await self.send({"type": "checkpoint", **about, "stored": stored})

    async def send_bare_result(self, ended: Body) -> None:
        await self.send({**ended, "type": "ended", "files": 0, "stored": False})

    async def send_result(self, ended: Body, outputs: dict[str, Path]) -> None:
        place = f"attempt-{self._attempt}"
        ended = {**ended, "type": "ended", "files": len(outputs)}
        steps = [["put", str(path), f"{place}/outputs/{name}"] for name, path in outputs.items()]
        stored = False
        if self.url and ended["outcome"] in ("done", "failed"):
            # `result.json` lets a later server pick this up even if the cluster is gone by then.
            result = self._as_file({**self._masked(ended), "stored": True})
            log = await asyncio.to_thread(self._log_as_sent)
            steps += self._stream_steps("resumed", "reports", "gpu")
            steps += [["put", log, f"{place}/{STREAMS['log']}"]]
            steps += [["put", result, f"{place}/result.json"]]
            if ended["outcome"] == "done":
                steps += [["remove", name] for name in sorted(self._stored)]
            stored = await self._try_to_store(steps)
        for name, path in {} if stored else outputs.items():
            await self._send_file({"type": "output_piece", "name": name}, path)
        await self.flush(final=True)
        await self.send({**ended, "stored": stored, "warnings": ended["warnings"] + self.warnings})

    def _masked(self, body: Body) -> Body:
        def mask(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: mask(item) for name, item in value.items()}
            if isinstance(value, str):
                return masked(value.encode(errors="replace"), self._secrets).decode()
            return list(map(mask, value)) if isinstance(value, list) else value

        return {**body, **{name: mask(body[name]) for name in _TEXTS if name in body}}

    async def _send_file(self, body: Body, path: Path) -> None:
        with open(path, "rb") as file:
            for offset in range(0, os.fstat(file.fileno()).st_size or 1, CHUNK):
                data = await asyncio.to_thread(file.read, CHUNK)
                await self.send({**body, "offset": offset}, data)

    def _stream_steps(self, *names: str) -> list[Step]:
        return [
            ["put", str(self.tails[name].path), f"attempt-{self._attempt}/{STREAMS[name]}"]
            for name in names
            if self.tails[name].size()
        ]

    def _log_as_sent(self) -> str:
        with open(self._folder.root / "log.sent", "wb") as file:
            log = Tail(self.tails["log"].path, LOG_LIMIT, self._secrets)
            for _, data in log.pieces(final=True):
                file.write(data)
        return file.name

    def _as_file(self, body: Body) -> str:
        path = self._folder.root / "marker.json"
        if self.url:
            path.write_text(json.dumps(body))
        return str(path)

    async def _try_to_store(self, steps: list[Step]) -> bool:
        try:
            if self.url is not None:
                await self._store([["check", self.url.rpartition("/")[0]], *steps])
            return self.url is not None
        except StorageError as error:
            warning = f"A worker could not write to `storage` ({error}), so it sent files here."
            self.warnings = [warning]
            return False

    async def _store(self, steps: list[Step], timeout: float = _TIMEOUT) -> list[list[str]]:
        assert self.url is not None
        runtime = self._runtime
        return await storage.run(runtime.python, dict(runtime.env), self.url, steps, timeout)
