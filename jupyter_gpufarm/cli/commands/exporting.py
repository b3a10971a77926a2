"""`export`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .launch_commands import LaunchCommand


@click.command(cls=LaunchCommand)
@click.option(
    "--as",
    "kind",
    required=True,
    type=click.Choice(["pytorchjob", "tfjob", "mpijob"], case_sensitive=False),
    help="The kind of job.",
)
@click.option(
    "--gpus-per-node",
    type=click.IntRange(min=1),
    metavar="N",
    help="What a node has. --gpus-per-trial is split over pods of at most this many.",
)
@click.option(
    "--parameter-servers",
    type=click.IntRange(min=0, max=1000),
    default=0,
    metavar="N",
    help="For a tfjob.",
)
@click.option("--image", metavar="IMAGE", help="[default: the profile's, else this notebook's]")
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file."
)
def export(code: Any, words: list[str], fixed: list[str], **settings: Any) -> None:
    """Write a sweep as Kubeflow jobs, one for each trial.

    It takes what `run` takes, or in place of FILE the name of a stored sweep.

    \b
    gpufarm export train-1 --as pytorchjob --image my/image -o jobs.yaml
    gpufarm export train.py lr=1e-3,1e-2 --as mpijob --gpus-per-trial 20 --gpus-per-node 8
    """
    from ..export import writing

    writing.export(code, words, fixed, **settings)


COMMANDS = [export]
