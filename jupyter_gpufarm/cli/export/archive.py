"""Packs the zip that a pod runs: the sweep's files, and our code that starts a trial."""

import io
import json
import zipfile

from ...errors import InvalidSweep
from ...remote.job import SHORTEST_SECRET
from ...remote.wire import bundle
from .layout import Layout
from .source import Source, too_large

_MOST_BYTES = (1 << 20) - 4096  # of a ConfigMap
# In old syntax, so that a Python too old for the rest can say so.
_MAIN = """import os, pathlib, sys, tempfile, zipfile

if sys.version_info < (3, 11):
    sys.exit("The image needs Python 3.11 or newer, and has " + sys.version.split()[0] + ".")
root = pathlib.Path(tempfile.mkdtemp(prefix="gpufarm-"))
zipfile.ZipFile(os.path.dirname(__file__)).extractall(root)
sys.path.insert(0, str(root / "bundle"))
from jupyter_gpufarm.remote.pod.pod_main import main

sys.exit(main(root))
"""


def pack(source: Source, layout: Layout, export: str, storage: str | None) -> bytes:
    """Return the zip. `export` is an id that tells this export from others of the sweep."""
    code, options = source.code, source.options
    _keep_secrets_out(source)
    sweep = {
        "export": export,
        "files": {name: blob.sha256 for name, blob in code.files.items()},
        "payload": {name: blob.sha256 for name, blob in code.payload.items()},
        "program": code.program,
        "metric": options.metric,
        "env": list(options.env),  # their values are in the manifest
        "launcher": layout.launcher,
        "split": layout.split,
        "storage": storage,
        **options.model_dump(include={"pip", "secrets", "timeout"}),
    }
    entries = {
        "__main__.py": _MAIN.encode(),
        "sweep.json": json.dumps(sweep, indent=1).encode(),
        **{f"blobs/{sha256}": data for sha256, data in source.blobs.items()},
        **{f"bundle/{name}": data for name, data in bundle.sources().items()},
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as packed:
        for name, data in entries.items():
            packed.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    if len(buffer.getvalue()) > _MOST_BYTES:
        raise too_large(code)
    return buffer.getvalue()


def _keep_secrets_out(source: Source) -> None:
    code, options = source.code, source.options
    texts = {
        "the arguments": code.program,
        "the grid": [trial.params for trial in source.trials],
        "the options": [options.env, options.pip, options.storage],
    }
    places = {
        **{name: source.blobs[b.sha256] for name, b in (code.files | code.payload).items()},
        **{name: json.dumps(data).encode() for name, data in texts.items()},
    }
    for secret, value in source.secrets.items():
        forms = value.encode(errors="replace"), json.dumps(value)[1:-1].encode()
        for place, data in places.items() if len(value) >= SHORTEST_SECRET else ():
            if any(form in data for form in forms):
                raise InvalidSweep(
                    f"The value of the secret {secret} is in {place}, and would be written into "
                    "the manifests. Read it from the variable there, or --exclude the file."
                )
