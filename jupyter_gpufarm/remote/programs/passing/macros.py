"""Fills in the placeholders of a command for one trial."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from ...job import AttemptFolder, Job, Refusal
from . import texts

FOLDERS = ("output_dir", "checkpoint_dir", "work_dir")
INSIDE = (*FOLDERS, "trial", "interpreter")  # and `env:NAME`
_PREFIXES = {"args_no_hyphens": "", "args_append_hydra": "+", "args_override_hydra": "++"}
WHOLE = (
    "args",
    "args_no_equals",
    "args_no_boolean_flags",
    "args_json",
    "args_json_file",
    *_PREFIXES,
)


class Macros:
    """Turns the pieces of an argument, as `spec.code` describes them, into text."""

    def __init__(self, job: Job, params: dict[str, Any], seed_in_args: bool) -> None:
        self._folder = folder = AttemptFolder(Path(job.folder))
        self._params = {**params, "seed": job.seed}
        self._args = self._params if seed_in_args else params
        self._values = {
            "output_dir": folder.outputs,
            "checkpoint_dir": folder.checkpoint,
            "work_dir": folder.work,
            "trial": job.trial,
            "interpreter": sys.executable,
        }

    def arguments(self, pieces: list[Any]) -> list[str]:
        match pieces:
            case [{"macro": name}] if name in WHOLE:
                return self._all_parameters(name)
        return [self.text(pieces)]

    def text(self, pieces: list[Any]) -> str:
        return "".join(map(self._piece, pieces))

    def _piece(self, piece: Any) -> str:
        if isinstance(piece, str):
            return piece
        if "param" in piece:
            return texts.neutral(self._params[piece["param"]])
        if piece["macro"] in self._values:
            return str(self._values[piece["macro"]])
        name = piece["macro"].removeprefix("env:")
        if name not in os.environ:
            raise Refusal(
                f"The command uses the variable {name}, which is not set on the worker. "
                "Pass it with env= or secrets=."
            )
        return os.environ[name]

    def _all_parameters(self, macro: str) -> list[str]:
        """Expand a macro such as {@args}. Write values as Python prints them, as W&B does."""
        items = self._args.items()
        if macro in _PREFIXES:
            write = str if macro == "args_no_hyphens" else texts.hydra
            return [f"{_PREFIXES[macro]}{name}={write(value)}" for name, value in items]
        if macro == "args_no_equals":
            return [word for name, value in items for word in (f"--{name}", str(value))]
        if macro == "args_no_boolean_flags":
            kept = [(name, value) for name, value in items if value is not False]
            return [f"--{name}" if value is True else f"--{name}={value}" for name, value in kept]
        if macro == "args_json":
            return [json.dumps(self._args)]
        if macro == "args_json_file":
            path = self._folder.root / "args.json"
            path.write_text(json.dumps(self._args))
            return [str(path)]
        return [f"--{name}={value}" for name, value in items]
