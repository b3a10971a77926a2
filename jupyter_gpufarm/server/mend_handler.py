"""Serves `POST mend` on the Jupyter server, for the buttons that mend or extend a sweep."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tornado import web

from ..errors import GpuFarmError, InvalidSweep, NotFound
from ..owner import API
from .handlers import ApiHandler, _executes

_TIMEOUT = 600.0


class MendHandler(ApiHandler):
    """Answers itself, since the farm knows no file browser and never freezes code."""

    SUPPORTED_METHODS = ("POST",)

    @web.authenticated
    @_executes
    async def post(self) -> None:
        from ..spec.api.mending_models import MendRequest  # pydantic would slow Jupyter's start
        from ..spec.validation import validated

        try:
            asked = validated(MendRequest, self.get_json_body())
            revision = await self._newest_revision(asked.sweep)
            if asked.op == "locate":
                root = Path(self.settings["server_root_dir"]).expanduser()
                self.write(await asyncio.to_thread(place_of, revision, root))
            else:
                request, home = asked.model_dump_json(), self._host.home
                self.write(await asyncio.to_thread(_run, request, revision["code"], home))
        except GpuFarmError as error:
            self.refuse(error)

    async def _newest_revision(self, name: str) -> Any:
        if name in ("", ".", ".."):
            raise NotFound(f"There is no sweep '{name}'.")
        route = f"{API}/sweeps/{quote(name, safe='')}/revisions"
        async with self._host.request("GET", route) as reply:
            found = await reply.json()
            if not reply.ok:
                raise (NotFound if reply.status == 404 else GpuFarmError)(found["message"])
        return found[-1]


def place_of(revision: Any, root: Path) -> dict[str, Any]:
    """Make the `CodePlace` of a revision, for a file browser that starts at `root`."""
    code = revision["code"]
    tops = [root, root.resolve()]

    def browsed(path: str | None) -> str | None:
        whole = Path(os.path.normpath(Path(code["root"] or "", path or "")))
        top = next((top for top in tops if whole.is_relative_to(top)), None)
        return str(whole.relative_to(top)) if top and whole.is_file() else None

    launcher = re.sub(r"#\w+$", "", code["signature"]["defined_in"] or "")
    moved = code["made_from"]["paths"]
    originals = [revision["origin"], *(moved.get(name, name) for name in code["files"])]
    return {
        "is_function": code["kind"] == "function",
        "name": code["signature"]["name"],
        "notebook": browsed(launcher) if launcher.endswith(".ipynb") else None,
        "files": list(dict.fromkeys(filter(None, map(browsed, originals)))),
    }


def _run(request: str, code: Any, home: Path) -> Any:
    """Run the request in a new process, with the Python and in the folder of the launch."""
    python = code["executable"] if os.path.isfile(code["executable"]) else sys.executable
    folder = code["root"] if os.path.isdir(code["root"] or "") else None
    if folder is None and json.loads(request)["op"] != "extend":
        raise NotFound(
            f"The folder that this sweep was launched from is gone or unknown: {code['root']}. "
            "Run `gpufarm retry` with --code or --include where your files are now."
        )
    try:
        done = subprocess.run(
            [python, "-P", "-m", "jupyter_gpufarm.notebook.mending"],
            input=request.encode(),
            cwd=folder,
            env={**os.environ, "GPUFARM_HOME": str(home)},
            capture_output=True,
            timeout=_TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        raise GpuFarmError("Shipping the files took too long. Use `gpufarm retry`.") from None
    except OSError as error:
        raise GpuFarmError(f"The Python that launched this sweep won't start: {error}") from None
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise GpuFarmError(f"The sweep could not be changed with {python}: {last}")
    reply = json.loads(done.stdout)
    if "refusal" in reply:
        raise InvalidSweep(**reply["refusal"])
    return reply["result"]
