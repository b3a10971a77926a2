"""The options that may stand without a value in a magic or a terminal, such as `--race`."""

from __future__ import annotations

import re

_SWITCH = re.compile(r"--(race|early[-_]stop)", re.IGNORECASE)
_VALUE = re.compile(r"""["']?(true|false|on|off|yes|no|-?[\d.,]+|[\[{$].*)["']?""", re.IGNORECASE)


def with_values(words: list[str]) -> list[str]:
    """A switch with no value after it is true."""
    return [
        f"{word}=true" if _SWITCH.fullmatch(word) and not _VALUE.fullmatch(after) else word
        for word, after in zip(words, [*words[1:], ""], strict=False)
    ]
