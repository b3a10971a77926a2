"""Keeps as many jobs as are wanted. It lives in the scheduler, so it needs no server."""

import asyncio
import itertools
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...remote.wire.protocol import JobQueue
from ..base import BackendError
from .batch_commands import Commands, Listed, Refused
from .cluster_folder import ClusterFolder

_MAX_FAILED = 3  # rounds of jobs in a row that give no worker, after which we back off
_BACK_OFF = 60.0  # at first; it doubles
_LONGEST_BACK_OFF = 3600.0
_JOIN_TIMEOUT = 15 * 60.0  # that a running job may take to give a worker
_LONGEST_POLL = 30.0  # a site's controller is shared by all its users
_MEANINGS = {
    "Resources": "no node has room yet",
    "Priority": "other jobs come first",
    "PartitionDown": "the partition is down",
    "PartitionTimeLimit": "the walltime is over the partition's limit",
    "JobHeldUser": "held by you",
    "JobHeldAdmin": "held by an admin",
}


@dataclass
class _Job:
    """A job that we have submitted and still want."""

    rounds: int  # the pool's count at submission, so that jobs that fail together count once
    id: str = ""  # none yet while it is being submitted
    listed: Listed = field(default_factory=Listed)
    running_since: float | None = None
    connected: bool = False  # from then on it may have a trial, and is only ended by name
    ready: bool = False  # the scheduler has reached its worker


