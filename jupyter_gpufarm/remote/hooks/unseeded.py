"""Derives from the trial's seed the seeds of generators that the code creates without one."""

import functools
import os
import random
import sys
from collections import Counter
from typing import Any

from . import callers, importing

_seed: int | None = None
_lineage = ""  # the rank, and the number of each fork that led to this process
_forks = 0
_calls: Counter[str] = Counter()


def install() -> None:
    importing.on_import(
        {
            "random": _seed_python_generators,
            "numpy.random.bit_generator": _seed_numpy_generators,
            "transformers.training_args": _seed_training_arguments,
        }
    )


def begin(seed: int, rank: int) -> None:
    global _seed, _lineage
    _seed, _lineage = seed, str(rank)
    os.register_at_fork(before=_count_fork, after_in_child=_enter_fork)


def _count_fork() -> None:
    global _forks
    _forks += 1


def _enter_fork() -> None:
    """Give this fork its own seeds, as each worker of a DataLoader needs in each epoch."""
    global _lineage
    _lineage += f".{_forks}"


def _next_seed(caller: str) -> int:
    """Derive the next seed of the module `caller`. Other modules' calls don't change it."""
    _calls[caller] += 1
    return random.Random(f"{_seed}/{_lineage}/{caller}/{_calls[caller]}").getrandbits(128)


def _seed_numpy_generators(module: Any) -> None:
    """Replace `randbits`, from which all of NumPy's unseeded generators get their entropy."""
    from_system = module.randbits

    def randbits(count: int) -> int:
        caller = sys._getframe(1).f_globals.get("__name__", "")
        return int(from_system(count)) if _seed is None else _next_seed(caller) % 2**count

    module.randbits = randbits


def _seed_python_generators(module: Any) -> None:
    """Seed the user's own `random.Random()` only. Libraries use one for file names and ports."""
    initialise = module.Random.__init__

    @functools.wraps(initialise)
    def seeded(generator: Any, x: Any = None) -> None:
        if x is None and _seed is not None:
            caller = sys._getframe(1)
            if callers.is_users(caller):
                x = _next_seed(caller.f_globals.get("__name__", ""))
        initialise(generator, x)

    module.Random.__init__ = seeded


def _seed_training_arguments(module: Any) -> None:
    """Replace the default `seed`, 42, with which Hugging Face's Trainer reseeds everything."""
    if _seed is None:
        return
    arguments = module.TrainingArguments
    arguments.seed = arguments.__dataclass_fields__["seed"].default = _seed  # for subclasses
    initialise = arguments.__init__
    names = initialise.__code__.co_varnames[: initialise.__code__.co_argcount]
    defaults = list(initialise.__defaults__)
    defaults[names.index("seed") - len(names)] = _seed
    initialise.__defaults__ = tuple(defaults)
