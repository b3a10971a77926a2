"""The work of `gpufarm run` and `gpufarm plan`."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import click

from ..capture.wording import size_text
from ..client.launching import preview, submit
from ..spec.api.launcher_models import Preview
from ..spec.options.typed_words import read_form
from . import following, panels
from .output import Block, Paragraph, Table, decoded, print_blocks, print_json
from .safe_text import INTERRUPTED, command, counted, say

_MOST_FILES = 20


def run(code: Any, words: list[str], fixed: list[str], detach: bool, as_json: bool) -> int:
    """Launch the sweep, follow it unless `detach`, and return the exit status."""
    try:
        grid, options = read_form(words).read()
        with contextlib.redirect_stdout(sys.stderr):
            sweep, view, new = submit(code, grid, options, fixed)
    except KeyboardInterrupt:
        say("\nThe launch was interrupted. If the server had it already, `gpufarm list` shows it.")
        return INTERRUPTED
    try:
        if new:
            trials = counted(view.counts.total, "trial")
            say(f"Launched '{view.name}': {trials} on profile {view.profile}.")
        else:
            say(f"Sweep '{view.name}' was launched before, and is {view.state}.")
        if not detach:
            return following.follow(sweep, as_json)
    except KeyboardInterrupt:
        return following.goes_on(view.name)
    for note in panels.notes(view.notes):
        say(note.text)
    say(f"To follow it: {command('show', view.name, '--follow')}")
    if as_json:
        following.show(sweep, as_json)
    else:
        click.echo(view.name)
    return 0


def plan(code: Any, words: list[str], fixed: list[str], as_json: bool) -> None:
    grid, options = read_form(words).read()
    with contextlib.redirect_stdout(sys.stderr):
        found = preview(code, grid, options, fixed)
    if not as_json:
        print_blocks(_blocks(found))
        return
    print_json(
        {
            "trials": [{"params": decoded(t.params), "seed": t.seed} for t in found.trials],
            **found.plan.model_dump(include={"axes", "notes"}),
            **found.model_dump(include={"files", "options"}),
        }
    )


def _blocks(found: Preview) -> Iterator[Block]:
    plan = found.plan
    yield Paragraph(
        f"{counted(plan.trials, 'trial')}: {counted(plan.configurations, 'configuration')} with "
        f"{counted(plan.seeds, 'seed')}",
        "bold",
    )
    if plan.axes:
        rows = [
            [
                axis.name,
                ", ".join(axis.types),
                str(axis.count or "any"),
                ", ".join([*axis.values, *["..."] * (axis.count > len(axis.values))]),
            ]
            for axis in plan.axes
        ]
        yield Table(["PARAMETER", "TYPE", "COUNT", "VALUES"], rows, ["COUNT"])
    if options := found.options.model_dump(exclude_defaults=True, exclude={"seeds"}):
        yield Table(["OPTION", "VALUE"], [[k, _option(v)] for k, v in options.items()])
    if found.files:
        files = sorted(found.files, key=lambda file: -file.size)
        rows = [[file.name, size_text(file.size)] for file in files[:_MOST_FILES]]
        if rest := files[_MOST_FILES:]:
            rows.append([f"and {len(rest):,} more", size_text(sum(file.size for file in rest))])
        yield Table(["FILE TO SHIP", "SIZE"], rows, ["SIZE"])
    yield from panels.notes(plan.notes)


def _option(value: Any) -> str:
    if isinstance(value, dict):
        value = [name if item is None else f"{name}={item}" for name, item in value.items()]
    if isinstance(value, list):
        return ", ".join(value)
    return f"{value:g}" if isinstance(value, float) else str(value)
