"""Runs a script as `python script.py` would, in the trial's own process."""

import builtins
import fcntl
import importlib.util
import io
import os
import sys
import tokenize
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from ..hooks import seeding
from ..job import WORK, Job
from .passing import editing, flags
from .passing.macros import Macros


def run(
    job: Job,
    program: dict[str, Any],
    values: dict[str, Any],
    results: dict[str, Any],
    warnings: list[str],
) -> None:
    """Run the script, and put its variables in `results`, also if it ends by `sys.exit`."""
    path = Path(program["path"]).absolute()
    if program["edits"]:
        # Edit it only once: several ranks may share the working folder.
        with open(Path.cwd().parents[WORK.count("/")] / "edited", "a") as marker:
            fcntl.flock(marker, fcntl.LOCK_EX)
            if not os.fstat(marker.fileno()).st_size:
                _rewrite(path, program["edits"], values)
                marker.write(path.name)
    fixed = list(program["args"])
    for position, pieces in program.get("placeholders", ()):
        fixed[position] = Macros(job, values, seed_in_args=False).text(pieces)
    sys.argv[:] = [program["path"], *flags.command_line(fixed, program["flags"], values)]
    if "parser" in program:
        _hook_parsers(program["parser"], values, warnings)
    module = program.get("module")
    put_on_path(path.parents[module.count(".") if module else 0], program["folders"])
    os.environ.setdefault("HYDRA_FULL_ERROR", "1")  # else Hydra turns every error into status 1
    main = ModuleType("__main__")
    main.__file__, main.__loader__ = str(path), SourceFileLoader("__main__", str(path))
    vars(main).update(__builtins__=builtins, __cached__=None, __annotations__={})
    sys.modules["__main__"] = sys.modules["__mp_main__"] = main
    code = compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
    seeding.seed_everything(values["seed"])
    if module:  # as `python -m` does, which imports the module's packages first
        sys.argv[0], main.__package__ = str(path), module.rpartition(".")[0]
        importlib.import_module(main.__package__)
        main.__spec__ = importlib.util.spec_from_file_location(module, path)
    try:
        exec(code, vars(main))
    finally:
        results.update(vars(main))


def _hook_parsers(wanted: dict[str, Any], values: dict[str, Any], warnings: list[str]) -> None:
    from .parsers.command_line import CommandLine
    from .parsers.libraries import Hooks

    guessed = {name: values[name] for name in wanted["guessed"] if name in values}
    offered = {name: values[name] for name in wanted["offered"] if name in values}
    Hooks(CommandLine(guessed, wanted["constants"] | offered, values["seed"], warnings)).install()


def put_on_path(home: Path, folders: list[str]) -> None:
    """Put the program's own folder first on `sys.path`, then the others that hold its modules."""
    sys.path[:1] = entries = [str(home), *map(os.path.abspath, folders)]
    # The template may have imported a module that has the name of one of the user's.
    local = {file.stem for entry in entries for file in Path(entry).glob("*.py")}
    local |= {file.parent.name for entry in entries for file in Path(entry).glob("*/__init__.py")}
    local -= {"__main__", "jupyter_gpufarm"}
    for name in [name for name in sys.modules if name.partition(".")[0] in local]:
        del sys.modules[name]


def _rewrite(path: Path, edits: list[dict[str, Any]], values: dict[str, Any]) -> None:
    """Edit the file itself, since a spawned child reads it again and must see the same values."""
    data = path.read_bytes()
    encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    source = editing.edited(decode_source(data), 0, edits, values)
    path.write_bytes(source.encode(encoding, "backslashreplace"))
