"""Copies files to and from a sweep's `storage` with fsspec, for agents, pods and the server.

The copying runs in a process of its own. That process gets the credentials in the sweep's `env` and
`secrets`, and can be killed if the store hangs.
"""

import asyncio
import contextlib
import json
import os
import re
import shutil
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# ["put", path, name], ["get", name, path], ["list", folder], ["remove", name], ["check", url],
# ["size", folder], or ["free", *names], which is described at `_free`
Step = list[str]
MARKER = "sweep.txt"  # written at launch; a worker that finds it sees the same storage
CHECKPOINT = re.compile(r"checkpoint-(\d+)-(\d+)\.json")  # its attempt, and its number in that
_SLOWEST = 500_000  # bytes a second
_AT_ONCE = 32  # an object store answers each request slowly, but many at a time


class StorageError(Exception):
    """The store refused a step, or did not answer in time."""


async def run(
    python: str, env: Mapping[str, str], url: str, steps: list[Step], timeout: float
) -> list[Any]:
    """Carry out `steps` in order under `url`. A `get` gives whether the file was there."""
    timeout += sum(os.path.getsize(step[1]) for step in steps if step[0] == "put") / _SLOWEST
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        python, "-P", __file__, env={**os.environ, **env}, stdin=pipe, stdout=pipe, stderr=pipe
    )
    try:
        request = json.dumps([url, steps]).encode()
        answer, errors = await asyncio.wait_for(process.communicate(request), timeout)
    except TimeoutError:
        raise StorageError(f"no answer within {timeout:.0f} s") from None
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        lines = errors.decode(errors="replace").strip().splitlines()
        raise StorageError(lines[-1][:300] if lines else f"exit status {process.returncode}")
    return list(json.loads(answer.splitlines()[-1]))


def _carry_out(system: Any, root: str, step: Step) -> Any:
    verb, *names = step
    if verb == "check":
        if not system.exists(f"{system._strip_protocol(names[0])}/{MARKER}"):
            sys.exit("what was written there at the launch cannot be seen, so it is not shared")
        return True
    if verb == "put":
        target = f"{root}/{names[1]}"
        if "file" in system.protocol:  # object stores have no folders, and would make the bucket
            system.makedirs(target.rpartition("/")[0], exist_ok=True)
        with open(names[0], "rb") as source, system.open(target, "wb") as sink:
            shutil.copyfileobj(source, sink, 1 << 20)
        return True
    if verb == "free":
        return _free(system, root, set(names))
    path = f"{root}/{names[0]}".rstrip("/")
    try:
        if verb == "size":
            return sum(_files(system, path).values())
        if verb == "list":
            return [name.rpartition("/")[2] for name in system.ls(path, detail=False)]
        if verb == "remove":
            system.rm(path, recursive=True)
            return True
        with system.open(path, "rb") as source, open(names[1], "wb") as sink:
            shutil.copyfileobj(source, sink, 1 << 20)
        return True
    except FileNotFoundError:
        return []


def _files(system: Any, folder: str) -> dict[str, int]:
    """Give the size of each file below a folder, by its path from there."""
    found = system.find(folder, detail=True)
    return {path.removeprefix(f"{folder}/"): about["size"] or 0 for path, about in found.items()}


def _free(system: Any, root: str, names: set[str]) -> int:
    """Delete outputs and checkpoints, and return their bytes.

    A name is `<trial>/attempt-<n>/outputs`, or `<trial>/checkpoint-` for all of that trial's.
    """
    files, tops = {}, set()
    for file, size in _files(system, root).items():
        top = "/".join(file.split("/")[:3])
        if top in names or "".join(top.partition("/checkpoint-")[:2]) in names:
            files[f"{root}/{file}"] = size
            tops.add(f"{root}/{top}")
    if system.async_impl:
        # Not `rm`, which takes a bracket in a name for a pattern, and hides what S3 refuses.
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(system.rm_file, files))
    else:
        for top in tops:
            system.rm(top, recursive=True)
    return sum(files.values())


if __name__ == "__main__":
    import fsspec

    _url, _steps = json.load(sys.stdin)
    _system, _root = fsspec.core.url_to_fs(_url)
    print(json.dumps([_carry_out(_system, _root.rstrip("/"), step) for step in _steps]))
