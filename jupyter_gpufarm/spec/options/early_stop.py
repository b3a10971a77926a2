"""The forms of `early_stop`: true, a number of reports, a list of them, or `after` and `factor`."""

import numbers
from collections.abc import Mapping
from typing import Any

from ..grid.grammar import parse_values

FACTOR = 3
SWITCH = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
_USAGE = (
    "give true; the number of reports before the first check; a list of such numbers; "
    'or {"after": 5, "factor": 2}, with a factor above 1'
)


def read_early_stop(given: Any) -> bool | dict[str, Any]:
    """Return true, false, or a dict with `after`, `factor` or both."""
    if isinstance(given, str):
        found = [SWITCH[given.lower()]] if given.lower() in SWITCH else parse_values(given)
        given = found[0] if len(found) == 1 else found
    if isinstance(given, bool):
        return given
    read = dict(given) if isinstance(given, Mapping) else {"after": given}
    after, factor = read.get("after", 1), read.get("factor", FACTOR)
    counts = list(after[:101]) if isinstance(after, list | tuple | range) else [after]
    if (
        read.keys() - {"after", "factor"}
        or not 1 <= len(counts) <= 100
        or not all(_is_number(count, numbers.Integral) and count >= 1 for count in counts)
        or not (_is_number(factor, numbers.Real) and 1 < factor <= 100)
    ):
        raise ValueError(_USAGE)
    if "after" in read:
        listed = sorted(set(map(int, counts)))
        read["after"] = listed[0] if isinstance(after, numbers.Integral) else listed
    if "factor" in read:
        read["factor"] = int(factor) if factor == int(factor) else float(factor)
    return read or True


def _is_number(given: Any, kind: type) -> bool:
    return isinstance(given, kind) and not isinstance(given, bool)
