"""Interprets the `code` and the `grid` that a user passes to a launch, for `request`."""

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InvalidSweep
from ..spec.code import Note, Signature
from ..spec.files.reading import SUFFIXES, read_sweep_file
from ..spec.files.recipe import Recipe
from ..spec.files.table import read_table
from ..spec.grid.configurations import TABLE, Grid, read_grid
from ..spec.grid.space import with_examples
from ..spec.options.overriding import override_grid
from .functions.function_settings import offered_signature
from .programs.kinds import Cell, Command, Notebook, Program, Script
from .programs.program import signature_of_program
from .programs.swept import swept_values


@dataclasses.dataclass(frozen=True)
class Target:
    """The code to sweep, and the sweep file that named it, if any."""

    code: Program
    root: Path  # the folder that trials get their files from
    recipe: Recipe | None = None

    @property
    def kind(self) -> str:
        return "function" if callable(self.code) else type(self.code).__name__.lower()

    @property
    def absent(self) -> Path | None:
        """The path of its script or notebook, if there is no such file."""
        if isinstance(self.code, Script | Notebook) and not (self.root / self.code.path).exists():
            return self.root / self.code.path
        return None

    def signature(self, grid: Grid | None = None, config: str | None = None) -> Signature:
        """Return what the code accepts, given the `grid` and the `config` file of a launch."""
        swept = swept_values(with_examples(grid or []), takes_objects=callable(self.code))
        if callable(self.code) and grid is None:
            return offered_signature(self.code)
        if self.absent:  # a plan goes on without it, and a launch is refused when it freezes
            return Signature(name=self.absent.stem, parameters=[], takes_any=True)
        return self.titled(signature_of_program(self.code, self.root, swept, config))

    def titled(self, signature: Signature) -> Signature:
        title = self.recipe and self.recipe.title
        return signature.model_copy(update={"name": title}) if title else signature


def target_of(code: Any, root: Path, args: Sequence[str], options: Mapping[str, Any]) -> Target:
    """Tell which kind of code this is. The fixed `args` follow any that it has already."""
    recipe = None
    if isinstance(code, str | os.PathLike):
        path = root / os.path.expanduser(code)
        if path.suffix.lower() in SUFFIXES:
            recipe = read_sweep_file(path, options)
            root = Path(os.path.normpath(path.parent))
            code = _of_recipe(recipe, root)
        else:
            code = _of_path(path, str(code))
    elif isinstance(code, list | tuple):
        code = Command(_arguments(code))
    elif not callable(code) and not isinstance(code, Script | Notebook | Cell | Command):
        raise InvalidSweep(
            "The code is a function, the path of a script, notebook or sweep file, or a command "
            f"as a list, not a {type(code).__name__}. Pass a function without calling it.",
            "code",
        )
    if args and recipe and recipe.title:
        raise InvalidSweep("A manifest takes no fixed arguments. Put them in its command.", "code")
    return Target(_with_arguments(code, _arguments(args)) if args else code, root, recipe)


def _of_path(path: Path, given: str) -> Program:
    if path.suffix == ".py" and (path.exists() or " " not in given):
        return Script(path)
    if path.suffix == ".ipynb":
        return Notebook(path)
    raise InvalidSweep(
        f"'{given}' is not the path of a .py, .ipynb, .yaml or .json file. Give a command as a "
        'list of arguments, as in ["Rscript", "train.R", "--lr", "{lr}"].',
        "code",
    )


def _of_recipe(recipe: Recipe, root: Path) -> Program:
    if recipe.kind == "command":
        return Command(_arguments(recipe.words))
    name, *args = recipe.words
    path, suffix = root / os.path.expanduser(name), ".py" if recipe.kind == "script" else ".ipynb"
    if path.suffix != suffix or (" " in name and not path.exists()):
        raise InvalidSweep(
            f"{recipe.places['code']}: '{name}' is not the path of a {suffix} file. "
            "For arguments or another language, give a `command`.",
            "code",
        )
    program = _of_path(path, name)
    return _with_arguments(program, args) if args else program


def _with_arguments(code: Any, args: Sequence[str]) -> Program:
    if isinstance(code, Script):
        return dataclasses.replace(code, args=(*code.args, *args))
    if isinstance(code, Command):
        return dataclasses.replace(code, argv=(*code.argv, *args))
    raise InvalidSweep(
        "Only scripts and commands take fixed arguments. Give these in the grid, as name=value.",
        "code",
    )


def _arguments(given: Sequence[Any]) -> tuple[str, ...]:
    if not given:
        raise InvalidSweep("The command is empty. Start it with the program to run.", "code")
    for word in given:
        if not isinstance(word, str | os.PathLike) and type(word) not in (int, float):
            raise InvalidSweep(f"An argument is text, a path or a number, not {word!r}.", "code")
    return tuple(str(os.fspath(w) if isinstance(w, os.PathLike) else w) for w in given)


def read_axes(
    given: Any, folder: Path, target: Target, label: Callable[[Any], str] | None
) -> tuple[Grid, list[Note]]:
    """Read a grid, with any table first. The table's path starts at `folder`."""
    if isinstance(given, str | os.PathLike):
        given = {TABLE: given}
    if not isinstance(given, Mapping) or TABLE not in given:
        return _read_grid(given, target, label), []
    table, notes = given[TABLE], list[Note]()
    if isinstance(table, str | os.PathLike):
        path = folder / os.path.expanduser(table)
        if path.suffix.lower() in (".json", ".yaml", ".yml", ".xlsx", ".xls", ".ods", ".parquet"):
            raise InvalidSweep(
                f"A table is a CSV or TSV file, not {path.name}. Save it as CSV, or read it "
                "with pandas and pass the DataFrame.",
                "grid",
            )
        table, notes = read_table(path, [each.name for each in target.signature().parameters])
    rest = {name: values for name, values in given.items() if name != TABLE}
    rows, axes = _read_grid(table, target, label), _read_grid(rest, target, label)
    return override_grid(rows, axes, seeds_given=False), notes


def _read_grid(given: Any, target: Target, label: Callable[[Any], str] | None) -> Grid:
    if target.kind == "function":
        return read_grid(given, label)
    return [[_unlabelled(row) for row in axis] for axis in read_grid(given, _path_text)]


def _path_text(value: Any) -> str:
    if not isinstance(value, os.PathLike):
        raise InvalidSweep(
            f"Only a function can be given a {type(value).__name__} as a value. Other code takes "
            "numbers, text, paths, lists and dicts: pass a name, and look it up in the code.",
            "grid",
        )
    return str(os.fspath(value))


def _unlabelled(data: Any) -> Any:
    if isinstance(data, dict):
        return data.get("$object") or {key: _unlabelled(item) for key, item in data.items()}
    return list(map(_unlabelled, data)) if isinstance(data, list) else data
