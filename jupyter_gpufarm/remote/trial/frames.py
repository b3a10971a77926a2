"""Describes the local variables of the user's frames at a failure, in short texts with no secrets.

No `repr` of the user's or of a library is called: it may hang, fill the memory or show a password.
"""

import _thread
import itertools
import json
import os
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import BuiltinFunctionType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from ..hooks.callers import is_users_file
from ..job import WORK, Frame
from . import causes, scalars
from .masking import Mask

MOST_FRAMES, MOST_VARIABLES, LONGEST, MOST_BYTES = 10, 40, 200, 16_000
HIDDEN = "<hidden>"
_MOST_ITEMS, _DEEPEST = 8, 3
_TIMEOUT = 3.0  # seconds; reading a number from a GPU waits for all of that GPU's work
_CREDENTIAL = (
    r"secret|passw(or)?d|passphrase|credential|api_?key|connection_string|(^|_)(pwd?|pass|creds?"
    r"|auth|authorization|bearer|cookies?|dsn|pat|webhook)(_|$)|token(?!s|iz|is|_id|_type|_count)"
    r"|(access|private|account|license|ssh|aws|s3|wandb|openai|signing|encryption)_?key"
)
_KEY = r"(^|_)key$"  # more often that of a dict, so it counts only for a long word with digits
_IN_TEXT = (
    r"(?i)(://[^/:@\s]*:)[^/@\s]+|(\bbearer )\S+"
    r"""|((?:token|secret|password|passwd|api[-_]?key|signature|\bsig)["']?\s*[=:]\s*["']?)"""
    r"""[^\s&"']+"""
)
_CODE = (ModuleType, FunctionType, BuiltinFunctionType, MethodType, type)
_OF_IPYTHON = ("In", "Out", "exit", "quit", "get_ipython")
_SAFE_MODULES = ("pathlib", "pathlib._local", "datetime", "decimal", "fractions", "uuid")
_SAFE_TYPES = ("range", "slice", "complex", "device", "dtype", "Size", "Timestamp", "Timedelta")
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}"}


def describe(error: BaseException, mask: Mask) -> list[Frame]:
    """Describe the user's frames of `error`, the innermost last. Never raises, and never hangs."""
    try:
        found = [(frame, line, _variables(frame)) for frame, line in _users_frames(error)]
        # Start with the types alone. They stay where the thread does not get in time.
        texts = [{name: _kind(value) for name, value in each.items()} for _, _, each in found]
        done = _thread.allocate_lock()
        done.acquire()

        def fill() -> None:
            with suppress(Exception):
                writer = _Writer(mask, [variables for _, _, variables in found])
                for (_, _, variables), into in reversed(list(zip(found, texts, strict=True))):
                    for name, value in variables.items():
                        into[name] = writer.variable(name, value)
            done.release()

        _thread.start_new_thread(fill, ())
        done.acquire(timeout=_TIMEOUT)
        return _bounded(
            [
                Frame(file=_file(frame), line=line, function=_name(frame), variables=dict(text))
                for (frame, line, _), text in zip(found, texts, strict=True)
            ]
        )
    except Exception:
        return []


def as_text(frames: list[Frame]) -> str:
    """Write the frames for the end of a log."""
    lines = []
    for frame in (frame for frame in frames if frame["variables"]):
        lines.append(f"  {frame['function']} ({frame['file']}:{frame['line']})")
        lines += [f"    {name} = {text}" for name, text in frame["variables"].items()]
    return "\n".join(["\nLocal variables (most recent call last):", *lines, ""]) if lines else ""


def _users_frames(error: BaseException) -> list[tuple[FrameType, int]]:
    """List them also for the errors that this one wraps, as frameworks do."""
    lines: dict[FrameType, int] = {}
    link: BaseException | None = error
    for _ in range(10):
        if link is None:
            break
        for frame, line in traceback.walk_tb(link.__traceback__):
            if causes.may_be_users(frame.f_code.co_filename):
                lines.setdefault(frame, line or 0)
        inner = link.exceptions[0] if isinstance(link, BaseExceptionGroup) else None
        link = inner or link.__cause__
    found = list(lines.items())
    return found if len(found) <= MOST_FRAMES else found[:2] + found[2 - MOST_FRAMES :]


