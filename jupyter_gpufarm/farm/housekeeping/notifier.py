"""Tells the user of a sweep's end, its pauses and its first failure, through Apprise.

URLs hold tokens, so they stay in this object. What was told is saved in the sweep's folder before
it is sent: a crash can lose a message, but never repeats one.
"""

import asyncio
import contextlib
import logging
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pydantic import BaseModel

from ...core.statistics import ranking
from ...core.sweep import Sweep
from ...errors import InvalidSweep
from ...owner import NOTIFY_VARIABLE
from ...spec.api.views import SweepView
from ...store.durable_writes import replace_text
from ..sweeps.open_sweeps import OpenSweep, OpenSweeps
from ..views.sweep_views import sweep_view
from . import apprise_process
from .apprise_process import Status
from .message_text import News, compose

log = logging.getLogger(__name__)
AddNote = Callable[[OpenSweep, str, str], Awaitable[None]]  # takes the note's key and text
_FILE = "notified.json"
_LEAVING = 5.0  # how long a server that stops waits for messages to go out
_PROBLEMS = {
    Status.NOT_INSTALLED: "Apprise is not installed where the server runs. "
    "Run: pip install 'jupyter-gpufarm[notify]'",
    Status.BAD_URL: f"{NOTIFY_VARIABLE} has a URL that Apprise cannot read. It is not shown, since "
    f'it may hold a token. To see why, run: apprise --dry-run -vv -b test "${NOTIFY_VARIABLE}"',
    Status.FAILED: "A service refused it or could not be reached. To see why, run: "
    f'apprise -vv -b test "${NOTIFY_VARIABLE}"',
    Status.NO_ANSWER: "A service did not answer in time.",
}
_NO_URLS = (
    f"Messages stopped when the server restarted, since their URLs are never stored. Set "
    f"{NOTIFY_VARIABLE} and repeat the launch under this name, or set it where the server starts."
)


class Told(BaseModel, frozen=True):
    """`notified.json`: what the user was told. A sweep that has this file gets messages."""

    end: str | None = None  # the last end, and how much had run by then
    pause: str | None = None  # the reason for the present pause
    failure: bool = False
    full_disk: bool = False


@dataclass
class _Watch:
    """The state of one sweep that gets messages."""

    told: Told
    saved: Told | None
    seen: object = None  # how the sweep stood at the last look
    sending: asyncio.Task[None] | None = None  # its newest message


async def checked_urls(given: str | None) -> str:
    """Give the launching process's URLs, or else the server's. Refuse ones that cannot work."""
    urls = (given or "").strip() or _own_urls()
    if not urls:
        raise InvalidSweep(
            f"`notify` needs to know where to send, but {NOTIFY_VARIABLE} is not set. Set it to "
            "one or more Apprise URLs, such as ntfys://ntfy.sh/your-topic.",
            "notify",
        )
    if (status := await apprise_process.run(urls)) != Status.OK:
        problem = _PROBLEMS[status if status == Status.NOT_INSTALLED else Status.BAD_URL]
        raise InvalidSweep(f"`notify` cannot work. {problem}", "notify")
    return urls


