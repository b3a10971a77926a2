"""Cancels a `gf.run` whose caller has died, since nobody would get its result."""

import asyncio
import contextlib
from dataclasses import dataclass

import psutil

from ...core import messages as m
from ...core.scheduling.pool_events import KeepingEnded
from ...store.lease import LeaseLost
from ..runner import Runner

_PATIENCE = 10  # reviews, a second apart. They are counted, so a stalled server blames no caller


@dataclass
class _Caller:
    """The process that waits for a call. Its `pid` is not known until it has asked for news."""

    pid: int | None = None
    silence: int = 0

    @property
    def is_gone(self) -> bool:
        """A silent caller may only be suspended, and one in a container has another pid here."""
        if self.silence < _PATIENCE:
            return False
        try:
            return self.pid is None or psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE
        except psutil.Error as error:
            return isinstance(error, psutil.NoSuchProcess)


class Callers:
    """Knows who waits for each call. `Farm` owns it, and its task runs only while anyone does."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._callers: dict[str, _Caller] = {}
        self._task: asyncio.Task[None] | None = None

    def __contains__(self, name: str) -> bool:
        return name in self._callers

    def expect(self, name: str, pid: int | None = None) -> None:
        """Note that a call has been opened, or with `pid` that its caller is there."""
        self._callers[name] = _Caller(pid)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._watch())

    def forget(self, name: str) -> None:
        self._callers.pop(name, None)

    def close(self) -> None:
        if self._task is not None:
            self._task.cancel()

    async def _watch(self) -> None:
        while self._callers:
            await asyncio.sleep(1)
            for name, caller in list(self._callers.items()):
                caller.silence += 1
                if caller.is_gone:
                    with contextlib.suppress(OSError, LeaseLost):  # the next review tries again
                        self._abandon(name)

    def _abandon(self, name: str) -> None:
        """Cancel the call, and once its trial has ended, keep no worker for another."""
        runner = self._runner
        entry = runner.sweeps.entries.get(name)
        if entry is not None and entry.sweep.is_active:
            runner.tell(m.Control(name, "cancel"))
            return
        if entry is not None and entry.sweep.state == "cancelled":
            runner.sweeps.handle(KeepingEnded(runner.controller_of(name).key))
        self.forget(name)
