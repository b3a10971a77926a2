"""Replaces the values in a program's source with those of the trial."""

from typing import Any

from . import texts


def edited(source: str, cell: int, edits: list[dict[str, Any]], values: dict[str, Any]) -> str:
    """Apply the edits of one cell. Every line keeps its number, so that tracebacks stay right."""
    data = source.encode()  # the columns of a syntax tree count bytes of UTF-8
    starts = [0]
    for line in data.split(b"\n"):
        starts.append(starts[-1] + len(line) + 1)
    wanted = [edit for edit in edits if edit["cell"] == cell]
    for edit in sorted(wanted, key=lambda each: each["span"], reverse=True):
        first, start, last, end = edit["span"]
        start, end = starts[first - 1] + start, starts[last - 1] + end
        if "fields" in edit:
            text = _building(data[start:end].decode(), edit, values)
        elif edit["param"] in values:
            text = texts.python(values[edit["param"]])
            text = "(" + text + "\n" * (last - first) + ")" if last > first else text
        else:
            continue
        data = data[:start] + text.encode() + data[end:]
    return data.decode()


def _building(factory: str, edit: dict[str, Any], values: dict[str, Any]) -> str:
    """Wrap the `Config` of `cfg = Config(...)`, so that the call gets the swept fields."""
    name = edit["param"]
    swept = [each for each in edit["fields"] if f"{name}.{each}" in values]
    changes = texts.python({each: values[f"{name}.{each}"] for each in swept})
    seed = values["seed"] if edit["seeded"] else None
    module = f"__import__('{__package__}.settings_objects', fromlist=['building'])"
    return f"{module}.building({factory}, {changes}, {name!r}, {seed})"
