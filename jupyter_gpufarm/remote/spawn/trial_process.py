"""The agent's handle on one trial and everything that it starts."""

import asyncio
import json
import os
import pickle
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..job import AttemptFolder, Job, Outcome
from ..trial import environment
from . import exit_reasons, process_tree
from .supervisor_handle import SupervisorHandle
from .template_process import TemplateProcess

_WATCH_AFTER = 0.05  # seconds; a trial that ends sooner never wakes the loop for its socket


class TrialProcess:
    """Runs a job in a fork of `template`, or of the one from `replace` if that one is dead."""

    def __init__(
        self, job: Job, template: TemplateProcess, replace: Callable[[], TemplateProcess]
    ) -> None:
        self._job = job
        self._grace: float | None = None
        self._supervisor: SupervisorHandle | None = None
        self.ended = asyncio.create_task(self._run(template, replace))

    def terminate(self, grace: float) -> None:
        """Send SIGTERM to each of its processes, once, and SIGKILL `grace` seconds later."""
        if self._grace is not None and grace >= self._grace:
            return
        self._grace = grace
        if self._supervisor is not None:
            self._supervisor.end_trial(grace)

    def pids(self, among: list[process_tree.Process] | None = None) -> list[int]:
        """List its live processes, from any thread. Without `among`, this reads all of /proc."""
        supervisor = self._supervisor
        if supervisor is None or supervisor.pid is None:
            return []
        found = process_tree.descendants(supervisor.pid, among=among)
        return found if self._supervisor is supervisor else []  # by now it may run another trial

    async def wait(self) -> Outcome:
        """Return when all its processes are gone. Cancelling the wait leaves the trial running."""
        return await asyncio.shield(self.ended)

    async def _run(
        self, template: TemplateProcess, replace: Callable[[], TemplateProcess]
    ) -> Outcome:
        try:
            outcome = await self._run_on(template)
            if outcome is None:  # the template died just as we asked, and nothing has run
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
        line, trials_end = socket.socketpair()
        with line:
            with trials_end:
                supervisor = self._supervisor = template.take_supervisor()
                running = supervisor.run(trials_end.fileno())
            exchange, ending = _Exchange(line, order), exit_reasons.ProcessEnd()
            try:
                ending = await running
            finally:
                self._supervisor, heard = None, exchange.finish()
                if "status" in ending:
                    template.give_back(supervisor)
                else:
                    supervisor.drop()
        if not ending:
            if not heard or supervisor.pid is None:
                return None
            await asyncio.to_thread(_kill_strays, supervisor.pid, self._folder())
        outcome = _answer_in(heard) or exit_reasons.explain(
            ending, asked_to_stop=self._grace is not None
        )
        if outcome.signal == signal.SIGABRT:
            with suppress(OSError):
                outcome = exit_reasons.after_abort(self._folder().log_end(32_000)) or outcome
        outcome.duration = time.monotonic() - began
        return outcome

    def _folder(self) -> AttemptFolder:
        return AttemptFolder(Path(self._job.folder))


class _Exchange:
    """Sends a trial its job and reads its answer, either of which may be too long for a socket."""

    def __init__(self, line: socket.socket, order: bytes) -> None:
        self._line, self._loop = line, asyncio.get_running_loop()
        self._unsent, self._heard = memoryview(order), bytearray()
        self._watched = False
        line.setblocking(False)
        self._timer = self._loop.call_later(_WATCH_AFTER, self._watch)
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
    """Parse the trial's answer. It follows the empty line that the supervisor writes first."""
    with suppress(ValueError):
        _, answer, _ = heard.split(b"\n", 2)
        return Outcome(**json.loads(answer))
    return None


def _kill_strays(supervisor: int, folder: AttemptFolder) -> None:
    """Kill what is left of a trial whose supervisor and template were both killed. Blocks."""
    while pids := [
        process.pid
        for process in process_tree.everyone()
        if process.alive and (process.session == supervisor or _belongs_to(folder, process.pid))
    ]:
        below = [pid for root in pids for pid in process_tree.descendants(root)]
        process_tree.send([*pids, *below], signal.SIGKILL)
        time.sleep(0.02)


def _belongs_to(folder: AttemptFolder, pid: int) -> bool:
    """Recognize a trial's fork by its standard output, and its new program by its variables."""
    with suppress(OSError):
        if os.readlink(f"/proc/{pid}/fd/1") == os.path.realpath(folder.log):
            return True
        with open(f"/proc/{pid}/environ", "rb") as file:
            return b"GPUFARM_REPORTS=" + bytes(folder.reports) in file.read().split(b"\0")
    return False
