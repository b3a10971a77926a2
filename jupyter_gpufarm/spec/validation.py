"""Rewords pydantic's validation errors as our own."""

import reprlib
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..errors import InvalidSweep, suggest

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], given: Any, noun: str = "field") -> Model:
    """Build a `model` from `given`, or raise an error that names its first faulty field."""
    try:
        return model.model_validate(given)
    except ValidationError as failure:
        error = failure.errors()[0]
    field = str(error["loc"][0]) if error["loc"] else None
    place = ".".join(map(str, error["loc"])) or "The input"
    if error["type"] == "extra_forbidden":
        known = model.model_fields if len(error["loc"]) == 1 else {}
        hint = suggest(place, known) or (f" There are: {', '.join(known)}." if known else "")
        grid = " A parameter of the code goes in the grid." * (noun == "option")
        raise InvalidSweep(f"There is no {noun} '{place}'.{hint}{grid}", field)
    if error["type"] == "missing":
        raise InvalidSweep(f"The {noun} '{place}' is missing.", field)
    why = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    raise InvalidSweep(f"{place} cannot be {reprlib.repr(error['input'])}: {why}.", field)
