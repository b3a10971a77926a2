"""`%gpufarm` and `%%gpufarm`, and their tab completion, which never starts a server."""

import contextlib
import functools
import inspect
import warnings
from typing import Any

from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand
from IPython.display import display

from ..capture.functions.function_settings import offered_signature
from ..capture.programs.kinds import Cell
from ..client.display import stills
from ..client.launching import announced, submit
from ..client.sweep import Sweep, get, views
from ..errors import GpuFarmError, GpuFarmWarning, InvalidSweep, suggest
from ..owner import home_path
from ..spec.grid.configurations import axis_key
from ..spec.options.form import unquoted
from ..spec.options.option_flags import FLAGS
from ..spec.options.typed_words import read_form, words_of
from .bridge import functions

_USAGE = "`%gpufarm help` lists the commands."
_SUFFIXES = (".py", ".ipynb", ".yaml", ".yml", ".json")
_LOGS = 5
CONTROLS = ("pause", "resume", "cancel", "retry")
COMMANDS = ("run", "list", "gpus", "show", "logs", *CONTROLS, "help")
_OPTIONS = [each.flag for each in FLAGS.values()]


@magics_class
class GpuFarmMagics(Magics):
    """The magics, which `%load_ext jupyter_gpufarm` registers."""

    @no_var_expand  # IPython would take the braces of a dict value for a variable
    @line_cell_magic
    def gpufarm(self, line: str, cell: str | None = None) -> Any:
        """Launch and steer sweeps.

        %gpufarm                                   the launcher form
        %gpufarm run train lr=1e-3,1e-2 --seeds 5  a function, script, notebook or sweep file
        %%gpufarm lr=1e-3,1e-2 --seeds 3           the cell is the trial
        %gpufarm list                              all sweeps
        %gpufarm gpus                              every GPU, live
        %gpufarm show [NAME]                       a sweep, live; by default the newest
        %gpufarm logs [NAME [TRIAL | lr=1e-3]]     what trials printed
        %gpufarm pause | resume | cancel | retry NAME
        %gpufarm resume NAME --stopped             also the trials that a rule stopped
        %gpufarm resume NAME --max-gpu-hours 12    with a new budget

        `run` and the cell take the options of `gf.launch`, such as --max-gpus 8, and return the
        sweep. `lr=$rates` takes values from a variable. A script's own arguments follow `--`.
        """
        words = words_of(line)
        if cell is not None:
            return self._run(Cell(cell, self._variables), words)
        command, *words = words or ["form"]
        if command in ("form", "gpus"):
            from ..client.display.widget import gpu_monitor  # anywidget is slow to import
            from .launcher_widget import LauncherWidget

            return gpu_monitor() if command == "gpus" else LauncherWidget("form")
        if command in ("help", "--help", "-h"):
            flags = (f"{f'{flag} {value}':<22} {text}" for flag, value, _, text in FLAGS.values())
            return print(inspect.getdoc(GpuFarmMagics.gpufarm), "", *flags, sep="\n")
        if command == "list":
            return display(stills.of_list(views()), raw=True)
        if command == "run" and words:
            name = unquoted(words[0])
            return self._run(name if name.endswith(_SUFFIXES) else self._look_up(name), words[1:])
        if command == "show":
            return _sweep(words)
        if command == "logs":
            return _print_logs(_sweep(words[:1]), words[1:])
        if command == "resume" and words:
            return _resume(words)
        if command in CONTROLS and words:
            return getattr(_sweep(words), command)()
        if command in COMMANDS:
            needs = "a function or a file" if command == "run" else "the name of a sweep"
            raise InvalidSweep(f"`%gpufarm {command}` needs {needs}. {_USAGE}")
        hint = suggest(command, COMMANDS)
        raise InvalidSweep(f"There is no command '{command}'.{hint} {_USAGE}")

    @property
    def _variables(self) -> dict[str, Any]:
        assert self.shell is not None
        variables: dict[str, Any] = self.shell.user_ns
        return variables

    def _run(self, code: Any, words: list[str]) -> Sweep:
        end = words.index("--") if "--" in words else len(words)
        form = read_form(words[:end])
        self._check_missing_dollar(form.grid)
        grid, options = form.model_copy(update={"options": _literal(form.options)}).read()
        grid |= {axis_key(name): value for name, value in self._variables_in(form.grid).items()}
        options |= self._variables_in(form.options)
        return announced(*submit(code, grid, options, list(map(unquoted, words[end + 1 :]))))

    def _check_missing_dollar(self, typed: dict[str, str]) -> None:
        for name, text in typed.items():
            variable = text.removeprefix("{").removesuffix("}")
            way_out = f"To take the values of the variable, write {name}=${variable}."
            if variable != text and variable.isidentifier():
                raise InvalidSweep(f"{text} is not expanded here. {way_out}", f"grid.{name}")
            if isinstance(self._variables.get(text), list | tuple | range):
                warning = f"{name} is the text '{text}'. {way_out}"
                warnings.warn(warning, GpuFarmWarning, stacklevel=1)

    def _variables_in(self, typed: dict[str, str]) -> dict[str, Any]:
        return {name: self._look_up(text[1:]) for name, text in typed.items() if text[0] == "$"}

    def _look_up(self, dotted: str) -> Any:
        first, *rest = dotted.split(".")
        try:
            return functools.reduce(getattr, rest, self._variables[first])
        except (KeyError, AttributeError):
            raise InvalidSweep(
                f"The notebook has no '{dotted}'.{suggest(dotted, self._variables)} "
                "Run the cell that defines it.",
                "code",
            ) from None


