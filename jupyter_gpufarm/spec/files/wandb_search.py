"""The distributions, `run_cap` and `early_terminate` of a W&B file, as our options."""

from __future__ import annotations

import itertools
import math
from typing import Any

from ..code import Note
from ..grid.distributions import Distribution, distribution
from ..grid.ranges import check_length
from .file_grid import value_of
from .node import Node
from .recipe import Recipe

_UNCAPPED = 50  # W&B would search until it is stopped
_BOUNDED = {
    "uniform": "uniform",
    "int_uniform": "uniform",
    "log_uniform": "loguniform",
    "log_uniform_values": "loguniform",
    "inv_log_uniform": "loguniform",
    "inv_log_uniform_values": "loguniform",
}
_NORMAL = {"normal": "normal", "log_normal": "lognormal"}


def read_weighted(name: str, keys: dict[str, Node], recipe: Recipe) -> list[Any]:
    """The `values` that W&B could draw. Our searches take each as often as any other."""
    values, weights = (keys[key].items(key) for key in ("values", "probabilities"))
    numeric = all(type(each.value) in (int, float) and each.value >= 0 for each in weights)
    if len(weights) != len(values) or not numeric:
        raise keys["probabilities"].refuse(
            f"'{name}' needs as many `probabilities` as `values`, each a number from 0.",
            f"grid.{name}",
        )
    if len({each.value for each in weights if each.value}) > 1:
        text = (
            f"{keys['probabilities'].place}: `probabilities` is not used, so the values of "
            f"'{name}' are equally likely."
        )
        recipe.notes.append(Note(level="warning", text=text))
    return [value_of(value) for value, weight in zip(values, weights, strict=True) if weight.value]


def read_distribution(
    name: str, node: Node, kind: str | None, keys: dict[str, Node], recipe: Recipe
) -> Distribution:
    field, given = f"grid.{name}", {key: each.value for key, each in keys.items()}
    source = ", ".join([*filter(None, [kind]), *keys]) or "nothing"
    whole = all(type(number) is int for number in given.values())
    kind = kind or ("int_uniform" if whole else "uniform")
    base = kind.removeprefix("q_")
    step: Any = given.pop("q", 1) if base != kind else 1 if kind == "int_uniform" else None
    numeric = all(type(n) in (int, float) and abs(n) < 1e100 for n in [*given.values(), step or 1])
    if numeric and base in _NORMAL and given.keys() <= {"mu", "sigma"}:
        ours, ends = _NORMAL[base], [given.get("mu", 0), given.get("sigma", 1)]
    elif numeric and base in _BOUNDED and given.keys() == {"min", "max"}:
        ours, ends = _BOUNDED[base], [given["min"], given["max"]]
    elif numeric and base == "beta" and given.keys() <= {"a", "b"}:
        ours, ends = "uniform", [0, 1]  # which is beta with its defaults, a=1 and b=1
        if set(given.values()) - {1}:
            text = f"{node.place}: `a` and `b` are not used, so '{name}' is uniform from 0 to 1."
            recipe.notes.append(Note(level="warning", text=text))
    else:
        raise node.refuse(
            f"A search cannot take '{name}' from {source}. Give `value`, `values`, numbers as "
            "`min` and `max`, or a uniform or normal distribution.",
            field,
        )
    if base.endswith("log_uniform"):  # its bounds are natural exponents
        powers = [-end for end in reversed(ends)] if base.startswith("inv") else ends
        ends = [float(f"{math.exp(min(power, 700)):.12g}") for power in powers]
    if kind == "q_uniform" and step and step > 1e-100:  # it rounds to multiples of q
        ends = [round(round(end / step) * step, 12) for end in ends]
    return node.reading(lambda: distribution(ours, [*ends, step]), field)


def read_cap(cap: Node | None, recipe: Recipe) -> None:
    """W&B counts runs, and to it `seed` is a parameter like any other."""
    axes = {name: values for name, values in recipe.grid.items() if name != "seed"}
    seeds = len(recipe.grid.get("seed") or [0])
    if cap is not None and (type(cap.value) is not int or cap.value < seeds):
        raise cap.refuse(f"`run_cap` is a whole number from {seeds}, a run for each seed.")
    size = math.prod(
        math.inf if isinstance(v[0], Distribution) else len(v) for v in axes.values() if v
    )
    kept = int(min(size, _UNCAPPED if cap is None else cap.value // seeds))
    if "search" in recipe.options:
        recipe.options["samples"] = kept
        if cap is not None:
            recipe.places["samples"] = cap.place
        elif kept < size:
            text = f"There is no `run_cap`, so the search draws {kept} configurations."
            recipe.notes.append(Note(level="info", text=f"{text} `samples` sets another number."))
    elif cap is not None and kept < size:
        cap.reading(lambda: check_length(kept))
        varying = {name: values for name, values in axes.items() if len(values) != 1}
        rows = list(itertools.islice(itertools.product(*varying.values()), kept))
        constants = {name: values for name, values in recipe.grid.items() if name not in varying}
        recipe.grid = constants | {tuple(varying): rows}
        text = f"`run_cap` keeps the first {kept:,} of {size:,} configurations."
        recipe.notes.append(Note(level="info", text=text))


def read_hyperband(node: Node, recipe: Recipe) -> dict[str, Any]:
    """As in W&B, `max_iter` with `s` goes before `min_iter`."""
    keys = node.keys("early_terminate", ("type", "min_iter", "max_iter", "s", "eta", "strict"))
    kind = keys["type"].text("type").lower() if "type" in keys else None
    given = {key: each.value for key, each in keys.items()}
    eta, (first, last, bands) = given.get("eta", 3), map(given.get, ("min_iter", "max_iter", "s"))
    valid = kind == "hyperband" and type(eta) in (int, float) and 1 < eta <= 100
    after: int | list[int]
    if valid and type(last) is int and type(bands) is int and eta <= last < 10**12:
        checks = (int(last / eta**band) for band in range(1, min(bands, 100) + 1))
        after, unused = [check for check in checks if check], ["min_iter"]
    elif valid and type(first) is int:
        after, unused = first, ["max_iter", "s"]
    else:
        raise node.refuse(
            "early_terminate needs `type: hyperband`, and either `min_iter`, or `max_iter` and "
            "`s`, as whole numbers. `eta` is above 1, and at most `max_iter`."
        )
    if names := [f"`{name}`" for name in (*unused, "strict") if given.get(name)]:
        source = "`min_iter`" if after is first else "`max_iter` and `s`"
        text = (
            f"{node.place}: the checks of early_terminate come from {source}. "
            f"Not used: {', '.join(names)}."
        )
        recipe.notes.append(Note(level="info", text=text))
    return {"after": after, "factor": eta}
