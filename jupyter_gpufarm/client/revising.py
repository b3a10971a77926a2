"""What `Sweep.retry` and `Sweep.extend` do before they ask the server."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..spec.grid.configurations import read_grid
from ..spec.options.launch_options import read_options, read_seeds
from .secret_values import secrets_of

if TYPE_CHECKING:
    from .sweep import Sweep


def retry(sweep: Sweep, code: Any, options: Mapping[str, Any]) -> None:
    sweep._post("retry", secrets=secrets(sweep))


def extend(
    sweep: Sweep, grid: Any, seeds: Any, samples: int | None, earlier: Mapping[str, Any] | None
) -> None:
    if seeds is not None:
        listed = read_seeds(seeds)
        seeds = listed if hasattr(seeds, "__len__") else len(listed)
    added = read_grid(grid, sweep._known_label)
    samples = read_options({"samples": samples}).samples
    sweep._post("extend", grid=added, seeds=seeds, samples=samples, secrets=secrets(sweep))


def secrets(sweep: Sweep) -> dict[str, str]:
    return secrets_of(sweep._get("spec"))
