"""Warns of code that sets its own seed, and so overrides the trial's."""

import ast
import re
import sys
from collections.abc import Iterator

from ..functions.signature import defaults_of
from ..syntax import UNKNOWN, calls_in
from .units import Unit

# Only what seeds a whole library. A generator of one's own with a fixed seed is the usual way to
# keep a data split the same in every trial.
_SEEDERS = re.compile(
    r"(torch\.(cuda\.|random\.|mps\.)?)?manual_seed(_all)?|(.+\.)?random\.(seed|PRNGKey|key)"
    r"|(.+\.)?(set_seed|seed_everything|set_random_seed)|PRNGKey"
)

Wrappers = dict[str, tuple[int, str]]  # functions that pass an argument on: its position and name


def fixed_seeds(units: list[Unit]) -> Iterator[str]:
    wrappers: Wrappers = {}
    for _ in range(3):  # as deep as helpers of helpers go
        wrappers |= {name: found for unit in units for name, found in _passed_on(unit, wrappers)}
    for unit in units:
        fixed: dict[str, str] = {}
        for call, argument in _seedings(unit, wrappers):
            seed = unit.constant(argument) if argument else _default(unit, call, wrappers)
            called = ast.unparse(call.func)
            if type(seed) is not int:
                fixed.pop(called, None)  # the data had a fixed seed, and training has the trial's
            elif isinstance(argument, ast.Constant):
                fixed[called] = ast.unparse(call)
            else:
                fixed[called] = f"{ast.unparse(call)}, always with {seed}"
        if fixed:
            yield (
                f"{unit.name} calls {' and '.join(fixed.values())}, which overrides the trial's "
                "seed: all seeds may give the same result. Remove the call, since trials are "
                "seeded for you, or give the function a `seed` parameter and use that."
            )


def _seedings(unit: Unit, wrappers: Wrappers) -> Iterator[tuple[ast.Call, ast.expr | None]]:
    for call in calls_in(unit.nodes):
        called = ast.unparse(call.func)
        if called.rpartition(".")[2] in wrappers:
            position, name = wrappers[called.rpartition(".")[2]]
        elif _SEEDERS.fullmatch(called) or _is_global_seeder(unit.constant(call.func)):
            position, name = 0, "seed"
        else:
            continue
        named = [keyword.value for keyword in call.keywords if keyword.arg == name]
        yield call, next(iter(named or call.args[position:]), None)


def _is_global_seeder(function: object) -> bool:
    """Recognize `random.seed` and NumPy's, under whatever name they were imported."""
    modules = (sys.modules.get(name) for name in ("random", "numpy.random"))
    return any(module and function is module.seed for module in modules)


def _passed_on(unit: Unit, wrappers: Wrappers) -> Iterator[tuple[str, tuple[int, str]]]:
    if isinstance(unit.node, ast.Module):
        return
    spec = unit.node.args
    names = [each.arg for each in (*spec.posonlyargs, *spec.args, *spec.kwonlyargs)]
    names = names[1:] if names[:1] == ["self"] else names
    for _, argument in _seedings(unit, wrappers):
        if isinstance(argument, ast.Name) and argument.id in names:
            parts = unit.name.removesuffix(".__init__").split(".")
            yield parts[-1], (names.index(argument.id), argument.id)


def _default(unit: Unit, call: ast.Call, wrappers: Wrappers) -> object:
    """Return the seed that `set_seed()` uses after `def set_seed(seed=42)`."""
    function, name = unit.constant(call.func), ast.unparse(call.func).rpartition(".")[2]
    is_spread = any(keyword.arg is None for keyword in call.keywords)
    if name not in wrappers or is_spread or not hasattr(function, "__code__"):
        return UNKNOWN
    return defaults_of(function).get(wrappers[name][1], UNKNOWN)
