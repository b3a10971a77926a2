"""Finds the seed that each library's global generator last got, whoever set it."""

import random
import sys
from collections.abc import Callable
from typing import Any

from ..hooks import importing

_last: dict[str, Any] = {}  # by library; None after a saved state was restored


def install() -> None:
    """Watch the seeding of `random` and NumPy. PyTorch and TensorFlow can be asked for theirs."""
    importing.on_import(
        {
            "random": lambda module: _watch("random", module, "setstate"),
            "numpy.random": lambda module: _watch("numpy", module, "set_state"),
        }
    )


def in_force(trial_seed: int | None) -> dict[str, Any]:
    """Give `{library: seed}` for the generators that were drawn from since their last seeding.

    It is empty if all still have the trial's seed. If none was drawn from, all are listed.
    """
    seeds = {library: seed for library, seed in _seeds().items() if type(seed) is int}
    if all(seed == trial_seed for seed in seeds.values()):
        return {}
    drawn = {library: seed for library, seed in seeds.items() if _WAS_DRAWN[library](seed)}
    return drawn or seeds


def _watch(library: str, module: Any, restore: str) -> None:
    def seeded(*arguments: Any, **named: Any) -> None:
        seed: Any = next(iter((*arguments, *named.values())), None)
        _last[library] = int(seed) if hasattr(seed, "__index__") else None

    def restored(*_: Any, **__: Any) -> None:
        _last[library] = None

    importing.call_before(module, "seed", seeded)
    importing.call_before(module, restore, restored)


def _seeds() -> dict[str, Any]:
    seeds = dict(_last)
    if ask := getattr(sys.modules.get("torch"), "initial_seed", None):
        seeds["torch"] = ask()
    if ask := getattr(sys.modules.get("tensorflow.python.eager.context"), "global_seed", None):
        seeds["tensorflow"] = ask()
    return seeds


def _numpy_was_drawn(seed: int) -> bool:
    module = sys.modules["numpy.random"]
    now, fresh = module.get_state(), module.RandomState(seed % 2**32).get_state()
    return bool(now[2] != fresh[2] or (now[1] != fresh[1]).any())


def _torch_was_drawn(seed: int) -> bool:
    torch = sys.modules["torch"]
    fresh = torch.Generator().manual_seed(seed).get_state()
    return bool(torch.cuda.is_initialized() or not torch.equal(torch.get_rng_state(), fresh))


_WAS_DRAWN: dict[str, Callable[[int], bool]] = {
    "random": lambda seed: random.getstate() != random.Random(seed).getstate(),
    "numpy": _numpy_was_drawn,
    "torch": _torch_was_drawn,
    "tensorflow": lambda seed: True,  # it has no state to compare
}
