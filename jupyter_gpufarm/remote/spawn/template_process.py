"""The agent's handle on one template."""

import asyncio
import os
import socket
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from ..job import Outcome, Runtime
from ..trial import environment
from . import exit_reasons
from .supervisor_handle import SupervisorHandle

START_SECONDS = 600.0  # importing PyTorch from a cold network disk takes minutes


class TemplateProcess:
    """Starts a template, and keeps its idle supervisors. `env` is called on another thread."""

    def __init__(self, runtime: Runtime, env: Callable[[], dict[str, str]]) -> None:
        self._runtime = runtime
        self._env = env
        self._process: subprocess.Popen[bytes] | None = None
        self._control: socket.socket | None = None
        self._idle_supervisors: list[SupervisorHandle] = []
        self._closed = False
        self._starting = asyncio.create_task(self._start())

    async def ready(self) -> Outcome | None:
        """Wait until it can fork and return None, or return the reason that it never will."""
        return await asyncio.shield(self._starting)

    @property
    def is_ready(self) -> bool:
        return self._starting.done() and self.usable

    @property
    def usable(self) -> bool:
        if not self._starting.done():
            return True
        has_died = self._process is not None and self._process.poll() is not None
        return self._control is not None and not has_died

    def take_supervisor(self) -> SupervisorHandle:
        """Return an idle supervisor or a new one. If the template is dead, its socket closes."""
        while self._idle_supervisors:
            if not (supervisor := self._idle_supervisors.pop()).is_gone:
                return supervisor
        line, supervisors_end = socket.socketpair()
        with supervisors_end, suppress(OSError):
            if self._control is not None:
                socket.send_fds(self._control, [b"k"], [supervisors_end.fileno()])
        return SupervisorHandle(line)

    def give_back(self, supervisor: SupervisorHandle) -> None:
        self._idle_supervisors.append(supervisor)

    def retire(self) -> None:
        """Make no more supervisors. Those with a trial finish it."""
        if self._control is not None:
            self._control.close()
            self._control = None

    def refuse(self) -> None:
        """Give up starting, if it hasn't yet."""
        self._closed = True

    async def close(self) -> None:
        self.refuse()
        if self._process is not None:
            self._process.kill()
        await self.ready()
        await self._end()
        for supervisor in self._idle_supervisors:
            await supervisor.close()

    async def _end(self) -> None:
        self.retire()
        if self._process is not None:
            self._process.kill()
            await asyncio.to_thread(self._process.wait)

    async def _start(self) -> Outcome | None:
        if self._closed:
            return exit_reasons.stopped()
        try:
            failure = await self._try(self._runtime.start_method)
            if failure and self._runtime.imports and not self._closed:
                # A library may have crashed at import. A trial's own log will show which.
                failure = await self._try("exec")
        except (OSError, ValueError) as error:
            return exit_reasons.not_started(f"{self._runtime.python} can't be run ({error}).")
        return exit_reasons.stopped() if self._closed else failure

    async def _try(self, method: str) -> Outcome | None:
        ours, theirs = socket.socketpair()
        ours.setblocking(False)
        with ours, theirs, await asyncio.to_thread(tempfile.TemporaryFile) as output:
            self._process = await asyncio.to_thread(self._spawn, method, theirs, output)
            theirs.close()
            reason = "it ended without a word"
            try:
                async with asyncio.timeout(START_SECONDS):
                    if not self._closed and await asyncio.get_running_loop().sock_recv(ours, 16):
                        self._control = ours.dup()
                        return None
            except TimeoutError:
                reason = f"it was not ready after {START_SECONDS:.0f} s"
            await self._end()
            text = await asyncio.to_thread(_tail, output)
        reason = text.splitlines()[-1].rstrip(".") if text else reason
        return exit_reasons.not_started(
            f"{self._runtime.python} failed ({reason}). Check that Python in the workers' image.",
            text or None,
        )

    def _spawn(
        self, method: str, line: socket.socket, output: IO[bytes]
    ) -> subprocess.Popen[bytes]:
        arguments = str(line.fileno()), method, *self._runtime.imports
        return subprocess.Popen(
            environment.python_command(self._runtime.python, "spawn.template", *arguments),
            env=self._env(),
            cwd="/",  # the worker's own may be deleted, or hold modules of any name
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[line.fileno()],
            start_new_session=True,
        )


def _tail(output: IO[bytes]) -> str:
    output.seek(max(0, output.seek(0, os.SEEK_END) - 4000))
    return output.read().decode(errors="replace").strip()
