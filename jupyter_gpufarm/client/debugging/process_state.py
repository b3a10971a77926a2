"""Makes this process look like a fresh one to a trial, and puts it back afterwards."""

import atexit
import builtins
import linecache
import logging
import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from ...remote import current, reviving
from ...remote.hooks import callers

_PACKAGE = __name__.partition(".")[0]
_MAINS = ("__main__", "__mp_main__")


@contextmanager
def restored(scratch: Path, launched_from: str | None) -> Iterator[None]:
    """Hide the user's present code, and undo what a trial in `scratch` does to Python itself."""
    homes = {os.getcwd(), launched_from or os.getcwd()}
    if script := getattr(sys.modules["__main__"], "__file__", None):
        homes.add(os.path.dirname(os.path.realpath(script)))
    with ExitStack() as stack:
        stack.enter_context(chdir("."))
        stack.callback(_put_back, os.environ, dict(os.environ))
        stack.callback(_put_back, linecache.cache, dict(linecache.cache))
        stack.enter_context(warnings.catch_warnings())
        stack.enter_context(mock.patch.multiple(sys, argv=[""], dont_write_bytecode=True))
        stack.enter_context(mock.patch.object(current, "_trial", None))
        stack.callback(reviving.begin, {}, "", {})  # or it would keep the trial's variables alive
        stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
        method = multiprocessing.get_start_method(allow_none=True)
        stack.callback(multiprocessing.set_start_method, method, force=True)
        multiprocessing.set_start_method(None, force=True)  # a script may set it, but only once
        _hide_modules(stack, homes, scratch)
        _keep_logging(stack)
        _keep_signals(stack)  # pdb's `continue` sets one
        _skip_exit_hooks(stack)
        yield


def keep_session(stack: ExitStack, starts_shell: bool) -> None:
    """Restore, when `stack` closes, what the debugger needs to talk with the user."""
    names = ("stdin", "stdout", "stderr", "displayhook", "excepthook")
    stack.enter_context(mock.patch.multiple(sys, **{name: getattr(sys, name) for name in names}))
    stack.callback(_put_back, vars(builtins), dict(vars(builtins)))
    _keep_signals(stack)
    if starts_shell:
        _make_room_for_shell(stack)


def _make_room_for_shell(stack: ExitStack) -> None:
    """A notebook runs in an IPython shell of its own, and IPython allows only one at a time."""
    from IPython.core.interactiveshell import InteractiveShell

    def drop_shell() -> None:
        if InteractiveShell.initialized():
            atexit.unregister(InteractiveShell.instance().atexit_operations)

    stack.enter_context(mock.patch.object(InteractiveShell, "_instance", None))
    stack.callback(drop_shell)


def _hide_modules(stack: ExitStack, homes: set[str], scratch: Path) -> None:
    """Leave the user's folders off the path, so that the code finds only what was frozen."""
    modules, finders = dict(sys.modules), set(sys.path_importer_cache)

    def restore() -> None:
        # Libraries stay imported, since those with compiled parts cannot be imported twice.
        for name, module in list(sys.modules.items()):
            if name in _MAINS or any(path.is_relative_to(scratch) for path in _places(module)):
                del sys.modules[name]
        sys.modules.update(modules)
        for entry in sys.path_importer_cache.keys() - finders:
            del sys.path_importer_cache[entry]

    stack.callback(restore)
    for name, module in modules.items():
        top = name.partition(".")[0]
        stems = [Path(home, stem) for home in homes for stem in (top, f"{top}.py")]
        files = [path for path in _places(module) if path.suffix != ".so"]
        is_local = any(file.is_relative_to(stem) for file in files for stem in stems)
        if is_local and top not in (_PACKAGE, *_MAINS) and callers.is_users_file(str(files[0])):
            del sys.modules[name]
    # Workers that share this disk may well have the same PYTHONPATH.
    hidden = homes - set(os.environ.get("PYTHONPATH", "").split(os.pathsep))
    path = [entry for entry in sys.path if os.path.isabs(entry) and entry not in hidden]
    stack.enter_context(mock.patch.object(sys, "path", path))


def _places(module: object) -> list[Path]:
    """List a module's file or folders, without waking one that is loaded lazily."""
    try:
        names = object.__getattribute__(module, "__dict__")
        places = [names["__file__"]] if names.get("__file__") else names.get("__path__", ())
        return [Path(place) for place in places]
    except (AttributeError, KeyError, TypeError):  # not all that is in `sys.modules` is a module
        return []


def _keep_logging(stack: ExitStack) -> None:
    """Take away the handlers that the code adds, whose files are in its folder."""
    root = logging.getLogger()
    others = [each for each in root.manager.loggerDict.values() if isinstance(each, logging.Logger)]
    before = {each: (each.handlers[:], each.level, each.disabled) for each in (root, *others)}

    def restore() -> None:
        for logger, (handlers, level, disabled) in before.items():
            logger.handlers, logger.disabled = handlers, disabled
            if logger.level != level:
                logger.setLevel(level)

    stack.callback(restore)


def _skip_exit_hooks(stack: ExitStack) -> None:
    """Ignore the exit hooks of the user's code, which would later run in the user's own folder."""
    register = atexit.register

    def unless_users(hook: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        return hook if callers.is_users(sys._getframe(1)) else register(hook, *arguments, **named)

    stack.enter_context(mock.patch.object(atexit, "register", unless_users))


def _put_back(names: MutableMapping[str, Any], before: dict[str, Any]) -> None:
    """Do as `mock.patch.dict`, but never empty the mapping, since other threads read it."""
    for name in names.keys() - before.keys():
        del names[name]
    names.update(before)


def _keep_signals(stack: ExitStack) -> None:
    def restore(number: int, handler: Any) -> None:
        if handler is not None and signal.getsignal(number) is not handler:
            signal.signal(number, handler)

    for number in signal.valid_signals():
        stack.callback(restore, number, signal.getsignal(number))
