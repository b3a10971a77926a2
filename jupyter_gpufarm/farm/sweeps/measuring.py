"""Reads more from the stored files of done trials: the best epoch, and metrics named later."""

from ...core import records
from ...core.trial import Trial
from .open_sweeps import OpenSweep


async def add_to_end(entry: OpenSweep, trial: Trial, details: records.Details) -> None:
    """Complete the details of an attempt that is about to end as done."""
