"""Spans of time: seconds, or text such as "1h30m"."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_SPAN = re.compile(r"(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?)?|m(?:in(?:ute)?)?|h(?:ou)?r|h|day|d)s?\s*")


def _seconds(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    text = given.strip().lower()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    if clock := re.fullmatch(r"(\d+):(\d\d):(\d\d)", text):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3])
    if not text or _SPAN.sub("", text) or re.search(r"\dms", text):
        raise ValueError('give seconds, or text such as "90s", "30m" or "1h30m"')
    return sum(float(amount) * _UNITS[unit[0]] for amount, unit in _SPAN.findall(text))


Seconds = Annotated[float, BeforeValidator(_seconds), Field(ge=0, allow_inf_nan=False)]
