"""Installs the relay in a Dask scheduler, or the agent in a worker. `bundle` sends it as text.

It reports and never raises: an error in a Dask process that we do not own must not hurt it.
It keeps to old syntax, so that a Python too old for the rest can still say so.
"""

from typing import Any


def boot(archive: bytes, role: str, dask_scheduler: Any = None, dask_worker: Any = None) -> str:
    """Unpack `archive` and start its `role`, "relay" or "agent". Return an error, or ""."""
    import hashlib
    import importlib
    import importlib.util
    import io
    import pathlib
    import platform
    import shutil
    import sys
    import tempfile
    import zipfile

    server = dask_scheduler if role == "relay" else dask_worker
    if "gpufarm" in server.handlers:
        return ""
    if sys.version_info[:2] < (3, 11):  # noqa: UP036
        return f"it runs Python {platform.python_version()}, and 3.11 or newer is needed"
    try:
        scratch = getattr(server, "local_directory", None)
        root = pathlib.Path(tempfile.mkdtemp(prefix="gpufarm-", dir=scratch))
        zipfile.ZipFile(io.BytesIO(archive)).extractall(root / "bundle")
        # Under a name of its own, so that an installed jupyter_gpufarm is never mixed in.
        name = "gpufarm_" + hashlib.sha256(archive).hexdigest()[:12]
        origin = root / "bundle" / "jupyter_gpufarm" / "remote" / "__init__.py"
        spec: Any = importlib.util.spec_from_file_location(name, origin)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        if role == "agent":
            importlib.import_module(name + ".agent.agent").install(server, root)
        else:
            importlib.import_module(name + ".relay.relay").install(server, archive)
            shutil.rmtree(root, ignore_errors=True)
    except BaseException as error:
        return f"{type(error).__name__}: {error}"
    return ""
