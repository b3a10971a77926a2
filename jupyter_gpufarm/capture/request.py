"""Turns what a user passes to `launch` into frozen code, a grid and options.

`prepare` makes the cheap checks, and `Request.freeze` then takes the snapshot.
"""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InvalidSweep
from ..spec.code import Code, Note, Signature
from ..spec.files.recipe import Recipe
from ..spec.grid.configurations import TABLE, Grid, names_of
from ..spec.grid.filtering import narrowed
from ..spec.grid.space import with_examples
from ..spec.options.form import Form, filled
from ..spec.options.launch_options import Options, read_options
from ..spec.options.overriding import override_grid, override_options
from ..spec.planning.design import Design, design
from ..spec.revision import MENDABLE
from . import provenance
from .functions.whereabouts import placed
from .programs.program import snapshot_program
from .programs.shipped_files import absence
from .target import Target, read_axes, target_of
from .wording import warning


@dataclass(frozen=True)
class Request:
    """A launch that has passed the checks, and whose code is not frozen yet."""

    target: Target
    grid: Grid  # as the server is to get it: with any repeats and `seed`
    options: Options
    design: Design
    notes: list[Note]
    objects: Mapping[str, Any]
    secrets: dict[str, str] = field(repr=False)  # those that the sweep file holds
    args: Sequence[str] = ()  # the fixed arguments of the call, which `target` has already

    def freeze(self, staging: Path, planning: bool = False) -> Code:
        """Write the blobs to `staging`. With `planning`, a missing file is only a warning."""
        target, options, notes = self.target, self.options, list(self.notes)
        reason = target.recipe and target.recipe.cannot_run
        if reason := absence(target.absent) if target.absent else reason:
            if not planning:
                raise InvalidSweep(reason, "code")
            notes.append(warning(reason))
        if target.absent:
            blank = {"digest": "", "python": "", "executable": "", "payload": {}, "notes": notes}
            return Code.model_validate({"signature": target.signature(), **blank})
        code = snapshot_program(
            target.code,
            staging,
            root=target.root,
            grid=with_examples(self.grid),
            missing_ok=planning,
            seeds=len(self.design.seeds),
            objects=self.objects,
            **options.model_dump(include={"metrics", "include", "exclude", "config"}),
        )
        found: dict[str, Any] = {"signature": placed(target.titled(code.signature), target.code)}
        found["root"] = str(target.root)
        found["notes"] = [*notes, *code.notes]
        own = file_options(target.recipe) if target.recipe else None
        given = {"args": list(map(str, self.args)), "file_options": own}
        found["made_from"] = code.made_from.model_copy(update=given)
        if not planning:
            found["versions"] = provenance.versions(code.imports)
            found["git_commit"] = provenance.git_commit(target.root)
        return code.model_copy(update=found)


def prepare(
    code: Any,
    grid: Any,
    given: Mapping[str, Any],
    args: Sequence[str],
    root: Path,
    *,
    label: Callable[[Any], str] | None = None,
    objects: Mapping[str, Any] = {},
) -> Request:
    """Check a launch. Paths start at `root`, and `label` puts a Python value in `objects`."""
    given = {name: value for name, value in given.items() if value is not None}
    if "grid" in given:
        grid = {TABLE: given.pop("grid"), **(grid or {})}
    target = target_of(code, root, args, given)
    axes, notes = read_axes(grid, root, target, label)
    recipe = target.recipe or Recipe("command", [])
    again = {*given, *(f"grid.{name}" for axis in axes for name in names_of(axis))}
    with _located({name: at for name, at in recipe.places.items() if name not in again}):
        own, remarks = read_axes(recipe.grid, target.root, target, label)
        notes = [*recipe.notes, *remarks, *notes]
        merged = override_options(recipe.options, rebased(given, root, target.root), axes)
        axes = override_grid(own, axes, seeds_given="seeds" in given)
        where = merged.pop("where") if callable(merged.get("where")) else None
        options = _completed(read_options(merged), recipe)
        if where is not None:
            axes, note = narrowed(axes, where, objects.__getitem__)
            notes.append(note)
        planned = design(target.signature(axes, options.config), axes, options, target.kind)
    return Request(target, axes, options, planned, notes, objects, recipe.secrets, args)


def signature(code: Any, root: Path) -> tuple[Signature, Form]:
    """Return what the code accepts, and the values of its sweep file as the text of a form."""
    target = target_of(code, root, (), {})
    if target.absent:
        raise InvalidSweep(absence(target.absent), "code")
    if not target.recipe:
        return target.signature(), Form()
    with _located(target.recipe.places):
        axes, _ = read_axes(target.recipe.grid, target.root, target, None)
        options = read_options(target.recipe.options).model_dump(exclude_defaults=True)
    config = options.get("config")
    if target.root != root:  # a form's paths would start at another folder than the file's
        options = {k: v for k, v in options.items() if k not in ("include", "exclude", "config")}
    return target.signature(axes, config), filled(axes, options)


@contextlib.contextmanager
def _located(places: dict[str, str]) -> Iterator[None]:
    """Give a refusal the line of the sweep file that it is about."""
    try:
        yield
    except InvalidSweep as error:
        if error.field not in places or ", line " in str(error):
            raise
        raise InvalidSweep(f"{places[error.field]}: {error}", error.field) from None


def rebased(given: dict[str, Any], root: Path, folder: Path) -> dict[str, Any]:
    """Make the call's paths absolute: they start at `root`, not at the sweep file's `folder`."""
    if folder == root:
        return given
    if isinstance(config := given.get("config"), str | os.PathLike):
        given = given | {"config": str(root / os.path.expanduser(config))}
    paths = read_options({name: given.get(name) for name in ("include", "exclude")})

    def moved(entry: str) -> str:
        is_path = os.path.exists(root / entry.partition("/")[0])  # else it is a pattern
        return str(root / entry) if is_path else entry

    return given | {k: list(map(moved, v)) for k, v in paths.model_dump(exclude_unset=True).items()}


def file_options(recipe: Recipe) -> dict[str, Any]:
    """Give a sweep file's own values of the options that a revision can change."""
    options = read_options({name: recipe.options.get(name) for name in MENDABLE})
    return _completed(options, recipe).model_dump(include=set(MENDABLE))


def _completed(options: Options, recipe: Recipe) -> Options:
    return options.model_copy(
        update={
            "env": options.env | recipe.env,
            "include": [*options.include, *recipe.include],
            "exclude": [*options.exclude, *recipe.exclude],
            "secrets": list(dict.fromkeys([*options.secrets, *recipe.secrets])),
        }
    )
