"""Packs the source of `remote/`, and builds the Dask call that starts it on the cluster."""

import functools
import io
import pickle
import zipfile
from pathlib import Path
from typing import Any


@functools.cache
def archive() -> bytes:
    package = Path(__file__).parents[2]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as packed:
        for file in [
            package / "__init__.py",
            package / "errors.py",
            package / "version.py",
            *sorted((package / "remote").rglob("*.py")),
        ]:
            # ZipInfo's fixed date keeps the hash a hash of the content.
            entry = zipfile.ZipInfo(f"jupyter_gpufarm/{file.relative_to(package).as_posix()}")
            packed.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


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
