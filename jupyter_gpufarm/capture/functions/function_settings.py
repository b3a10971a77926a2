"""Finds the parameter of a function that holds its settings, as in `train(config)`."""

import argparse
import inspect
import re
import typing
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

from ...remote.programs.passing import settings_objects
from ...remote.programs.passing.seed_names import is_seed
from ...spec.code import Parameter, Signature
from ...spec.grid.grammar import spell
from ..origins import is_local
from .bytecode import use_of
from .signature import declared_signature, describe, optional, parameters_of

USUAL_NAMES = re.compile(
    r"(\w+_)?(config|configuration|cfg|conf|settings|params|parameters|hparams|args|options)"
    r"|hyperparam(eter)?s|hps?|opts"
)
_MAPPINGS = re.compile(r"(.*[. '])?([dD]ict|Mapping|MutableMapping)\b.*")


def offered_signature(function: Callable[..., Any]) -> Signature:
    """Return what a form offers, in which `train(config)` takes any name or its class's fields."""
    declared = declared_signature(function)
    if (parameter := parameter_for_all(function)) is None:
        return declared
    fields = fields_of(parameter)
    others = [each for each in declared.parameters if each.name != parameter.name]
    named = {each.name for each in others}
    inside = [each for name, each in (fields or {}).items() if name not in named]
    settings = [p.model_copy(update={"required": False}) for p in (describe(parameter), *inside)]
    return Signature(name=declared.name, parameters=settings + others, takes_any=fields is None)


def parameter_for_all(function: Callable[..., Any]) -> inspect.Parameter | None:
    """Return the first parameter, if it can take the swept values that no other one is named for.

    Its annotation is replaced by the class that a trial has to make, or None.
    """
    parameters = [each for each in parameters_of(function) if each.name != "seed"]
    if not parameters or any(each.kind is each.VAR_KEYWORD for each in parameters):
        return None
    first, *others = parameters
    if first.kind in (first.POSITIONAL_ONLY, first.VAR_POSITIONAL):
        return None
    kind = class_of(function, first)
    if first.default is not first.empty and first.default is not None:
        is_settings = settings_objects.is_settings(first.default)
    else:
        is_settings = bool(kind or _MAPPINGS.fullmatch(str(first.annotation)))
        is_settings |= use_of(function, first.name) == "items"
        is_settings |= typing.is_typeddict(first.annotation)
        is_path = re.search(r"\b(str|Path)\b", str(first.annotation))
        is_settings |= bool(USUAL_NAMES.fullmatch(first.name)) and not is_path
    # Beside other parameters, a dict such as `class_weight` is just one more of them.
    if not is_settings or (others and not USUAL_NAMES.fullmatch(first.name)):
        return None
    return first.replace(annotation=kind)


def class_of(function: Callable[..., Any], parameter: inspect.Parameter) -> type | None:
    """Return the settings class that a parameter without a default is annotated with."""
    if parameter.default is not parameter.empty and parameter.default is not None:
        return None
    annotation = parameter.annotation
    if isinstance(annotation, str):
        inner = inspect.unwrap(getattr(function, "func", function))
        holder = SimpleNamespace(__annotations__={"value": annotation})
        try:
            annotation = typing.get_type_hints(holder, getattr(inner, "__globals__", {}))["value"]
        except (NameError, AttributeError, SyntaxError, TypeError):
            return None
    is_optional = type(None) in typing.get_args(annotation)
    for kind in typing.get_args(annotation) if is_optional else [annotation]:
        if not isinstance(kind, type):
            continue
        if kind in (argparse.Namespace, SimpleNamespace) or declares_fields(kind):
            return kind
        is_users = kind.__module__ == "__main__" or is_local(kind.__module__)
        if is_users and USUAL_NAMES.fullmatch(parameter.name) and not issubclass(kind, dict):
            return kind
    return None


def fields_of(parameter: inspect.Parameter) -> dict[str, Parameter] | None:
    """Return the fields of the parameter's settings, or None if they take any name, as a dict does.

    `parameter` has a default, or a class as its annotation.
    """
    default, kind = parameter.default, parameter.annotation
    if settings_objects.is_settings(default) and not isinstance(default, Mapping):
        values = settings_objects.fields_of(default)
        found = [optional(k, spell(v)) for k, v in values.items()]
    elif isinstance(kind, type) and declares_fields(kind):
        arguments = inspect.signature(kind).parameters.values()
        found = [describe(each) for each in arguments if not each.name.startswith("_")]
    else:
        return None
    for each in found:
        each.required &= not is_seed(each.name)
    return {each.name: each for each in found if each.name != "seed"}


def declares_fields(kind: type) -> bool:
    """Say whether a class lists its fields, as a dataclass or a pydantic model does."""
    return any(hasattr(kind, mark) for mark in settings_objects.CLASS_MARKS)
