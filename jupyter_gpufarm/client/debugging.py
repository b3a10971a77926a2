"""`Trial.debug`."""

from .connection import Connection


def debug(connection: Connection, sweep_route: str, trial_id: str) -> None:
    raise NotImplementedError
