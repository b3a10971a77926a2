"""Records the files that a trial looks for in vain, and those that it writes outside its folders.

Python's audit events show every file that Python opens. `os.path.exists` and its kind are wrapped.
Libraries that open files from C raise no event, so the usual writers among them are wrapped too,
and a failure's message is searched for paths.
"""

import functools
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..hooks import callers, importing
from ..job import ABOVE, WORK, Evidence, WrittenFile
from . import facts

_MOST_REPORTED = 30
_WRITING, _CREATING = os.O_WRONLY | os.O_RDWR, os.O_CREAT | os.O_TRUNC
_SYSTEM = ("/dev/", "/proc/", "/sys/", "/run/", "/etc/", "/usr/", f"{sys.prefix}/lib/")
# Libraries keep their caches, settings and downloads in places with such names.
_LIBRARY_FILE = r"(?i)/\.|cache|torchinductor|_data(sets)?/|/tfhub|\.lock$"
_QUOTED_OR_WORD = r"""'([^'\n]+)'|"([^"\n]+)"|`([^`\n]+)`|([^\s'"`,;()\[\]]+)"""

_own = ""  # the attempt's folder, ending in a slash
_is_watching = False
_temporary: list[str] = []


def install() -> None:
    sys.addaudithook(_audit)
    importing.on_import(_NATIVE_WRITERS)
    for name in ("exists", "isfile", "isdir"):
        _watch_check(os.path, name)
    for name in ("exists", "is_file", "is_dir"):
        _watch_check(Path, name)


def begin(folder: str) -> None:
    global _own, _is_watching
    # Further ranks have their folders inside the first rank's, and share its working folder.
    parent, _, name = folder.rpartition("/")
    _own, _is_watching = f"{parent if name.startswith('rank-') else folder}/", True
    _writes.cache_clear()


def end() -> None:
    global _is_watching
    _is_watching = False


def summary(found: facts.Facts, folder: str, failure: str | None) -> Evidence:
    """Return the evidence on files, from the facts `found` and the text of any `failure`."""
    if not (failure or "missed" in found or "glob" in found or "written" in found):
        return {}
    work = os.path.realpath(f"{folder}/{WORK}")
    named = [os.path.abspath(os.path.expanduser(path)) for path in _paths_in(failure or "")]
    # Libraries ask for many files that they can do without, so list theirs only after a failure.
    opened = [path for path, by_user in reversed(found.get("missed", [])) if by_user or failure]
    missed = [
        path
        for path in dict.fromkeys(named + opened)
        # Zarr makes an empty store in the place of one that it misses, and fails later.
        if not os.path.lexists(path) or (failure and ".zarr/" in path and path in opened)
    ]
    patterns = [pattern for (pattern,) in found.get("glob", ()) if _matches_nothing(pattern)]
    written = [
        WrittenFile(path=path, size=size, appended=appended)
        for path, appended in dict(found.get("written", ())).items()
        if os.path.isfile(path) and (size := os.path.getsize(path))
    ]
    evidence = Evidence(written=written[:_MOST_REPORTED]) if written else Evidence()
    if missed:
        evidence["missed"] = [_as_launched(path, work) for path in missed[:_MOST_REPORTED]]
    if patterns:
        evidence["unmatched"] = [_as_launched(each, work) for each in patterns[:_MOST_REPORTED]]
    return evidence


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if _is_watching and event in _EVENTS:
        try:
            _EVENTS[event](*arguments)
        except (OSError, TypeError, ValueError):  # the call itself will raise what is due
            return


def _opened(path: Any, _mode: Any, flags: int) -> None:
    if flags & _WRITING and flags & _CREATING:
        _writes(os.fspath(path), bool(flags & os.O_APPEND))
    else:
        _reads(path)


def _reads(path: Any, by_user: bool = True) -> None:
    if type(path) is str and path.endswith(".pyc"):  # by far the most, while libraries load
        return
    if not isinstance(path, int | None) and not os.access(path, os.F_OK):
        full = _absolute(path)
        if not full.startswith(_SYSTEM) and (_is_around_work(full) or not _is_own(full)):
            facts.record("missed", full, by_user)


@functools.lru_cache  # a loop may open its file again at each step
def _writes(path: str | bytes, appends: bool) -> None:
    full = _absolute(path)
    if _is_around_work(full):
        # Create a missing folder: the code may rely on a `results/` of the launching machine.
        if not os.access(parent := os.path.dirname(full), os.F_OK):
            os.makedirs(parent, exist_ok=True)
    elif not (
        _is_own(full) or full.startswith((*_SYSTEM, *_temporary)) or re.search(_LIBRARY_FILE, full)
    ):
        facts.record("written", full, appends)


