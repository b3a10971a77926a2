"""Finds what has been edited since a revision was frozen."""

import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import InvalidSweep
from ...spec.code import Blob
from ...spec.revision import Revision
from ..functions.definitions import redefined
from ..programs.notebooks.ipynb import Document, logic_of
from .refreezing import original_of

_MOST_HASHED = 50_000_000  # bytes; beyond that only sizes are compared, so that a retry stays quick


def edits(revision: Revision, snapshot: Path, main: Mapping[str, Any]) -> Iterator[str]:
    """Name the definitions of `main` and the files that differ. What is gone is not an edit."""
    code, room = revision.code, _MOST_HASHED
    if code.python == "{}.{}".format(*sys.version_info):  # else all bytecode differs
        yield from redefined(code.made_from.definitions, main)
    if code.kind == "notebook" and (path := original_of(revision)):
        with suppress(OSError, InvalidSweep):
            frozen = json.loads((snapshot / code.payload["notebook"].sha256).read_bytes())
            if logic_of(Document(path).cells) != logic_of(frozen):
                yield path.name
    for place, blob in sorted(code.files.items(), key=lambda item: item[1].size):
        room -= blob.size
        with suppress(OSError):
            if (path := original_of(revision, place)) and _differs(path, blob, room >= 0):
                yield path.name


def _differs(path: Path, blob: Blob, may_read: bool) -> bool:
    if path.stat().st_size != blob.size:
        return True
    return may_read and hashlib.sha256(path.read_bytes()).hexdigest() != blob.sha256
