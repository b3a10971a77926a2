"""Reads the options that a script declares with argparse, optparse, click or Abseil."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from ....errors import InvalidSweep, suggest
from ....remote.programs.parsers.command_line import plain_name
from ....spec.code import Parameter
from ....spec.grid.grammar import spell
from ...syntax import UNKNOWN, calls_in, last_name, literal
from ..configs.formats import FORMATS

# These build their options from signatures and classes, so the trial asks the parser for them.
_OPAQUE = {"Fire", "Typer", "HfArgumentParser", "LightningCLI", "docopt", "add_argparse_args"}
_OPAQUE |= {"typer.run", "tyro.cli", "CLI", "auto_cli", "add_arguments"}
_TYPES = {"int": "int", "float": "float", "str": "str", "bool": "bool"}
_CLICK_TYPES = {"INT": "int", "IntRange": "int", "FLOAT": "float", "FloatRange": "float"}
_ABSEIL = {"integer": "int", "float": "float", "string": "str", "enum": "str"}
_ABSEIL |= {"bool": "bool", "boolean": "bool"}
_TYPE_WORDS = {"int": "a whole number", "float": "a number", "bool": "true or false"}


@dataclass(eq=False)
class Flag:
    """An option or a positional argument, as `Declarations` has read it."""

    dest: str  # the name under which the script sees the value
    spellings: list[str]  # empty for a positional argument
    form: Literal["value", "list", "repeat", "switch", "count"] = "value"
    type: str | None = None  # "int", "float", "str", "bool", or "truthy" for argparse's type=bool
    default: Any = None
    required: bool = False
    choices: list[Any] | None = None
    help: str | None = None
    count: int | None = None  # the number of values in a list, if it is fixed
    on: str | None = None  # what makes a switch true
    off: str | None = None
    command: str | None = None  # the subcommand that it belongs to
    reads_json: bool = False
    names: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self.names = {plain_name(each) for each in (self.dest, *self.spellings)}

    @property
    def label(self) -> str:
        return max(self.spellings, key=len, default=self.dest)

    @property
    def may_take_dict(self) -> bool:
        """Whether nothing in its declaration speaks against a dict written as text."""
        is_word = isinstance(self.default, str) and self.default[:1] not in ("", "{")
        is_text = self.form == "value" and self.type in (None, "str")
        return bool(self.spellings) and is_text and not self.choices and not is_word

    def parameter(self, name: str) -> Parameter:
        has_default = not self.required and self.default is not UNKNOWN
        default = list(self.default) if isinstance(self.default, tuple) else self.default
        return Parameter(
            name=name,
            required=self.required,
            default=spell(default) if has_default else None,
            type="bool" if self.type == "truthy" else self.type,
            choices=self.choices and [spell(each) or str(each) for each in self.choices],
            help=self.help,
        )

    def recipe(self) -> dict[str, Any]:
        """Return what `remote.programs.passing.flags` needs to pass a value."""
        if self.form == "switch":
            return {"form": "switch", "on": self.on, "off": self.off}
        kind = "json" if self.reads_json else self.type
        return {"form": self.form, "flag": self.spellings and self.label, "type": kind}

    def check(self, name: str, value: Any) -> None:
        if problem := self._problem(value):
            raise InvalidSweep(f"{name}={spell(value)}: {self.label} {problem}", f"grid.{name}")

    def _problem(self, value: Any) -> str | None:
        if value is None:
            return "is required, so it cannot be left out." if self.required else None
        if self.form == "switch":
            if value not in (True, False):
                return "is a switch. Give it true or false."
            if not (self.on if value else self.off) and self.default is bool(not value):
                return f"is {spell(self.default)} whether or not it is given. Change its default."
            return None
        is_many = isinstance(value, list | tuple)
        items = list(value) if is_many and self.form != "value" else [value]
        if self.count is not None and len(items) != self.count:
            return f"takes {self.count} values. Give them as one list, such as [1,2]."
        return next(filter(None, map(self._item_problem, items)), None)

    def _item_problem(self, item: Any) -> str | None:
        wanted = "bool" if self.type == "truthy" else self.type
        if wanted in _TYPE_WORDS and not _fits(item, wanted):
            return f"takes {_TYPE_WORDS[wanted]}."
        if self.choices and item not in self.choices:
            texts = [str(each) for each in self.choices]
            if str(item) not in texts:
                return f"takes one of {', '.join(texts)}.{suggest(str(item), texts)}"
        return None


class Declarations:
    """The options found so far in a script and its modules, for `Arguments`."""

    def __init__(self) -> None:
        self.flags: list[Flag] = []
        self.is_partial = False  # some options could not be read

    def read(self, nodes: Iterable[ast.AST]) -> None:
        everything = list(nodes)
        commands = dict(_commands(everything))
        for call in calls_in(everything):
            called = ast.unparse(call.func)
            holder, _, last = called.rpartition(".")
            self.is_partial |= last in _OPAQUE or called in _OPAQUE
            if last in ("add_argument", "add_option"):
                self._add(call, _argparse, commands.get(holder))
            elif last in ("option", "argument") and (call in commands or holder == "click"):
                self._add(call, _click, commands.get(call))
            elif last.startswith("DEFINE_"):
                self._add(call, _abseil, None)
            elif last == "set_defaults":
                given = {keyword.arg: literal(keyword.value) for keyword in call.keywords}
                for flag in self.flags:
                    flag.default = given.get(flag.dest, flag.default)

    def _add(self, call: ast.Call, describe: Any, command: str | None) -> None:
        words = [literal(each) for each in call.args[: 1 if describe is _abseil else None]]
        given = {keyword.arg: keyword.value for keyword in call.keywords}
        if not words or not all(isinstance(word, str) for word in words):
            self.is_partial = True
        elif flag := describe(words, given, call):
            text = literal(given.get("help"))
            flag.help = " ".join(text.split()) if isinstance(text, str) else None
            flag.command = command
            self._merge(flag)

    def _merge(self, flag: Flag) -> None:
        """Add an option. `--amp` and `--no-amp` with one `dest` become one parameter."""
        for old in self.flags:
            is_twin = (old.dest, old.command) == (flag.dest, flag.command)
            if is_twin and old.form == flag.form == "switch":
                old.on, old.off = old.on or flag.on, old.off or flag.off
                old.spellings += flag.spellings
                old.names |= flag.names
                return
        self.flags.append(flag)


def config_defaults(tree: ast.Module) -> Iterator[tuple[str, str]]:
    """Yield the config files among the defaults from which Typer, tyro and Fire make options."""
    pairs: list[tuple[str, ast.expr | None]] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.arguments):
            last = node.args[len(node.args) - len(node.defaults) :]
            names = [each.arg for each in (*last, *node.kwonlyargs)]
            pairs += zip(names, [*node.defaults, *node.kw_defaults], strict=False)
        elif isinstance(node, ast.ClassDef):
            fields = [each for each in node.body if isinstance(each, ast.AnnAssign)]
            pairs += [(ast.unparse(each.target), each.value) for each in fields]
    for name, default in pairs:
        nodes = ast.walk(default) if default else ()
        for text in (each.value for each in nodes if isinstance(each, ast.Constant)):
            if isinstance(text, str) and text.endswith(tuple(FORMATS)) and " " not in text:
                yield name, text


def _commands(nodes: list[ast.AST]) -> Iterator[tuple[Any, str | None]]:
    """Yield each parser's variable and each decorator, with the subcommand that it belongs to."""
    parsers: dict[str, str] = {}
    assignments = [node for node in nodes if isinstance(node, ast.Assign)]
    for node in sorted(assignments, key=lambda each: each.lineno):
        match node.value:
            case ast.Call(ast.Attribute(_, "add_parser"), [ast.Constant(str(name)), *_]):
                parsers[ast.unparse(node.targets[0])] = name
            case ast.Call(ast.Attribute(holder)) if ast.unparse(holder) in parsers:
                parsers[ast.unparse(node.targets[0])] = parsers[ast.unparse(holder)]
    yield from parsers.items()
    for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
        command = None
        for decorator in function.decorator_list:
            match decorator:
                case ast.Call(ast.Attribute(ast.Name(group), "command"), args) if group != "click":
                    command = literal(args[0]) if args else function.name
        yield from ((decorator, command) for decorator in function.decorator_list)


