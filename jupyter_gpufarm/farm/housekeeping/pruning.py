"""Deletes the outputs of all but a sweep's best configurations, here and in `storage`."""

import asyncio
import errno
import math
import sys
from dataclasses import dataclass

from ...core import records
from ...core.statistics import ranking
from ...core.sweep import Sweep
from ...core.trial import Trial
from ...errors import Conflict, InvalidSweep, NotFound, Unavailable
from ...remote import storage
from ...remote.policy.runs import original_of
from ...spec.api.prune_models import Pruned, PruneRequest
from ...spec.byte_sizes import size_text
from ...store.sweep_folder import SweepFolder
from ..farm import Farm
from ..sweeps.open_sweeps import OpenSweep

_CHECK_TIMEOUT, _DELETE_TIMEOUT = 20.0, 3600.0


@dataclass(frozen=True)
class _Files:
    """What is to be deleted of one trial."""

    trial: str
    attempts: int  # the outputs of the attempts up to this one
    stored_attempts: list[int]  # those of them whose outputs go from `storage` too
    checkpoints: bool


def choose(sweep: Sweep, keep: int) -> tuple[list[Trial], Pruned]:
    """List the trials that are newly to be pruned, and describe that choice.

    A configuration with trials to run can still rise or fall. So it keeps its outputs, and takes
    none of the `keep` places. So does one that lost a trial, if a retry may put it among the best.
    """
    kept: list[str] = []
    waiting, trials = 0, list(sweep.trials.values())
    if keep:
        if sweep.goal.metric is None:
            raise InvalidSweep(
                f"Sweep '{sweep.name}' has no goal, so there is no best to keep. Give it one with "
                "rank(maximize=...) or `gpufarm rank`. To delete all outputs, keep 0.",
                "keep",
            )
        ranks, trials = ranking.leaderboard(sweep, sweep.goal.metric).ranks, []
        if all(rank.mean is None for rank in ranks):
            raise InvalidSweep(
                f"No trial of '{sweep.name}' has a finite {sweep.goal.metric}, so there is no best "
                "to keep. To delete all outputs, keep 0.",
                "keep",
            )
        to_beat = -math.inf  # the loss of the last one that is kept
        for rank in ranks:
            loss = math.inf if rank.mean is None else rank.mean * sweep.goal.sign
            own = [trial for index in rank.configs or [rank.config] for trial in sweep.rows[index]]
            if any(map(_is_to_run, own)):
                waiting += 1
            elif len(kept) < keep:
                kept.append(rank.label)
                to_beat = loss
            elif loss < to_beat and any(trial.state == "failed" for trial in own):
                waiting += 1
            else:
                trials += own
    trials = [trial for trial in trials if trial.attempt > trial.pruned and not _is_to_run(trial)]
    return trials, Pruned(trials=len(trials), kept=kept, waiting=waiting)


