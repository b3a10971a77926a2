"""Samples every device of a worker and the attempts on them. The agent calls it each second."""

import contextlib
import dataclasses
import json
import time

from ..gpu import devices
from ..gpu.devices import Device, Reading
from ..job import Outcome
from ..spawn import process_tree
from ..wire.protocol import Sample
from .attempt import Attempt

PERIOD = 1.0


def sample(gpus: dict[str, Device], attempts: list[Attempt]) -> Sample:
    """Build the `sample` event, and add a row to the telemetry of each attempt. Blocks."""
    readings = {name: devices.sample(gpu) for name, gpu in gpus.items()}
    stalled, hung, everyone = {}, [], list(process_tree.everyone()) if attempts else []
    for attempt in attempts:
        if attempt.process is None:
            continue
        attempt.is_sampled = True  # first, so that one which ends just now sees it
        if attempt.process.ended.done():
            continue
        own, tails, activity = attempt.order["devices"], attempt.uploader.tails, attempt.activity
        tails["log"].free_the_middle()
        written = tails["log"].size() + tails["reports"].size()
        pids = attempt.process.pids(everyone)
        activity.observe(pids, [readings[n] for n in own if n in gpus], written)
        for name in set(own) - set(gpus):  # CPU slots
            busy = min(100, round(100 * (activity.cpu or 0) / attempt.runtime.threads))
            readings[name] = Reading(utilization=busy, memory_used=activity.memory)
        with contextlib.suppress(OSError), open(tails["gpu"].path, "a") as file:
            file.write("".join(_row(name, readings[name]) for name in own))
        if activity.stalled_for is not None:
            stalled[attempt.order["key"]] = activity.stalled_for
            hung += [attempt.order["key"]] * activity.is_hung
    as_data = {name: dataclasses.asdict(reading) for name, reading in readings.items()}
    return {"type": "sample", "readings": as_data, "stalled": stalled, "hung": hung}


def stalled(attempt: Attempt) -> Outcome:
    """Word the end of a hung attempt that nobody is there to look at."""
    seconds = attempt.order["stall_after"]
    span = f"{seconds / 60:.0f} min" if seconds >= 120 else f"{seconds:g} s"
    return Outcome(
        f"It printed, reported and computed nothing for {span} while the server was away, so it "
        "was ended to free its GPU. Its log shows how far it got. Retry it to go on from its "
        "checkpoint, or raise the profile's `stall_after` if such pauses are normal.",
        cause="stalled",
    )


def _row(device: str, reading: Reading) -> str:
    figures = [reading.utilization, reading.memory_used, reading.power, reading.temperature]
    return json.dumps([round(time.time(), 1), device, *figures], separators=(",", ":")) + "\n"
