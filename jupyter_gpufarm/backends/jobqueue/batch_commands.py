"""Submits, lists and cancels jobs with the batch system's commands. Each has a time limit."""

import asyncio
import re
import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ...spec.backend_traits import BATCH_SYSTEMS
from ..base import BackendError
from .dialects import DIALECTS

_TIMEOUT = 60.0
_CHECK_TIMEOUT = 15.0  # a user is waiting
_SUBMIT_LIMIT = re.compile(r"MaxSubmit|would exceed .*limit", re.IGNORECASE)
_UNREACHABLE = re.compile(
    r"unable to (contact|connect)|(cannot|failed to) connect|timed out|temporar|not responding"
    r"|try again|zero bytes|communication",
    re.IGNORECASE,
)
_ALIVE = "PENDING,CONFIGURING,RUNNING,SUSPENDED,REQUEUED,REQUEUE_HOLD,RESV_DEL_HOLD"


class Refused(Exception):
    """The batch system will not take this job. The text is its own."""


@dataclass(frozen=True)
class Listed:
    """A job that has not ended, as the batch system lists it."""

    running: bool = False
    reason: str = ""  # why it is pending


class Commands:
    """Acts on the jobs called `name`. A BackendError means that the system did not answer."""

    def __init__(self, backend: str, name: str, env: dict[str, str]) -> None:
        self._dialect, self._title = DIALECTS[backend], BATCH_SYSTEMS[backend]
        self._name, self._env = name, env
        self._is_slurm = backend == "slurm"  # the one whose commands we know well

    async def check(self, job: Any) -> None:
        """Raise if the job would be refused. Only Slurm can be asked."""
        if self._is_slurm:
            status, text = await self._run(
                ["sbatch", "--test-only"], job.job_script(), _CHECK_TIMEOUT
            )
            if status and not _SUBMIT_LIMIT.search(text):  # which our own jobs may be filling
                raise self._failure(text)

    async def submit(self, job: Any) -> str:
        """Submit a job and give its id. It inherits this process's variables and folder."""
        try:
            await asyncio.wait_for(job.start(), _TIMEOUT)
        except TimeoutError:
            raise self._failure("the submission timed out") from None
        except (RuntimeError, ValueError, OSError) as error:
            printed = str(error).rpartition("stdout:\n")[2].replace("stderr:\n", "")
            raise self._failure(printed) from None
        return str(job.job_id)

    async def list_jobs(self, ids: Collection[str]) -> dict[str, Listed]:
        """List those of `ids` that have not ended. Slurm also lists other jobs with our name."""
        if not self._is_slurm:
            return {each: Listed() for each in ids if not await self._is_gone(each)}
        chosen = ["--me", "--all", f"--name={self._name}", f"--states={_ALIVE}"]
        status, text = await self._run(["squeue", "--noheader", "--format=%i|%T|%r", *chosen])
        if status:
            raise self._no_answer(text)
        return {
            job_id: Listed(state == "RUNNING", reason if reason != "None" else "")
            for job_id, state, reason in re.findall(r"^(\d+)\|(\w+)\|(.*)$", text, re.MULTILINE)
        }

    async def cancel(self, ids: Collection[str]) -> None:
        """Cancel jobs. Ignore the error that most systems give for one that has ended."""
        if ids:
            _, text = await self._run([self._dialect.cancel, *ids])
            if _UNREACHABLE.search(text):
                raise self._no_answer(text)

    async def cancel_all(self, recorded: Collection[str]) -> None:
        """Cancel the recorded jobs. Slurm finds ours by name, even if an id was never recorded."""
        if not self._is_slurm:
            return await self.cancel(recorded)
        await self.cancel(await self.list_jobs(()))
        if left := await self.list_jobs(()):
            raise BackendError(f"Slurm has not cancelled job {', '.join(left)} yet.")

    async def _is_gone(self, job_id: str) -> bool:
        _, text = await self._run(self._dialect.probe.format(job_id).split())
        return bool(re.search(self._dialect.gone, text))

    async def _run(
        self, command: list[str], given: str = "", limit: float = _TIMEOUT
    ) -> tuple[int, str]:
        try:
            done = await asyncio.to_thread(
                subprocess.run,
                command,
                input=given.encode(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=self._env,
                timeout=limit,
            )
        except subprocess.TimeoutExpired:
            raise self._no_answer(f"{command[0]} timed out") from None
        except OSError as error:
            raise self._no_answer(f"{command[0]}: {error.strerror}") from None
        return done.returncode, done.stdout.decode(errors="replace")

    def _failure(self, text: str) -> Exception:
        if _SUBMIT_LIMIT.search(text):
            return BackendError(f"{self._title} takes no more jobs for now: {_brief(text)}.")
        return self._no_answer(text) if _UNREACHABLE.search(text) else Refused(_brief(text))

    def _no_answer(self, text: str) -> BackendError:
        return BackendError(f"{self._title} does not answer ({_brief(text)}).")


def _brief(text: str) -> str:
    lines = (re.sub(r"^\w+: (error: )?", "", line.strip()) for line in text.splitlines())
    return "; ".join(filter(None, lines))[:400].rstrip(".")