class Notifier:
    """Compares each sweep with what its user was told. The runner calls `review` on every tick."""

    def __init__(self, sweeps: OpenSweeps, add_note: AddNote) -> None:
        self._sweeps, self._add_note = sweeps, add_note
        self._urls: dict[str, str] = {}  # by `OpenSweep.id`; they outlast its end, for a retry
        self._watches: dict[str, _Watch | None] = {}  # likewise; None if it gets no messages
        self._tasks: dict[asyncio.Task[None], OpenSweep] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    def subscribe(self, entry: OpenSweep, urls: str | None) -> None:
        """Send a sweep's messages to these URLs from now on, even if it was launched without."""
        if urls is not None:
            self._urls[entry.id] = urls
            if self._watch(entry) is None:
                watch = self._watches[entry.id] = _Watch(_news(entry.sweep, Told(), False)[1], None)
                self._save(entry, watch)

    def review(self, entry: OpenSweep) -> None:
        """Send what is new. This neither waits nor raises, unless the lease is lost."""
        sweep, trouble = entry.sweep, self._sweeps.trouble
        if entry.gone or (watch := self._watch(entry)) is None:
            return
        seen = sweep.state, sweep.settled, sweep.reason, sweep.results_version, bool(trouble)
        if seen == watch.seen:
            return
        watch.seen = seen
        news, watch.told = _news(sweep, watch.told, bool(trouble))
        self._save(entry, watch)
        if not (urls := self._urls.get(entry.id) or _own_urls()):
            if (news or sweep.is_active) and "no_urls" not in sweep.notes:
                self._start(entry, self._add_note(entry, "no_urls", _NO_URLS))
        elif news is not None:
            view = sweep_view(entry)
            if news == "paused" and sweep.state == "running":
                view.reason = trouble
            watch.sending = self._start(entry, self._send(entry, news, view, urls, watch.sending))

    async def close(self) -> None:
        if self._tasks:
            _, late = await asyncio.wait(self._tasks, timeout=_LEAVING)
            entries = [self._tasks[task] for task in late]
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
            for entry in entries:
                await self._note_failure(entry, Status.NO_ANSWER)

    def _watch(self, entry: OpenSweep) -> _Watch | None:
        if entry.id not in self._watches:
            try:
                told = Told.model_validate_json((entry.folder.path / _FILE).read_bytes())
                self._watches[entry.id] = _Watch(told, told)
            except (OSError, ValueError):
                is_on = entry.sweep.spec.options.notify
                self._watches[entry.id] = _Watch(Told(), None) if is_on else None
        return self._watches[entry.id]

    def _save(self, entry: OpenSweep, watch: _Watch) -> None:
        if watch.told != watch.saved:
            self._sweeps.lease.check()
            with contextlib.suppress(OSError):  # a full disk is itself worth a message
                replace_text(entry.folder.path / _FILE, watch.told.model_dump_json())
                watch.saved = watch.told

    def _start(self, entry: OpenSweep, work: Awaitable[None]) -> asyncio.Task[None]:
        task = asyncio.ensure_future(work)
        self._tasks[task] = entry
        task.add_done_callback(self._tasks.pop)
        return task

    async def _send(
        self,
        entry: OpenSweep,
        news: News,
        view: SweepView,
        urls: str,
        earlier: asyncio.Task[None] | None,
    ) -> None:
        try:
            leaders = None
            if view.goal is not None:
                leaders = await asyncio.to_thread(ranking.leaderboard, entry.sweep, view.metric, 1)
            if earlier is not None:
                await asyncio.wait([earlier])  # so that they arrive in order
            status = await apprise_process.run(urls, compose(news, view, leaders))
        except Exception:
            log.exception("Sending a message about sweep %s", view.name)
            status = Status.FAILED
        if status != Status.OK:
            await self._note_failure(entry, status)

    async def _note_failure(self, entry: OpenSweep, status: Status) -> None:
        text = f"A message about this sweep may not have arrived. {_PROBLEMS[status]}"
        await self._add_note(entry, "not_sent", text)


def _own_urls() -> str:
    return os.environ.get(NOTIFY_VARIABLE, "").strip()


def _news(sweep: Sweep, told: Told, is_disk_full: bool) -> tuple[News | None, Told]:
    """Find what the user has yet to hear, and what they will know then.

    The message at an end or a pause names the failures too, so they get none of their own.
    """
    state, has_failures = sweep.state, bool(sweep.failed)
    if state == "finished" or (state == "cancelled" and sweep.settled):
        attempts = sum(trial.attempt for trial in sweep.trials.values())
        end = f"{state} with {len(sweep.trials)} trials and {attempts} attempts"
        return (state if end != told.end else None), Told(end=end, failure=has_failures)
    if state == "cancelled":
        return None, told
    if state == "paused" and (pause := sweep.reason or "by the user") != told.pause:
        return "paused", Told(end=told.end, pause=pause, failure=has_failures)
    if state == "running":
        # After a halt, a retry takes the failures back, so the next is a first one again.
        was_retried = bool(told.end or told.pause) and not has_failures
        told = told.model_copy(update={"pause": None, "failure": told.failure and not was_retried})
        if is_disk_full and not told.full_disk:
            return "paused", told.model_copy(update={"full_disk": True})
    if has_failures and not told.failure:
        return "failure", told.model_copy(update={"failure": True})
    return None, told
