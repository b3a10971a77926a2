"""`run` and `plan`."""

from __future__ import annotations

import os
import sys
from typing import Any

import click

from ...spec.options.switches import with_values
from .common_options import json_option

# Only their help. Their text is read by `spec.options.form`, as it is for the magic and the sidebar.
OPTIONS = {
    "grid": ("FILE", "A CSV or TSV table with a configuration in each row."),
    "seeds": ("N|LIST", "A count, or a list such as 1,2,3 or [42].  [default: 1]"),
    "maximize": ("METRIC", "Rank by this metric, highest first. It is found by its name."),
    "minimize": ("METRIC", "Rank by this metric, lowest first. It is found by its name."),
    "metrics": ("NAMES", "More variables to read, or NAME=PATTERN for the output. Repeatable."),
    "config": ("FILE", "A YAML, JSON or TOML file whose keys the grid sets, by dotted name."),
    "where": ("FILTER", "Keep the configurations for which this holds, such as 'lr < 0.1'."),
    "race": ("", "After the first three, seeds go only to configurations still in contention."),
    "early_stop": ("[N]", "Stop configurations whose curves are behind, first after N reports."),
    "search": ("KIND", "random, sobol or tpe, over lists and ranges such as 'loguniform(1e-4,1)'."),
    "samples": ("N", "How many configurations the search draws."),
    "search_seed": ("N", "Random and Sobol searches repeat exactly from this.  [default: 0]"),
    "target": ("VALUE", "Start no more trials once the mean of a configuration reaches this."),
    "max_gpu_hours": ("HOURS", "Pause before GPUs have been held for longer."),
    "name": ("NAME", "The same launch under the same name gives the existing sweep."),
    "profile": ("NAME", "The kind of worker.  [default: the first]"),
    "gpus_per_trial": ("N", "0, a fraction or a whole number.  [default: 1]"),
    "launcher": ("KIND", "torch, tensorflow or mpi: one process for each GPU, wired together."),
    "max_gpus": ("N", "The most that the sweep holds at once."),
    "retries": ("N", "How often a failed trial is tried again.  [default: 0]"),
    "timeout": ("TIME", "For each attempt: seconds, or such as 30m or 2h."),
    "include": ("PATH", "Files, folders or patterns to ship. Repeatable."),
    "exclude": ("PATH", "Files, folders or patterns not to ship. Repeatable."),
    "pip": ("PACKAGE", "To install on workers first. Repeatable."),
    "env": ("NAME=VALUE", "A variable to set. Repeatable."),
    "secrets": ("NAME", "A variable to forward and never write down. Repeatable."),
    "storage": ("URL", "Where checkpoints and outputs go.  [default: the sweep's folder]"),
}


class _Launching(click.Command):
    """Its callback gets `code`, the other `words`, and the `fixed` arguments after `--`."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.params[:0] = [
            click.Argument(["words"], nargs=-1, type=click.Path(readable=False)),
            *(
                click.Option(
                    [f"--{name.replace('_', '-')}"],
                    multiple=True,  # or the last of two would win without a word
                    type=click.Path(readable=False) if metavar in ("FILE", "PATH") else str,
                    metavar=metavar,
                    help=text,
                )
                for name, (metavar, text) in OPTIONS.items()
            ),
        ]

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["[FILE]", "[NAME=VALUES]...", "[OPTIONS]", "[-- ARGUMENTS]"]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        fixed = args[cut + 1 :]
        try:
            super().parse_args(ctx, with_values(args[:cut]))
        except click.NoSuchOption as error:
            raise click.UsageError(
                f"{error.format_message()}\nParameters are written as lr=1e-3,1e-2, and the "
                "program's own arguments go after --.",
                ctx,
            ) from None
        if ctx.resilient_parsing:
            return []
        words = list(ctx.params["words"])
        has_file = words and ("=" not in words[0] or os.path.isfile(words[0]))
        if not has_file and not fixed:
            raise click.UsageError(
                "Name a script, a notebook or a sweep file first, or give a command after --.", ctx
            )
        code, fixed = (words.pop(0), fixed) if has_file else (fixed, [])
        for name in OPTIONS:
            words += [f"--{name.replace('_', '-')}={text}" for text in ctx.params.pop(name)]
        ctx.params.update(code=code, words=words, fixed=fixed)
        return []


@click.command(cls=_Launching)
@click.option("--detach", "-d", is_flag=True, help="Print the sweep's name and return at once.")
@json_option
def run(code: Any, words: list[str], fixed: list[str], detach: bool, as_json: bool) -> None:
    """Launch a sweep and follow it to its end.

    FILE is a script, a notebook or a sweep file, and ARGUMENTS go to every trial. Without FILE,
    ARGUMENTS are a command, with placeholders. After Ctrl-C the sweep goes on.

    \b
    gpufarm run train.py lr=1e-3,1e-2 --seeds 3 -- --epochs 10
    gpufarm run sweep.yaml --detach
    gpufarm run lr=1e-3,1e-2 -- ./train --lr {lr} --seed {seed}
    """
    from .. import run_command

    sys.exit(run_command.run(code, words, fixed, detach, as_json))


@click.command(cls=_Launching)
@click.option("--detach", "-d", is_flag=True, hidden=True, expose_value=False)
@json_option
def plan(code: Any, words: list[str], fixed: list[str], as_json: bool) -> None:
    """Show what `run` would run and ship, and start nothing."""
    from ..plan_command import print_plan

    print_plan(code, words, fixed, as_json)


COMMANDS = [run, plan]
