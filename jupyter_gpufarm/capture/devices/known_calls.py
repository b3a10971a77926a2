"""Models calls into libraries for `Evaluator`, which does not read their code."""

import operator
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field

from .abstract_values import (
    ECHO,
    GIVEN,
    HOME,
    LOST,
    OPTIONS,
    Term,
    Thing,
    Value,
    as_term,
    as_terms,
    call,
    constant,
    lost,
    module,
    varies,
)
from .folding import NOTHING, is_device, peek

PROBES = re.compile(
    r"torch\.(cuda|mps|xpu|accelerator|backends\.\w+)\.(is_(available|built|\w+_supported)"
    r"|device_count|current_(device|device_index|accelerator)|get_device_\w+|mem_get_info|init)"
    r"|torch\.(cuda\.)?amp\.GradScaler|torch\.GradScaler"  # it turns itself off without a GPU
    r"|tensorflow\.config\.(experimental\.)?(list_\w+_devices|get_visible_devices)"
    r"|tensorflow\.test\.(is_gpu_available|gpu_device_name|is_built_with_\w+)"
    r"|jax\.((local_)?(devices|device_count)|default_backend)"
    r"|(cupy|cupy\.cuda|numba\.cuda)\.is_available|cupy\.cuda\.runtime\.getDeviceCount"
)
BUILD_FACTS = {"torch.version.cuda", "torch.version.hip"}
GPU_PACKAGES = {"cupy", "cudf", "cuml", "pycuda"}  # whether they import is itself a probe
_DRIVER_PACKAGES = ("pynvml.", "GPUtil.", "gpustat.")
_PURE = re.compile(
    r"builtins\.(bool|int|float|str|repr|len|min|max|abs|round|any|all|sum|sorted|list|tuple"
    r"|range|getattr|hasattr|isinstance)|math\.\w+|torch\.(device|finfo)"
    r"|torch\.((cuda\.)?amp\.)?autocast|contextlib\.nullcontext"
    r"|os\.(cpu_count|getenv|environ\.get)"
)
_PURE_METHODS = {"startswith", "endswith", "lower", "upper", "strip", "split", "format", "replace"}
_RECORDS = {"SimpleNamespace", "Namespace"}
# These give back something that is not on the device of what they were applied to.
OFF_DEVICE = {"cpu", "numpy", "item", "tolist", "shape", "size", "dim", "numel", "dtype", "len"}


@dataclass
class Arguments:
    """The abstract arguments of one call."""

    positional: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    spread: list[Value] = field(default_factory=list)  # `*these` and `**those`, contents unknown

    def all(self) -> list[Value]:
        return [*self.positional, *self.keywords.values(), *self.spread]


def derived(inputs: Iterable[Value], by_call: bool = False, depth: int = 0) -> Thing:
    """Return the result of a step that a worker cannot repeat, with the marks of its inputs."""
    result = Thing()
    for each in inputs:
        if isinstance(each, Term) and each.varies:
            if by_call and is_device(peek(each)):
                result.fields.update({HOME: each, GIVEN: each})
            else:
                result.fields[LOST] = constant(True)
        elif isinstance(each, Thing):
            for step, part in each.fields.items():
                if step in (HOME, ECHO, LOST):
                    result.fields.setdefault(step, part)
                elif isinstance(part, Term) and part.varies and is_device(peek(part)):
                    result.fields.setdefault(ECHO, part)
                elif each.shape and depth < 4:  # `torch.cat([a, b])` is made of `a` and `b`
                    result.fields = derived([part], depth=depth + 1).fields | result.fields
    return result


def call_function(function: Value, arguments: Arguments) -> Value:
    dotted = function.dotted if isinstance(function, Term) else ""
    name, first = dotted.rpartition(".")[2], next(iter(arguments.positional), Thing())
    asks_driver = dotted.startswith(_DRIVER_PACKAGES) or any(map(_names_smi, arguments.positional))
    is_probe = bool(PROBES.fullmatch(dotted)) or (asks_driver and dotted == "shutil.which")
    if (is_probe or _PURE.fullmatch(dotted)) and (term := pure_call(function, arguments, is_probe)):
        if dotted.startswith("os.") and len(terms := term.parts[2:]) == 2:
            # A variable that was set here decided the matter, whatever the worker has.
            environ = call(getattr, module("os"), constant("environ"))
            if (found := peek(call(operator.getitem, environ, terms[0]))) is not NOTHING:
                return constant(found)
            return as_term(terms[1]) or term
        return term
    if is_probe or asks_driver:
        return lost()
    if dotted == "builtins.vars" and isinstance(first, Thing):
        steps = [step for step in first.fields if isinstance(step, tuple)]
        return Thing({("item", step[1]): first.fields[step] for step in steps})
    if dotted == "builtins.len":
        return Thing()
    if dotted == "functools.partial" and not any(map(varies, arguments.spread)):
        rest = {("item", index): each for index, each in enumerate(arguments.positional[1:])}
        keywords = record(Arguments(keywords=arguments.keywords), "item")
        parts = {"func": first, "args": Thing(dict(rest)), "keywords": keywords}
        return Thing({("attr", key): each for key, each in parts.items()})
    if dotted == "builtins.dict" or name in _RECORDS:
        return record(arguments, "item" if name == "dict" else "attr")
    if dotted in ("copy.copy", "copy.deepcopy", "dataclasses.replace"):
        return _copy(first, record(Arguments(keywords=arguments.keywords), "attr").fields)
    if dotted == "dataclasses.field":
        factory = arguments.keywords.get("default_factory")
        return arguments.keywords.get("default") or Thing({"factory": factory} if factory else {})
    if dotted.startswith("torch.utils.data.") and name == "DataLoader":
        return _loader(first, arguments)
    result = derived([function, *arguments.all()], by_call=True)
    if "device" in arguments.keywords and not varies(arguments.keywords["device"]):
        result.fields.pop(HOME, None)
    return result


