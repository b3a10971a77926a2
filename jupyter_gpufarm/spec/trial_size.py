"""Whether a trial fits the workers of a profile, and how it lies across them."""

import math

from ..errors import InvalidSweep
from .code import Note
from .options.launch_options import Options
from .profile import Profile


def check_size(options: Options, profile: Profile) -> list[Note]:
    """Refuse a trial that could never be placed. For one with a launcher, describe its split."""
    gpus, slots, name = options.trial_gpus, profile.slots, f"profile '{profile.name}'"
    unit = "GPUs" if profile.kind == "gpu" else "CPU slots"
    limits = {
        f"this machine has {slots}": slots if profile.traits.single_host else None,
        f"{name} allows {profile.max_gpus}": profile.max_gpus,
        f"max_gpus is {options.max_gpus}": options.max_gpus,
    }
    needs = f"Each trial needs {gpus:g} {unit}"
    way_out = "Lower gpus_per_trial, raise that limit, or pick another profile."
    for text, limit in limits.items():
        if limit is not None and gpus > limit:
            raise InvalidSweep(f"{needs}, but {text}. {way_out}", "gpus_per_trial")
    if gpus > slots and not options.launcher:
        raise InvalidSweep(
            f"{needs}, but a worker of {name} has {slots}. To run it on several workers, set "
            "launcher to torch, tensorflow or mpi. Or lower gpus_per_trial.",
            "gpus_per_trial",
        )
    if not options.launcher:
        return []
    workers = math.ceil(gpus / slots)
    if workers > 1 and workers * slots > (profile.max_gpus or math.inf):
        raise InvalidSweep(
            f"{needs}, which takes {workers} workers with {workers * slots} in all, but {name} "
            f"allows {profile.max_gpus}. {way_out}",
            "gpus_per_trial",
        )
    return _split(int(gpus), profile, unit)


def _split(gpus: int, profile: Profile, unit: str) -> list[Note]:
    whole, rest = divmod(gpus, profile.slots)
    parts = [profile.slots] * whole + [rest] * bool(rest)
    shape = "+".join(map(str, parts)) if whole <= 8 else f"{whole}x{profile.slots}"
    shape += f"+{rest}" * bool(rest and whole > 8)
    text = f"Each trial runs {gpus} ranks, as {shape} on {len(parts)} idle workers."
    if len(parts) == 1:
        text = f"Each trial runs {gpus} {'ranks' if gpus > 1 else 'rank'} on one worker."
    notes = [Note(level="info", text=text)]
    if rest and profile.traits.holds_idle_devices:
        text = (
            f"Workers come with {profile.slots} {unit} each, so one trial alone leaves "
            f"{profile.slots - rest} paid for but unused. Other trials can use them."
        )
        notes.append(Note(level="warning", text=text))
    return notes
