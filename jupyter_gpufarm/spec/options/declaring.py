"""`option`, which declares a field of `Options` with all that the other surfaces need to know."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, Field

_LIMITS = ("ge", "gt", "le", "allow_inf_nan")


@dataclass(frozen=True)
class Option:
    """How an option is described and typed. Only `help` is required; the rest follows its type."""

    help: str  # for `--help`, `help(gf.launch)`, editors, the form's tooltip and docs/options.md
    metavar: str = ""  # stands for the value in `--help`; FILE and PATH complete as paths
    guide: str = ""  # the page under docs/ that says more
    unset: str = ""  # what applies if it is not given, where the default does not say
    label: str = ""  # in the form; by default its name
    hint: str = ""  # a few words under its field in the form
    example: str = ""  # shown in its field while that is empty
    in_python: str = ""  # the annotation in `gf.launch`, if that takes more than is stored
    in_file: Any = None  # the type in the sweep file's schema, likewise
    for_one_call: bool = False  # whether `gf.run` takes it too
    # Either makes it a rule: one that can be "off", and is under "Spend less" in the form.
    stops_trials: bool = False  # by their results, so it needs a metric
    is_budget: bool = False
    # `options_of` fills these in from the field.
    default: Any = None
    types: tuple[Any, ...] = ()  # the classes that it may be stored as, and any fixed choices

    @property
    def is_rule(self) -> bool:
        return self.stops_trials or self.is_budget

    @property
    def is_switch(self) -> bool:
        """Say whether it may stand without a value, as `--race` does."""
        return bool in self.types

    @property
    def is_repeatable(self) -> bool:
        return isinstance(self.default, list | dict)

    @property
    def is_list(self) -> bool:
        return isinstance(self.default, list)


def option(default: Any, help: str, **about: Any) -> Any:
    """Declare an option. `about` takes the fields of `Option`, and pydantic's limits, as `ge=1`."""
    field = Field(default, **{name: about.pop(name) for name in _LIMITS if name in about})
    field.metadata.append(Option(help, **about))
    return field


def options_of(model: type[BaseModel]) -> dict[str, Option]:
    """Collect the declarations of a model whose fields all come from `option`."""
    options = {}
    for name, field in model.model_fields.items():
        (declared,) = (item for item in field.metadata if isinstance(item, Option))
        types = tuple(_alternatives(field.annotation))
        options[name] = replace(declared, default=field.default, types=types)
    return options


def _alternatives(annotation: Any) -> Iterator[Any]:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        yield from parts
    elif origin in (None, list, dict):
        yield from {origin or annotation} - {type(None)}
    else:
        for part in parts[:1] if origin is Annotated else parts:
            yield from _alternatives(part)
