"""The error for a captured object that no worker can have. The survey adds the variable's name."""

from __future__ import annotations


class Unsendable(Exception):
    def __init__(self, what: str, way_out: str) -> None:
        super().__init__(what)
        self.what, self.way_out = what, way_out
