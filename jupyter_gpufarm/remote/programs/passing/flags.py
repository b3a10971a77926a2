"""Builds the command line of a script for one trial."""

from typing import Any

from . import texts


def command_line(
    fixed: list[str], recipes: list[dict[str, Any]], values: dict[str, Any]
) -> list[str]:
    """Add the values to `fixed`. An `early` option, the main parser's, goes before a subcommand."""
    early: list[str] = []
    late: list[str] = []
    for recipe in recipes:
        if recipe["param"] in values:  # the rows of a table may leave a parameter out
            (early if recipe.get("early") else late).extend(words(recipe, values[recipe["param"]]))
        elif recipe["form"] == "dict":
            (early if recipe.get("early") else late).extend(_dict_words(recipe, values))
    end = fixed.index("--") if "--" in fixed else len(fixed)  # what follows it is never an option
    return [*early, *fixed[:end], *late, *fixed[end:]]


def _dict_words(recipe: dict[str, Any], values: dict[str, Any]) -> list[str]:
    """Give `optimizer.beta` as `--optimizer={'beta': 0.9}`, as W&B's agent does."""
    from . import settings_objects

    top = f"{recipe['param']}."
    inner = {name.removeprefix(top): values[name] for name in recipe["names"] if name in values}
    write = texts.neutral if recipe["type"] == "json" else texts.python
    text = write(settings_objects.changed({}, inner, "")) if inner else None
    return words({**recipe, "form": "value"}, text)


def words(recipe: dict[str, Any], value: Any) -> list[str]:
    """Return the arguments that give `value` to the option that `recipe` describes."""
    form, flag = recipe["form"], recipe.get("flag")
    if form == "hydra":
        return [f"{flag}={texts.hydra(value)}"]
    if value is None:
        return []
    if form == "switch":
        return list(filter(None, [recipe["on" if value else "off"]]))
    if form == "count":
        return [str(flag)] * int(value)
    items = value if form != "value" and isinstance(value, list | tuple) else [value]
    parts = [_text(item, recipe.get("type")) for item in items]
    if not flag:
        return parts
    if form == "list" and len(parts) != 1:
        return [flag, *parts]
    if not flag.startswith("--"):
        return [word for part in parts for word in (flag, part)]
    return [f"{flag}={part}" for part in parts]  # with `=`, a value may start with a hyphen


def _text(value: Any, kind: str | None) -> str:
    if kind == "truthy":  # argparse's type=bool, to which "False" is true
        return "True" if value else ""
    if kind == "int" and isinstance(value, float) and value.is_integer():
        return str(int(value))
    write = texts.neutral if kind == "json" else texts.keeping_keys
    return write(value) if isinstance(value, list | dict) else str(value)
