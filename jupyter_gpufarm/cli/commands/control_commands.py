"""The commands that change a sweep."""

import sys
from typing import Any

import click

from ..safe_text import say
from .common_options import json_option, sweep_argument

_VERBS = {
    "pause": "Start no more trials; those that run may finish.",
    "resume": "Go on with a paused or cancelled sweep.",
    "cancel": "Kill the running trials and drop the queued ones.",
    "retry": "Run the failed trials again.",
}
_RESUMING: list[click.Parameter] = [
    click.Option(["--stopped"], is_flag=True, help="Also run the trials that a rule stopped."),
    click.Option(["--max-gpu-hours"], metavar="HOURS", help="A new budget, in all."),
]


def _control(verb: str) -> click.Command:
    @click.command(verb, help=_VERBS[verb])
    @sweep_argument()
    @json_option
    def control(name: str, as_json: bool, **more: Any) -> None:
        from ...client.sweep import get
        from ..output import print_json, sweep_json
        from ..panels import heading

        sweep = get(name)
        if verb == "retry" and not sweep._view().counts.failed:
            say(f"No trial of '{name}' has failed.")
        getattr(sweep, verb)(**more)
        if as_json:
            print_json(sweep_json(sweep._detail()))
        else:
            click.echo(heading(sweep._view()))

    control.params[1:1] = _RESUMING if verb == "resume" else []
    return control


@click.command()
@sweep_argument("names", nargs=-1, required=True)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def delete(names: tuple[str, ...], yes: bool) -> None:
    """Remove sweeps with all their results. Files in storage stay."""
    from ...client.sweep import get
    from ..panels import heading

    for sweep in [get(name) for name in dict.fromkeys(names)]:  # a wrong name deletes nothing
        view = sweep._view()
        # Don't ask about a running sweep: the server refuses to delete it.
        ask = not yes and sys.stdin.isatty() and view.state != "running"
        if ask and not click.confirm(f"{heading(view)}\nDelete it, with its results?", err=True):
            raise click.Abort
        sweep.delete()
        click.echo(f"Deleted {sweep.name}.")


COMMANDS = [*map(_control, _VERBS), delete]