def _renamed(_source: Any, target: Any, *_: Any) -> None:
    if not _is_own(_absolute(target)):
        _writes(os.fspath(target), False)


def _made_temporary(path: Any) -> None:
    _temporary[:] = [*_temporary[-99:], _absolute(path)]


def _globbed(pattern: Any, *_: Any) -> None:
    full = _absolute(pattern)
    if not full.startswith(_SYSTEM) and not full.endswith(".py"):  # a search for modules
        facts.record("glob", full)


_EVENTS: dict[str, Any] = {
    "open": _opened,
    "gpufarm.checked": _reads,
    "os.listdir": _reads,
    "os.scandir": _reads,
    "os.rename": _renamed,
    "os.chdir": lambda _: _writes.cache_clear(),
    "os.rmdir": lambda *_: _writes.cache_clear(),
    "tempfile.mkstemp": _made_temporary,
    "tempfile.mkdtemp": _made_temporary,
    "glob.glob": _globbed,
    "pathlib.Path.glob": lambda folder, pattern: _globbed(folder / pattern),
    "pathlib.Path.rglob": lambda folder, pattern: _globbed(folder / "**" / pattern),
}


def _watch_check(owner: Any, name: str) -> None:
    """Wrap a function such as `os.path.exists`, which raises no audit event."""
    check = getattr(owner, name)

    @functools.wraps(check)
    def watched(path: Any, *more: Any, **named: Any) -> Any:
        found = check(path, *more, **named)
        if not found and _is_watching:
            _audit("gpufarm.checked", (path, callers.is_users(sys._getframe(1))))
        return found

    if owner is os.path:  # so that it can be pickled by name
        watched.__module__ = owner.__name__
    setattr(owner, name, watched)


def _native_open(path: Any = None, mode: Any = "r", *_: Any, **__: Any) -> None:
    _audit("open", (path, mode, 0 if str(mode).startswith("r") else os.O_WRONLY | os.O_CREAT))


def _watch_torch(module: Any) -> None:
    importing.call_before(
        module, "_open_zipfile_writer", lambda path, *_, **__: _native_open(path, "w")
    )


def _watch_h5py(module: Any) -> None:
    importing.call_before(module, "make_fid", _native_open)


def _watch_xarray(module: Any) -> None:
    def opening(_store: Any, manager: Any, *_: Any, **__: Any) -> None:
        _native_open(manager._args[0], manager._mode)

    importing.call_before(module.NetCDF4DataStore, "__init__", opening)


def _watch_safetensors(module: Any) -> None:
    importing.call_before(
        module, "save_file", lambda _, filename, *__, **___: _native_open(filename, "w")
    )


_NATIVE_WRITERS = {
    "torch.serialization": _watch_torch,
    "h5py._hl.files": _watch_h5py,
    "xarray.backends.netCDF4_": _watch_xarray,
    "safetensors.torch": _watch_safetensors,
}


def _absolute(path: Any) -> str:
    return os.path.abspath(os.fsdecode(path))


def _is_own(path: str) -> bool:
    return path.startswith((_own, _resolved(_own)))


@functools.cache
def _resolved(folder: str) -> str:
    """Resolve the links in `folder`, as `os.getcwd` does, and so `_absolute` too."""
    return f"{os.path.realpath(folder)}/"


def _is_around_work(path: str) -> bool:
    return f"/{ABOVE}/" in path and _is_own(path)


def _matches_nothing(pattern: str) -> bool:
    import glob  # few trials need it

    return next(glob.iglob(pattern, recursive=True), None) is None


def _paths_in(text: str) -> Iterator[str]:
    """Yield each word that may be a path. The server keeps those that exist on its machine."""
    for groups in re.findall(_QUOTED_OR_WORD, text):
        word = "".join(groups).removeprefix("file://").rstrip(".:")
        if re.search(r"/\w|\w\.\w", word) and "\0" not in word and len(word) < 1000:
            yield word


def _as_launched(path: str, work: str) -> str:
    """Write `path` for the launching machine: from the working folder, from ~, or absolute."""
    if _is_around_work(path):
        return os.path.relpath(os.path.realpath(path), work)
    home = os.path.expanduser("~")
    return f"~{path.removeprefix(home)}" if path.startswith(f"{home}/") else path
