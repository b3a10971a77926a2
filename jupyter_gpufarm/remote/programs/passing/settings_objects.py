"""Sets swept values in settings: dicts, dataclasses, namespaces, pydantic models and others.

Functions, cells and the edited source of scripts and notebooks all go through it.
"""

import copy
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from types import MappingProxyType, SimpleNamespace
from typing import Any

from ...job import Refusal
from .seed_names import MOST_SETTINGS, is_seed, seed_keys

Changes = dict[str, Any]  # new values by dotted name
# Attributes of dataclasses, pydantic models, attrs classes and named tuples.
CLASS_MARKS = ("__dataclass_fields__", "__pydantic_fields__", "__attrs_attrs__", "_fields")
_CLASS_NAMES = r"(?i)(config|configdict|cfg|cfgnode|settings|args|params|options|namespace)$"
_DEEPEST = 3  # the levels of nested settings that are searched for a seed


def is_settings(value: Any) -> bool:
    """Say whether a value is of a kind that programs keep their settings in."""
    return (
        isinstance(value, dict | MappingProxyType)  # other mappings, such as a Dataset, hold data
        or bool(re.search(_CLASS_NAMES, type(value).__name__))
        or any(hasattr(type(value), mark) for mark in CLASS_MARKS)
    )


def fields_of(holder: Any) -> dict[Any, Any]:
    """Return the items of a mapping, or the public attributes of an object that are not methods."""
    if isinstance(holder, Mapping):
        return {key: holder[key] for key in holder if isinstance(key, str)}
    kind = type(holder)
    names = [*getattr(holder, "__dict__", ()), *getattr(kind, "_fields", ())]
    for base in (holder if isinstance(holder, type) else kind).__mro__:
        names += getattr(base, "__slots__", ())
        names += [name for name, value in vars(base).items() if not hasattr(value, "__get__")]
    public = [name for name in names if not name.startswith("_") and name != "model_config"]
    return {name: getattr(holder, name) for name in public if hasattr(holder, name)}


def seed_fields(holder: Any) -> list[str]:
    """Return the dotted names of the fields that get the trial's seed."""
    return seed_keys(_whole_numbers(holder, "", _DEEPEST))


def _whole_numbers(holder: Any, prefix: str, depth: int) -> Iterator[str]:
    if isinstance(holder, Mapping) and len(holder) > MOST_SETTINGS:
        return
    # Only a dict's values are all read: another mapping may compute them, and fail to.
    is_lazy = isinstance(holder, Mapping) and not isinstance(holder, dict)
    fields = {key: holder[key] for key in holder if is_seed(str(key))} if is_lazy else None
    for key, value in (fields_of(holder) if fields is None else fields).items():
        if value is None or type(value) is int:
            yield f"{prefix}{key}"
        elif depth > 1 and is_settings(value):
            yield from _whole_numbers(value, f"{prefix}{key}.", depth - 1)


def changed(holder: Any, changes: Changes, name: str, seed: int | None = None) -> Any:
    """Return a copy of `holder`, which messages call `name`, with the `changes` and the `seed`."""
    if seed is not None and holder is not None:
        changes = {**dict.fromkeys(seed_fields(holder), seed), **changes}
    if not changes:
        return holder
    is_mapping = holder is None or isinstance(holder, Mapping)
    direct, nested = _split(changes)
    if isinstance(holder, dict):  # `class_weight.1` names the key 1, where there is no key "1"
        own: dict[str, Any] = {str(key): key for key in holder if str(key) not in holder}
        direct = {own.get(key, key): value for key, value in direct.items()}
        nested = {own.get(key, key): inner for key, inner in nested.items()}
    for key in [] if is_mapping else [*direct, *nested]:
        _check_field(holder, key, name)
    for key, inner in nested.items():
        old = (holder or {}).get(key) if is_mapping else getattr(holder, key)
        direct[key] = changed(direct.get(key, old), inner, f"{name}.{key}".lstrip("."))
    return _replaced(holder, direct)


