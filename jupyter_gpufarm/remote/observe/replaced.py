"""Finds the swept values that a program has overwritten by the time that it ends.

This shows a value that never arrived even where results are noisy, or where a search never
repeats the other parameters.
"""

import sys
from collections.abc import Mapping
from typing import Any

from .. import values
from ..job import Job

_PLAIN = (bool, int, float, str)


def final_values(job: Job, variables: Mapping[str, Any]) -> dict[str, Any]:
    """Give, by parameter, the other value that its variable or its parsed option ended with."""
    edited = {edit["param"] for edit in (job.program or {}).get("edits", ())}
    namespace = getattr(sys.modules.get("argparse"), "Namespace", None)
    options = [vars(each) for each in list(variables.values()) if type(each) is namespace]
    replaced = {}
    for name, given in job.params.items():
        if name in edited:
            found = [_look_up(variables, name)]
        else:
            key = name.replace("-", "_")
            found = [each[key] for each in options if key in each]
        is_plain = found and all(type(each) in _PLAIN for each in (*found, given))
        # Code that counts a value down, such as `patience`, ends at zero.
        if is_plain and given not in found and found[0] != 0:
            replaced[name] = values.encode(found[0])
    return replaced


def _look_up(variables: Mapping[str, Any], name: str) -> Any:
    holder: Any = variables
    for key in name.split("."):
        fields = holder if isinstance(holder, Mapping) else getattr(holder, "__dict__", {})
        holder = fields.get(key)
    return holder
