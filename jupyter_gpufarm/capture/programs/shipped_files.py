"""Gathers the files that travel with the code."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ...errors import InvalidSweep, suggest
from ...spec.code import Blob, Code, MadeFrom, Note, Signature, has_place
from ..functions.snapshot import snapshot
from ..includes import Selection
from ..modules import Modules
from ..staging import Staging, digest_of
from ..wording import info, warning

_MOST_TEXT = 20_000_000  # bytes
SOURCES = ("", ".py", ".sh", ".bash", ".r", ".jl", ".lua", ".js", ".rb", ".pl", ".m")


@dataclass
class ShippedFiles:
    """Collects the files and notes of one launch for its reader, and makes the `Code`."""

    root: Path
    blobs: Staging
    include: Sequence[str]
    exclude: Sequence[str]
    missing_ok: bool  # whether an absent file is a warning rather than a refusal
    seeds: int  # how many the sweep has
    objects: Mapping[str, Any]  # the Python objects in a function's grid, by label

    def __post_init__(self) -> None:
        self.selection = Selection(self.root, self.include, self.exclude)
        self.files: dict[str, Path] = {}  # by their place in a trial's folder
        self.payload: dict[str, Blob] = {}
        self.notes: list[Note] = []
        self._imports: set[str] = set()
        self._empty: set[str] = set()
        self._folders: list[str] = []

    def warn(self, *texts: str) -> None:
        self.notes += map(warning, texts)

    def say(self, text: str) -> None:
        self.notes.append(info(text))

    def add_included(self) -> None:
        self.files |= self.selection.files()

    def add(self, place: str, path: Path) -> None:
        if not self.selection.excludes(place):
            self.files[place] = path

    def add_argument(self, word: str) -> str | None:
        return self.add_named(word) or self.add_named(word.partition("=")[2])

    def add_named(self, text: str, is_path: bool = False) -> str | None:
        """Ship the file under the root that `text` names, if it names one, and give its place."""
        if not text.strip("./") or os.path.isabs(text):
            return None
        place, path = os.path.normpath(text), self.root / text
        if not has_place(place) and os.path.exists(path):
            self.warn(
                f"'{text}' is outside the folder that trials get a copy of. "
                "Link it into the working folder, and name the link."
            )
        elif os.path.isfile(path):
            self.add(place, path)
            return place
        elif (is_path or "/" in text) and os.path.isdir(path) and self._lacks(place):
            self.warn(f"The folder '{text}' is not shipped. If trials read it, include= it.")
        return None

    def prepare_for_writing(self, text: str) -> None:
        """Have trials make the folder of an output path, such as `results/`, if it exists here."""
        place = os.path.normpath(text)
        for folder in (place, os.path.dirname(place)):
            is_inside = folder.strip(".") and not folder.startswith(("/", "../"))
            if is_inside and os.path.isdir(self.root / folder):
                self._empty.add(folder)
                return

    def _lacks(self, folder: str) -> bool:
        is_shipped = any(name.startswith(f"{folder}/") for name in self.files)
        return not is_shipped and not self.selection.excludes(f"{folder}/")

    def add_modules(self, modules: Modules) -> None:
        sources, folders = modules.layout()
        for place, path in sources.items():
            self.add(place, path)
        self._folders += [*folders, "."] if sources else []
        self._imports.update(modules.packages())

    def text(self, suffix: str = "") -> str:
        """Return the content of the files shipped so far, for a search. Data may be left out."""
        paths = [path for path in self.files.values() if path.name.endswith(suffix)]
        paths.sort(key=lambda path: path.suffix.lower() not in SOURCES)
        texts, room = [], _MOST_TEXT
        for path in paths:
            if (size := path.stat().st_size) <= room:
                texts.append(read_bytes(path).decode(errors="replace"))
                room -= max(size, 10_000)  # so that thousands of tiny files are not all opened
        return "\n".join(texts)

    def missing(self, name: str) -> None:
        text = absence(self.root / name)
        if not self.missing_ok:
            raise InvalidSweep(text, "code")
        self.warn(text)

    def code(
        self,
        kind: Literal["script", "notebook", "command"],
        signature: Signature,
        program: dict[str, Any],
        derived: dict[str, Any],
        warm: bool = True,
    ) -> Code:
        """Make a program's `Code`. The digest leaves out `derived`, which follows from the rest."""
        files = {place: self.blobs.copy(path) for place, path in sorted(self.files.items())}
        executables = [place for place in files if self.files[place].stat().st_mode & 0o100]
        folders = sorted(set(self._folders))
        program = {"run": kind, **program, "folders": folders, "executables": executables}
        program["make"] = sorted(self._empty)
        hashes = [{name: each[name].sha256 for name in each} for each in (files, self.payload)]
        moved = {
            place: str(path) for place, path in self.files.items() if path != self.root / place
        }
        notes = {note.text: note for note in self.notes}
        return Code(
            kind=kind,
            signature=signature,
            digest=digest_of([program, hashes], sort_keys=True),
            python="{}.{}".format(*sys.version_info),
            executable=sys.executable,
            imports=sorted(self._imports),
            payload=self.payload,
            files=files,
            program=program | derived,
            warm=warm,
            made_from=MadeFrom(paths=moved),
            notes=list(notes.values()),
        )

    def snapshot(self, function: Callable[..., Any], objects: Mapping[str, Any] = {}) -> Code:
        """Freeze a function or a cell, with the files that have been collected."""
        include, folder = [*self.include, *self.files], self.blobs.folder
        return snapshot(function, folder, objects=objects, include=include, exclude=self.exclude)

    def added_to(self, code: Code, program: dict[str, Any], derived: dict[str, Any]) -> Code:
        """Add templates, notes and keys of the program to the snapshot of a function or cell."""
        changes: dict[str, Any] = {"notes": [*code.notes, *self.notes]}
        if program or derived:
            changes["program"] = {"run": "function", **(code.program or {}), **program, **derived}
        if program:
            hashes = {name: blob.sha256 for name, blob in self.payload.items()}
            changes["digest"] = digest_of([code.digest, program, hashes], sort_keys=True)
        return code.model_copy(update={**changes, "payload": code.payload | self.payload})


def absence(path: Path) -> str:
    beside = os.listdir(path.parent) if os.access(path.parent, os.R_OK | os.X_OK) else []
    return f"There is no file '{path.name}' in {path.parent}.{suggest(path.name, beside)}"


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise InvalidSweep(absence(path), "code") from None
    except OSError as error:
        raise InvalidSweep(f"{path} cannot be read: {error.strerror}.", "code") from None


def place_of(path: Path, root: Path) -> Path:
    """Return a program's path in a trial's folder. One from outside `root` goes at the top."""
    for candidate in (Path(os.path.normpath(path)), path.resolve()):
        if candidate.is_relative_to(root):
            return candidate.relative_to(root)
    return Path(path.name)
