"""Pickles the error of a `gf.run`, so that its caller can raise one of the same type."""

import io
from contextlib import suppress
from typing import Any

from ..trial import live
from ..trial.masking import Mask
from . import dumping

_LARGEST = 1_000_000


def send_error(error: BaseException, folder: str, mask: Mask) -> None:
    """Never raises. What the log gets after this line, the caller shows with the error."""
    parts = {"error": b""}
    with suppress(Exception):
        # Python's own way to pickle it calls `__init__`, which may take other arguments.
        base: Any = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
        _, arguments, *state = base.__reduce__(error)
        for rest in (state, state[:0]):
            file = io.BytesIO()
            dumped = dumping.dump((type(error), arguments, rest), file, folder, mask)
            if file.tell() + len(dumped.classes) <= _LARGEST:
                parts = {"error": file.getvalue(), "classes": dumped.classes}
                break
        parts |= {"base": base.__name__.encode(), "message": mask.text(str(error)).encode()}
    live.add(folder, **{name: data[:_LARGEST] for name, data in parts.items()})
