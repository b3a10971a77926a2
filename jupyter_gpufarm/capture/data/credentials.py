"""Keeps credentials out of a snapshot. They reach trials in environment variables instead."""

from __future__ import annotations

import contextlib
import os
import pickle
import re
from collections.abc import Collection, Iterator, Mapping
from contextvars import ContextVar
from typing import Any

from ...remote.captured.secrets import ENCODINGS
from ...remote.job import SHORTEST_SECRET
from .holders import arguments_of, class_names

# The names of a file system's options, at any depth, that hold a credential.
_OPTION = re.compile(
    r"(^|[-_])(key|secret|token|password|passwd|passphrase|credentials?|auth|authorization"
    r"|cookies?|apikey|key_id|connection_string)$",
    re.IGNORECASE,
)
# In any other dict, such as `storage_options` for later use, only names that leave no doubt.
_CERTAIN = (
    *("aws_secret_access_key", "aws_session_token", "secret_access_key", "secret_key"),
    *("account_key", "sas_token", "client_secret", "connection_string", "private_key"),
    "Authorization",
)
_METHODS = {"anon", "browser", "cache", "cloud", "google_default"}  # of logging in, for gcsfs
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_DEEPEST = 5

_current: ContextVar[Secrets | None] = ContextVar("secrets", default=None)


class Secrets:
    """The secrets of one launch: those that it names, and those found in what it captures."""

    def __init__(self, named: Mapping[str, str] = {}, given: Collection[str] = ()) -> None:
        self.found: dict[str, str] = {}  # the value of each variable that we made up
        self.given = {*named, *given}  # the variables that the launch itself passes on
        self._variables: dict[str, str] = {}  # by value
        for variable, value in named.items():
            if len(value) >= SHORTEST_SECRET:
                self._variables.setdefault(value, variable)

    def __bool__(self) -> bool:
        return bool(self._variables)

    @contextlib.contextmanager
    def in_force(self) -> Iterator[None]:
        """Have the snapshots that are taken in this block use these secrets, and add to them."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    @staticmethod
    def current() -> Secrets:
        secrets = _current.get()
        return Secrets() if secrets is None else secrets

    def variables(self) -> list[str]:
        return list(self._variables.values())

    def origins(self) -> dict[str, str | None]:
        """Give, for each secret that was found, a variable of this process that has its value."""
        names = {value: name for name, value in sorted(os.environ.items(), reverse=True)}
        return {variable: names.get(value) for variable, value in self.found.items()}

    def notice(self, value: Any) -> None:
        """Take note of the credentials in `value`, if it is a file system or options for one."""
        if type(value) is dict:
            is_s3 = "secret" in value and "key" in value and len(value) < 12
            if is_s3 or any(name in value for name in _CERTAIN):
                self._search(value, "", False, _DEEPEST - 1)
        elif "fsspec.AbstractFileSystem" in class_names(value):
            options = arguments_of(value)
            options.pop("fo", None)  # it may be a table of a million references
            self._search(options, "", False, 0)
        elif "zarr.ObjectStore" in class_names(value):  # it pickles its store as bytes
            self._search(getattr(value.store, "config", {}), "", False, 0)

    def within(self, data: Any) -> list[str]:
        """Give the variables whose values occur in `data`, which is text or bytes."""
        names = self.variables()
        return [names[index] for index, _, _ in (self.pieces(data) or ())[1::2]]

    def pieces(self, data: Any) -> list[Any] | None:
        """Split text or bytes at each secret, for `remote.captured.secrets`. None if it has none.

        This is pickle's `persistent_id`, so it sees every object.
        """
        if type(data) is str:
            if data in self._variables:
                return ["", (list(self._variables).index(data), 0, 0), ""]
            forms: dict[Any, Any] = {
                value: (index, 0, 0)
                for index, value in enumerate(self._variables)
                if len(value) >= SHORTEST_SECRET and value in data
            }
        elif type(data) in (bytes, bytearray, pickle.PickleBuffer):
            if type(data) is pickle.PickleBuffer:
                data = (bytes if data.raw().readonly else bytearray)(data.raw())
            forms = {
                form: (index, number, len(form))
                for index, value in enumerate(self._variables)
                for number, encoding in enumerate(ENCODINGS)
                if len(value) >= SHORTEST_SECRET
                and (form := value.encode(encoding, "surrogatepass")) in data
            }
        else:
            return None
        return _split(data, forms) if forms else None

    def masked(self, data: Any) -> Any:
        """Give text or bytes with the name of each secret's variable in place of its value."""
        if (pieces := self.pieces(data)) is None:
            return data
        names = [f"<{name}>" for name in self.within(data)]
        pieces[1::2] = names if type(data) is str else [name.encode() for name in names]
        return pieces[0][:0].join(pieces)

    def _search(self, value: Any, name: str, is_secret: bool, depth: int) -> None:
        if isinstance(value, str):
            if is_secret and value and value not in _METHODS and not os.path.isfile(value):
                self._add(name, value)
            elif found := _URL_PASSWORD.search(value):
                self._add("password", found[1])
        elif depth > _DEEPEST:
            return
        elif isinstance(value, list | tuple) and not hasattr(value, "_asdict"):
            for item in value:
                self._search(item, name, is_secret, depth + 1)
        elif isinstance(value, Mapping | tuple) or is_secret:
            fields = value._asdict() if isinstance(value, tuple) else value  # type: ignore[attr-defined]
            fields = fields if isinstance(fields, Mapping) else getattr(value, "__dict__", {})
            for key, item in list(fields.items()):
                is_named = isinstance(key, str) and bool(_OPTION.search(key))
                self._search(item, str(key), is_named or name == "cookies", depth + 1)

    def _add(self, name: str, value: str) -> None:
        if value in self._variables or "\0" in value:
            return
        stem = "GPUFARM_CAPTURED_" + re.sub(r"[^A-Z0-9]+", "_", name.upper()).strip("_")
        numbered = (f"{stem}_{number}" for number in range(2, len(self.found) + 2))
        variable = next(each for each in (stem, *numbered) if each not in self.found)
        self.found[variable] = value
        self._variables[value] = variable


def _split(data: Any, forms: Mapping[Any, Any]) -> list[Any]:
    escaped = [re.escape(form) for form in sorted(forms, key=len, reverse=True)]
    pattern = f"({'|'.join(escaped)})" if type(data) is str else b"(%b)" % b"|".join(escaped)
    pieces = [type(data)(piece) for piece in re.split(pattern, data)]
    pieces[1::2] = [forms[each if type(data) is str else bytes(each)] for each in pieces[1::2]]
    return pieces
