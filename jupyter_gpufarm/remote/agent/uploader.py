"""Sends what an attempt made off the worker: to `storage`, or else through the relay."""

import asyncio
import contextlib
import json
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

from .. import storage
from ..job import AttemptFolder, Runtime
from ..storage import Step, StorageError
from ..wire import protocol
from ..wire.protocol import CHUNK, STREAMS, Checkpoint, Ended, Event, Order, Stream
from .blobs import sha256_of
from .resources import Resources
from .tails import LOG_LIMIT, Tail, masked

WINDOW = 8 * CHUNK  # what may wait in the outbox; the rest waits on this worker's disk
_TIMEOUT = 120.0
_MAY_HOLD_SECRETS: Final = (
    "error",
    "cause",
    "traceback",
    "frames",
    "warnings",
    "metrics",
    "evidence",
)


class Uploader:
    """Sends one attempt's events and files, and fetches what earlier attempts stored."""

    def __init__(
        self, order: Order, folder: AttemptFolder, runtime: Runtime, resources: Resources
    ) -> None:
        self.secrets = [order["env"][name] for name in order["secrets"]]
        self.tails: dict[Stream, Tail] = {
            "resumed": Tail(folder.resumed),
            "live": Tail(folder.live),  # before the log, in which its lines have their places
            "log": Tail(folder.log, LOG_LIMIT, self.secrets),
            "reports": Tail(folder.reports),
            "gpu": Tail(folder.gpu),
        }
        self.warnings: list[str] = []
        self.url = order["storage"] and f"{order['storage']}/{order['trial']}"
        self._order, self._key, self._attempt = order, order["key"], order["attempt"]
        self._folder, self._runtime, self._outbox = folder, runtime, resources.outbox
        self._helpers = resources.storage
        self._checkpoints = 0
        self._stored: list[str] = []  # the files of checkpoints that are in `storage`

    async def send(self, event: Event, data: bytes = b"") -> None:
        """Put an event in the outbox. One with data waits for room first."""
        while data and not await self._outbox.until(lambda: self._outbox.size < WINDOW, 60):
            pass
        self._outbox.put(self._masked(event) if event["type"] == "ended" else event, data)

    async def flush(self, final: bool = False) -> None:
        for name, tail in self.tails.items():
            for offset, data in tail.pieces(final):
                await self.send(
                    {"type": "stream", "key": self._key, "stream": name, "offset": offset}, data
                )

    async def fetch_result(self) -> Ended | None:
        """Download a result of this revision that was done without the server hearing."""
        earlier = range(self._attempt - 1, 0, -1)
        files = {attempt: self._folder.root / f"result-{attempt}" for attempt in earlier}
        await self._store([["get", f"attempt-{n}/result.json", str(p)] for n, p in files.items()])
        for attempt, file in files.items():
            with contextlib.suppress(OSError, ValueError):
                ended: Ended = json.loads(file.read_bytes())
                revision = ended["ran"].get("revision", 1) if "ran" in ended else 1
                if ended["outcome"] == "done" and revision == self._order["revision"]:
                    paths = {STREAMS[name]: str(tail.path) for name, tail in self.tails.items()}
                    await self._store(
                        [["get", f"attempt-{attempt}/{n}", p] for n, p in paths.items()]
                    )
                    return {**ended, "key": self._key, "outputs_of": attempt}
        return None

    async def fetch_checkpoint(self, archive: Path) -> Checkpoint | None:
        """Download this code's newest whole checkpoint in `storage`, and return its description."""
        [names] = await self._store([["list", ""]])
        self._stored = [name for name in names if name.startswith("checkpoint-")]
        found = [(int(m[1]), int(m[2])) for m in map(storage.CHECKPOINT.fullmatch, names) if m]
        marker = archive.with_suffix(".json")
        for attempt, number in sorted(found, reverse=True):
            stem = f"checkpoint-{attempt}-{number}"
            steps = [["get", f"{stem}.json", str(marker)], ["get", f"{stem}.tar", str(archive)]]
            if all(await self._store(steps, 3600)) and marker.read_bytes().endswith(b"}"):
                fields = json.loads(marker.read_bytes()) | {"stored": True}
                if fields.pop("code_from", 1) != self._order["code_from"]:
                    continue
                described: Checkpoint = fields
                if described["sha256"] == await asyncio.to_thread(sha256_of, archive):
                    return described
        return None

    async def send_checkpoint(self, archive: Path, step: int, is_final: bool) -> None:
        self._checkpoints += 1
        number = self._checkpoints
        saved: protocol.CheckpointSaved = {
            "type": "checkpoint",
            "key": self._key,
            "attempt": self._attempt,
            "number": number,
            "step": step,
            "sha256": await asyncio.to_thread(sha256_of, archive),
            "bytes": archive.stat().st_size,
            "stored": False,
        }
        await self.flush()  # the curve up to here must not be lost while the checkpoint is kept
        stem = f"checkpoint-{self._attempt}-{number}"
        marker = {**saved, "code_from": self._order["code_from"]}
        # Write the marker last, and only then remove the older checkpoints.
        steps = [
            *self._stream_steps("resumed", "reports"),
            ["put", str(archive), f"{stem}.tar"],
            ["seal", self._as_file(marker, "type", "key", "stored"), f"{stem}.json"],
            *(["remove", name] for name in sorted(self._stored)),
        ]
        if stored := await self._try_to_store(steps):
            self._stored = [f"{stem}.json", f"{stem}.tar"]
        else:
            piece: protocol.CheckpointPiece = {
                "type": "checkpoint_piece",
                "key": self._key,
                "number": number,
                "offset": 0,
                "sha256": saved["sha256"],
                "bytes": saved["bytes"],
                "is_final": is_final,
            }
            await self._send_file(piece, archive)
        await self.send({**saved, "stored": stored})

    async def send_result(self, ended: Ended, outputs: dict[str, Path]) -> None:
        place = f"attempt-{self._attempt}"
        ended = {**ended, "files": len(outputs)}
        steps = [["put", str(path), f"{place}/outputs/{name}"] for name, path in outputs.items()]
        stored = False
        if self.url and ended["outcome"] in ("done", "failed"):
            # `result.json` lets a later server pick this up even if the cluster is gone by then.
            worker, devices = self._order["worker"], self._order["devices"]
            ran = protocol.Ran(worker=worker, devices=devices, until=time.time())
            ran["revision"] = self._order["revision"]
            result = self._as_file({**self._masked(ended), "stored": True, "ran": ran}, "key")
            log = await asyncio.to_thread(self._log_as_sent)
            steps += self._stream_steps("resumed", "reports", "gpu")
            steps += [["put", log, f"{place}/{STREAMS['log']}"]]
            steps += [["seal", result, f"{place}/result.json"]]
            if ended["outcome"] == "done":
                steps += [["remove", name] for name in sorted(self._stored)]
            stored = await self._try_to_store(steps)
        for name, path in {} if stored else outputs.items():
            await self._send_file(
                {"type": "output_piece", "key": self._key, "name": name, "offset": 0}, path
            )
        await self.flush(final=True)
        await self.send({**ended, "stored": stored, "warnings": ended["warnings"] + self.warnings})

    def _masked(self, ended: Ended) -> Ended:
        def mask(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: mask(item) for name, item in value.items()}
            if isinstance(value, str):
                return masked(value.encode(errors="replace"), self.secrets).decode()
            return list(map(mask, value)) if isinstance(value, list) else value

        ended = ended.copy()
        for name in _MAY_HOLD_SECRETS:
            if name in ended:
                ended[name] = mask(ended[name])
        if "json" in ended.get("result", {}):  # the trial's process has masked its pickles
            ended["result"] = mask(ended["result"])
        return ended

    async def _send_file(
        self, piece: protocol.CheckpointPiece | protocol.OutputPiece, path: Path
    ) -> None:
        with open(path, "rb") as file:
            for offset in range(0, os.fstat(file.fileno()).st_size or 1, CHUNK):
                piece["offset"] = offset
                await self.send(piece, await asyncio.to_thread(file.read, CHUNK))

    def _stream_steps(self, *names: Stream) -> list[Step]:
        return [
            ["put", str(self.tails[name].path), f"attempt-{self._attempt}/{STREAMS[name]}"]
            for name in names
            if self.tails[name].size()
        ]

    def _log_as_sent(self) -> str:
        with open(self._folder.root / "log.sent", "wb") as file:
            log = Tail(self.tails["log"].path, LOG_LIMIT, self.secrets)
            for _, data in log.pieces(final=True):
                file.write(data)
        return file.name

    def _as_file(self, event: Mapping[str, object], *without: str) -> str:
        path = self._folder.root / "marker.json"
        if self.url:
            path.write_text(json.dumps({k: v for k, v in event.items() if k not in without}))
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
        return await self._helpers.run(runtime.python, dict(runtime.env), self.url, steps, timeout)
