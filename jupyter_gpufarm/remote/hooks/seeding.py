"""Seeds the global generators of libraries, whether they are imported already or only later."""

import functools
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