def _variables(frame: FrameType) -> dict[str, Any]:
    found = {
        name: value
        for name, value in list(frame.f_locals.items())
        if type(name) is str and name.isidentifier() and not name.startswith("__")
    }
    if frame.f_locals is frame.f_globals:
        found = {
            name: value
            for name, value in found.items()
            if not (name.startswith("_") or name in _OF_IPYTHON or _is_code(value))
        }
    # Of too many, keep those that the failing line names, the arguments, and then the newest.
    line = traceback.FrameSummary(frame.f_code.co_filename, frame.f_lineno, "").line or ""
    named = {*re.findall(r"\w+", line), *frame.f_code.co_varnames[: frame.f_code.co_argcount]}
    kept = set(sorted(found, key=named.__contains__)[-MOST_VARIABLES:])
    return {scalars.text(name)[:LONGEST]: value for name, value in found.items() if name in kept}


def _is_code(value: Any) -> bool:
    kind = type(value)
    return issubclass(kind, _CODE) or kind.__module__ in ("typing", "__future__", "functools")


def _file(frame: FrameType) -> str:
    return scalars.text(frame.f_code.co_filename.rpartition(f"/{WORK}/")[2])[-LONGEST:]


def _name(frame: FrameType) -> str:
    return frame.f_code.co_name[:LONGEST]


def _kind(value: Any) -> str:
    return f"<{type(value).__name__[:LONGEST]}>"


def _bounded(frames: list[Frame]) -> list[Frame]:
    """Drop variables, those of the outer frames first, until the rest fits the journal."""
    excess = len(json.dumps(frames)) - MOST_BYTES
    for variables in (frame["variables"] for frame in frames):
        while excess > 0 and variables:
            excess -= len(json.dumps(variables.popitem())) - 2
    return frames


def _is_credential(name: Any, value: Any) -> bool:
    if type(name) is not str or value is None or type(value) in (bool, float):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name[:LONGEST]).lower()
    if type(value) is int:  # such as `forward_pass`
        return bool(re.search(r"secret|passw|api_?key|token$", words))
    if re.search(_KEY, words) and type(value) in (str, bytes) and len(value) >= 16:
        return name.isupper() or bool(re.search(r"\d", str(value[:LONGEST])))
    return bool(re.search(_CREDENTIAL, words)) and not _has_shape(value)


def _has_shape(value: Any) -> bool:
    """Say whether it is a library's array, tensor or table, whose shape is safe to ask for."""
    owner = next((kind for kind in type(value).__mro__ if "shape" in vars(kind)), None)
    return owner is not None and not _is_users(owner)


