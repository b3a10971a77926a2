"""A Weights & Biases sweep file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..code import Note
from ..grid.ranges import RANGES, collect_axes
from .file_grid import value_of
from .node import Node
from .recipe import Recipe
from .wandb_search import read_cap, read_distribution, read_hyperband, read_weighted

_METHODS = {"grid": None, "random": "random", "bayes": "tpe"}
_LABELS = ("name", "description", "project", "entity", "controller", "apiVersion", "kind")
_JOBS = ("job", "image_uri", "docker_image_uri")  # code that W&B Launch would fetch
_LAUNCH = (*_JOBS, "scheduler", "launch", "queue", "resource", "resource_args")
_IMPUTING = ("impute", "impute_while_running")
_KEYS = ("program", "method", "metric", "parameters", "command", "early_terminate", "run_cap")
_PARAMETER = ("value", "values", "min", "max", "q", "distribution", "parameters")
_FOR_RANDOM = ("probabilities", "mu", "sigma", "a", "b")
_DEFAULT = ["${env}", "${interpreter}", "${program}", "${args}"]
_ARGS = ("", "_no_hyphens", "_no_equals", "_no_boolean_flags", "_json", "_json_file")
_MACROS = {f"args{end}" for end in (*_ARGS, "_append_hydra", "_override_hydra")} | {"interpreter"}


def read(top: Node, path: Path) -> Recipe:
    keys = top.keys("A W&B sweep", (*_KEYS, *_LABELS, *_LAUNCH))
    search = _search(top, keys)
    recipe = _code(top, keys)
    if "parameters" not in keys:
        raise top.refuse("A W&B sweep needs `parameters`.")
    recipe.grid = collect_axes(_axes(keys["parameters"], "", recipe, bool(search)))
    if search:
        recipe.options["search"], recipe.places["search"] = search, keys["method"].place
    read_cap(keys.get("run_cap"), recipe)
    if stopping := keys.get("early_terminate"):
        recipe.options["early_stop"] = read_hyperband(stopping, recipe)
        recipe.places["early_stop"] = stopping.place
    if "metric" in keys:
        _read_metric(keys["metric"], recipe)
    if labels := [name for name in (*_LABELS, *_LAUNCH) if name in keys]:
        text = f"{path.name}: {', '.join(labels)} only matter to W&B, and are not used."
        recipe.notes.append(Note(level="info", text=text))
    return recipe


def _code(top: Node, keys: dict[str, Node]) -> Recipe:
    program = keys["program"].text("program") if "program" in keys else None
    items = keys["command"].items("command") if "command" in keys else []
    typed = [item.typed for item in items]
    job = next((name for name in _JOBS if name in keys), None)
    if job and not program and (not items or "${program}" in typed):
        recipe = Recipe("command", ["{@interpreter}", "{@args}"], places={"code": keys[job].place})
        recipe.cannot_run = (
            f"{keys[job].place}: `{job}` names code that W&B keeps, and nothing is fetched from "
            "there. Add `program`, with the path of the script."
        )
        return recipe
    if items and typed not in (_DEFAULT, _DEFAULT[1:]):
        recipe = Recipe("command", [word for item in items for word in _words(item, program)])
    elif program:
        recipe = Recipe("notebook" if program.endswith(".ipynb") else "script", [program])
    else:
        raise top.refuse("A W&B sweep needs a `program` or a `command`.")
    recipe.places["code"] = (keys.get("command") or keys["program"]).place
    return recipe


def _search(top: Node, keys: dict[str, Node]) -> str | None:
    if "method" not in keys:
        raise top.refuse("A W&B sweep needs a `method`: grid, random or bayes.")
    if (method := keys["method"].text("method").lower()) not in _METHODS:
        raise keys["method"].refuse(f"The method is grid, random or bayes, not '{method}'.")
    return _METHODS[method]


def _read_metric(metric: Node, recipe: Recipe) -> None:
    keys = metric.keys("metric", ("name", "goal", "target", *_IMPUTING))
    goal = keys["goal"].text("goal").lower() if "goal" in keys else "minimize"
    if "name" not in keys or goal not in ("minimize", "maximize"):
        raise metric.refuse("metric needs a `name`, and its `goal` is minimize or maximize.")
    recipe.options[goal] = keys["name"].text("name")
    if target := keys.get("target"):
        recipe.options["target"], recipe.places["target"] = target.data(), target.place
    for name in filter(keys.__contains__, _IMPUTING):
        text = f"{keys[name].place}: `metric.{name}` is not used. No result is ever made up."
        recipe.notes.append(Note(level="info", text=text))


def _words(item: Node, program: str | None) -> list[str]:
    text = item.text("Each item of command")
    macro = re.fullmatch(r"\$\{(\w+)(?::(\w+))?\}", text)
    if macro is None and "${" not in text:
        return [text.replace("{", "{{").replace("}", "}}")]
    if macro and macro[1] == "envvar" and macro[2]:
        return [f"{{@env:{macro[2]}}}"]
    if text == "${env}":  # /usr/bin/env, which only looks the next word up
        return ["env"]
    if text == "${program}" and program:
        return [program]
    if text[2:-1] in _MACROS:
        return [f"{{@{text[2:-1]}}}"]
    raise item.refuse(
        f"{text} is not a macro that can be filled in. A macro is a whole argument, and "
        "${program} needs `program`."
    )


def _axes(parameters: Node, prefix: str, recipe: Recipe, search: bool) -> Iterator[tuple[str, Any]]:
    for key, node in parameters.pairs("parameters").items():
        name = prefix + key
        if f"grid.{name}" in recipe.places:
            raise node.refuse(f"'{name}' is in the grid twice. Keep one.", f"grid.{name}")
        keys = node.keys(f"The parameter '{name}'", (*_PARAMETER, *_FOR_RANDOM), nulls=True)
        if keys.keys() == {"parameters"}:
            yield from _axes(keys["parameters"], f"{name}.", recipe, search)
        else:
            recipe.places[f"grid.{name}"] = node.place
            yield name, _values(name, node, keys, recipe, search)


def _values(
    name: str, node: Node, keys: dict[str, Node], recipe: Recipe, search: bool
) -> list[Any]:
    given = keys.pop("distribution", None)
    kind = given.text("distribution").lower() if given else None
    if keys.keys() == {"value"} and kind in (None, "constant"):
        return [value_of(keys["value"])]
    if keys.keys() == {"values"} and kind in (None, "categorical"):
        keys["values"].items("values")
        return list(value_of(keys["values"]))
    if search and keys.keys() == {"values", "probabilities"}:
        return read_weighted(name, keys, recipe)
    if search and name != "seed":
        return [read_distribution(name, node, kind, keys, recipe)]
    low, high, step = (keys[key].value if key in keys else 1 for key in ("min", "max", "q"))
    whole = type(low) is int and type(high) is int
    if keys.keys() == {"min", "max"} and kind in (None, "int_uniform") and whole:
        return node.reading(lambda: RANGES["range"]([low, high + 1]), f"grid.{name}")
    if keys.keys() - {"q"} == {"min", "max"} and kind == "q_uniform":
        return node.reading(lambda: RANGES["range"]([low, high, step]), f"grid.{name}")
    source = ", ".join([*filter(None, [kind]), *keys]) or "nothing"
    raise node.refuse(
        f"A grid cannot take '{name}' from {source}. "
        "Give `value`, `values`, whole numbers as `min` and `max`, or q_uniform.",
        f"grid.{name}",
    )
