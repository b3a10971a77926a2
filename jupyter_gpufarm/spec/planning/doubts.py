"""Points out what was probably mistyped in the form, though a sweep could run with it."""

import re
from collections.abc import Mapping, Sequence

from ...errors import InvalidSweep, suggest
from ..code import Parameter, Signature
from ..grid.grammar import parse_values


def value_doubts(signature: Signature, grid: Mapping[str, str]) -> dict[str, str]:
    """Find text where a number was probably meant, such as `0.0O1`. The keys are field names."""
    parameters = {parameter.name: parameter for parameter in signature.parameters}
    doubts = {}
    for name, typed in grid.items():
        parameter, values = parameters.get(name), _values(typed)
        default = _values(parameter.default or "") if parameter else []
        if not (_takes_numbers(parameter) or any(map(_is_number, [*values, *default]))):
            continue
        for text in (value for value in values if isinstance(value, str)):
            is_meant = text in default or f'"{text}"' in typed or f"'{text}'" in typed
            is_meant |= bool(parameter and text in (parameter.choices or ()))
            # A word such as `auto` often stands among numbers on purpose.
            if not is_meant and (_takes_numbers(parameter) or re.search(r"\d", text)):
                doubts[f"grid.{name}"] = (
                    f"'{text}' is not a number, so your code would get it as text. "
                    "Correct it, or put it in quotes if you mean that."
                )
                break
    return doubts


def metric_doubt(metric: str, known: Sequence[str]) -> str | None:
    """Notice a metric that is nearly, but not quite, one that the code is known to give."""
    is_known = not metric or any(name == metric or name.endswith(f"_{metric}") for name in known)
    if is_known or not (hint := suggest(metric, known)):
        return None
    return f"'{metric}' was not found in the code.{hint}"


def _values(text: str) -> list[object]:
    try:
        return parse_values(text) if text.strip() else []
    except InvalidSweep:  # the plan refuses it
        return []


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _takes_numbers(parameter: Parameter | None) -> bool:
    return parameter is not None and parameter.type in ("int", "float")