class JobPool:
    """Submits and cancels jobs to match `count`. The relay sets that, and reads `report`."""

    def __init__(
        self,
        title: str,
        folder: ClusterFolder,
        commands: Commands,
        make_job: Callable[[str], Any],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.count = 0
        self._title, self._folder, self._commands = title, folder, commands
        self._make_job, self._clock = make_job, clock
        self._names = (f"job-{number}" for number in itertools.count(1))
        self._jobs: dict[str, _Job] = {}  # by the name of the worker
        self._to_cancel: dict[str, str] = {}  # the name of each job, by its id
        self._failed_rounds = 0
        self._failure: str | None = None  # of the last job that gave no worker
        self._trouble: str | None = None  # with reaching the batch system
        self._changed = self._poll_at = self._submit_at = self._retry_at = 0.0
        self._may_have_strays = False

    def connect(self, name: str) -> bool:
        """Note that a worker has connected, and say whether it is one that we wait for."""
        if job := self._jobs.get(name):
            job.connected = True
        return job is not None

    def reach(self, name: str) -> None:
        if job := self._jobs.get(name):
            job.ready, self._failed_rounds, self._failure, self._submit_at = True, 0, None, 0.0

    def lose(self, name: str) -> None:
        """Cancel what is left of a job whose worker has gone."""
        if name in self._jobs and not self._jobs[name].ready:
            self._give_up_on(name, "lost its worker before the scheduler could reach it")
        self.release(name)

    def release(self, name: str) -> None:
        if (job := self._jobs.pop(name, None)) and job.id:
            self._to_cancel[job.id] = name

    def report(self) -> JobQueue:
        """Say what we wait for, and which failure keeps us from asking for more."""
        awaited = [job.listed for job in self._jobs.values() if job.id and not job.ready]
        states = Counter(map(_state, awaited))
        parts = [f"{n} job{'s' * (n > 1)} {state}" for state, n in states.most_common()]
        summary = f"{self._title} has {', '.join(parts)}." if parts else None
        return {
            "waiting": " ".join(filter(None, (summary, self._trouble, self._failure))) or None,
            "failure": self._failure if self._failed_rounds >= _MAX_FAILED else None,
            "jobs": len(self._jobs),
        }

    async def reconcile(self) -> None:
        """Take the next step. This is called a few times a second."""
        if self._clock() < self._retry_at:
            return
        try:
            awaited = any(not job.ready for job in self._jobs.values())
            if (awaited or self._may_have_strays) and self._clock() >= self._poll_at:
                await self._poll()
            await self._cancel_surplus()
            if len(self._jobs) < self.count and self._clock() >= self._submit_at:
                await self._submit()
        except (BackendError, OSError) as error:
            self._trouble, self._retry_at = str(error), self._clock() + 5

    async def _poll(self) -> None:
        awaited = {name: job for name, job in self._jobs.items() if not job.ready}
        listed = await self._commands.list_jobs([job.id for job in awaited.values()])
        now = self._clock()
        self._poll_at = now + min(1 + (now - self._changed) / 10, _LONGEST_POLL)
        for stray in listed.keys() - {job.id for job in self._jobs.values()}:
            self._to_cancel.setdefault(stray, "")
        self._may_have_strays = False
        if len(self._jobs) >= self.count:
            self._trouble = None
        for name, job in awaited.items():
            if job.ready or name not in self._jobs:
                continue
            if job.id not in listed:
                self._give_up_on(name, "ended before its worker came")
                continue
            job.listed = listed[job.id]
            if job.listed.running or self._folder.started(name).exists():
                job.listed = Listed(running=True)
                job.running_since = job.running_since or now
                if now - job.running_since > _JOIN_TIMEOUT:
                    what = f"ran for {_JOIN_TIMEOUT / 60:.0f} min and gave no worker"
                    self._give_up_on(name, what, final=True)  # too costly to try twice more

    async def _cancel_surplus(self) -> None:
        spare = [name for name, job in reversed(self._jobs.items()) if not job.connected]
        spare.sort(key=lambda name: self._jobs[name].listed.running)
        for name in spare[: max(0, len(self._jobs) - self.count)]:
            self.release(name)
        to_cancel = dict(self._to_cancel)
        await self._commands.cancel(to_cancel)
        for job_id, name in to_cancel.items():
            del self._to_cancel[job_id]
            self._folder.forget(name)

    async def _submit(self) -> None:
        name, job = next(self._names), _Job(self._failed_rounds)
        self._jobs[name] = job  # its worker may come before the answer does
        try:
            job.id = await self._commands.submit(self._make_job(name))
        except Refused as refusal:
            self._jobs.pop(name, None)
            text = f"{self._title} refuses the job: {refusal}."
            self._fail(text, self._failed_rounds + 1, final=True)
            return
        except (BackendError, OSError):
            self._jobs.pop(name, None)
            self._may_have_strays = True  # the job may have been accepted all the same
            self._submit_at = self._clock() + _LONGEST_POLL
            raise
        self._changed, self._trouble = self._clock(), None
        self._poll_at = min(self._poll_at, self._changed + 1)
        await asyncio.to_thread(self._folder.record, name, job.id)

    def _give_up_on(self, name: str, what: str, final: bool = False) -> None:
        job, log = self._jobs[name], self._folder.path / name
        if words := self._folder.log_tail(name):
            evidence = f"Its log, in {log}, ends:\n{words}"
        else:
            evidence = (
                f"Its log, in {log}, is empty. If nobody cancelled it, check that compute nodes "
                "can write there, or set the option shared_temp_directory."
            )
        self._fail(f"{self._title} job {job.id} {what}. {evidence}", job.rounds + 1, final)
        self.release(name)

    def _fail(self, text: str, rounds: int, final: bool) -> None:
        self._failure = text
        rounds = min(rounds, self._failed_rounds + 1)
        self._failed_rounds = max(self._failed_rounds, rounds, _MAX_FAILED * final)
        if self._failed_rounds >= _MAX_FAILED:
            hold = _BACK_OFF * 2 ** min(self._failed_rounds - _MAX_FAILED, 10)
            self._submit_at = self._clock() + min(hold, _LONGEST_BACK_OFF)


def _state(listed: Listed) -> str:
    if listed.running:
        return "starting"
    reason = listed.reason
    if reason in _MEANINGS:
        reason = f"{reason}: {_MEANINGS[reason]}"
    return f"pending ({reason})" if reason else "pending"
