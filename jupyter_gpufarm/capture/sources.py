"""Finds the source text of cells, scripts and the functions in them."""

import ast
import functools
import linecache
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import CodeType
from typing import Any

from .functions.bytecode import line_range
from .syntax import FunctionNode, first_line, parse

Definition = FunctionNode | ast.Lambda


def text_of(filename: str) -> str:
    return "".join(linecache.getlines(filename))


def definition_of(code: CodeType) -> Definition | None:
    for node in _definitions(parse(text_of(code.co_filename))):
        name = getattr(node, "name", "<lambda>")
        if first_line(node) == code.co_firstlineno and name == code.co_name:
            return node
    return None


@functools.lru_cache(maxsize=64)
def _definitions(tree: ast.Module) -> list[Definition]:
    return [node for node in ast.walk(tree) if isinstance(node, Definition)]


def shell_of(namespace: Mapping[str, Any]) -> Any:
    """Return the IPython shell whose variables these are, or None."""
    shell = getattr(namespace.get("get_ipython"), "__self__", None)
    return shell if getattr(shell, "user_global_ns", None) is namespace else None


def history_of(namespace: Mapping[str, Any]) -> list[str]:
    """Return the code that has run in a namespace, oldest first: a kernel's cells, or one file."""
    shell = shell_of(namespace)
    if shell is None:
        filename = namespace.get("__file__")
        return [text_of(filename)] if isinstance(filename, str) else []
    stored = list(getattr(shell.history_manager, "input_hist_parsed", ()))
    cells = [(number, 1, source) for number, source in enumerate(stored)]
    known = {(number, source.strip()) for number, source in enumerate(stored)}
    for filename, number in _cell_numbers(shell).items():  # also those kept out of the history
        source = text_of(filename)
        if (number, source.strip()) not in known:
            cells.append((number, 0, source))
    return [source for _, _, source in sorted(cells, key=lambda cell: cell[:2])]


def _cell_numbers(shell: Any) -> dict[str, int]:
    return dict(getattr(shell.compile, "_filename_map", {})) if shell else {}


class Listings:
    """Collects file names and source lines for tracebacks on workers, which lack the files."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def name(self, filename: str, namespace: Mapping[str, Any]) -> str:
        if filename not in self._names:
            number = _cell_numbers(shell_of(namespace)).get(filename)
            name = f"Cell In[{number}]" if number is not None else filename
            taken = name in self._names.values()
            self._names[filename] = f"{name} ({Path(filename).stem})" if taken else name
        return self._names[filename]

    def lines(self, codes: Iterable[CodeType]) -> dict[str, list[str]]:
        """Return only the lines of `codes`, since the rest of a cell may hold a password."""
        wanted: dict[str, set[int]] = {}
        for code in codes:
            wanted.setdefault(code.co_filename, set()).update(line_range(code))
        return {
            self._names.get(filename, filename): [
                line if number in numbers else "\n" for number, line in enumerate(lines, 1)
            ]
            for filename, numbers in wanted.items()
            if (lines := linecache.getlines(filename)[: max(numbers)])
        }
