"""Parses walltimes as batch systems write them, for profiles and for the agent."""

import re


def seconds(text: str, clock: tuple[int, int] = (60, 60)) -> int | None:
    """Parse `[days-]a[:b[:c]]`, or return None. `clock` is the unit of `a` alone and in `a:b`."""
    found = re.fullmatch(r"(?:(\d+)-)?(\d+(?::\d+){0,2})", text.strip(), re.ASCII)
    if found is None:
        return None
    fields = [int(field) for field in found[2].split(":")]
    unit = 3600 if found[1] or len(fields) == 3 else clock[len(fields) - 1]
    return int(found[1] or 0) * 86400 + sum(n * unit // 60**i for i, n in enumerate(fields))