def _argparse(words: list[str], given: dict[Any, ast.expr], call: ast.Call) -> Flag | None:
    spellings = [word for word in words if word.startswith("-")]
    first = next((word for word in words if word.startswith("--")), words[0])
    dest = literal(given.get("dest"))
    flag = Flag(dest if isinstance(dest, str) else plain_name(first), spellings)
    action = _last_word(given.get("action"))
    nargs = literal(given.get("nargs"))
    flag.default = literal(given.get("default"))
    is_needed = not spellings and nargs not in ("?", "*", UNKNOWN)
    flag.required = is_needed or literal(given.get("required")) is True
    if action in ("help", "version"):
        return None
    if action in ("store_true", "store_const", "append_const"):
        flag.form, flag.type, flag.on = "switch", "bool", first
        flag.default = literal(given.get("default"), False) if action == "store_true" else False
        if action != "store_true":  # the script sees the constant, under another name
            flag.dest, flag.names = plain_name(first), set(map(plain_name, spellings))
    elif action == "store_false":
        flag.form, flag.type, flag.off = "switch", "bool", first
        flag.default = literal(given.get("default"), True)
    elif action == "BooleanOptionalAction":
        flag.form, flag.type, flag.on, flag.off = "switch", "bool", first, f"--no-{first[2:]}"
    elif action == "count":
        flag.form, flag.type = "count", "int"
    else:
        kind = _TYPES.get(_last_word(given.get("type")))
        flag.reads_json = _last_word(given.get("type")) == "loads"
        flag.type, flag.choices = "truthy" if kind == "bool" else kind, _list(given.get("choices"))
        if nargs not in (None, "?"):
            flag.form, flag.count = "list", nargs if isinstance(nargs, int) else None
        elif action == "append":
            flag.form = "repeat"
    return flag


