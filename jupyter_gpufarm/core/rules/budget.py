"""What a sweep may spend."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass
class Budget:
    hours: float | None
    spent: bool = False  # whether the sweep is paused for it
    halted: bool = False  # and its running trials are to be killed
    longest: float = 0.0  # the seconds of the longest attempt, however it ended
    # These depend on the clock, so they are worked out again and not read from the journal.
    unwritten: float = 0.0  # idle seconds
    affordable: float = math.inf  # how many more trials may start
    is_tight: bool = False  # whether idle workers must go at once
