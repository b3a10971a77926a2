"""Finds the config files that code may read, and the keys that one of them offers."""

import ast
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import InvalidSweep
from ...spec.code import Signature
from ..functions.signature import signature_of
from ..programs.configs.config_keys import LARGEST, Configs
from ..programs.configs.formats import FORMATS
from ..target import Target

_MOST_FILES, _MOST_FOLDERS = 50, 50


def named_configs(trees: Sequence[ast.AST], root: Path) -> list[str]:
    """List the config files whose paths are written in the code."""
    nodes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    texts = (os.path.normpath(node.value) for node in nodes if isinstance(node.value, str))
    inside = (text for text in texts if not text.startswith(("/", "..")))
    return list(dict.fromkeys(text for text in inside if _is_config(root / text)))


def nearby_configs(root: Path) -> list[str]:
    """List the config files in `root` and in the folders directly in it."""
    folders = (path for path in _entries(root) if os.path.isdir(path))
    places = [root, *itertools.islice(folders, _MOST_FOLDERS)]
    files = (path for place in places for path in _entries(place) if _is_config(path))
    return [path.relative_to(root).as_posix() for path in itertools.islice(files, _MOST_FILES)]


def with_keys(signature: Signature, target: Target, config: str) -> Signature:
    """Add the keys of `config` to what the code accepts, each with its value as the default."""
    if not os.path.isfile(target.root / os.path.expanduser(config)):
        raise InvalidSweep(f"There is no file {config} in {target.root}.", "config")
    if not callable(target.code) and not target.recipe:
        signature = target.signature(None, config)  # it may stand in for the script's own file
    keys = Configs(target.root, config).parameters()
    return signature_of(signature.name, [*signature.parameters, *keys], signature.takes_any)


def _entries(folder: Path) -> Iterator[Path]:
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        names = []
    return (folder / name for name in names if not name.startswith("."))


def _is_config(path: Path) -> bool:
    is_file = path.suffix.lower() in FORMATS and os.path.isfile(path)
    return is_file and path.stat().st_size <= LARGEST