def _click(words: list[str], given: dict[Any, ast.expr], call: ast.Call) -> Flag:
    pairs = [word.replace(" ", "").split("/") for word in words if word.strip().startswith("-")]
    first = next((pair for pair in pairs if pair[0].startswith("--")), (pairs or [words])[0])
    dest = next((word for word in words if word.isidentifier()), plain_name(first[0]).lower())
    flag = Flag(dest, [each for pair in pairs for each in pair if each])
    flag.default = literal(given.get("default"))
    flag.required = literal(given.get("required"), not pairs and "default" not in given) is True
    kind, nargs = given.get("type"), literal(given.get("nargs"), 1)
    if (pairs and len(first) > 1) or literal(given.get("is_flag")) is True or "flag_value" in given:
        flag.form, flag.type, flag.on = "switch", "bool", first[0]
        flag.off, flag.default = next(iter(first[1:]), None), flag.default or False
    elif literal(given.get("count")) is True:
        flag.form, flag.type = "count", "int"
    else:
        word = _last_word(kind) if kind else type(flag.default).__name__
        flag.type = _TYPES.get(word) or _CLICK_TYPES.get(word)
        if isinstance(kind, ast.Call) and word == "Choice" and kind.args and not kind.keywords:
            flag.choices = _list(kind.args[0])
        if nargs != 1:
            flag.form, flag.count = "list", nargs if nargs not in (-1, UNKNOWN) else None
            flag.required &= nargs != -1
        elif literal(given.get("multiple")) is True:
            flag.form = "repeat"
    return flag


def _abseil(words: list[str], given: dict[Any, ast.expr], call: ast.Call) -> Flag:
    name, kind = words[0], _last_word(call.func).removeprefix("DEFINE_")
    flag = Flag(name, [f"--{name}"], type=_ABSEIL.get(kind))
    flag.default = literal(call.args[1] if call.args[1:] else given.get("default"))
    if flag.type == "bool":
        flag.form, flag.on, flag.off = "switch", f"--{name}", f"--no{name}"
    elif kind == "enum" and call.args[2:]:
        flag.choices = _list(call.args[2])
    elif kind.startswith("multi_"):
        flag.form = "repeat"
    return flag


def _last_word(node: ast.expr | None) -> str:
    node = node.func if isinstance(node, ast.Call) else node
    return last_name(node) or str(literal(node))


def _list(node: ast.expr | None) -> list[Any] | None:
    value = literal(node)
    if isinstance(value, set):
        return sorted(value, key=str)
    return list(value) if isinstance(value, list | tuple) else None


def _fits(item: Any, wanted: str) -> bool:
    if wanted == "bool":
        return item in (True, False)
    if isinstance(item, float):
        return wanted == "float" or item.is_integer()
    try:
        (int if wanted == "int" else float)(str(item))
    except ValueError:
        return False
    return True