class Pruner:
    """Carries out `POST sweeps/<name>/prune`, one request at a time."""

    def __init__(self, farm: Farm) -> None:
        self._farm = farm
        self._turn = asyncio.Lock()

    async def prune(self, name: str, request: PruneRequest) -> Pruned:
        """Journal the choice, then delete. Files that an earlier call left behind go too."""
        runner = self._farm.runner
        async with self._turn:
            await self._refuse_shared_storage(name)
            await asyncio.to_thread(ranking.preload)
            # Nothing is awaited from here to the journal, so no result can come in between.
            entry = await self._entry(name)
            trials, pruned = choose(entry.sweep, request.keep)
            if request.dry_run:
                return pruned
            entry.secrets |= {k: v for k, v in request.secrets.items() if k in entry.secret_names()}
            attempts = {trial.id: trial.attempt for trial in trials}
            files = _files(entry.sweep, attempts)
            had_room = self._journal_if_room(entry, attempts)
            try:
                pruned.freed = await asyncio.to_thread(_delete, entry.folder, files)
                if not had_room:
                    self._journal(await self._entry(name), attempts)
                runner.try_the_disk_again()
                pruned.freed_in_storage = await _delete_in_storage(entry, files, pruned.freed)
            finally:
                runner.sizes.recount(runner.sweeps.entries.get(name, entry))
            return pruned

    async def _entry(self, name: str) -> OpenSweep:
        entry = await self._farm.entry(name)
        if entry.gone:
            raise NotFound(f"Sweep '{name}' was deleted.")
        return entry

    async def _refuse_shared_storage(self, name: str) -> None:
        """Refuse if a copy has the same `storage` folder. A copy has the same time of launch."""
        entry = await self._entry(name)
        if entry.storage():
            views = await self._farm.sweeps()
            for other in views:
                if other.created == entry.sweep.spec.created and other.name != name:
                    raise Conflict(
                        f"Sweeps '{name}' and '{other.name}' are copies that share their outputs "
                        f"in {entry.storage()}, so pruning one would prune both. Delete one of "
                        "them first, which leaves `storage` as it is."
                    )

    def _journal_if_room(self, entry: OpenSweep, attempts: dict[str, int]) -> bool:
        """Journal, unless the disk is full. Then the files must go first, to make room."""
        try:
            self._journal(entry, attempts)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            return False
        return True

    def _journal(self, entry: OpenSweep, attempts: dict[str, int]) -> None:
        runner, trials = self._farm.runner, entry.sweep.trials
        runner.sweeps.lease.check()
        if names := [
            n for n, last in attempts.items() if trials[n].pruned < trials[n].attempt == last
        ]:
            entry.size = entry.stored_size = None  # or a crash would leave them saved, and wrong
            runner.remember(entry, records.Prune(type="prune", trials=names))
        else:
            runner.sweeps.commit()  # an earlier try may have left its record unwritten


def _is_to_run(trial: Trial) -> bool:
    return trial.state in ("queued", "running")


def _files(sweep: Sweep, attempts: dict[str, int]) -> list[_Files]:
    """List the files of the trials that are pruned, now or earlier, and of their canaries."""
    last = {trial.id: trial.pruned for trial in sweep.trials.values() if trial.pruned} | attempts
    for canary in sweep.canaries.values():
        if original_of(canary.id) in last and canary.state != "running":
            last[canary.id] = canary.attempt
    found = []
    for name, attempt in last.items():
        trial = sweep.named(name)
        # Any other trial may run again. It then goes on from its checkpoint, or takes over a
        # result that a lost attempt left in `storage`.
        is_final = (trial.state == "done" and trial.attempt == attempt) or trial.is_canary
        failed = {p.ending["attempt"] for p in trial.past if p.ending["outcome"] == "failed"}
        stored = [each for each in range(1, attempt + 1) if is_final or each in failed]
        found.append(_Files(name, attempt, stored, checkpoints=is_final))
    return found


def _delete(folder: SweepFolder, files: list[_Files]) -> int:
    return sum(folder.trial(each.trial).prune(each.attempts, each.checkpoints) for each in files)


async def _delete_in_storage(entry: OpenSweep, files: list[_Files], freed_here: int) -> int:
    names = [f"{each.trial}/attempt-{n}/outputs" for each in files for n in each.stored_attempts]
    names += [f"{each.trial}/checkpoint-" for each in files if each.checkpoints]
    if not (url := entry.storage()) or not names:
        return 0
    try:
        await storage.run(sys.executable, entry.env(), url, [["check", url]], _CHECK_TIMEOUT)
        steps = [["free", *names]]
        [freed] = await storage.run(sys.executable, entry.env(), url, steps, _DELETE_TIMEOUT)
    except storage.StorageError as error:
        raise Unavailable(
            f"Freed {size_text(freed_here)} in the sweep's folder, but the outputs in {url} could "
            f"not be deleted: {error}. Check that it can be reached and that its credentials are "
            "set, then prune again."
        ) from None
    return int(freed)
