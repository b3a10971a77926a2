"""Tells which tool a sweep file was written for, and calls its reader."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..code import Note
from ..grid.grammar import parse_scalar
from . import ffdl_manifest, native, wandb
from .file_text import folded, read_text
from .parsing import parse_json, parse_yaml
from .recipe import Recipe

SUFFIXES = (".yaml", ".yml", ".json")
_LARGEST = 1_000_000


def read_sweep_file(path: Path, given: Mapping[str, Any] = {}) -> Recipe:
    """Read a file. `given` holds the call's options, which an FfDL manifest's variables follow."""
    text, notes = read_text(path, _LARGEST, "code")
    top = (parse_json if path.suffix.lower() == ".json" else parse_yaml)(text, path.name)
    keys = set(map(folded, top.pairs("A sweep file")))
    if keys & {"framework", "data_stores"}:
        recipe = ffdl_manifest.read(top, path, given)
    elif keys & {"program", "parameters", "method"} and not keys & {"script", "notebook", "grid"}:
        recipe = wandb.read(top, path)
    else:
        recipe = native.read(top, path)
    recipe.notes[:0] = [*notes, *_quoted_numbers(recipe, path)]
    return recipe


def _quoted_numbers(recipe: Recipe, path: Path) -> Iterator[Note]:
    """Point out numbers in quotes. Whole ones may be names, so only fractions get a warning."""
    for name, values in recipe.grid.items() if isinstance(recipe.grid, dict) else ():
        kinds = {type(parse_scalar(v, strict=False)) for v in values if isinstance(v, str)}
        if kinds & {int, float}:
            text = f"{path.name}: the numbers of '{name}' are in quotes, so they are text."
            yield Note(level="warning" if float in kinds else "info", text=text)
