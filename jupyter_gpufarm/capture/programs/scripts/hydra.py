"""Reads a Hydra app: its config files, and the keys that they define."""

import ast
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ....errors import InvalidSweep
from ....spec.code import Parameter
from ....spec.grid.grammar import spell
from ...functions.signature import optional
from ..shipped_files import ShippedFiles, read_bytes

_MOST_KEYS = 1000
_POSITIONAL = ("config_path", "config_name")


@dataclass
class HydraApp:
    """What `@hydra.main` says about a script's config files."""

    home: Path  # the folder of the script
    config_path: str | None
    config: Path | None  # the primary file; None if it is built in code

    def add_configs(self, shipped: ShippedFiles, place: Path) -> None:
        """Ship the config files. `place` is the script's folder in a trial's working folder."""
        if self.config_path is None:
            shipped.say("If the Hydra app reads config files, pass their folder to include=.")
            return
        folder = self.home / self.config_path
        if self.home.is_relative_to(os.path.normpath(folder)):  # it holds everything else too
            config = self._read()
            named = [folder / f"{each}.yaml" for each in config.get("defaults") or ()]
            files = [*filter(None, [self.config]), *filter(os.path.isfile, named)]
            files += [file for group in _groups(config) for file in _yaml_in(folder / group)]
        else:
            files = _yaml_in(folder)
        for file in files:
            target = os.path.normpath(place / self.config_path / file.relative_to(folder))
            if target.startswith(("../", "/")):
                raise InvalidSweep(
                    f"The Hydra configs in {os.path.normpath(folder)} are outside {shipped.root}. "
                    "Launch from a folder that holds both them and the script.",
                    "code",
                )
            shipped.add(target, file)

    def parameters(self, names: Sequence[str]) -> tuple[list[Parameter], bool]:
        """Return the keys, and whether there may be others that only Hydra can tell."""
        config = self._read()
        groups = _groups(config)
        keys = dict(_leaves({key: config[key] for key in config.keys() - {"defaults", "hydra"}}))
        found = [
            Parameter(name=key, required=value == "???", default=_default(value))
            for key, value in sorted({**keys, **groups}.items())
        ]
        free = {"hydra", *(group.partition("/")[0] for group in groups)}
        for name in set(names) - keys.keys() - groups.keys() - {"seed"}:
            is_branch = any(key.startswith(f"{name}.") for key in keys)
            if name.startswith(("+", "~")) or name.partition(".")[0] in free or is_branch:
                found.append(optional(name))
        listed = [each for each in config.get("defaults") or () if each != "_self_"]
        return found, self.config is None or len(listed) > len(groups) or self._has_global(groups)

    def _has_global(self, groups: Mapping[str, Any]) -> bool:
        """Whether a file of a group puts its keys somewhere else than under the group's name."""
        folders = [self.home / (self.config_path or "") / group for group in groups]
        files = [file for folder in folders for file in _yaml_in(folder)]
        return any(b"@package" in read_bytes(file) for file in files)

    def _read(self) -> dict[str, Any]:
        try:
            config = YAML(typ="safe").load(read_bytes(self.config)) if self.config else {}
        except YAMLError as error:
            raise InvalidSweep(f"{self.config} is not valid YAML: {error}", "code") from None
        return config if isinstance(config, dict) else {}


def read_hydra(tree: ast.Module, home: Path, fixed: Sequence[str]) -> HydraApp | None:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "hydra.main":
            given: dict[Any, ast.expr] = dict(zip(_POSITIONAL, node.args, strict=False))
            given |= {keyword.arg: keyword.value for keyword in node.keywords}
            texts = {key: getattr(value, "value", None) for key, value in given.items()}
            path, name = texts.get("config_path"), texts.get("config_name")
            words = [part for word in fixed for part in word.split("=", 1)]
            for option, value in itertools.pairwise(words):
                name = value if option in ("--config-name", "-cn") else name
            path = path if isinstance(path, str) else "." if "config_path" not in given else None
            files = [home / (path or ".") / f"{name}{suffix}" for suffix in (".yaml", "")]
            return HydraApp(home, path, next(filter(Path.is_file, files), None))
    return None


def _groups(config: Mapping[str, Any]) -> dict[str, Any]:
    entries = [each for each in config.get("defaults") or () if isinstance(each, dict)]
    pairs = [(str(key), value) for each in entries for key, value in each.items()]
    return {key: value for key, value in pairs if key.replace("/", "_").isidentifier()}


def _leaves(config: Mapping[Any, Any]) -> Iterator[tuple[str, Any]]:
    pending = [(str(key), value) for key, value in config.items()]
    for key, value in pending:
        if isinstance(value, dict) and value and len(pending) < _MOST_KEYS:  # aliases can loop
            pending += [(f"{key}.{inner}", item) for inner, item in value.items()]
        else:
            yield key, value


def _default(value: Any) -> str | None:
    items = value if isinstance(value, list) else [value]
    is_flat = not any(isinstance(item, list | dict) for item in items)
    return spell(value) if is_flat and value != "???" else None


def _yaml_in(folder: Path) -> list[Path]:
    return sorted(file for suffix in ("yaml", "yml") for file in folder.rglob(f"*.{suffix}"))
