"""Builds the arguments with which a trial calls its function."""

from collections.abc import Callable
from typing import Any

SETTINGS_CLASS = "settings class of {}"  # the label of a parameter's annotation among the objects


def arguments(
    function: Callable[..., Any],
    params: dict[str, Any],
    seed: int,
    program: dict[str, Any],
    objects: dict[str, Any],
) -> dict[str, Any]:
    """Return the arguments. `model.depth` sets a field of the grid's `model`, or of its default."""
    if routes := program.get("routes"):
        given = {**params, "seed": seed} if "seed" in routes else params
        params = {path: value for name, value in given.items() if (path := routes.get(name, name))}
    found = {name: value for name, value in params.items() if "." not in name}
    seeded = program.get("seeded", ())
    if len(found) == len(params) and not seeded:
        return found
    from .passing import settings_objects  # few trials need it

    for top in dict.fromkeys([*(name.split(".")[0] for name in params if "." in name), *seeded]):
        inside = [name for name in params if name.startswith(f"{top}.")]
        changes = {name.removeprefix(f"{top}."): params[name] for name in inside}
        own_seed = seed if top in seeded else None
        kind = objects.get(SETTINGS_CLASS.format(top))
        if kind is None or top in found:
            holder = found[top] if top in found else _default(function, top)
            found[top] = settings_objects.changed(
                {} if holder is None else holder, changes, top, own_seed
            )
        elif kind.__name__ in ("Namespace", "SimpleNamespace"):
            found[top] = _namespace(kind, changes)
        else:
            found[top] = settings_objects.building(kind, changes, top, own_seed)()
    return found


def _namespace(kind: type, changes: dict[str, Any]) -> Any:
    result = kind()
    for name, value in changes.items():
        *parents, key = name.split(".")
        holder = result
        for parent in parents:
            holder = vars(holder).setdefault(parent, kind())
        setattr(holder, key, value)
    return result


def _default(function: Callable[..., Any], name: str) -> Any:
    import inspect  # few trials need it, and it is slow to import

    parameter = inspect.signature(function).parameters.get(name)
    return None if parameter is None or parameter.default is parameter.empty else parameter.default
