"""Reads the words of a magic or a terminal, such as `lr=1e-3,1e-2 --seeds 5`, into a `Form`."""

import re
from collections.abc import Mapping
from typing import Any

from ...errors import InvalidSweep
from ..grid.grammar import split_outside
from .form import Form, unquoted
from .launch_options import OPTIONS
from .option_flags import with_values

_NEXT = re.compile(r"--|[+~]*[^\W\d][\w.,/@+-]*=")  # an option or an axis
_REPEATABLE = [name for name, option in OPTIONS.items() if option.is_repeatable]


def words_of(line: str) -> list[str]:
    """Split at spaces, but not in brackets or quotes, and not around a comma or after `name=`."""
    words: list[str] = []
    for word in filter(None, split_outside(line, " \t")):
        if word.startswith("#"):
            break
        goes_on = words and (words[-1].endswith((",", "=")) or word.startswith((",", "=")))
        if goes_on and not _NEXT.match(word):
            words[-1] += word
        else:
            words.append(word)
    return words


def read_form(words: list[str]) -> Form:
    form, rest = Form(), iter(with_values(words))
    for word in rest:
        name, equals, text = word.partition("=")
        if word.startswith("--"):
            if name == "--":
                raise InvalidSweep("Fixed arguments after -- cannot be given here.", "code")
            name = name[2:].lower().replace("-", "_")
            text = unquoted(text if equals else next(rest, ""))
            if not text or text.startswith("--"):
                raise InvalidSweep(f"{word} needs a value.", name)
            if name in form.options and name not in _REPEATABLE:
                raise InvalidSweep(f"{word} is given twice. Keep one.", name)
            earlier = [form.options[name]] if name in form.options else []
            form.options[name] = "\n".join([*earlier, text])
        elif not equals and word.endswith((".py", ".ipynb")):
            raise InvalidSweep(
                f"'{word}' is out of place. One script comes first, without `python`.", "code"
            )
        elif not equals or not name:
            raise InvalidSweep(
                f"'{word}' is neither name=values nor an option. Values are separated by commas, "
                "as in lr=1e-3,1e-2.",
                "grid",
            )
        elif name in form.grid:
            raise InvalidSweep(f"'{name}' is in the grid twice. Keep one.", f"grid.{name}")
        elif not text:
            raise InvalidSweep(f"'{name}' has no values. Give it at least one.", f"grid.{name}")
        else:
            form.grid[name] = text
    return form


def read_flags(flags: Mapping[str, str | tuple[str, ...] | None]) -> dict[str, Any]:
    """Read the options that a command has been given, each as one text or several."""
    typed = {name: (text,) if isinstance(text, str) else text or () for name, text in flags.items()}
    form = Form(options={name: "\n".join(texts) for name, texts in typed.items() if any(texts)})
    return form.read()[1]
