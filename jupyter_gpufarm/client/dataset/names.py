"""Gives the parts of a Dataset names that netCDF and Zarr accept."""

import itertools
import re
from collections.abc import Iterable

from .blocks import texts

# A slash makes a group, and a space breaks the list of coordinates that xarray stores.
_UNFIT = re.compile(r"[^\w.@+-]|^\W")
_LONGEST = 60  # characters, of which 255 bytes hold any


def original(name: str, given: str) -> dict[str, str]:
    """Record a changed name as `long_name`, which plots are labelled with."""
    return {} if name == given else {"long_name": texts([given])[0]}


class Names:
    """Gives out names that netCDF and Zarr accept, each only once."""

    def __init__(self, wanted: Iterable[str]) -> None:
        """Reserve those of `wanted` that need no change."""
        self._reserved = {name for name in wanted if _fit(name) == name}
        self._taken = set(self._reserved)

    def own(self, name: str) -> str:
        """Return the name for one of `wanted`."""
        return name if name in self._reserved else self.fresh(name)

    def first_free(self, wanted: str, stem: str) -> str:
        """Return `wanted` if nothing has that name, and otherwise a free one made of `stem`."""
        return self.fresh(stem if _fit(wanted) in self._taken else wanted)

    def fresh(self, stem: str) -> str:
        """Return a name that is still free: `stem`, if need be with a number."""
        stem = _fit(stem)
        names = (stem if number == 1 else f"{stem}_{number}" for number in itertools.count(1))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name


def _fit(name: str) -> str:
    name = _UNFIT.sub("_", name) or "_"
    name = name if len(name.encode()) < 4 * _LONGEST else name[:_LONGEST]
    return f"x{name}" if name.startswith("__") or name == "zarr.json" else name  # Zarr's own