def _literal(typed: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in typed.items() if text[0] != "$"}


def _sweep(words: list[str]) -> Sweep:
    names = [unquoted(" ".join(words))] if words else [view.name for view in views()]
    if not names:
        raise InvalidSweep("There are no sweeps yet. `%gpufarm run` launches one.")
    return get(names[0])


def _resume(words: list[str]) -> Sweep:
    rest = [word for word in words if word != "--stopped"]
    end = next((at for at, word in enumerate(rest) if word.startswith("--")), len(rest))
    form = read_form(rest[end:])
    if not end or form.grid or form.options.keys() - {"max_gpu_hours"}:
        raise InvalidSweep("Write `%gpufarm resume NAME`, and --stopped or --max-gpu-hours HOURS.")
    hours = form.options.get("max_gpu_hours")
    return _sweep(rest[:end]).resume(stopped=rest != words, max_gpu_hours=hours)


def _print_logs(sweep: Sweep, words: list[str]) -> None:
    ids = [word for word in words if "=" not in word]
    wanted, _ = read_form([word for word in words if "=" in word]).read()
    if several := [name for name, values in wanted.items() if len(values) > 1]:
        raise InvalidSweep(f"Give {several[0]} one value.")
    trials = sweep.trials(**{name: values[0] for name, values in wanted.items()})
    trials = [t for t in trials if t.attempts and (not ids or t.id.startswith(tuple(ids)))]
    for trial in sorted(trials, key=lambda trial: trial.state != "failed")[:_LOGS]:
        print(trial, trial.logs(), sep="\n")
    if len(trials) > _LOGS:
        print(f"{len(trials) - _LOGS} more trials match. Name one, or give parameter values.")
    elif not trials:
        print("No such trial has started.")


def register(shell: Any) -> None:
    shell.register_magics(GpuFarmMagics)
    shell.set_hook("complete_command", complete, re_key="%?%gpufarm")


def complete(shell: Any, event: Any) -> list[str] | None:
    """List what may come next. None leaves it to IPython, which completes file names."""
    magic, *words = event.text_until_cursor.split()
    done = words if event.text_until_cursor.endswith(" ") else words[:-1]
    if magic.startswith("%%"):
        return _OPTIONS
    if not done:
        return list(COMMANDS)
    if done[0] != "run":
        specs = home_path().glob("*/spec.json") if len(done) == 1 else ()
        return sorted(spec.parent.name for spec in specs)
    if len(done) == 1:
        names = [found.name for found in functions(shell.user_ns)]
        return [name for name in names if name.startswith(event.symbol)] or None
    parameters = []
    with contextlib.suppress(GpuFarmError):
        if callable(function := shell.user_ns.get(done[1])):
            parameters = offered_signature(function).parameters
    return [f"{each.name}=" for each in parameters if each.name != "seed"] + _OPTIONS
