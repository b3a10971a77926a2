"""The entry point of `gpufarm`."""

import warnings
from typing import Any

import click

from ..errors import Conflict, GpuFarmError, InvalidSweep, NotFound
from ..version import __version__
from .commands import (
    control_commands,
    debug_commands,
    launch_commands,
    ranking_commands,
    read_commands,
    space_commands,
)
from .safe_text import BAD_INPUT, FAILED, INTERRUPTED, say


class _Program(click.Group):
    """The group of all commands. It prints warnings, and turns errors into exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            try:
                return super().invoke(ctx)
            except GpuFarmError as error:
                say(f"Error: {error}")
                bad = isinstance(error, InvalidSweep | NotFound | Conflict)
                ctx.exit(BAD_INPUT if bad else FAILED)
            except KeyboardInterrupt:
                say("")
                ctx.exit(INTERRUPTED)


@click.group(
    cls=_Program,
    commands=[
        launch_commands.run,
        launch_commands.plan,
        *read_commands.COMMANDS,
        *ranking_commands.COMMANDS,
        *debug_commands.COMMANDS,
        *control_commands.COMMANDS,
        *space_commands.COMMANDS,
        launch_commands.export,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 all done, 1 some trial failed or did not run, 2 bad input.",
)
@click.version_option(__version__, prog_name="gpufarm")
def main() -> None:
    """Train a grid of seeds and hyperparameters on many GPUs.

    \b
    gpufarm run train.py lr=1e-3,1e-2 --seeds 3 --maximize accuracy
    """
