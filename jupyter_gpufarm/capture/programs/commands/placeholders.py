"""Parses the placeholders in the arguments of a command.

`{name}` stands for a parameter and `{@name}` for a macro. `{{` and `}}` are literal braces. Braces
that hold no name stay as they are, so JSON, `${HOME}` and `find -exec {}` need no escaping.
"""

import contextlib
import re
from collections.abc import Collection, Iterator

from ....errors import InvalidSweep, suggest
from ....remote.programs.passing.macros import INSIDE, WHOLE
from ....remote.programs.passing.texts import neutral
from ..configs.config_keys import Named
from ..swept import Swept

Piece = str | dict[str, str]  # text, {"param": name} or {"macro": name}

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_NAME = re.compile(r"[^\W\d][\w.-]*")


def split(text: str, names: Collection[str], only_known: bool = False) -> list[Piece]:
    """Split text at its placeholders. With `only_known`, only `names` count as parameters."""
    pieces: list[Piece] = [""]
    position = depth = 0
    while position < len(text):
        match = _PLACEHOLDER.match(text, position)
        may_be_new = not only_known and text[position - 1 : position] != "$"
        if match and (piece := _piece(match[1], text, names, may_be_new)):
            pieces += [piece, ""]
            position = match.end()
            continue
        char, pair = text[position], text[position : position + 2]
        is_escape = pair == "{{" or (pair == "}}" and not depth)
        if not is_escape:
            depth = max(0, depth + (char == "{") - (char == "}"))
        pieces[-1] = f"{pieces[-1]}{char}"
        position += 1 + is_escape
    return [piece for piece in pieces if piece]


def joined(pieces: list[Piece], names: Collection[str]) -> str:
    """Write the argument that `split` makes these pieces of. Escape braces only if need be."""
    plain = "".join(each if isinstance(each, str) else _written(each) for each in pieces)
    with contextlib.suppress(InvalidSweep):
        if split(plain, names) == pieces:
            return plain
    return "".join(
        re.sub(r"[{}]", r"\g<0>\g<0>", each) if isinstance(each, str) else _written(each)
        for each in pieces
    )


def _written(piece: dict[str, str]) -> str:
    return f"{{@{piece['macro']}}}" if "macro" in piece else f"{{{piece['param']}}}"


def split_fixed(text: str, names: Collection[str]) -> list[Piece]:
    """Split a fixed argument of a script, in which only the known placeholders are special.

    So a format such as `{epoch}.pt`, JSON and Hydra's `${seed}` stay as they are.
    """
    known = "|".join([*map(re.escape, [*names, "seed"]), *(f"@{n}" for n in INSIDE), r"@env:\w+"])
    pieces: list[Piece] = []
    parts = re.split(rf"(?<!\$)(\{{\{{(?:{known})\}}\}}|\{{(?:{known})\}})", text)
    for at, part in enumerate(parts):
        if at % 2 == 0 or part.startswith("{{"):
            pieces.append(part[1:-1] if at % 2 else part)
        else:
            pieces.append({"macro": part[2:-1]} if part[1] == "@" else {"param": part[1:-1]})
    return [piece for piece in pieces if piece]


def filled(pieces: list[Piece], swept: Swept) -> Iterator[Named]:
    """Yield what an argument becomes, if it is plain text or has only one parameter."""
    names = found([pieces], "param")
    if found([pieces], "macro") or len(names) > 1:
        return
    if not names:
        yield Named("".join(map(str, pieces)))
    for name in names:
        for text, value in {neutral(each): each for each in swept.get(name, ())}.items():
            word = "".join(each if isinstance(each, str) else text for each in pieces)
            yield Named(word, name, value)


def _piece(inside: str, text: str, names: Collection[str], may_be_new: bool) -> Piece | None:
    if inside in names or inside == "seed" or (may_be_new and _NAME.fullmatch(inside)):
        return {"param": inside}
    if may_be_new and re.fullmatch(r"(\w+)(:[\d.]*[dfeg]|![rs])", inside):
        raise InvalidSweep(
            f"{{{inside}}} has a format, but a placeholder is only a name. Remove the format.",
            "command",
        )
    macro = inside[1:]
    if not inside.startswith("@") or not macro[:1].isalpha():
        return None
    if macro in WHOLE and text != f"{{{inside}}}":
        raise InvalidSweep(f"{{{inside}}} must be an argument of its own.", "command")
    if macro not in (*WHOLE, *INSIDE) and not re.fullmatch(r"env:\w+", macro):
        raise InvalidSweep(
            f"{{{inside}}} is not a macro.{suggest(macro, (*WHOLE, *INSIDE))}", "command"
        )
    return {"macro": macro}


def found(arguments: Collection[list[Piece]], kind: str) -> list[str]:
    """List the parameters or macros among the pieces, each once."""
    pieces = (piece for argument in arguments for piece in argument if isinstance(piece, dict))
    return list(dict.fromkeys(piece[kind] for piece in pieces if kind in piece))
