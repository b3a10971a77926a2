"""Reads a function: decides how it gets each swept value, and freezes it."""

import argparse
import difflib
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...remote.programs.function import SETTINGS_CLASS
from ...remote.programs.passing import settings_objects
from ...remote.programs.passing.seed_names import is_about_data
from ...spec.code import Code, Signature
from ...spec.planning.design import no_parameter
from ..functions.bytecode import pseudo_source, use_of
from ..functions.function_settings import USUAL_NAMES, class_of, fields_of, parameter_for_all
from ..functions.signature import declared_signature, optional, parameters_of
from .configs.config_keys import Configs
from .configs.references import add_references
from .metrics_option import Metrics, with_metrics
from .settings_calls import SETTINGS_NAME
from .shipped_files import ShippedFiles
from .swept import Swept, check_writable, objects_in
from .wandb_usage import DEFAULTS_FILE, WandbUsage


class FunctionReader:
    """Gives each swept name to a parameter, a settings object, a config file or W&B."""

    def __init__(
        self, function: Callable[..., Any], root: Path, names: Sequence[str], config: str | None
    ) -> None:
        self._function, self._names = function, names
        self._declared = declared = declared_signature(function)
        self._parameters = {each.name: each for each in parameters_of(function)}
        known = [each.name for each in declared.parameters if each.name != "seed"]
        self._text = pseudo_source(function)
        self._wandb = WandbUsage(self._text)
        self._configs = Configs(root, config)
        self._configs.choose(names, is_seed_passed=False)
        tops = {name.partition(".")[0] for name in names}
        self._all = parameter_for_all(function)  # the `config` of `train(config)`
        self._all = None if self._all and self._all.name in tops else self._all
        own = [name for name in known if not self._all or name != self._all.name]
        self._others = [name for name in names if name.split(".")[0] not in (*own, "seed")]
        # The argument that each of the other names goes to, or None if it has no argument.
        self._routes = {n: self._route(n, own) for n in self._others if not declared.takes_any}
        self._seeded = [name for name in known if self._gets_seed(name)]
        if self._all and self._all.name in self._seeded and self._wants_seed_key():
            self._routes["seed"] = f"{self._all.name}.seed"

    def _route(self, name: str, own: list[str]) -> str | None:
        is_elsewhere = self._configs.has(name) or self._wandb.takes(name, bool(own))
        if self._all and (fields := fields_of(self._all)) is not None:
            if name.partition(".")[0] in fields:
                return f"{self._all.name}.{name}"
            own = [*own, *fields]
        elif self._all and not difflib.get_close_matches(name, own, cutoff=0.8):
            is_needed = self._all.default is self._all.empty or not self._configs.has(name)
            return f"{self._all.name}.{name}" if is_needed else None
        if is_elsewhere:
            return None
        if self._configs.given:
            raise self._configs.no_key(name, own)
        takes = f" It takes: {', '.join(own)}." if own else " It takes none."
        raise no_parameter(f"{self._declared.name}()", name, own, takes)

    def _paths(self) -> list[str]:
        """Return the dotted name of the argument, or field of one, that each swept name sets."""
        return [path for name in self._names if (path := self._routes.get(name, name))]

    def _gets_seed(self, name: str) -> bool:
        """Say whether the parameter holds settings that the trial makes or changes."""
        parameter = self._parameters[name]
        if name in self._names:  # the grid gives the whole of it
            return False
        if any(path.startswith(f"{name}.") for path in self._paths()):
            return not is_about_data(name)
        is_all, default = self._all is not None and name == self._all.name, parameter.default
        if default is parameter.empty:
            return is_all
        is_settings = settings_objects.is_settings(default)
        if "seed" in self._parameters or is_about_data(name) or not is_settings:
            return False
        is_table = isinstance(default, dict) and not (is_all or SETTINGS_NAME.search(name))
        return not is_table and bool(settings_objects.seed_fields(default))

    def _wants_seed_key(self) -> bool:
        """Say whether the config needs a `seed` key. An unwanted one breaks `Net(**config)`."""
        if self._all is None or fields_of(self._all) is not None:
            return False
        is_read = "'seed'" in self._text or ".seed" in self._text.replace(".seed(", "")
        return is_read or ("seed" in self._names and "seed" not in self._parameters)

    def signature(self) -> Signature:
        for path in filter(lambda each: "." in each, self._paths()):
            self._check_fields(path)
        parameters = list(self._declared.parameters)
        if self._all and self._all.name in self._seeded:
            parameters = [each for each in parameters if each.name != self._all.name]
            parameters += (fields_of(self._all) or {}).values()
        listed = {each.name for each in parameters}
        swept = [optional(name) for name in self._routes]
        swept = [each for each in swept if each.name.partition(".")[0] not in listed]
        for each in [*self._configs.parameters(), *swept]:
            # A trial passes `seed` by name to a function whose signature has it.
            if each.name not in listed and each.name != "seed":
                parameters.append(each)
                listed.add(each.name)
        return self._declared.model_copy(update={"parameters": parameters})

    def _check_fields(self, path: str) -> None:
        top, *keys = path.split(".")
        if (parameter := self._parameters.get(top)) is None or top in self._names:
            return
        kind, holder = class_of(self._function, parameter), parameter.default
        for depth, key in enumerate(keys):
            if kind and not depth:
                known = fields_of(parameter.replace(annotation=kind))
            elif settings_objects.is_settings(holder) and not isinstance(holder, Mapping):
                known = settings_objects.fields_of(holder)
            else:
                return
            if known is not None and key not in known and not hasattr(holder, key):
                start = ".".join([top, *keys[:depth]])
                names = [f"{start}.{each}" for each in known]
                raise no_parameter(f"{self._declared.name}()", path, names)
            holder = getattr(holder, key, None)

    def freeze(self, shipped: ShippedFiles, swept: Swept, metrics: Metrics) -> Code:
        elsewhere = [name for name, path in self._routes.items() if path is None]
        check_writable(swept, [*self._configs.names, *elsewhere])
        program = self._configs.add_to(shipped, swept)
        if self._wandb.reads_config:
            shipped.add_named(DEFAULTS_FILE)
        add_references(shipped, (), [shipped.root])
        code = shipped.snapshot(self._function, {**shipped.objects, **self._classes()})
        code = with_metrics(code, metrics).model_copy(update={"signature": self.signature()})
        passing = {"routes": self._routes, "seeded": self._seeded}
        passing |= self._wandb.program([name for name in swept if not objects_in(swept[name])])
        return shipped.added_to(code, program, {key: each for key, each in passing.items() if each})

    def _classes(self) -> dict[str, type]:
        """Return the class of each parameter whose settings the trial has to make."""
        classes = {}
        for name in {*self._seeded, *(path.split(".")[0] for path in self._paths() if "." in path)}:
            if (parameter := self._parameters.get(name)) is None:
                continue
            kind = class_of(self._function, parameter)
            is_all = self._all is not None and name == self._all.name
            has_default = parameter.default is not parameter.empty and parameter.default is not None
            if is_all and not has_default and self._reads_attributes(name):
                kind = kind or argparse.Namespace
            if kind:
                classes[SETTINGS_CLASS.format(name)] = kind
        return classes

    def _reads_attributes(self, name: str) -> bool:
        """Say whether the function, or one that it passes its settings to, reads `config.lr`."""
        if use := use_of(self._function, name):
            return use == "attributes"
        keys = "|".join(re.escape(each.partition(".")[0]) for each in self._others)
        is_attribute = re.search(rf" ({name}|{USUAL_NAMES.pattern})\.({keys})\b", self._text)
        is_key = re.search(rf"'({keys})'", self._text)
        return bool(keys and is_attribute and not is_key and not self._wandb.reads_config)
