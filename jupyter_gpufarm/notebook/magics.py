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
from ..client.display import outputs, stills
from ..client.launching import announced, submit
from ..client.running.call import release
from ..client.running.cells import run_cell
from ..client.sweep import Sweep, views
from ..errors import GpuFarmError, GpuFarmWarning, InvalidSweep, suggest
from ..owner import home_path
from ..spec.grid.configurations import axis_key
from ..spec.options.form import Form, unquoted
from ..spec.options.launch_options import CALL_OPTIONS
from ..spec.options.option_flags import FLAGS
from ..spec.options.typed_words import read_form, words_of
from . import sweep_commands
from .bridge import functions
from .sweep_commands import Notebook

_USAGE = "`%gpufarm help` lists the commands."
_SUFFIXES = (".py", ".ipynb", ".yaml", ".yml", ".json")
COMMANDS = ("run", "list", "gpus", "release", *sweep_commands.COMMANDS, "help")
_OPTIONS = [each.flag for each in FLAGS.values()]
_CALL_OPTIONS = ["--keep-worker", *(FLAGS[name].flag for name in CALL_OPTIONS)]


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
        %%gpufarm --run [--keep-worker TIME]       run the cell once, and get its variables back
        %gpufarm release                           give back the worker that waits for a next call
        %gpufarm list                              all sweeps
        %gpufarm gpus                              every GPU, live
        %gpufarm show [NAME]                       a sweep, live; by default the newest
        %gpufarm logs [NAME [TRIAL | lr=1e-3]]     what trials printed
        %gpufarm debug [NAME [TRIAL | lr=1e-3]]    a failed trial, here, in the debugger

        `run` and the cell take the options of `gf.launch`, such as --max-gpus 8, and return the
        sweep. `lr=$rates` takes values from a variable. A script's own arguments follow `--`.
        """
        words = words_of(line)
        if cell is not None and "--run" in words:
            return self._call(cell, [word for word in words if word != "--run"])
        if cell is not None:
            return self._run(Cell(cell, self._variables), words)
        command, *words = words or ["form"]
        if command in ("form", "gpus"):
            return outputs.Panel(command, functools.partial(_widget, command))
        if command in ("help", "--help", "-h"):
            flags = (f"{f'{flag} {value}':<22} {text}" for flag, value, _, text in FLAGS.values())
            about = inspect.getdoc(GpuFarmMagics.gpufarm)
            return print(about, "", *sweep_commands.usage(), "", *flags, sep="\n")
        if command == "list":
            return display(stills.of_list(views()), raw=True)
        if command == "release":
            return print(release())
        if command == "run" and not words:
            raise InvalidSweep(f"`%gpufarm run` needs a function or a file. {_USAGE}")
        if command == "run":
            return self._run(self._code(unquoted(words[0])), words[1:])
        if command in sweep_commands.COMMANDS:
            return sweep_commands.run(command, words, Notebook(self._read, self._code))
        hint = suggest(command, COMMANDS)
        raise InvalidSweep(f"There is no command '{command}'.{hint} {_USAGE}")

    @property
    def _variables(self) -> dict[str, Any]:
        assert self.shell is not None
        variables: dict[str, Any] = self.shell.user_ns
        return variables

    def _run(self, code: Any, words: list[str]) -> Sweep:
        end = words.index("--") if "--" in words else len(words)
        grid, options = self._read(read_form(words[:end]))
        return announced(*submit(code, grid, options, list(map(unquoted, words[end + 1 :]))))

    def _call(self, cell: str, words: list[str]) -> Any:
        __tracebackhide__ = True
        grid, options = self._read(read_form(words))
        if grid:
            raise InvalidSweep(
                "--run takes no grid. Set the values in the cell, or leave --run out for a sweep.",
                "grid",
            )
        return run_cell(cell, self._variables, options)

    def _code(self, name: str) -> Any:
        return name if name.endswith(_SUFFIXES) else self._look_up(name)

    def _read(self, form: Form) -> tuple[dict[Any, Any], dict[str, Any]]:
        self._check_missing_dollar(form.grid)
        grid, options = form.model_copy(update={"options": _literal(form.options)}).read()
        grid |= {axis_key(name): value for name, value in self._variables_in(form.grid).items()}
        return grid, options | self._variables_in(form.options)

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


def _widget(view: str) -> Any:
    from ..client.display.widget import gpu_monitor  # anywidget is slow to import
    from .launcher_widget import LauncherWidget

    return gpu_monitor() if view == "gpus" else LauncherWidget("form")


def _literal(typed: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in typed.items() if text[0] != "$"}


def register(shell: Any) -> None:
    shell.register_magics(GpuFarmMagics)
    shell.set_hook("complete_command", complete, re_key="%?%gpufarm")


def complete(shell: Any, event: Any) -> list[str] | None:
    """List what may come next. None leaves it to IPython, which completes file names."""
    magic, *words = event.text_until_cursor.split()
    done = words if event.text_until_cursor.endswith(" ") else words[:-1]
    if magic.startswith("%%"):
        return _CALL_OPTIONS if "--run" in done else [*_OPTIONS, "--run"]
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
