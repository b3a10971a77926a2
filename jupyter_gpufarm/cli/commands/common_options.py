"""Parameters that several commands take."""

import os
from collections.abc import Callable
from typing import Any

import click

from ...owner import home_path

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def sweep_argument(name: str = "name", **settings: Any) -> Callable[[Any], Any]:
    return click.argument(name, shell_complete=_sweep_names, **settings)


def _sweep_names(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    """Complete a name from the folders, since pressing Tab should not start a server."""
    home = home_path()
    try:
        names = [name for name in sorted(os.listdir(home)) if name.startswith(start)]
    except OSError:
        return []
    return [
        name for name in names if name.isprintable() and os.path.isfile(home / name / "spec.json")
    ]
