"""The agent's handle on one trial and everything that it starts."""

from __future__ import annotations

import asyncio
import json
import pickle
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..job import AttemptFolder, Job, Outcome
from ..trial import environment
from . import exit_reasons, process_tree, strays
from .supervisor_handle import SupervisorHandle
from .template_process import TemplateProcess

_UNREAD = 0.05  # how long an answer may wait for room in its socket
SETTLED = 0.5  # by then the trials that started with this one no longer need the CPU for it


class TrialProcess:
    """Made by `Launcher.start`. `replace` gives another template if this one turns out dead."""

    def __init__(
        self, job: Job, template: TemplateProcess, replace: Callable[[], TemplateProcess]
    ) -> None:
        self._job = job
        self._grace: float | None = None
        self._supervisor: SupervisorHandle | None = None
        self.ended = asyncio.create_task(self._run(template, replace))

    def terminate(self, grace: float) -> None:
        """SIGTERM to each of its processes, once, and SIGKILL `grace` seconds later."""
        if self._grace is not None and grace >= self._grace:
            return
        self._grace = grace
        if self._supervisor is not None:
            self._supervisor.end_trial(grace)

    def pids(self, among: list[process_tree.Process] | None = None) -> list[int]:
        """Its live processes, from any thread. Without `among`, this reads all of /proc."""
        supervisor = self._supervisor
        found = (
            process_tree.descendants(supervisor.pid, among=among)
            if supervisor and supervisor.pid
            else []
        )
        return found if self._supervisor is supervisor else []  # by now it may keep another trial

    async def wait(self) -> Outcome:
        """Return when all its processes are gone. Cancelling the wait leaves the trial running."""
        return await asyncio.shield(self.ended)

    async def _run(
        self, template: TemplateProcess, replace: Callable[[], TemplateProcess]
    ) -> Outcome:
        try:
            outcome = await self._run_on(template)
            if outcome is None:  # it died just as we asked, and nothing has run
                template.retire()
                outcome = await self._run_on(replace())
        except OSError as error:
            return exit_reasons.not_started(f"{error}.")
        return outcome or exit_reasons.not_started("its template was killed twice.")

    async def _run_on(self, template: TemplateProcess) -> Outcome | None:
        if failure := await template.ready():
            return Outcome(failure.error, failure.cause, failure.traceback)
        if self._grace is not None:
            outcome = exit_reasons.stopped()
            outcome.signal = int(signal.SIGTERM)
            return outcome
        began = time.monotonic()
        order = pickle.dumps((vars(self._job), environment.for_trial(self._job)), protocol=4)
        fork = template.take_fork()
        with fork.line:
            supervisor = self._supervisor = fork.supervisor
            exchange, ending = _Exchange(fork.line, order), {}
            ahead = asyncio.get_running_loop().call_later(SETTLED, template.fork_ahead)
            try:
                ending = await fork.ending
            finally:
                ahead.cancel()
                self._supervisor, heard = None, exchange.finish()
                if "status" in ending:
                    template.give_back(supervisor)
                else:
                    supervisor.drop()
        if not ending:
            if not heard or supervisor.pid is None:
                return None
            folder = AttemptFolder(Path(self._job.folder))
            await asyncio.to_thread(strays.kill_all, supervisor.pid, folder)
        outcome = _answer_in(heard) or exit_reasons.explain(
            ending, asked_to_stop=self._grace is not None
        )
        outcome.duration = time.monotonic() - began
        return outcome


class _Exchange:
    """Sends a trial its order and takes its answer. A short trial never wakes the loop for it."""

    def __init__(self, line: socket.socket, order: bytes) -> None:
        self._line, self._loop = line, asyncio.get_running_loop()
        self._unsent, self._heard = memoryview(order), bytearray()
        self._watched = False
        line.setblocking(False)
        self._timer = self._loop.call_later(_UNREAD, self._watch)
        self._send()

    def finish(self) -> bytearray:
        self._timer.cancel()
        self._receive()
        if self._watched:
            self._loop.remove_reader(self._line.fileno())
            self._loop.remove_writer(self._line.fileno())
        return self._heard

    def _watch(self) -> None:
        self._watched = True
        self._loop.add_reader(self._line.fileno(), self._receive)
        if self._unsent:
            self._loop.add_writer(self._line.fileno(), self._send)

    def _send(self) -> None:
        try:
            self._unsent = self._unsent[self._line.send(self._unsent) :]
            if self._unsent:
                return
            self._line.shutdown(socket.SHUT_WR)
        except BlockingIOError:
            return
        except OSError:
            pass  # its supervisor says how it ended
        if self._watched:
            self._loop.remove_writer(self._line.fileno())

    def _receive(self) -> None:
        try:
            while chunk := self._line.recv(65536):
                self._heard += chunk
        except BlockingIOError:
            return
        except OSError:
            pass
        if self._watched:
            self._loop.remove_reader(self._line.fileno())


def _answer_in(heard: bytearray) -> Outcome | None:
    """It is the second line. The first, which is empty, is the supervisor's sign of the fork."""
    with suppress(ValueError):
        _, answer, _ = heard.split(b"\n", 2)
        return Outcome(**json.loads(answer))
    return None
