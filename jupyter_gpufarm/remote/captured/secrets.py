"""Puts secrets back into the text and bytes that `capture.data.credentials` took them out of."""

import os
from collections.abc import Sequence
from typing import Any

from ..job import Pause

ENCODINGS = ("utf-8", "utf-32-le")  # the second is that of NumPy's text arrays


def restored(pieces: Sequence[Any], variables: Sequence[str]) -> Any:
    """Join `pieces`. Every second piece stands for the secret in one of the `variables`."""
    parts = list(pieces)
    for place in range(1, len(parts), 2):
        index, encoding, length = parts[place]
        if (value := os.environ.get(variables[index])) is None:
            raise Pause(f"The secret {variables[index]} has no value. Set it, and call resume().")
        if isinstance(parts[0], str):
            parts[place] = value
            continue
        parts[place] = value.encode(ENCODINGS[encoding], "surrogatepass")
        if len(parts[place]) != length:  # it would corrupt compiled code or a nested pickle
            raise Pause(
                f"The secret {variables[index]} is part of compiled code or binary data, where a "
                "value of another length cannot take its place. Launch a new sweep."
            )
    return parts[0][:0].join(parts)
