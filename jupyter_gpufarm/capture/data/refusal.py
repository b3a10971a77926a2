"""The error for an object that cannot be sent. `ObjectGraph` adds the variable's name to it."""

from __future__ import annotations


class Unsendable(Exception):
    def __init__(self, what: str, way_out: str) -> None:
        super().__init__(what)
        self.what, self.way_out = what, way_out
