"""`gpufarm run`."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

import click

from ..client.launching import submit
from ..spec.options.typed_words import read_form
from . import following, panels
from .safe_text import INTERRUPTED, command, counted, say


def run(code: Any, words: list[str], fixed: list[str], detach: bool, as_json: bool) -> int:
    """Gives the exit status."""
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
