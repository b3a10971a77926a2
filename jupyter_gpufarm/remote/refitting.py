"""Adapts captured values to the worker's hardware. `loading` applies the fixes of a snapshot."""

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .formulas import Formula, Unset, evaluate
from .tensors import Mover, reconfigure_loader

Step = tuple[str, Any]  # ("item", key), or "attr", "cell" or "default" with a name
Fix = tuple[str, Any, Sequence[Step], str, Formula]  # label, root, path, action, formula


def apply(fixes: Iterable[Fix]) -> None:
    """Apply each fix: `set` a value, `move` its tensors, or give a `loader` new options."""
    mover = Mover()
    for label, root, path, action, formula in fixes:
        try:
            value = evaluate(formula)
            if action == "set":
                holder, last = path[:-1], path[-1]
                _change(root, holder, functools.partial(_write, step=last, value=value))
            elif action == "move":
                _change(root, path, functools.partial(mover.move, device=value))
            else:
                _change(root, path, functools.partial(reconfigure_loader, options=value))
        except Unset:
            continue
        except Exception as error:
            raise RuntimeError(
                f"'{label}' could not be fitted to this worker's hardware "
                f"({type(error).__name__}: {error}). Compute it inside the function instead."
            ) from error


def read(holder: Any, step: Step) -> Any:
    kind, key = step
    if kind == "item":
        if isinstance(holder, dict) and key not in holder:  # a defaultdict would grow
            raise KeyError(key)
        return holder[key]
    if kind == "attr":
        return getattr(holder, key)
    function = plain_function(holder)
    if kind == "cell":
        return _cell(function, key).cell_contents
    if key in (function.__kwdefaults__ or {}):
        return function.__kwdefaults__[key]
    return function.__defaults__[_default_index(function, key)]


def plain_function(function: Any) -> Any:
    """Return the function as it was written, without its decorators and its instance."""
    return inspect.unwrap(getattr(function, "__func__", function))


def _change(holder: Any, path: Sequence[Step], change: Callable[[Any], Any]) -> Any:
    if not path:
        return change(holder)
    old = read(holder, path[0])
    new = _change(old, path[1:], change)
    return holder if new is old else _write(holder, path[0], new)


def _write(holder: Any, step: Step, value: Any) -> Any:
    """Set one field. Return the holder, or its replacement if it is a tuple."""
    kind, key = step
    if isinstance(holder, tuple):
        shape: Any = type(holder)
        items = list(holder)
        items[key if kind == "item" else shape._fields.index(key)] = value
        return getattr(shape, "_make", shape)(items)
    if kind == "item":
        holder[key] = value
    elif isinstance(holder, functools.partial) and key == "args":
        state = (holder.func, value, holder.keywords, vars(holder))
        holder.__setstate__(state)  # type: ignore[attr-defined]
    elif kind == "attr":
        try:
            setattr(holder, key, value)
        except (AttributeError, TypeError, ValueError):  # a frozen dataclass or model
            object.__setattr__(holder, key, value)
    elif kind == "cell":
        _cell(plain_function(holder), key).cell_contents = value
    else:
        _write_default(plain_function(holder), key, value)
    return holder


def _write_default(function: Any, name: str, value: Any) -> None:
    if name in (function.__kwdefaults__ or {}):
        function.__kwdefaults__[name] = value
    else:
        defaults = list(function.__defaults__)
        defaults[_default_index(function, name)] = value
        function.__defaults__ = tuple(defaults)


def _cell(function: Any, name: str) -> Any:
    return function.__closure__[function.__code__.co_freevars.index(name)]


def _default_index(function: Any, name: str) -> int:
    code = function.__code__
    return int(code.co_varnames.index(name, 0, code.co_argcount) - code.co_argcount)
