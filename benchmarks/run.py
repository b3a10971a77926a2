"""What a row is given: its sizes, a scratch folder, and a place for its samples."""

import math
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).parents[1]
SLOTS = 4


class Unavailable(Exception):
    """This machine lacks something that the row needs."""


@dataclass
class Run:
    """One measurement of a row. `__main__` hands it to the row's `measure`."""

    folder: Path
    repeats: int
    small: bool
    samples: dict[str, list[float]] = field(default_factory=dict)

    def size(self, full: int, small: int) -> int:
        return small if self.small else full

    def rounds(self, long: bool = False) -> range:
        return range(math.ceil(self.repeats / 3) if long else self.repeats)

    def add(self, figure: str, value: float) -> None:
        """Add a sample. Times are in seconds, sizes in bytes, and shares from 0 to 1."""
        self.samples.setdefault(figure, []).append(value)
        print(f"  {figure} {value:.4g}", flush=True)


def figure_from_python(*arguments: object) -> float:
    """Run a new interpreter, and return the number that it prints."""
    command = [sys.executable, *map(str, arguments)]
    return float(subprocess.check_output(command, cwd=ROOT, timeout=1800))
