"""Notices that a launch with no name repeats an earlier sweep, as after Run All."""

import asyncio

from ..errors import GpuFarmError
from ..spec.code import Note
from ..spec.sweep_spec import SweepSpec
from ..store.home import Home
from .farm import Farm

_SEARCHED = 100  # the newest sweeps of the same function or file, since each costs a read


async def repeat_notes(spec: SweepSpec, farm: Farm) -> list[Note]:
    """Name the sweep that `spec` repeats, if any."""
    if spec.options.name:
        return []
    earlier = await farm.sweeps(fresh=False)
    alike = [view for view in earlier if view.code == spec.code.signature.name][:_SEARCHED]
    # The one with most results is of most use, and of those the first is the original.
    for view in sorted(alike, key=lambda view: (-view.counts.done, view.created)):
        if await asyncio.to_thread(_is_same_launch, spec, farm.home, view.name):
            # src/widget/OutputCard.tsx knows this note by its first four words.
            text = (
                f"This repeats the sweep '{view.name}': the same code, grid, seeds and options. "
                "Cancel it if you did not mean to run them again. A launch that has a name runs "
                "only once, however often you repeat it."
            )
            return [Note(level="info", text=text)]
    return []


def _is_same_launch(spec: SweepSpec, home: Home, name: str) -> bool:
    try:
        return not home.folder(name).spec().differences(spec)
    except (GpuFarmError, OSError):  # it is damaged or has just been deleted
        return False