def call_method(receiver: Value, name: str, arguments: Arguments) -> Value:
    if name in OFF_DEVICE:
        return Thing()
    if name in ("to", "cuda") and isinstance(receiver, Thing):
        device = constant("cuda") if name == "cuda" else _target(arguments)
        others = [each for each in arguments.positional if each is not device]
        others += [each for key, each in arguments.keywords.items() if key == "dtype"]
        if device and not any(map(varies, others)):
            unmoved = receiver.unmoved or receiver
            return Thing({**receiver.fields, HOME: device}, kind=receiver.kind, unmoved=unmoved)
    if name == "copy" and not arguments.all():
        return _copy(receiver, {})
    if name in ("parse_args", "parse_known_args") and isinstance(receiver, Thing):
        flags = getattr(receiver.fields.get("flags"), "fields", {})
        parsed = Thing(dict(flags))
        if arguments.all() and peek(arguments.all()[0]) != []:  # these may override any default
            parsed = Thing({step: each for step, each in flags.items() if varies(each)})
        return parsed if name == "parse_args" else Thing({("item", 0): parsed})
    if name in _PURE_METHODS or name == "get":
        if name == "get" and isinstance(receiver, Thing) and arguments.positional:
            key = peek(arguments.positional[0])
            if type(key) is str and ("item", key) in receiver.fields:
                return receiver.fields["item", key]
        owner = as_term(receiver)
        if owner and (term := pure_call(call(getattr, owner, constant(name)), arguments)):
            return term
    return derived([receiver, *arguments.all()], by_call=True)


def flag_default(arguments: Arguments) -> tuple[str, Value] | None:
    """Return the attribute and default of `add_argument(...)`, unless the flag was given."""
    flags = [flag for each in arguments.positional if type(flag := peek(each)) is str]
    given = {word.partition("=")[0] for word in sys.argv[1:]}
    if "default" not in arguments.keywords or not flags or given.intersection(flags):
        return None
    longest = next((flag for flag in flags if flag.startswith("--")), flags[0])
    name = peek(arguments.keywords.get("dest", constant(longest.lstrip("-").replace("-", "_"))))
    return str(name), arguments.keywords["default"]


def pure_call(function: Value, arguments: Arguments, is_probe: bool = False) -> Term | None:
    head, keywords = as_terms(function, *arguments.positional), _keywords(arguments)
    if head is None or keywords is None:
        return None
    return Term("call", head[0], keywords, *head[1:], varies=is_probe)


def _copy(original: Value, changes: dict[object, Value]) -> Value:
    if isinstance(original, Term):
        return original
    return Thing({**original.fields, **changes}, kind=original.kind)


def _names_smi(command: Value) -> bool:
    word = command.fields.get(("item", 0)) if isinstance(command, Thing) else command
    return isinstance(word, Term) and word.op == "value" and "nvidia-smi" in str(word.parts[0])


def _keywords(arguments: Arguments) -> Term | None:
    keywords = as_term(record(Arguments(keywords=arguments.keywords), "item"))
    spread = as_terms(*arguments.spread)
    if keywords is None or spread is None:
        return None
    for each in spread:
        keywords = call(operator.or_, keywords, each)
    return keywords


def record(arguments: Arguments, step: str) -> Thing:
    result = Thing()
    for each in (*arguments.positional, *arguments.spread):
        if isinstance(each, Thing):
            result.fields.update(each.fields)
        elif each.varies:
            result.fields[LOST] = constant(True)
    result.fields.update({(step, key): each for key, each in arguments.keywords.items()})
    if step == "item" and not arguments.positional and not arguments.spread:
        result.shape = dict
    return result


def _target(arguments: Arguments) -> Value | None:
    device = arguments.keywords.get("device") or next(iter(arguments.positional), None)
    if isinstance(device, Thing) and HOME in device.fields:  # `.to(another_tensor)`
        return device.fields[HOME]
    return device if device and is_device(peek(device)) else None


def _loader(dataset: Value, arguments: Arguments) -> Thing:
    named = dict(zip(("batch_size", "shuffle"), arguments.positional[1:], strict=False))
    named.update(arguments.keywords)
    loader = Thing({("attr", "dataset"): named.pop("dataset", dataset)})
    settings = {key: each for key, each in named.items() if isinstance(each, Term) and each.varies}
    parts = {key: each for key, each in named.items() if isinstance(each, Thing)}
    loader.fields.update({("attr", key): each for key, each in parts.items()})
    spread = [each for each in arguments.spread if varies(each)]
    if settings or spread:
        options = _keywords(Arguments(keywords=dict(settings), spread=spread))
        loader.fields.update({OPTIONS: options} if options else {LOST: constant(True)})
    return loader
