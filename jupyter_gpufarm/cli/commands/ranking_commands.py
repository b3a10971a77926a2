"""The commands that rank and compare sweeps."""

import click

COMMANDS: list[click.Command] = []
