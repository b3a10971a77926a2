"""Reads a YAML, JSON or TOML file, and makes the template that trials fill with their values."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from ruamel.yaml.error import YAMLError

from ....errors import InvalidSweep
from ....remote.programs.passing.config_files import value_text
from ..shipped_files import read_bytes
from .yaml_text import Piece, YamlText

FORMATS = {".yaml": "yaml", ".yml": "yaml", ".json": "json", ".toml": "toml"}
_SLOT = "gpufarm-slot-8d1f0c6e-"  # a value that no file has


class ConfigFile:
    """One parsed file. `values` has each key by its dotted name, at any depth."""

    def __init__(self, path: Path) -> None:
        self.path, self.format = path, FORMATS[path.suffix.lower()]
        try:
            self._text = read_bytes(path).decode("utf-8-sig")
            self._yaml = YamlText(self._text, path.name) if self.format == "yaml" else None
            load: Any = json.loads if self.format == "json" else tomllib.loads
            data = self._yaml.data if self._yaml else load(self._text)
        except UnicodeError:
            raise InvalidSweep(f"{path.name} is not UTF-8. Save it as UTF-8.", "config") from None
        except (ValueError, YAMLError, RecursionError) as error:
            reason = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
            raise InvalidSweep(
                f"{path.name} is not valid {self.format.upper()}: {reason}", "config"
            ) from None
        if not isinstance(data, dict):
            raise InvalidSweep(f"{path.name} has no keys. Write it as names with values.", "config")
        found = list(_entries(data))
        self._paths = {".".join(map(str, keys)): keys for keys, _ in found}
        self.values = {".".join(map(str, keys)): value for keys, value in found}

    def leaves(self) -> dict[str, Any]:
        """Return the keys that a form should offer: no whole tables, and no items of lists."""
        return {
            name: value
            for name, value in self.values.items()
            if not isinstance(value, dict) and all(type(key) is str for key in self._paths[name])
        }

    def template(self, params: dict[str, str]) -> list[Piece]:
        """Return the text with a slot at each key of `params`, for that key's parameter."""
        slots = [(self._paths[name], param) for name, param in params.items()]
        if self._yaml:
            return self._yaml.template(slots)
        data: Any = json.loads(self._text) if self.format == "json" else tomlkit.parse(self._text)
        for number, (keys, _) in enumerate(slots):
            holder = data
            for key in keys[:-1]:
                holder = holder[key]
            holder[keys[-1]] = f"{_SLOT}{number}"
        text = json.dumps(data, indent=2) + "\n" if self.format == "json" else tomlkit.dumps(data)
        pieces: list[Any] = re.split(f'"{_SLOT}(\\d+)"', text)
        for at in range(1, len(pieces), 2):
            name, param = list(params.items())[int(pieces[at])]
            absent = self._text_of(self.values[name])
            pieces[at] = {"param": param, "before": "", "after": "", "absent": absent}
        return pieces

    def _text_of(self, value: Any) -> str:
        try:
            return value_text(value, self.format)
        except TypeError:  # a date of TOML's
            return str(tomlkit.item(value).as_string())


def _entries(data: Any, most: int = 100_000) -> Iterator[tuple[Sequence[str | int], Any]]:
    """Go level by level, and stop at `most`, since YAML's aliases can multiply a small file."""
    pending: list[tuple[tuple[str | int, ...], Any]] = [((), data)]
    for keys, value in pending:
        if keys:
            yield keys, value
        if isinstance(value, dict | list) and len(pending) < most:
            items = value.items() if isinstance(value, dict) else enumerate(value)
            pending += [((*keys, key), item) for key, item in items]
