"""Writes a trial's own copy of each config file, from the template that the launch made.

A template is a list of pieces. A piece is text, or a slot for the value of a `param`, which has the
text to put `before` and `after` the value, and the text for a trial in which it is `absent`.
"""

import json
import math
import os
import re
from pathlib import Path
from typing import Any

from ...job import Job, Refusal


def write(job: Job, configs: list[dict[str, Any]], values: dict[str, Any]) -> None:
    """Write the files that this trial uses: the fixed ones, and its own of those swept over."""
    used = [each for each in configs if all(values.get(k) == v for k, v in each["when"].items())]
    written = {name for config in used for name in config["names"]}
    for config in configs:
        for name in set(config["names"]) & values.keys() - written:
            raise Refusal(
                f"'{name}' is set in the config file that '{next(iter(config['when']))}' names, "
                "but this trial's file was not read at the launch. Launch a new sweep with that "
                "file, by its relative path."
            )
    for config in used:
        pieces = json.loads(Path(job.payload[config["template"]]).read_bytes())
        # Ranks share the working folder, so none may see the file half written.
        draft = Path(job.folder, f"config-{job.rank}.draft")
        draft.write_bytes(render(pieces, config["format"], values).encode())
        os.replace(draft, config["path"])


def render(pieces: list[Any], form: str, values: dict[str, Any]) -> str:
    def text(piece: Any) -> str:
        if isinstance(piece, str):
            return piece
        if piece["param"] not in values:  # the rows of a table may leave a parameter out
            return str(piece["absent"])
        return f"{piece['before']}{value_text(values[piece['param']], form)}{piece['after']}"

    return "".join(map(text, pieces))


def value_text(value: Any, form: str) -> str:
    """Write a value on one line as "json", "toml" or "yaml", the same for YAML 1.1 and 1.2."""
    if form == "json":
        return json.dumps(value)
    if isinstance(value, dict):
        between, key_of = (" = ", str) if form == "toml" else (": ", lambda key: key)
        items = [
            value_text(key_of(k), form) + between + value_text(v, form) for k, v in value.items()
        ]
        return "{" + ", ".join(items) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(value_text(item, form) for item in value) + "]"
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value) if form == "toml" else re.sub(r"(?=inf|nan)", ".", repr(value))
    if isinstance(value, float):
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))  # PyYAML reads 1e-05 as text
    if value is None and form == "toml":
        raise Refusal("TOML has no null. Give the key another value.")
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff]", lambda m: f"\\u{ord(m[0]):04x}", text)