def _is_users(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    if kind.__module__ in ("__main__", "__mp_main__"):
        return True
    file = vars(module).get("__file__") if type(module) is ModuleType else None
    return type(file) is str and is_users_file(file)


def _entries(value: Any) -> dict[Any, Any] | None:
    """Return a dict itself, or the fields of a named tuple, of settings or of a user's object."""
    kind = type(value)
    if issubclass(kind, dict):
        return value  # type: ignore[no-any-return]
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return dict(zip(kind._fields, tuple.__iter__(value), strict=False))
    is_settings = kind.__name__ in ("Namespace", "SimpleNamespace")
    if issubclass(kind, _CODE) or not (is_settings or _is_users(kind)):
        return None
    try:
        fields = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return None
    shown = itertools.islice(dict.items(fields), 1000)
    return {name: item for name, item in shown if not str(name).startswith("_")}


def _credentials(entries: dict[Any, Any], depth: int) -> Iterator[str]:
    for name, value in itertools.islice(dict.items(entries), 200 if depth < 2 else 20):
        if type(value) is str:
            yield from [value] * (len(value) < 10_000 and _is_credential(name, value))
        elif depth < _DEEPEST and (inner := _entries(value)):
            yield from _credentials(inner, depth + 1)


class _Writer:
    """Writes values as short texts. A credential is hidden also where it is part of another."""

    def __init__(self, mask: Mask, scopes: list[dict[str, Any]]) -> None:
        # The shell's PWD and OLDPWD are folders.
        variables = {name: text for name, text in os.environ.items() if not name.endswith("PWD")}
        found = [text for scope in (variables, *scopes) for text in _credentials(scope, 0)]
        self._mask = Mask([*mask.secrets, *found])
        self._margin = max(map(len, self._mask.secrets), default=0) + LONGEST

    def variable(self, name: str, value: Any) -> str:
        try:
            text = HIDDEN if _is_credential(name, value) else self._text(value, 0)
        except Exception:
            return _kind(value)
        text = " ".join(scalars.text(self._mask.text(text)).splitlines())
        return text if len(text) <= LONGEST else f"{text[: LONGEST - 3]}..."

    def _text(self, value: Any, depth: int) -> str:
        kind = type(value)
        if value is None or kind in (bool, float):
            return repr(value)
        if kind is int:
            return repr(value) if value.bit_length() < 300 else "<a very long int>"
        if any(base.__name__ == "Enum" for base in kind.__mro__):
            return f"{kind.__name__}.{value._name_}"
        if issubclass(kind, str):
            return repr(self._clean(str.__getitem__(value, slice(LONGEST + self._margin))))
        if issubclass(kind, bytes | bytearray):
            return f"<{len(value):,} bytes>"
        if issubclass(kind, _CODE):
            return f"<{'class' if issubclass(kind, type) else kind.__name__} {value.__name__}>"
        if _has_shape(value):
            return _array(value)
        if kind.__module__ in _SAFE_MODULES or (
            kind.__name__ in _SAFE_TYPES and not _is_users(kind)
        ):
            return self._clean(repr(value))
        if (entries := _entries(value)) is not None:
            return self._of_entries(kind, entries, depth)
        if base := next((base for base in _BRACKETS if issubclass(kind, base)), None):
            plain: Any = base
            texts = (self._text(item, depth + 1) for item in plain.__iter__(value))
            return _listed(texts, plain.__len__(value), _BRACKETS[base], depth)
        return _kind(value)

    def _of_entries(self, kind: type, entries: dict[Any, Any], depth: int) -> str:
        def entry(key: Any, item: Any) -> str:
            text = HIDDEN if _is_credential(key, item) else self._text(item, depth + 1)
            return f"{self._text(key, depth + 1)}: {text}" if is_dict else f"{key}={text}"

        is_dict = issubclass(kind, dict)
        texts = itertools.starmap(entry, dict.items(entries))
        listed = _listed(texts, dict.__len__(entries), "{}" if is_dict else "()", depth)
        return listed if is_dict else kind.__name__ + listed

    def _clean(self, text: str) -> str:
        """Mask text before it is cut, since the start of a secret would not be found."""
        masked = self._mask.text(text)
        return re.sub(_IN_TEXT, lambda found: f"{found[found.lastindex or 0]}***", masked)[:LONGEST]


def _listed(texts: Iterable[str], count: int, brackets: str, depth: int) -> str:
    shown: list[str] = []
    for text in itertools.islice(texts, _MOST_ITEMS if depth < _DEEPEST else 0):
        if shown and sum(map(len, shown)) + len(text) > LONGEST - 50:
            break
        shown.append(text)
    rest = [f"... {count:,} in all"] * (count > len(shown))
    return brackets[0] + ", ".join(shown + rest) + brackets[1]


def _array(value: Any) -> str:
    """Describe an array by its shape, type and device, and a single number by its value too."""
    name, library = type(value).__name__, type(value).__module__.partition(".")[0]
    shape = tuple(size if isinstance(size, int) else "?" for size in value.shape)
    if library == "numpy" and name != "ndarray" and not shape and value.dtype.kind in "biufcmM":
        return f"{name}({value})"
    facts = [f"shape={shape}"]
    if library == "xarray":
        facts.append(f"dims={value.dims}")
    if hasattr(type(value), "dtype"):
        facts.append(f"dtype={str(value.dtype).removeprefix('torch.')}")
    if hasattr(type(value), "is_cuda"):
        facts.append(f"device={value.device}")
    if not shape and library in ("numpy", "torch", "jaxlib", "jax"):
        with suppress(Exception):  # as after a fault of the GPU
            if isinstance(number := value.item(), int | float):
                facts.insert(0, f"{number:.6g}")
    return f"{name}({', '.join(facts)})"
