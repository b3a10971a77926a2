"""Converts single values of any array library to plain Python ones, without importing it."""

import numbers
from typing import Any

Scalar = bool | int | float | str


def plain(value: Any) -> Scalar | None:
    """Return the number, boolean or text in `value`, or None unless it holds exactly one."""
    if type(value) in (float, int, bool):
        number: Scalar = value
        return number
    if isinstance(value, str):
        return text(value)
    if type(value).__module__.startswith("dask") and type(value).__name__ in ("Scalar", "Delayed"):
        return plain(value.compute())  # neither has a shape that tells
    shape = getattr(value, "shape", None)
    if shape is not None and not isinstance(value, type):
        if any(size != 1 for size in shape):
            return None
        if getattr(getattr(value, "dtype", None), "kind", None) in ("m", "M"):
            return None  # `item` would give a count of some unit that nobody named
        if hasattr(value, "compute"):
            value = value.compute()  # Dask, by itself or under xarray
        if not hasattr(value, "item") and hasattr(value, "numpy"):
            value = value.numpy()  # TensorFlow and Keras
        if hasattr(value, "filled") and hasattr(value, "mask") and value.mask.any():
            return float("nan")  # `item` would give the data under the mask
        if hasattr(value, "item"):
            value = value.item()
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        return text(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real) or type(value).__name__ == "Decimal":
        return float(value)
    return None


def text(value: object) -> str:
    """Return `str(value)`, with lone surrogates escaped, since no UTF-8 file can hold them."""
    return str(value).encode("utf-8", "backslashreplace").decode()


def describe(value: object) -> str:
    """Describe a value for a message, as in "a Tensor of shape (3, 2)"."""
    name = type(value).__name__
    article = "an" if name[0] in "aeiouAEIO" or name == "ndarray" else "a"
    shape = getattr(value, "shape", None)
    return f"{article} {name}" + (f" of shape {tuple(shape)}" if isinstance(shape, tuple) else "")
