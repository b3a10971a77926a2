"""The `%gpufarm` commands that act on sweeps which exist, such as `rank` and `retry`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..client.ranking import compare
from ..client.sweep import Sweep, get, views
from ..client.trial import Trial
from ..errors import InvalidSweep
from ..spec.options.form import Form, unquoted
from ..spec.options.typed_words import read_form

_LOGS = 5
# Gives the grid and the options of a form, with the values of any `$variable`.
Reader = Callable[[Form], tuple[dict[Any, Any], dict[str, Any]]]
# What each command takes after the sweep's name.
_TAKES = {
    "pause": "",
    "resume": "[--stopped] [--max-gpu-hours HOURS]",
    "cancel": "",
    "retry": "[--code FUNCTION|FILE] [--include PATH] [--pip PACKAGE] [--env NAME=VALUE] "
    "[--timeout TIME]",
    "extend": "[NAME=VALUES] [--seeds N] [--samples N] [--earlier NAME=VALUE]",
    "rank": "[--maximize METRIC] [--minimize METRIC] [--rank-by best] [--average-over AXIS] "
    "[--metrics NAMES]",
    "compare": "NAME... [--maximize METRIC] [--minimize METRIC]",
    "plot": "[--kind leaderboard|curves|heatmap] [--metric METRIC]",
    "prune": "--keep N",
}
COMMANDS = ("show", "logs", "debug", *_TAKES)


class Notebook(NamedTuple):
    """How the commands reach the notebook's variables."""

    read: Reader
    code: Callable[[str], Any]  # finds a function by its name, and leaves a path as it is


def usage() -> list[str]:
    return [f"%gpufarm {command} NAME {takes}".strip() for command, takes in _TAKES.items()]


def run(command: str, words: list[str], notebook: Notebook) -> Any:
    if command == "show":
        return _sweep(words)
    if command == "logs":
        return _print_logs(_sweep(words[:1]), words[1:])
    if command == "debug":
        return _debug(_sweep(words[:1]), words[1:])
    rest = [word for word in words if word != "--stopped" or command != "resume"]
    end = next((at for at, word in enumerate(rest) if at and _is_setting(word)), len(rest))
    form, takes = read_form(rest[end:]), _TAKES[command]
    flags = {f"--{name.replace('_', '-')} " for name in form.options}
    is_wrong = any(flag not in takes for flag in flags) or (form.grid and command != "extend")
    if not rest:
        raise InvalidSweep(
            f"`%gpufarm {command}` needs the name of a sweep. `%gpufarm list` has all."
        )
    if is_wrong or (command == "prune" and not flags):
        raise InvalidSweep(f"Write `{f'%gpufarm {command} NAME {takes}'.strip()}`.")
    own = {name: form.options.pop(name) for name in _OWN if name in form.options}
    grid, options = notebook.read(form)
    if command == "compare":
        return compare(*map(unquoted, rest[:end]), **options)
    if command == "resume":
        options["stopped"] = rest != words
    if command == "extend":
        options["grid"] = grid or None
    options |= {name: _OWN[name](text, notebook) for name, text in own.items()}
    return getattr(_sweep(rest[:end]), command)(**options)


def _is_setting(word: str) -> bool:
    return word.startswith("--") or ("=" in word and word[0] not in "\"'")


def _values(words: list[str]) -> dict[str, Any]:
    """Read words such as `lr=0.1`."""
    wanted, _ = read_form(words).read()
    if several := [name for name, values in wanted.items() if len(values) > 1]:
        raise InvalidSweep(f"Give {several[0]} one value.")
    return {name: values[0] for name, values in wanted.items()}


def _keep(text: str, notebook: Notebook) -> int:
    if not text.isdecimal():
        raise InvalidSweep(f"--keep is a count of configurations, not '{text}'.", "keep")
    return int(text)


# How to read the flags that are no options of a launch.
_OWN: dict[str, Callable[[str, Notebook], Any]] = {
    "code": lambda text, notebook: notebook.code(text),
    "earlier": lambda text, _: _values(text.split(" ")),
    "keep": _keep,
    "kind": lambda text, _: text,
    "metric": lambda text, _: text,
}


def _sweep(words: list[str]) -> Sweep:
    names = [unquoted(" ".join(words))] if words else [view.name for view in views()]
    if not names:
        raise InvalidSweep("There are no sweeps yet. `%gpufarm run` launches one.")
    return get(names[0])


def _started(sweep: Sweep, words: list[str]) -> list[Trial]:
    """Find the trials that ids and parameter values pick, the failed ones first."""
    ids = tuple(word for word in words if "=" not in word)
    trials = sweep.trials(**_values([word for word in words if "=" in word]))
    trials = [trial for trial in trials if trial.attempts and trial.id.startswith(ids or "")]
    return sorted(trials, key=lambda trial: trial.state != "failed")


def _print_logs(sweep: Sweep, words: list[str]) -> None:
    trials = _started(sweep, words)
    for trial in trials[:_LOGS]:
        print(trial, trial.logs(), sep="\n")
    if len(trials) > _LOGS:
        print(f"{len(trials) - _LOGS} more trials match. Name one, or give parameter values.")
    elif not trials:
        print("No such trial has started.")


def _debug(sweep: Sweep, words: list[str]) -> None:
    trials = _started(sweep, words)
    if not trials or (not words and trials[0].state != "failed"):
        raise InvalidSweep(f"'{sweep.name}' has no {'such' if words else 'failed'} trial to debug.")
    trials[0].debug()
