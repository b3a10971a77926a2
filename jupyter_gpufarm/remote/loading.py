"""Unpickles a frozen function in a trial's process, for `programs.run_code`."""

import importlib
import itertools
import linecache
import os
import pickle
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from . import refitting, reviving

_HOME_PACKAGE = "jupyter_gpufarm.remote."
_CHILD_MODULE = "_gpufarm_main"
_CHILD_SOURCE = """\
import importlib, sys
sys.dont_write_bytecode = True
if {root!r} not in sys.path:
    sys.path.append({root!r})
importlib.import_module({loader!r}).revive({payload!r}, {work!r}, globals())
"""


def load(payload: Mapping[str, str], scratch: str) -> tuple[Callable[..., Any], dict[str, Any]]:
    """Return the function and the grid's objects. Call it once, in the trial's working folder."""
    work = os.getcwd()
    sys.dont_write_bytecode = True  # new files in the working folder would count as outputs
    main = ModuleType("__main__")
    sys.modules["__main__"] = sys.modules["__mp_main__"] = main
    main.__spec__ = _MainSpec(f"{scratch}/main", payload, work)
    sys.path.append(f"{scratch}/main")
    return revive(payload, work, vars(main))


class _MainSpec(ModuleSpec):
    """Lets a spawned child rebuild `__main__`, which it does by running the module named here.

    Few trials spawn a child, so that module is written only when its name is asked for.
    """

    def __init__(self, folder: str, payload: Mapping[str, str], work: str) -> None:
        self._folder, self._payload, self._work = folder, dict(payload), work
        super().__init__(_CHILD_MODULE, None)

    def __getattribute__(self, name: str) -> Any:
        if name == "name":
            self._write()
        return super().__getattribute__(name)

    def _write(self) -> None:
        file = Path(self._folder, f"{_CHILD_MODULE}.py")
        if file.exists():
            return
        root = str(Path(__file__).parents[__name__.count(".")])
        fields = {"root": root, "loader": __name__, "payload": self._payload, "work": self._work}
        file.parent.mkdir(parents=True, exist_ok=True)
        # Write it atomically: other threads and forks may write it too, while children read it.
        draft = file.with_name(os.urandom(8).hex())
        draft.write_text(_CHILD_SOURCE.format(**fields), encoding="utf-8")
        draft.replace(file)


def revive(
    payload: Mapping[str, str], work: str, main: dict[str, Any]
) -> tuple[Callable[..., Any], dict[str, Any]]:
    """Unpickle the snapshot, with `main` as the globals of the notebook or script."""
    reviving.begin(payload, work, main)
    buffers = (reviving.open_blob(f"buffer/{index}") for index in itertools.count())
    with open(payload["pickle"], "rb") as file:
        header = pickle.load(file)
        if header["python"] != sys.version_info[:2]:  # it would load, and crash when called
            versions = (*header["python"], *sys.version_info[:2])
            raise RuntimeError(
                "The code was frozen by Python {}.{}, and this is {}.{}. Launch it again.".format(
                    *versions
                )
            )
        _prepare_imports(header, work)
        for name, lines in header["sources"].items():
            linecache.cache[name] = (0, None, lines, name)  # without an mtime it is never evicted
        if "data" in header:
            _captured("files").prepare(header["data"], payload, work)
        options = header.get("options", {})
        if "jax" in options:  # they decide the type of the arrays that it unpickles
            _captured("settings").apply({"jax": options["jax"]})
        unpickler = _Unpickler(file, buffers=buffers)
        unpickler.secrets = header.get("secrets", ())
        body = unpickler.load()
    for name in header["submodules"]:
        with suppress(ImportError):  # they are guessed from attribute names
            importlib.import_module(name)
    for name, definition in body["definitions"].items():
        main.setdefault(name, definition)
    for module, name, value in body["overrides"]:
        setattr(module, name, value)
    if options:  # last, to override what modules set at import, as in the notebook
        _captured("settings").apply(options)
    if body["fixes"]:
        refitting.apply(body["fixes"])
    return body["function"], body["objects"]


def _captured(name: str) -> Any:
    """Import a module that few trials need."""
    return importlib.import_module(f"{__package__}.captured.{name}")


def _prepare_imports(header: dict[str, Any], work: str) -> None:
    folders = [os.path.join(work, folder) for folder in header["folders"]]
    sys.path[1:1] = [folder for folder in folders if folder not in sys.path]
    # The template may have imported a library that has the name of a local module.
    if clashes := sys.modules.keys() & header["local"]:
        for name in [name for name in sys.modules if name.partition(".")[0] in clashes]:
            del sys.modules[name]


class _Unpickler(pickle.Unpickler):
    """Puts secrets back, and finds our modules under the name that they have on the worker."""

    secrets: Sequence[str]  # the names of their variables

    def persistent_load(self, pieces: Any) -> Any:
        return _captured("secrets").restored(pieces, self.secrets)

    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(_HOME_PACKAGE):  # this folder may be imported under another name
            module = f"{__package__}.{module.removeprefix(_HOME_PACKAGE)}"
        return super().find_class(module, name)
