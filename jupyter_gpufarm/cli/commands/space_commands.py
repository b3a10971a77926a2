"""The command that frees disk space."""

import click

COMMANDS: list[click.Command] = []
