"""Decides how a new axis reaches frozen code, and which value the earlier trials had."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ...errors import InvalidSweep
from ...remote import values
from ...remote.programs.parsers.command_line import plain_name
from ...spec.code import Code
from ...spec.grid.configurations import Grid, canonical
from ...spec.grid.grammar import parse_value
from ...spec.revision import Revision, changed_files, is_same_code
from ..programs.configs.config_keys import LARGEST
from ..programs.configs.formats import FORMATS
from ..programs.kinds import Program, Script
from ..wording import listed


def takes_by_keyword(revision: Revision, names: Sequence[str]) -> bool:
    """Say whether the code is a function to which these names would go as they are."""
    code = revision.code
    is_routed = (code.program or {}).keys() & {"routes", "seeded", "wandb"}
    is_plain = code.kind == "function" and not is_routed and not revision.options.config
    return is_plain and not any("." in name for name in names)


def refrozen(
    old: Code, program: Program, freeze: Callable[[Program, Grid], Code], grid: Grid, added: Grid
) -> Code:
    """Freeze the same code again, so that it also passes the `added` names. Refuse other code."""
    new = freeze(program, grid)  # as it was, since a snapshot depends on the swept names
    if not is_same_code(old, new):
        what = listed(changed_files(old, new)) or f"{old.signature.name}, or a value that it uses,"
        raise InvalidSweep(
            f"A new axis needs the {old.kind} to be frozen again, but {what} has changed since. "
            "Undo that, or first give the sweep the new code with retry(code=...).",
            "code",
        )
    made_from = old.made_from.model_copy(
        update={"paths": old.made_from.paths | new.made_from.paths}
    )
    if old.kind in ("function", "cell"):
        made_from.logic = made_from.logic or old.digest
    new = freeze(_unfixed(program, added), [*grid, *added])
    changes = {name: getattr(new, name) for name in ("digest", "payload", "program", "secrets")}
    changes["signature"] = new.signature.model_copy(update={"name": old.signature.name})
    changes["notes"] = [*old.notes, *(note for note in new.notes if note not in old.notes)]
    changes["files"], changes["made_from"] = old.files | new.files, made_from
    return old.model_copy(update=changes)


def _unfixed(program: Program, added: Grid) -> Program:
    """Drop a script's fixed `--epochs 10`, if `epochs` is now swept."""
    if not isinstance(program, Script):
        return program
    swept = {plain_name(k): v for axis in added for row in axis for k, v in row.items()}
    kept, words = [], list(program.args)
    while words:
        flag, equals, _ = (word := words.pop(0)).partition("=")
        if not flag.startswith("--") or plain_name(flag) not in swept:
            kept.append(word)
        elif words and not equals and not words[0].startswith("--"):
            is_switch = isinstance(swept[plain_name(flag)], bool)
            del words[: not is_switch or words[0].lower() in ("true", "false")]
    return Script(program.path, tuple(kept))


def own_defaults(name: str, codes: Sequence[Code], snapshot: Path) -> list[Any]:
    """List the different defaults that these versions of the code have for a name, encoded.

    List none if an argument or a config file may have given it another value.
    """
    if any(_may_set(code, name, codes[-1], snapshot) for code in codes):
        return []
    parameters = (each for code in codes for each in code.signature.parameters)
    texts = {each.default for each in parameters if each.name == name and each.default}
    found = (values.encode(parse_value(text)) for text in sorted(texts))
    return list({canonical(value): value for value in found}.values())


def _may_set(code: Code, name: str, newest: Code, snapshot: Path) -> bool:
    program, passing = code.program or {}, newest.program or {}
    texts = [*program.get("args", ()), str(program.get("argv", ""))]
    # The default of a key that only a config file has is the value in that file.
    is_key = any(name in each["names"] for each in passing.get("configs", ()))
    is_own = any(each.get("param") == name for each in passing.get("flags", ()))
    if is_own or not is_key:
        for place, blob in code.files.items():
            if Path(place).suffix.lower() in FORMATS and blob.size <= LARGEST:
                path = snapshot / blob.sha256
                texts += [path.read_text(errors="replace")] if path.exists() else []
    word = re.sub(r"\\?[-_]", "[-_]", re.escape(name.rpartition(".")[2]))
    return any(re.search(rf"(?<!\w){word}(?!\w)", text) for text in texts)
