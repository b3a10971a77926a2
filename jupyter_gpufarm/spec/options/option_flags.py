"""The options as flags, such as `--max-gpus`, for the CLI and the magics.

They come from a file that `make generate` writes, so that `--help` need not import pydantic.
"""

import json
import re
from pathlib import Path
from typing import NamedTuple

_VALUE = re.compile(r"""["']?(true|false|on|off|yes|no|-?[\d.,]+|[\[{$].*)["']?""", re.IGNORECASE)


class Flag(NamedTuple):
    """One option, as `--help` lists it."""

    flag: str
    metavar: str
    is_switch: bool
    help: str


_GENERATED = json.loads(Path(__file__).with_suffix(".json").read_bytes())
_TABLE = Flag("--grid", "FILE", False, "A CSV or TSV table with a configuration in each row.")
FLAGS = {"grid": _TABLE} | {name: Flag(*row) for name, row in _GENERATED.items()}


def with_values(words: list[str]) -> list[str]:
    """Add `=true` to each switch that has no value after it, as in `--race`."""
    switches = {each.flag for each in FLAGS.values() if each.is_switch}
    return [
        f"{word}=true"
        if word.lower().replace("_", "-") in switches and not _VALUE.fullmatch(after)
        else word
        for word, after in zip(words, [*words[1:], ""], strict=False)
    ]
