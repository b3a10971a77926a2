"""Judges the files that a trial missed or wrote elsewhere, by what the launching machine has.

The server runs on that machine. `EventStore` calls this for the few paths of each ended attempt.
"""

import ast
import contextlib
import glob
import os
import re
import shlex
import tempfile
from pathlib import Path

from ...remote.job import Evidence
from ...spec.code import Code, Note, has_place

_GENERAL_ADVICE = " Workers don't see the notebook's files"  # the trial's own, for any such error
_SHIPPING_MENDS_IT = re.compile(r"lacks\. Ship it and run again, with .* or include=\[(.*)\]\.$")
_PROJECT_FILE = r"(^|/)(pyproject\.toml|setup\.(py|cfg)|tox\.ini|requirements\S*\.txt)$"


def explained(error: str, code: Code, evidence: Evidence) -> str:
    """Add to a trial's error the file that it missed and how to ship it, if there is one."""
    if missed := _missed(code, evidence, named_in=error):
        return f"{error.partition(_GENERAL_ADVICE)[0].rstrip('.')}. {missed}"
    return error


def to_ship(error: str | None) -> str | None:
    """Read from an `explained` error what to ship, if the code needs no change besides."""
    if found := _SHIPPING_MENDS_IT.search(error or ""):
        with contextlib.suppress(SyntaxError, ValueError):
            entry = ast.literal_eval(found[1])
            return entry if isinstance(entry, str) and has_place(entry) else None
    return None


def notes_of(code: Code, evidence: Evidence) -> dict[str, Note]:
    """The notes for one finished trial, each under a key that keeps it to once a sweep."""
    notes = {}
    if missed := _missed(code, evidence):
        text = f"A trial finished without a file that it looked for. {missed}"
        notes["missed file"] = Note(level="warning", text=text)
    lost, elsewhere = list[str](), list[str]()
    for file in evidence.get("written", ()):
        is_here = os.path.isfile(file["path"])
        if is_here and file["appended"]:
            continue  # a log that trials share on purpose
        is_temporary = file["path"].startswith(("/tmp/", "/var/tmp/", f"{tempfile.gettempdir()}/"))
        (elsewhere if is_here and not is_temporary else lost).append(file["path"])
    way_out = "Write to a relative path, and it is kept among the trial's outputs."
    if lost:
        text = (
            f"A trial wrote {_listed(lost)} outside its own folders. That is not among its "
            f"outputs: other trials may overwrite it, and it goes with the worker. {way_out}"
        )
        notes["written on a worker"] = Note(level="warning", text=text)
    if elsewhere:
        text = f"A trial wrote {_listed(elsewhere)}, on a disk that all trials share. {way_out}"
        notes["written on a shared disk"] = Note(level="info", text=text)
    return notes


def _listed(paths: list[str]) -> str:
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")


def _missed(code: Code, evidence: Evidence, named_in: str = "") -> str | None:
    if code.root is None:  # it was launched before that was stored
        return None
    root = Path(code.root)
    names = [
        name
        for name in evidence.get("missed", ())
        if (name in named_in or _is_users(name, root)) and _has_content(_here(name, root))
    ]
    for pattern in evidence.get("unmatched", ()):
        matches = glob.iglob(os.path.expanduser(pattern), root_dir=root, recursive=True)
        if _is_users(pattern, root) and not pattern.startswith("**"):  # that could take minutes
            names += filter(None, [next(matches, None)])
    # One that was shipped has been moved or deleted by the trial itself.
    name = next((name for name in names if name not in code.files), None)
    return name and f"This machine has '{name}', which the worker lacks. {_way_out(name, root)}"


def _here(name: str, root: Path) -> Path:
    return Path(os.path.normpath(root / os.path.expanduser(name)))


def _has_content(path: Path) -> bool:
    try:
        return path.is_file() or any(path.iterdir())
    except (OSError, ValueError):
        return False


def _is_users(name: str, root: Path) -> bool:
    """Tell the user's files from the hidden ones and caches that libraries look for in vain."""
    inner = name.removeprefix(f"{root}/")
    is_hidden = re.search(r"(^|/)(\.[^./]|__pycache__|site-packages)", inner)
    is_hidden = is_hidden or re.search(_PROJECT_FILE, inner)
    return not is_hidden or ".zarr/" in name


def _way_out(name: str, root: Path) -> str:
    path = _here(name, root)
    store = next((each for each in path.parents if each.suffix == ".zarr"), None)
    # The folder, since other trials are likely to read the files beside this one.
    is_beside = path.is_file() and not root.is_relative_to(path.parent)
    whole = store or (path.parent if is_beside else path)
    entry = os.path.relpath(whole, root)
    if not has_place(entry):
        return (
            f"It is far from the working folder: link it there (ln -s {whole} .), open it through "
            f"the link, and launch again with include=[{whole.name!r}]."
        )
    ship = f"Ship it and run again, with --include {shlex.quote(entry)} or include=[{entry!r}]"
    is_relative = not name.startswith(("/", "~"))
    return f"{ship}." if is_relative else f"{ship}, and open it as '{os.path.relpath(path, root)}'."
