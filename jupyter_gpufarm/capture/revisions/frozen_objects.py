"""Gets the Python objects of a grid back, such as `nn.ReLU`, to freeze them with mended code."""

import functools
import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from types import FunctionType
from typing import Any

from ...errors import InvalidSweep
from ...spec.code import Code
from ..wording import listed

_TIMEOUT = 300
# Loading a snapshot changes `sys.path`, modules and libraries' options, so a child does it.
_CHILD = """
import json, sys
import cloudpickle
from jupyter_gpufarm.remote import loading
payload, labels, scratch = json.load(sys.stdin)
_, objects = loading.load(payload, scratch)
with open(scratch + "/objects", "wb") as file:
    cloudpickle.dump({label: objects[label] for label in labels}, file)
"""


def thawed(
    code: Code, snapshot: Path, labels: list[str], secrets: Mapping[str, str]
) -> dict[str, Any]:
    """Unpickle the objects with these labels from a frozen function."""
    with tempfile.TemporaryDirectory(prefix="gpufarm-") as scratch:
        work = Path(scratch, "above", "beside", "work")  # a file's place may start with ../../
        work.mkdir(parents=True)
        payload = {name: f"{scratch}/blob-{n}" for n, name in enumerate(code.payload)}
        links = {Path(payload[name]): blob for name, blob in code.payload.items()}
        for link, blob in (links | {work / p: blob for p, blob in code.files.items()}).items():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(snapshot / blob.sha256)
        try:
            done = subprocess.run(
                [sys.executable, "-c", _CHILD],
                input=json.dumps([payload, labels, scratch]).encode(),
                cwd=work,
                env={**os.environ, **secrets},
                capture_output=True,
                timeout=_TIMEOUT,
            )
            if done.returncode:
                raise RuntimeError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
            data = Path(scratch, "objects").read_bytes()
            if os.fsencode(scratch) in data:
                raise RuntimeError("they read files")
            return dict(pickle.loads(data))
        except Exception as error:
            raise InvalidSweep(
                f"The grid's objects {listed(labels)} cannot be restored here ({error}). Use the "
                "sweep that `launch` returned, in the kernel that launched it.",
                "code",
            ) from None


def as_defined_now(value: Any, main: Mapping[str, Any]) -> Any:
    """Give the newest definition of a class or a function, since the mend may be in that."""
    if not isinstance(value, type | FunctionType):
        return value
    first, *rest = value.__qualname__.split(".")
    module = sys.modules.get(value.__module__)
    namespace = main if value.__module__ == "__main__" else vars(module) if module else {}
    now = functools.reduce(lambda at, name: getattr(at, name, None), rest, namespace.get(first))
    is_namesake = getattr(now, "__qualname__", None) == value.__qualname__
    return now if is_namesake and isinstance(now, type | FunctionType) else value
