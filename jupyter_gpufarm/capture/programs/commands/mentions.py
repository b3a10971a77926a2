"""Ships the files that a command names, directly or through its shell and Python scripts."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from ...syntax import parse
from ..configs.config_keys import Named
from ..imports import modules_of
from ..scripts.hydra import read_hydra
from ..shipped_files import ShippedFiles, read_bytes
from ..swept import Swept
from .placeholders import Piece, filled

SCRIPT = re.compile(r"[\w./+-]+\.(py|sh|bash|R|r|jl|lua|js|rb|pl)")
WRITTEN = re.compile(r"(^|[_-])(out|save|log|result|checkpoint|ckpt|resume)", re.IGNORECASE)
_LARGEST_SCRIPT = 1_000_000


def read_arguments(argv: list[list[Piece]], swept: Swept) -> Iterator[Named]:
    """Yield what the arguments become, but for those of options such as `--out`."""
    before = ""
    for pieces in argv:
        start = pieces[0] if pieces and isinstance(pieces[0], str) else ""
        option = start.partition("=")[0] if start.startswith("-") else before
        if not (WRITTEN.search(option) or option in ("-o", ">", ">>")):
            yield from filled(pieces, swept)
        before = start if start.startswith(("-", ">")) and "=" not in start else ""


def add_mentioned(shipped: ShippedFiles, argv: list[list[Piece]], shell: int | None) -> None:
    texts = [pieces[0] for pieces in argv if len(pieces) == 1 and isinstance(pieces[0], str)]
    if shell is not None:
        script = "".join(map(str, argv[shell]))
        texts = [word for t in texts for word in (shell_words(t) if t == script else [t])]
    _check_present(shipped, texts, argv[0])
    _follow(shipped, texts, set())


def add_shell_line(shipped: ShippedFiles, line: str, folder: Path) -> None:
    """Ship the scripts that a notebook in `folder` runs by `!` or `%run`."""
    scripts = [word for word in shell_words(line.lstrip("!%")) if SCRIPT.fullmatch(word)]
    if not line.startswith("%%"):
        _follow(shipped, [os.path.join(folder, name) for name in scripts], set())


def _check_present(shipped: ShippedFiles, texts: list[str], first: list[Piece]) -> None:
    """Refuse a missing program or script. Any other name may be of a file yet to be written."""
    names = [text for text in texts if SCRIPT.fullmatch(text)][:1]
    if first == texts[:1] and "/" in texts[0]:
        names.append(texts[0])
    if "cd" in texts:
        return
    for name in dict.fromkeys(names):
        if not os.path.isabs(name) and not os.path.exists(shipped.root / name):
            shipped.missing(name)


def _follow(shipped: ShippedFiles, texts: list[str], seen: set[str]) -> None:
    for before, text in zip(["", *texts], texts, strict=False):
        if before == "-m" and re.fullmatch(r"[\w.]+", text):
            tree = parse(f"import {text}, {text}.__main__")
            shipped.add_modules(modules_of([tree], shipped.root, shipped.root))
        place = shipped.add_argument(text)
        if place is None or place in seen or place not in shipped.files:
            continue
        seen.add(place)
        path = shipped.files[place]
        if path.stat().st_size > _LARGEST_SCRIPT:
            continue
        data = read_bytes(path)
        interpreter = data.partition(b"\n")[0] if data.startswith(b"#!") else b""
        if interpreter.endswith(b"\r") and (text == texts[0] or path.suffix == ".sh"):
            shipped.warn(f"{place} has Windows line ends, which a shell misreads. Save it with LF.")
        if path.suffix == ".py" or b"python" in interpreter:
            shipped.add_modules(modules_of([parse(data)], path.parent, shipped.root))
            if app := read_hydra(parse(data), path.parent, ()):
                app.add_configs(shipped, Path(place).parent)
        elif path.suffix in (".sh", ".bash") or re.search(rb"\b(ba|da|z|k)?sh\b", interpreter):
            _follow(shipped, shell_words(data.decode(errors="replace")), seen)


def shell_words(script: str) -> list[str]:
    lexer = shlex.shlex(script.replace("\\\n", " "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:  # a here-document with an apostrophe, say
        return script.split()
