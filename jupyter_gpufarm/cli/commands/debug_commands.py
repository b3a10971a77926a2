"""The command that debugs a trial."""

import click

COMMANDS: list[click.Command] = []
