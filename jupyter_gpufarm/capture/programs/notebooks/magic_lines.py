"""Separates the Python in a cell from IPython's magics and `!` commands."""

import ast
import re
import textwrap
from dataclasses import dataclass

from ...syntax import parse_or_refuse, try_parse

_AUTOMAGIC = r"(?:pip|conda|mamba|cd|ls|cat|cp|mv|rm|mkdir|run|env|matplotlib|load_ext) +[^=\s(]"
_MAGIC = re.compile(
    rf"(\s*)(?:([\w.]+(?:, *[\w.]+)*) *= *)?([%!?].*|{_AUTOMAGIC}.*|[\w.*]+\?\??)\s*"
)
_HAS_PYTHON_BODY = re.compile(r"%%(time|capture|prun)\b")


@dataclass(frozen=True)
class Magic:
    """One magic or shell command, and where it stands in its cell."""

    lines: range  # counted from 0
    indent: str
    target: str | None  # the variable in `files = !ls`
    text: str


def clean(source: str) -> str:
    """Normalize line ends and remove a common indent, as IPython does."""
    text = re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff"))
    return textwrap.dedent(text) if text.lstrip("\n").startswith((" ", "\t")) else text


def mask(source: str, subject: str) -> tuple[str, list[Magic]]:
    """Return the cell as plain Python, with lines and columns unchanged, and its magics."""
    lines, magics = source.split("\n"), []
    for first, line in enumerate(lines):
        if line.startswith("%%") and not _HAS_PYTHON_BODY.match(line):
            return "", [Magic(range(first, len(lines)), "", None, line)]
        if line.strip() and not line.startswith("%%"):
            break
        lines[first] = ""
    # The parser finds them, since a line of a string or of a long expression may start with % too.
    while (number := _bad_line(lines)) is not None and (match := _MAGIC.fullmatch(lines[number])):
        indent, target, text = match.groups()
        if text.startswith("%time ") and not target and _bad_line([f"if 1: {text[6:]}"]) is None:
            lines[number] = f"{indent}if 1: {text[6:]}"  # as long as "%time ", so columns hold
            continue
        end = number + 1
        while lines[end - 1].endswith("\\") and end < len(lines):
            text, end = text.removesuffix("\\") + lines[end], end + 1
        magics.append(Magic(range(number, end), indent, target, text))
        statement = f"{target} = NotImplemented" if target else "pass"
        lines[number:end] = [indent + statement, *[""] * (end - number - 1)]
    parse_or_refuse("\n".join(lines), subject)
    return "\n".join(lines), sorted(magics, key=lambda magic: magic.lines.start)


def _bad_line(lines: list[str]) -> int | None:
    if isinstance(result := try_parse("\n".join(lines)), ast.Module):
        return None
    return min(getattr(result, "lineno", None) or 1, len(lines)) - 1
