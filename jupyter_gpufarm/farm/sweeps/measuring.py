"""Reads more from the stored files of done trials: the best epoch, and metrics named later."""

import asyncio
import contextlib
import json
import os
import sys
from collections.abc import Iterable, Mapping

from ...core import records
from ...core.goal import Goal
from ...core.trial import Trial
from ...errors import InvalidSweep
from . import stored_metrics
from .open_sweeps import OpenSweep
from .stored_metrics import Asked, Found

_TIMEOUT, _PER_TRIAL = 20, 0.5  # seconds


async def add_to_end(entry: OpenSweep, trial: Trial, details: records.Details) -> list[str]:
    """Complete the details of an attempt that is about to end as done. Return any problems."""
    sweep, version = entry.sweep, None
    found = Found(metrics={}, peaks={}, problems=[])
    while version != (sweep.goal, sweep.later_metrics):  # the user may rank anew meanwhile
        version = sweep.goal, sweep.later_metrics
        asked = question(
            entry, trial, details, [sweep.launch_goal, sweep.goal], sweep.later_metrics
        )
        if asked["wanted"] or asked["peaks"]:
            try:
                (found,) = await answers(entry, [asked])
            except InvalidSweep as error:  # the trial's result is not lost for that
                (found,) = await answers(entry, [asked | {"wanted": {}}])
                found["problems"].append(str(error))
    details["metrics"] |= found["metrics"]
    if found["peaks"]:
        details["peaks"] = found["peaks"]
    return found["problems"]


def question(
    entry: OpenSweep,
    trial: Trial,
    details: records.Details,
    goals: Iterable[Goal],
    wanted: Mapping[str, str | None],
) -> Asked:
    """Say what is to be found out about a trial whose newest attempt ended with `details`."""
    sweep, attempt = entry.sweep, details.get("outputs_of", trial.attempt)
    own = {k: v for k, v in details.get("metrics", {}).items() if v is not None}
    # With a `source`, the launch's metric was not returned but found, as in a printed line.
    found = sweep.launch_goal.metric if "source" in details.get("evidence", {}) else None
    returned = details.get("returned")
    url = f"{entry.storage(trial.id)}/attempt-{attempt}/outputs"
    return Asked(
        folder=str(entry.folder.trial(trial.id).path),
        attempt=trial.attempt,
        outputs=url if details.get("stored") else None,
        metrics=own,
        returned=None if returned is None else [name for name in returned if name != found],
        wanted={name: pattern for name, pattern in wanted.items() if name not in own or pattern},
        earlier=[name for name in wanted if name in own],
        peaks=sorted({goal.peak for goal in goals if goal.peak}),
    )


async def answers(entry: OpenSweep, asked: list[Asked]) -> list[Found]:
    if not any(each["wanted"] for each in asked):
        return await asyncio.to_thread(lambda: list(map(stored_metrics.find, asked)))
    pipe, timeout = asyncio.subprocess.PIPE, _TIMEOUT + _PER_TRIAL * len(asked)
    command, env = (sys.executable, "-P", "-m", stored_metrics.__name__), os.environ | entry.env()
    env["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")  # the sweep's own is for its workers
    process = await asyncio.create_subprocess_exec(
        *command, env=env, stdin=pipe, stdout=pipe, stderr=pipe
    )
    try:
        out, errors = await asyncio.wait_for(
            process.communicate(json.dumps(asked).encode()), timeout
        )
    except TimeoutError:
        why = f"It took over {timeout:.0f} s. Try a simpler pattern, and check any `storage`."
    else:
        if not process.returncode:
            return list(json.loads(out))
        why = errors.decode(errors="replace").strip().rpartition("\n")[2][:300]
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    raise InvalidSweep(
        f"The stored logs and outputs could not be read for metrics. {why}", "metrics"
    )
