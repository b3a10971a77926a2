"""The worker plugin: it takes orders from the relay, and has events for it to collect."""

from __future__ import annotations

import asyncio
import itertools
import os
import platform
import shutil
import socket
import sys
import time
from pathlib import Path
from typing import Any

from ..gpu import devices
from ..job import AttemptFolder, Runtime
from ..ranks.follower import Follower
from ..ranks.leader import Leader
from ..spawn.launcher import Launcher
from ..wire import protocol, transport
from ..wire.outbox import Outbox
from ..wire.protocol import Body, Message, RemoteError
from . import allocation, telemetry
from .attempt import GRACE, Attempt
from .blobs import Blobs
from .packages import Packages
from .shared_gpus import Neighbours
from .uploader import WINDOW
from .workspace import Workspace

_DISCOVERY = 60.0


def install(worker: Any, root: Path) -> None:
    agent = Agent(root, worker)
    worker.handlers[protocol.HANDLER] = transport.handler(agent.answer)
    worker.plugins[protocol.HANDLER] = agent  # only so that Dask calls `teardown`


class Agent:
    def __init__(self, root: Path, worker: Any) -> None:
        self._root, self._worker, self._cores = root, worker, allocation.cores(worker)
        self._outbox = Outbox(2 * WINDOW)
        self._blobs = Blobs(root / "blobs")
        self._launcher = Launcher(root / "bundle")
        self._packages = Packages(root / "packages")
        self._neighbours = Neighbours(self._outbox)
        self._gpus: dict[str, devices.Device] = {}
        self._attempts: dict[str, tuple[Attempt, asyncio.Task[None]]] = {}
        self._seen: set[str] = set()  # so that an order which comes again is not carried out again
        self._spare: list[Workspace] = []
        self._numbers = itertools.count()
        self._closing = False
        self._sampler = asyncio.create_task(self._announce_and_sample())
        allocation.close_at_sigterm(worker, self._give_up_trials)

    async def answer(self, message: Message) -> Message:
        body = message.body
        match body["call"]:
            case "take":
                self._start_all(body["starts"])
                for attempt, _ in self._attempts.values():
                    attempt.attended = body["attended"]
                reply = await self._outbox.take(body["after"], body["after"])
                return Message({**reply.body, "busy": bool(self._attempts)}, reply.data)
            case "missing":
                missing = [blob for blob in body["blobs"] if not self._blobs.path(blob).exists()]
                return Message({"blobs": [] if body["key"] in self._seen else missing})
            case "put":
                piece = body["sha256"], body["offset"], message.data, body["last"]
                try:
                    await asyncio.to_thread(self._blobs.put, *piece)
                except (OSError, RemoteError) as error:
                    return Message({"failed": str(error)})
            case "start":
                try:
                    self._start(body)
                except Exception as error:  # the same order would fail the same way for ever
                    return Message({"failed": repr(error)})
            case "starts":
                self._start_all(body["starts"])
            case "kill":
                self._kill(body["key"])
            case "withdraw":
                self._refuse(body["key"], "cancelled")
            case "keep_only":
                await self._abandon([key for key in self._attempts if key not in body["keys"]])
            case "part":
                part = self._attempts.get(body["key"], [None])[0]
                if not isinstance(part, Follower):
                    raise RemoteError("This worker has no part in that attempt.")
                return await part.answer(body)
            case "status":
                processes = (attempt.process for attempt, _ in self._attempts.values())
                return Message({"computing": any(p and not p.ended.done() for p in processes)})
        return Message({})

    async def teardown(self, worker: Any) -> None:
        """The worker is closing, perhaps because its node is. Save what can be saved."""
        self._closing = True
        self._sampler.cancel()
        self._outbox.put({"type": "leaving"})
        deadline = time.monotonic() + GRACE + 2.5
        if self._attempts:
            for attempt, _ in self._attempts.values():
                attempt.stop("lost")
            tasks = [task for _, task in self._attempts.values()]
            await asyncio.wait(tasks, timeout=deadline - time.monotonic())
            await self._outbox.until(lambda: not self._outbox.size, deadline - time.monotonic())
        self._packages.close()
        await self._launcher.close()
        shutil.rmtree(self._root, ignore_errors=True)

    def _give_up_trials(self) -> None:
        self._closing = True
        self._outbox.put({"type": "leaving"})
        for attempt, _ in self._attempts.values():
            attempt.stop("lost")

    def _start_all(self, orders: list[Body]) -> None:
        """Nobody waits for an answer to these, so a failure is the end of the attempt."""
        for order in orders:
            try:
                self._start(order)
            except Exception as error:
                text = f"It could not be handed to the worker: {error!r}."
                self._refuse(order["key"], "failed", error=text)

    def _start(self, order: Body) -> None:
        key = order["key"]
        if self._closing:
            self._refuse(key, "lost")
        if key in self._seen:
            return
        python = order["python"]
        runtime = Runtime(
            python=python if python and os.access(python, os.X_OK) else sys.executable,
            imports=tuple(order["imports"]),
            env=tuple(sorted(order["env"].items())),
            threads=max(1, int(self._cores * order["cpu_share"] + 1e-6)),
            start_method=order["start_method"],
        )
        gpus = [self._gpus[name] for name in order["devices"] if order["use_gpus"]]
        place = self._workspace()
        if not order["launcher"]:
            attempt = Attempt(order, place, runtime, gpus, self._outbox)
        elif order["node"]:
            attempt = Follower(order, place, runtime, gpus, self._worker.ip)
        else:
            attempt = Leader(order, place, runtime, gpus, self._outbox, self._worker)
        # A trial that has lost its first worker is over for the server before its other parts know.
        stale = [
            key
            for key, (other, _) in self._attempts.items()
            if other.order["launcher"] and set(other.order["devices"]) & set(order["devices"])
        ]
        task = asyncio.create_task(self._run(attempt, place, stale))
        self._seen.add(key)
        self._attempts[key] = attempt, task
        task.add_done_callback(lambda _: self._attempts.pop(key))

    def _workspace(self) -> Workspace:
        while True:
            folder = AttemptFolder(self._root / f"attempt-{next(self._numbers)}")
            if not self._spare:
                return Workspace(folder)
            if (spare := self._spare.pop()).renew(folder):
                return spare
            spare.remove()

    async def _run(self, attempt: Attempt, place: Workspace, stale: list[str]) -> None:
        await self._abandon(stale)
        attempt.hold = self._neighbours.hold
        await attempt.run(self._launcher, self._blobs, self._packages)
        if attempt.left_no_trace:
            self._spare.append(place)

    def _kill(self, key: str) -> None:
        if key in self._attempts:
            self._attempts[key][0].stop("cancelled")
        self._refuse(key, "cancelled")

    def _refuse(self, key: str, outcome: str, **why: str) -> None:
        if key not in self._seen:
            self._seen.add(key)
            ended = {"type": "ended", "key": key, "outcome": outcome, "warnings": []}
            self._outbox.put({**ended, **why})

    async def _abandon(self, keys: list[str]) -> None:
        found = [self._attempts[key] for key in keys if key in self._attempts]
        for attempt, _ in found:
            attempt.abandon()
        if found:
            await asyncio.wait([task for _, task in found], timeout=GRACE + 5)

    async def _announce_and_sample(self) -> None:
        joined = {"type": "joined", "host": socket.gethostname()}
        joined |= await asyncio.to_thread(allocation.about, self._worker)
        try:
            found = await asyncio.wait_for(asyncio.to_thread(devices.discover), _DISCOVERY)
        except TimeoutError:
            self._outbox.put({**joined, "problem": "The GPU driver of a worker does not answer."})
            return
        self._gpus = {gpu.id: gpu for gpu in found}
        gpus = [{"id": gpu.id, "model": gpu.model, "number": gpu.number} for gpu in found]
        joined |= await self._neighbours.look(found)
        self._outbox.put({**joined, "python": platform.python_version(), "gpus": gpus})
        while True:
            attempts = [attempt for attempt, _ in self._attempts.values()]
            sample = await asyncio.to_thread(telemetry.look, self._gpus, attempts)
            sample |= await self._neighbours.look(found)
            if self._outbox.size < 2 * WINDOW:  # old samples are worth nothing
                self._outbox.put(sample)
            await asyncio.sleep(telemetry.PERIOD)
