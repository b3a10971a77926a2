"""Running a script as `python script.py` would, in the trial's own process."""

from __future__ import annotations

import fcntl
import io
import os
import sys
import tokenize
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from ..job import WORK
from ..process import seeding
from . import editing, flags


def run(program: dict[str, Any], values: dict[str, Any], results: dict[str, Any]) -> None:
    """`results` becomes the script's variables, also if it ends by `sys.exit`."""
    path = Path(program["path"]).absolute()
    if program["edits"]:
        # Once, though several ranks share the working folder.
        with open(Path.cwd().parents[WORK.count("/")] / "edited", "a") as marker:
            fcntl.flock(marker, fcntl.LOCK_EX)
            if not os.fstat(marker.fileno()).st_size:
                _rewrite(path, program["edits"], values)
                marker.write(path.name)
    sys.argv[:] = [program["path"], *flags.command_line(program["args"], program["flags"], values)]
    put_on_path(path.parent, program["folders"])
    os.environ.setdefault("HYDRA_FULL_ERROR", "1")  # else Hydra turns every error into status 1
    main = ModuleType("__main__")
    main.__file__, main.__loader__ = str(path), SourceFileLoader("__main__", str(path))
    sys.modules["__main__"] = sys.modules["__mp_main__"] = main
    code = compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
    seeding.seed_everything(values["seed"])
    try:
        exec(code, vars(main))
    finally:
        results.update(vars(main))


def put_on_path(home: Path, folders: list[str]) -> None:
    """The program's own folder first, then the others that hold its modules."""
    sys.path[:1] = entries = [str(home), *map(os.path.abspath, folders)]
    # The template may have imported a module that has the name of one of the user's.
    local = {file.stem for entry in entries for file in Path(entry).glob("*.py")}
    local |= {file.parent.name for entry in entries for file in Path(entry).glob("*/__init__.py")}
    local -= {"__main__", "jupyter_gpufarm"}
    for name in [name for name in sys.modules if name.partition(".")[0] in local]:
        del sys.modules[name]


def _rewrite(path: Path, edits: list[dict[str, Any]], values: dict[str, Any]) -> None:
    """On disk, since a spawned child reads the script again and must see the same values."""
    data = path.read_bytes()
    encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    source = editing.edited(decode_source(data), 0, edits, values)
    path.write_bytes(source.encode(encoding, "backslashreplace"))
