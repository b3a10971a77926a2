"""Resolves the options `include` and `exclude` to files."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from pathspec import GitIgnoreSpec

from ..errors import InvalidSweep, suggest
from ..owner import home_path
from ..spec.code import has_place

_NEVER_SHIPPED = {"__pycache__", ".ipynb_checkpoints", ".git"}


class Selection:
    """Says which files a launch includes or excludes, by paths and gitignore patterns."""

    def __init__(self, cwd: Path, include: Sequence[str], exclude: Sequence[str]) -> None:
        self.cwd = cwd
        self._include = _entries(include)
        self._found_outside: dict[str, list[Path]] = {}
        entries = [each[1:] for each in self._include if each.startswith("!")] + _entries(exclude)
        patterns = [self._pattern(entry) for entry in entries]
        self._exclude = _compile(patterns, "exclude")
        outside = [self._absolute(each) for each in entries if self._inside(each) is None]
        anywhere = [each for each in patterns if "/" not in each.rstrip("/")]
        self._exclude_outside = _compile([*anywhere, *outside], "exclude")

    def excludes(self, name: str) -> bool:
        return bool(self._exclude.patterns) and self._exclude.match_file(name)

    def name_of(self, path: str) -> str | None:
        """Give an absolute path as seen from the working folder, or None if it is outside."""
        top = os.path.join(self.cwd, "")
        return path.removeprefix(top) if path.startswith(top) else None

    def excludes_path(self, path: str) -> bool:
        """Say whether `exclude` names a file, given by its absolute path."""
        if not self._exclude.patterns:
            return False
        names = (self.name_of(path), self.name_of(os.path.realpath(path)))
        if any(name is not None and self.excludes(name) for name in names):
            return True
        return names[0] is None and self._exclude_outside.match_file(path)

    def includes_outside(self, paths: Sequence[str]) -> bool:
        """Say whether entries of `include` from outside the working folder hold all `paths`."""
        tops = [top for entry in self._include for top in self._outside(entry)]
        return bool(tops) and all(_is_within(path, tops) for path in paths)

    def files(self, captured: Sequence[str] = ()) -> dict[str, Path]:
        """Return the included files, by their path from the working folder.

        An entry may be outside that folder only if it holds one of the `captured` paths.
        """
        chosen = {}
        for entry in self._include:
            tops = self._outside(entry)
            if entry.startswith("!") or (tops and any(_is_within(path, tops) for path in captured)):
                continue
            names = list(self._matches(entry))
            if not names:
                raise InvalidSweep(
                    f"include '{entry}' matches no file in {self.cwd}."
                    f"{suggest(entry, os.listdir(self.cwd))}",
                    field="include",
                )
            chosen.update({name: self.cwd / name for name in names if not self.excludes(name)})
        return chosen

    def _matches(self, entry: str) -> Iterator[str]:
        path = self._inside(entry)
        if path is None and entry.startswith("../") and has_place(os.path.normpath(entry)):
            path = Path(os.path.normpath(entry))
        if path is None:
            raise InvalidSweep(
                f"include '{entry}' is outside the working folder {self.cwd}, so a trial's copy "
                "has no place for it. Name it from there, up to ../../data, or link it into the "
                "working folder and include the link. The code must open it by the same path.",
                field="include",
            )
        if os.path.isfile(self.cwd / path):
            yield path.as_posix()
        elif os.path.isdir(self.cwd / path):
            yield from self._walk(path, searching=False)
        else:
            spec = _compile([self._pattern(entry)], "include")
            yield from filter(spec.match_file, self._walk(_search_root(path), searching=True))

    def _outside(self, entry: str) -> list[Path]:
        """Give what an entry matches, if it is outside the working folder."""
        if entry.startswith("!") or self._inside(entry) is not None:
            return []
        if entry not in self._found_outside:
            path = self._absolute(entry)
            matches = [path] if os.path.exists(path) else glob.glob(path, recursive=True)
            self._found_outside[entry] = [Path(each).resolve() for each in matches]
        return self._found_outside[entry]

    def _absolute(self, entry: str) -> str:
        return os.path.normpath(self.cwd / os.path.expanduser(entry))

    def _inside(self, entry: str) -> Path | None:
        path = Path(self._absolute(entry))
        if path.is_relative_to(self.cwd):
            return path.relative_to(self.cwd)
        if path.resolve().is_relative_to(self.cwd):
            return path.resolve().relative_to(self.cwd)
        if entry.startswith("/") and not os.path.exists(os.sep + path.parts[1]):
            return Path(entry[1:])  # in a gitignore pattern, a leading slash is the top folder
        return None

    def _pattern(self, entry: str) -> str:
        path = self._inside(entry) if entry.startswith(("./", "/", "~")) else None
        return entry if path is None else f"/{path.as_posix()}"

    def _walk(self, start: Path, searching: bool, above: tuple[Path, ...] = ()) -> Iterator[str]:
        """List the files below `start`. With `searching`, skip hidden folders and environments."""
        real = (self.cwd / start).resolve()
        if real in above or not os.access(real, os.R_OK | os.X_OK) or not real.is_dir():
            return
        prefix = f"{start.as_posix()}/" if start.parts else ""
        for entry in sorted(os.scandir(real), key=lambda each: each.name):
            if entry.is_file():
                yield prefix + entry.name
            elif entry.name in _NEVER_SHIPPED or (
                searching and _is_skipped_in_search(Path(entry.path))
            ):
                continue
            else:
                yield from self._walk(start / entry.name, searching, (*above, real))


def _search_root(pattern: Path) -> Path:
    """Give the part of a gitignore pattern below which all of its matches lie."""
    if len(pattern.parts) == 1:
        return Path()  # a bare name matches at any depth
    # Besides the wildcards, git gives a meaning to a backslash and ignores a space at the end.
    return Path(*takewhile(lambda part: not re.search(r"[*?[\\]| $", part), pattern.parts))


def _is_within(path: str, tops: Sequence[Path]) -> bool:
    real = Path(path).resolve()
    return not {real, *real.parents}.isdisjoint(tops)


def _is_skipped_in_search(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name == "node_modules":
        return True
    # Earlier sweeps hold copies and outputs, which would change the snapshot at every launch.
    marks = (folder / "pyvenv.cfg", folder / "conda-meta")
    return folder == home_path() or any(map(os.path.exists, marks))


def _entries(entries: Sequence[str]) -> list[str]:
    single = isinstance(entries, str | os.PathLike)
    texts = [str(entries)] if single else [os.fspath(entry) for entry in entries]
    return [text for text in texts if text.strip()]  # an empty one would be the whole folder


def _compile(patterns: list[str], option: str) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(patterns)
    except ValueError as error:
        raise InvalidSweep(f"{option} has a bad pattern: {error}", field=option) from None
