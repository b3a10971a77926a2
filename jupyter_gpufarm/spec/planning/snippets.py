"""A launch from the form, written as Python, as a magic and as a sweep file."""

import hashlib
import json
import math
import re
from pathlib import PurePosixPath
from typing import Any

from ..api.launcher_models import Source
from ..grid.configurations import Grid, decoded, names_of
from ..grid.distributions import Distribution
from ..grid.grammar import parse_values, spell
from ..options.form import Form
from ..options.launch_options import Options

_PROGRAMS = {"py": "script", "ipynb": "notebook"}


def snippets(source: Source, form: Form, grid: Grid, options: Options) -> dict[str, str]:
    """Write each form. YAML is only for a script or notebook: a sweep file names no function."""
    axes = dict(map(_axis, grid))
    given = options.model_dump(exclude_unset=True)
    if options.seeds == list(range(len(options.seeds or ()))):
        given["seeds"] = len(given["seeds"])
    is_file = source.kind == "file"
    if options.name is None:  # without a name, each run of the cell would pay for the sweep again
        given["name"] = _name(source, axes, given)
        form = Form(grid=form.grid, options={**form.options, "name": given["name"]})
    found = {
        "python": _python(repr(source.name) if is_file else source.name, axes, given),
        "magic": _magic(str(spell(source.name)) if is_file else source.name, form),
    }
    if is_file and (key := _PROGRAMS.get(source.name.rpartition(".")[2])):
        lines = [f"{key}: {_flow(source.name)}", "grid:" if axes else "grid: {}"]
        for names, items in axes.items():
            joined = names if isinstance(names, str) else ",".join(names)
            lines.append(f"  {_flow(joined)}: {_flow(items)}")
        found["yaml"] = "\n".join(lines + [f"{k}: {_flow(v)}" for k, v in given.items()]) + "\n"
    return found


def _name(source: Source, axes: dict[Any, Any], options: dict[str, Any]) -> str:
    """Make a name that is the same for the same launch, and differs for another."""
    stem = re.sub(r"\W+", "-", PurePosixPath(source.name).stem).strip("-")[:40] or "sweep"
    launch = repr([source.name, axes, sorted(options.items())])
    return f"{stem}-{hashlib.sha256(launch.encode()).hexdigest()[:6]}"


def _axis(axis: list[dict[str, Any]]) -> tuple[str | tuple[str, ...], Any]:
    names = names_of(axis)
    rows = [tuple(decoded(row[name]) for name in names) for row in axis]
    if isinstance(rows[0][0], Distribution):
        return names[0], rows[0][0]
    return (tuple(names), rows) if len(names) > 1 else (names[0], [row[0] for row in rows])


def _python(code: str, axes: dict[Any, Any], options: dict[str, Any]) -> str:
    arguments = [code, _literal(axes), *(f"{k}={_literal(v)}" for k, v in options.items())]
    listed = "".join(f"    {argument},\n" for argument in arguments)
    return f"import jupyter_gpufarm as gf\n\nsweep = gf.launch(\n{listed})\nsweep"


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_literal(key)}: {_literal(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(_literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value)


def _magic(code: str, form: Form) -> str:
    words = [f"{name}={text.strip()}" for name, text in form.grid.items() if text.strip()]
    words = [word if " " not in word else _tight(word) for word in words]
    for name, text in form.options.items():
        for line in filter(None, map(str.strip, text.splitlines())):
            quote = "'" if '"' in line else '"'
            plain = line.replace(",", "").replace("_", "").replace(".", "").isalnum()
            plain |= re.fullmatch(r"\w[\w-]*", line) is not None
            words.append(f"--{name.replace('_', '-')} {line if plain else quote + line + quote}")
    return f"%load_ext jupyter_gpufarm\n%gpufarm run {' '.join([code, *words])}"


def _tight(word: str) -> str:
    """Spell the values again without spaces, which would part the words of a magic."""
    name, _, text = word.partition("=")
    return f"{name}={','.join(str(spell(value)) for value in parse_values(text))}"


def _flow(value: Any) -> str:
    """Write a value as YAML on one line. That is JSON, but for NaN, infinities and other keys."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Distribution):
        return str(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_flow, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value).replace("inf", ".inf").replace("nan", ".nan")
    return json.dumps(value, ensure_ascii=False)
