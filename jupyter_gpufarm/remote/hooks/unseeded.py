"""Giving the trial's seed to code that names no seed of its own."""

from __future__ import annotations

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
    """Each worker of a DataLoader, in each epoch, needs streams of its own."""
    global _lineage
    _lineage += f".{_forks}"


def _next_seed(caller: str) -> int:
    """Counted by the calling module, so that importing another library shifts nobody's streams."""
    _calls[caller] += 1
    return random.Random(f"{_seed}/{_lineage}/{caller}/{_calls[caller]}").getrandbits(128)


def _seed_numpy_generators(module: Any) -> None:
    """`default_rng()`, `RandomState()`, `SeedSequence()` and bit generators all ask `randbits`."""
    from_system = module.randbits

    def randbits(count: int) -> int:
        caller = sys._getframe(1).f_globals.get("__name__", "")
        return int(from_system(count)) if _seed is None else _next_seed(caller) % 2**count

    module.randbits = randbits


def _seed_python_generators(module: Any) -> None:
    """Only the user's `random.Random()`: libraries make one for file names and ports."""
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
    """Hugging Face's Trainer reseeds everything with `seed`, whose default is 42."""
    if _seed is None:
        return
    arguments = module.TrainingArguments
    arguments.seed = arguments.__dataclass_fields__["seed"].default = _seed  # for subclasses
    initialise = arguments.__init__
    names = initialise.__code__.co_varnames[: initialise.__code__.co_argcount]
    defaults = list(initialise.__defaults__)
    defaults[names.index("seed") - len(names)] = _seed
    initialise.__defaults__ = tuple(defaults)
