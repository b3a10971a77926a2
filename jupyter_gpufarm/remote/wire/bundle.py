"""Packs the code of `remote/`, and builds the Dask call that starts it on the cluster."""

import functools
import importlib.util
import io
import marshal
import pickle
import sys
import zipfile
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[2]
_CHECKED_HASH = (0b11).to_bytes(4, "little")  # the flags of a .pyc file, from PEP 552


def sources() -> dict[str, bytes]:
    """Return the files that a worker needs, by their paths below a folder on `sys.path`."""
    files = [_PACKAGE / name for name in ("__init__.py", "errors.py", "version.py")]
    files += sorted((_PACKAGE / "remote").rglob("*.py"))
    return {file.relative_to(_PACKAGE.parent).as_posix(): file.read_bytes() for file in files}


@functools.cache
def archive() -> bytes:
    """Zip the sources with their bytecode, which each worker would take half a second to compile.

    A worker with another minor version of Python looks for other file names, and so ignores it.
    """
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for name, source in sources().items():
            path = Path(name)
            cached = path.parent / "__pycache__" / f"{path.stem}.{sys.implementation.cache_tag}.pyc"
            packed.writestr(name, source)
            packed.writestr(cached.as_posix(), _bytecode(_PACKAGE.parent / name, source))
    return buffer.getvalue()


def _bytecode(file: Path, source: bytes) -> bytes:
    """Return a .pyc file that is tied to the hash of its source, since unzipping changes dates."""
    code = SourceFileLoader(file.stem, str(file)).get_code(file.stem)  # from Python's own cache
    header = importlib.util.MAGIC_NUMBER + _CHECKED_HASH + importlib.util.source_hash(source)
    return header + marshal.dumps(code)


class _Compiled:
    """Unpickles as the `boot` of `source`. A pickled function would crash another Python."""

    def __init__(self, source: str) -> None:
        self.source = source

    def __reduce__(self) -> tuple[Any, ...]:
        scope = {"source": self.source, "scope": {"__name__": "gpufarm_bootstrap"}}
        return eval, ("(exec(source, scope), scope['boot'])[1]", scope)


def boot_call(packed: bytes, role: str) -> dict[str, bytes]:
    """Build the arguments of Dask's `run` and `run_function` handlers that start `role`."""
    source = zipfile.ZipFile(io.BytesIO(packed)).read("jupyter_gpufarm/remote/wire/bootstrap.py")
    return {
        "function": pickle.dumps(_Compiled(source.decode()), protocol=4),
        "args": pickle.dumps((packed, role), protocol=4),
    }
