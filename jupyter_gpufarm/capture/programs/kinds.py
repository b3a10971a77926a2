"""The kinds of code that can be swept, besides a plain function."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Script:
    """A Python file."""

    path: Path
    args: tuple[str, ...] = ()  # the same in every trial


@dataclass(frozen=True)
class Notebook:
    """An `.ipynb` file."""

    path: Path


@dataclass(frozen=True)
class Cell:
    """The body of a `%%gpufarm` cell, and the variables of its notebook."""

    source: str
    namespace: Mapping[str, Any]
    is_call: bool = False  # it has --run: it runs as it is written, and its variables come back


@dataclass(frozen=True)
class Command:
    """Arguments and variables, both with the placeholders that `placeholders` describes."""

    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)


Program = Callable[..., Any] | Script | Notebook | Cell | Command
