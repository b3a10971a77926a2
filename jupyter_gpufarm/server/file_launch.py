"""Inspects, plans or launches a file that was picked in the browser, for `FilesHandler`."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from ..errors import GpuFarmError, InvalidSweep, NotFound
from ..spec.api.launcher_models import BridgeRequest, Source
from ..spec.validation import validated

_TIMEOUT = 600.0


async def answer_for_file(body: Any, root: Path, home: Path) -> Any:
    """Run the request in a new process in the file's folder, as `gpufarm run` would there."""
    asked = validated(BridgeRequest, body)
    if asked.source is None or asked.source.kind != "file":
        raise InvalidSweep("Pick a file.", "code")
    # The name is absolute in the clone of an earlier sweep. Whoever may call this may run code.
    path = root / asked.source.name
    if not os.path.isfile(path):
        raise NotFound(f"There is no file {asked.source.name}. Pick it again.", "code")
    there = asked.model_copy(update={"source": Source(kind="file", name=path.name)})
    try:
        done = await asyncio.to_thread(
            subprocess.run,
            [sys.executable, "-P", "-m", "jupyter_gpufarm.notebook.bridge"],
            input=there.model_dump_json().encode(),
            cwd=path.parent,
            env={**os.environ, "GPUFARM_HOME": str(home)},
            capture_output=True,
            timeout=_TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        raise GpuFarmError(f"Reading {path.name} took too long. Include fewer files.") from None
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise GpuFarmError(f"{path.name} could not be read: {last}", "code")
    reply = json.loads(done.stdout)
    if "refusal" in reply:
        raise InvalidSweep(**reply["refusal"])
    result = reply["result"]
    return {**result, "source": body["source"]} if asked.op == "inspect" else result
