"""The names that a program takes, and the refusal of any other."""

from __future__ import annotations

from collections.abc import Iterable

from ...spec.code import Parameter, Signature
from ...spec.planning.design import no_parameter
from .configs.config_keys import Configs
from .swept import Swept


def distinct(parameters: Iterable[Parameter]) -> list[Parameter]:
    """Keep the first parameter of each name."""
    found: dict[str, Parameter] = {}
    for parameter in parameters:
        found.setdefault(parameter.name, parameter)
    return list(found.values())


def check_known(signature: Signature, swept: Swept, configs: Configs) -> None:
    """A name that reached nothing would give equal trials under different labels."""
    known = [parameter.name for parameter in signature.parameters]
    for name in swept:
        if name not in known and name != "seed" and not signature.takes_any:
            if configs.given:
                raise configs.no_key(name, known)
            raise no_parameter(signature.name, name, known)
