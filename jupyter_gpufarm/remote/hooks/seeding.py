"""Seeds the global generators of libraries, whether they are imported already or only later."""

from __future__ import annotations

import functools
import os
import random
import sys
from collections.abc import Callable
from typing import Any

from . import importing

_SEEDERS: dict[str, Callable[[Any, int], object]] = {
    "numpy.random": lambda module, seed: module.seed(seed % 2**32),
    "torch": lambda module, seed: module.manual_seed(seed % 2**64),
    "tensorflow": lambda module, seed: module.random.set_seed(seed),
}


def seed_everything(seed: int) -> None:
    """Act as if each library had been imported and seeded now, without importing any."""
    for name, seeder in _SEEDERS.items():
        if sys.modules.get(name):
            seeder(sys.modules[name], seed)
    random.seed(seed)
    importing.intercept(_SEEDERS, functools.partial(_import_and_seed, seed))


def practise() -> None:
    """Copy the 300 pages that seeding PyTorch touches, and leave its generators as they were.

    Those of GPUs don't exist yet. They would start from a random seed, so they are given one.
    """
    torch = sys.modules["torch"]
    state = torch.get_rng_state()
    torch.manual_seed(int.from_bytes(os.urandom(7)))
    torch.set_rng_state(state)


def _import_and_seed(seed: int, name: str, execute: Callable[[], None]) -> None:
    # A user would import first and seed afterwards, so undo whatever the import draws.
    state = random.getstate()
    numpy = None if name == "numpy.random" else sys.modules.get("numpy.random")
    numpy_state = numpy.get_state() if numpy else None
    execute()
    _SEEDERS[name](sys.modules[name], seed)
    random.setstate(state)
    if numpy:
        numpy.set_state(numpy_state)
    elif "numpy.random" in sys.modules:
        _SEEDERS["numpy.random"](sys.modules["numpy.random"], seed)
