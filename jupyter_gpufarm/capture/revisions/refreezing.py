"""Works out what to freeze for a new revision, from the last one and what the user gives."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ...spec.code import Code
from ...spec.options.launch_options import Options, read_options
from ...spec.revision import Revision
from ..includes import Selection
from ..programs.commands.placeholders import joined
from ..programs.kinds import Command, Notebook, Script
from ..programs.shipped_files import SOURCES
from ..request import file_options, rebased
from ..staging import Staging, digest_of
from ..target import Target, target_of


def original_of(revision: Revision, place: str | None = None) -> Path | None:
    """Give the file that was shipped to a place; by default, the script or the notebook."""
    code, own = revision.code, (revision.code.program or {}).get("path")
    if (place := place or own) is None:
        return None
    if place in code.made_from.paths:
        return Path(code.made_from.paths[place])
    if place == own and revision.origin and Path(revision.origin).name == Path(place).name:
        return Path(revision.origin)
    return Path(code.root, place) if code.root else None


def program_of(revision: Revision) -> Script | Notebook | Command | None:
    """Give a frozen script, notebook or command as a launch would take it."""
    code, program = revision.code, revision.code.program or {}
    if code.kind == "command":
        names = [parameter.name for parameter in code.signature.parameters]
        return Command(tuple(joined(pieces, names) for pieces in program["argv"]))
    if code.kind not in ("script", "notebook"):
        return None
    path = original_of(revision) or Path(program["path"])
    return Script(path, tuple(program["args"])) if code.kind == "script" else Notebook(path)


def launch_folder(code: Code, paths: Sequence[str] = ()) -> Path:
    """Give the folder of the launch, unless it is gone or some of these `paths` lie elsewhere."""
    root = Path(code.root or Path.cwd())
    there = (Path(os.path.abspath(path)) for path in paths if os.path.exists(path))
    return root if root.is_dir() and all(p.is_relative_to(root) for p in there) else Path.cwd()


def mended_target(
    last: Revision, code: Any, args: Sequence[str] | None
) -> tuple[Target, list[str]]:
    """Interpret mended code. Unless `args` are given, it gets the last one's fixed arguments."""
    target = target_of(code, Path.cwd(), (), {})
    if args is None and target.recipe and last.code.made_from.file_options is not None:
        args = last.code.made_from.args
    elif args is None and not target.recipe and target.kind == last.code.kind == "script":
        args = (last.code.program or {})["args"]
    target = target_of(code, Path.cwd(), args or (), {})
    if isinstance(target.code, Script | Notebook) and not target.recipe:
        target = Target(target.code, launch_folder(last.code, [str(target.code.path)]))
    return target, list(args or ())


def mended_options(
    last: Revision, given: Mapping[str, Any], root: Path, target: Target | None = None
) -> Options:
    """Add the `given` options to those of `last`, after any that its sweep file has changed."""
    options = last.options
    if target and target.recipe:
        before, now = last.code.made_from.file_options, file_options(target.recipe)
        if before is None:  # so it is not known what the launch had overridden
            now["env"] = now["env"] | options.env
            now["timeout"] = options.timeout or now["timeout"]
        else:
            now["env"] = dict(now["env"].items() - before["env"].items())
            now = {name: value for name, value in now.items() if value != before[name]}
            kept: dict[str, Any] = {
                name: [each for each in getattr(options, name) if each not in before[name]]
                for name in ("include", "pip")
                if name in now
            }
            options = options.model_copy(update=kept)
        named = read_options({"secrets": target.recipe.options.get("secrets")}).secrets
        secrets = list(dict.fromkeys([*options.secrets, *named, *target.recipe.secrets]))
        options = _added(options, read_options(now)).model_copy(update={"secrets": secrets})
    added = read_options(rebased(dict(given), Path.cwd(), root))
    return _added(options, added)


def _added(options: Options, added: Options) -> Options:
    replaced = set(map(_package, added.pip))
    kept = [each for each in options.pip if each in added.pip or _package(each) not in replaced]
    return options.model_copy(
        update={
            "include": list(dict.fromkeys([*options.include, *added.include])),
            "pip": list(dict.fromkeys([*kept, *added.pip])),
            "env": options.env | added.env,
            "timeout": added.timeout or options.timeout,
        }
    )


def _package(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def with_files(last: Revision, root: Path, include: Sequence[str], staging: Path) -> Code:
    """Add files to frozen code. One that it has already is replaced, unless it is of the code."""
    code, blobs = last.code, Staging(staging)
    found = Selection(root, include, last.options.exclude).files()
    found = {place: path for place, path in found.items() if not _is_code(code, place)}
    files = code.files | {place: blobs.copy(path) for place, path in found.items()}
    if files == code.files:
        return code
    program, made_from = code.program, code.made_from.model_copy()
    if program and "executables" in program:
        runnable = [place for place, path in found.items() if path.stat().st_mode & 0o100]
        program = program | {"executables": sorted({*program["executables"], *runnable})}
    if str(root) != code.root:
        made_from.paths = made_from.paths | {place: str(path) for place, path in found.items()}
    if code.kind in ("function", "cell"):
        made_from.logic = made_from.logic or code.digest
    digest = digest_of([code.digest, {place: blob.sha256 for place, blob in files.items()}])
    changes = {"files": files, "program": program, "made_from": made_from, "digest": digest}
    return code.model_copy(update=changes)


def _is_code(code: Code, place: str) -> bool:
    program, suffix = code.program or {}, Path(place).suffix.lower()
    configs = [each["path"] for each in program.get("configs", ())]
    is_source = suffix in SOURCES if suffix else place in program.get("executables", ())
    return place in code.files and (is_source or place in configs)
