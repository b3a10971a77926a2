"""Digests the functions and classes of a notebook or script, to notice when one is redefined.

Captured values are left out: a notebook's variables change all the time without any edit.
"""

import inspect
from collections.abc import Iterable, Mapping
from types import FunctionType
from typing import Any

from ..staging import digest_of
from .bytecode import behaviour

_ATOMS = (type(None), bool, int, float, complex, str, bytes)


def definitions(shipped: Iterable[Any], main: Mapping[str, Any]) -> dict[str, str]:
    """Digest those of the `shipped` functions and classes that `main` has under their own names."""
    own = (each.__name__ for each in shipped if _bare(main.get(each.__name__)) is each)
    return {name: digest for name in sorted(own) if (digest := _digest(main[name]))}


def redefined(frozen: Mapping[str, str], main: Mapping[str, Any]) -> list[str]:
    return [
        name for name, digest in frozen.items() if _digest(main.get(name)) not in (None, digest)
    ]


def _bare(value: Any) -> Any:
    """Take decorators off a function."""
    return inspect.unwrap(value) if callable(value) and not isinstance(value, type) else value


def _digest(value: Any) -> str | None:
    members = vars(value).items() if isinstance(value, type) else [("", value)]
    bare = {name: _bare(getattr(each, "__func__", each)) for name, each in members}
    parts = [
        [name, _plain(behaviour(each.__code__)), _plain(each.__defaults__), _keywords(each)]
        for name, each in sorted(bare.items())
        if isinstance(each, FunctionType)
    ]
    return digest_of(parts) if parts else None


def _keywords(function: FunctionType) -> Any:
    return _plain(tuple((function.__kwdefaults__ or {}).items()))


def _plain(value: Any) -> Any:
    """Write constants as JSON that is the same in every process. Leave out what may mutate."""
    if type(value) is frozenset:
        return sorted(str(_plain(item)) for item in value)
    if type(value) is tuple:
        return list(map(_plain, value))
    return repr(value) if type(value) in _ATOMS else None