def building(
    factory: Callable[..., Any], changes: Changes, name: str, seed: int | None = None
) -> Callable[..., Any]:
    """Wrap a call that makes settings, so that its result has the `changes` and the `seed`.

    A class gets them as arguments where it can, so that what it computes from them follows.
    """
    import inspect  # few trials need it, and it is slow to import

    def build(*args: Any, **keywords: Any) -> Any:
        rest, wanted = dict(changes), seed
        if not isinstance(factory, type) or issubclass(factory, dict | SimpleNamespace):
            made = factory(*args, **keywords)
            for path in rest:
                _check_key(made, path.split("."), name)
            return changed(made, rest, name, wanted)
        signature = inspect.signature(factory)
        given = signature.bind_partial(*args, **keywords)
        if wanted is not None and (seeds := seed_keys(signature.parameters)):
            rest, wanted = {**dict.fromkeys(seeds, wanted), **rest}, None
        given.arguments |= {key: rest.pop(key) for key in signature.parameters if key in rest}
        for key, inner in _split(rest)[1].items():
            each = signature.parameters.get(key)
            if each and each.default is each.empty and key not in given.arguments:
                given.arguments[key] = building(field_type(factory, key), inner, f"{name}.{key}")()
                rest = {k: v for k, v in rest.items() if not k.startswith(f"{key}.")}
        return changed(factory(*given.args, **given.kwargs), rest, name, wanted)

    return build


def field_type(kind: type, key: str) -> Any:
    import typing

    return typing.get_type_hints(kind).get(key, dict)


def _split(changes: Changes) -> tuple[Changes, dict[str, Changes]]:
    """Separate the changes of a holder's own fields from those inside each field."""
    direct: Changes = {}
    nested: dict[str, Changes] = {}
    for name, value in changes.items():
        key, dot, inner = name.partition(".")
        if dot:
            nested.setdefault(key, {})[inner] = value
        else:
            direct[key] = value
    return direct, nested


def _check_key(holder: Any, keys: list[str], name: str) -> None:
    """Refuse a key that loaded settings lack, since adding a misspelt one would change nothing."""
    if keys and isinstance(holder, Mapping):
        if keys[0] not in holder:
            known = ", ".join(map(str, list(holder)[:30]))
            raise Refusal(f"'{name}' has no key '{keys[0]}'. It has: {known}.")
        _check_key(holder[keys[0]] if keys[1:] else None, keys[1:], f"{name}.{keys[0]}")


def _check_field(holder: Any, key: str, name: str) -> None:
    if hasattr(holder, key):
        return
    if not (known := fields_of(holder)):
        raise Refusal(
            f"'{name}.{key}' sets a field of settings, but '{name}' is of type "
            f"{type(holder).__name__}. Make it a dict, or sweep a parameter of its own."
        )
    raise Refusal(f"'{name}' has no field '{key}'. It has: {', '.join(list(known)[:30])}.")


def _replaced(holder: Any, values: Changes) -> Any:
    """Use each library's own way to copy, which runs its checks and computes derived fields."""
    kind = type(holder)
    if holder is None or isinstance(holder, Mapping):
        result = copy.copy(holder) if isinstance(holder, MutableMapping) else dict(holder or {})
        for key, value in values.items():
            result[key] = value
        return result
    if isinstance(holder, tuple):
        return holder._replace(**values)  # type: ignore[attr-defined]
    if hasattr(kind, "__dataclass_fields__"):
        declared = [each.name for each in sys.modules["dataclasses"].fields(holder) if each.init]
        arguments = {key: value for key, value in values.items() if key in declared}
        result = sys.modules["dataclasses"].replace(holder, **arguments)
        kept = {key: value for key, value in _not_rebuilt(holder).items() if key not in values}
        values = kept | {key: value for key, value in values.items() if key not in declared}
    elif hasattr(kind, "__pydantic_fields__"):
        given = {key: getattr(holder, key) for key in holder.model_fields_set} | values
        aliases = {key: each.alias or key for key, each in kind.__pydantic_fields__.items()}
        return kind(**{aliases.get(key, key): value for key, value in given.items()})
    elif hasattr(kind, "__attrs_attrs__"):
        return sys.modules["attr"].evolve(holder, **values)
    else:
        result = copy.copy(holder)
    for key, value in values.items():
        set_field(result, key, value)
    return result


def _not_rebuilt(holder: Any) -> Changes:
    """Return the attributes of a dataclass that a plain copy by `replace` would get wrong.

    The code may have set them later, or `__post_init__` may change them each time that it runs.
    """
    again = fields_of(sys.modules["dataclasses"].replace(holder))
    simple = (str, int, float, os.PathLike)
    return {
        key: value
        for key, value in fields_of(holder).items()
        if key not in again or (isinstance(value, simple) and repr(value) != repr(again[key]))
    }


def set_field(holder: Any, key: str, value: Any) -> None:
    """Set an item or attribute in place, also in a frozen dataclass or model."""
    kind = type(holder)
    if isinstance(holder, MutableMapping):
        holder[key] = value
    elif any(hasattr(kind, mark) for mark in CLASS_MARKS):
        object.__setattr__(holder, key, value)
    else:
        setattr(holder, key, value)
