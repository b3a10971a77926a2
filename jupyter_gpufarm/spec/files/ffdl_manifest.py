"""An FfDL manifest: one shell command, which `remote.ffdl` gives FfDL's variables."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..code import Note
from .data_store import read_store
from .node import Node
from .recipe import Recipe

_MACHINE = ("cpus", "memory", "gpu_type", "storage")
_LABELS = ("description", "version")
_KEYS = ("name", "learners", "gpus", "framework", "data_stores", "evaluation_metrics")
_MPI = ("horovod", "pytorchmpi")  # the frameworks that FfDL starts with mpirun
_MODEL_FILES = "model-files"  # where FfDL's examples keep the code that is sent with a manifest
_PROGRAM = re.compile(r"[\w./-]+\.(py|sh|prototxt|lua|R|jl)")
_IN_TRIAL = re.compile(r"\$\{?(JOB_STATE|RESULT|LOG|MODEL|CHECKPOINT)_DIR\b|[\w.]")


def read(top: Node, path: Path, given: Mapping[str, Any]) -> Recipe:
    keys = top.keys("An FfDL manifest", (*_KEYS, *_MACHINE, *_LABELS))
    if "framework" not in keys:
        raise top.refuse("An FfDL manifest needs a `framework` with a `command`.")
    framework = keys["framework"].keys("framework", ("name", "version", "command"))
    if "command" not in framework:
        raise keys["framework"].refuse("framework needs a `command`.")
    command = framework["command"].text("command").replace("\\\n", " ").replace("\n", " ").strip()

    # The files follow the launcher as arguments, so that they are shipped like any command's.
    launcher = ["{@interpreter}", "-P", "-m", "jupyter_gpufarm.remote.ffdl"]
    folder = _model_folder(command, path)
    files = [os.path.join(folder, name) for name in _files(command, path.parent / folder, path)]
    recipe = Recipe("command", [*launcher, *files])
    recipe.title = keys["name"].text("name") if "name" in keys else path.stem
    recipe.places = {"code": framework["command"].place}
    recipe.exclude = _manifests(path, folder)
    gpus = _number(keys, "gpus", 0)
    recipe.options["gpus_per_trial"] = gpus
    recipe.places["gpus_per_trial"] = keys.get("gpus", top).place
    recipe.env = {"FFDL_COMMAND": command, "FFDL_GPUS": str(given.get("gpus_per_trial", gpus))}
    if folder:
        recipe.env["FFDL_MODEL"] = folder
        recipe.include.append(folder)
    if "data_stores" in keys:
        read_store(keys["data_stores"], path.parent, recipe)
    if len(password := recipe.secrets.get("FFDL_PASSWORD", "")) >= 8 and password in command:
        raise framework["command"].refuse(
            "The command holds the data store's password, and would be written down. "
            "Write $FFDL_PASSWORD in its place."
        )
    _learners(keys, framework, recipe)
    if files and files[0].endswith(".prototxt"):  # Caffe's program, which names others of its kind
        if (path.parent / files[0]).exists():
            recipe.include.append("*.prototxt")
        else:
            recipe.cannot_run = f"There is no file '{files[0]}' in {path.parent}."
    recipe.notes += _unused(keys, framework, path)
    return recipe


def _number(keys: dict[str, Node], name: str, default: int) -> float:
    if name not in keys:
        return default
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text := keys[name].text(name)):
        raise keys[name].refuse(f"{name} needs a number, not {text}.")
    return float(text)


def _learners(keys: dict[str, Node], framework: dict[str, Node], recipe: Recipe) -> None:
    """Several learners are the ranks of one trial, and a rank has one GPU."""
    learners, gpus = _number(keys, "learners", 1), recipe.options["gpus_per_trial"]
    is_mpi = "name" in framework and framework["name"].text("name").lower() in _MPI
    if learners != int(learners):
        raise keys["learners"].refuse(f"learners needs a whole number, not {learners:g}.")
    if learners <= 1 and not is_mpi:
        return
    if gpus != int(gpus):
        raise keys["gpus"].refuse(f"With several learners, gpus is a whole number, not {gpus:g}.")
    ranks = int(max(1, learners) * max(1, gpus))
    recipe.options |= {"gpus_per_trial": ranks, "launcher": "mpi" if is_mpi else "torch"}
    recipe.env["FFDL_GPUS"] = str(min(gpus, 1))
    if gpus != 1:
        text = (
            f"{learners:g} learners with {gpus:g} GPUs each run as {ranks} with one each."
            if gpus
            else "Each learner takes one GPU or CPU slot. With `gpus: 0`, pick a CPU profile."
        )
        recipe.notes.append(Note(level="info", text=text))


def _model_folder(command: str, manifest: Path) -> str:
    """The folder that the command runs in, from the manifest's: the one with more of its files."""

    def files_in(name: str) -> int:
        folder = manifest.parent / name
        return sum((folder / file).is_file() for file in _files(command, folder, manifest))

    return max("", _MODEL_FILES, key=files_in)


def _files(command: str, folder: Path, manifest: Path) -> list[str]:
    """The words of the command that are files in `folder`, or look like programs."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:  # the shell will say what is wrong with its quotes
        words = command.split()
    found, moved = [], False
    for before, word in zip(["", *words], words, strict=False):
        moved = moved or before == "cd"
        name = re.sub(r"^(-[\w-]+=)?(\$\{?MODEL_DIR\}?/)?", "", word)
        if not re.fullmatch(r"[\w.][\w./ +-]{0,200}", name) or ">" in before:
            continue
        path = folder / name
        if before == "-m" and (module := Path(name.replace(".", "/") + ".py")):
            found += [str(module)] * (folder / module).is_file()
        elif path.is_file() or (_PROGRAM.fullmatch(name) and not moved):
            found += [name] * (path != manifest)
    return list(dict.fromkeys(found))


def _manifests(path: Path, model_folder: str) -> list[str]:
    """This manifest and those near it. They hold passwords, so no `include` may ship them."""
    nested = (path.parent / model_folder).rglob("*") if model_folder else ()
    others = [
        other
        for other in [*path.parent.iterdir(), *nested]
        if other.suffix in (".yml", ".yaml") and other.is_file() and _is_manifest(other)
    ]
    names = sorted(str(each.relative_to(path.parent)) for each in {path, *others})
    return ["/" + re.sub(r"([][*?\\])", r"\\\1", name) for name in names]


def _is_manifest(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return b"data_stores" in file.read(100_000)
    except OSError:
        return False


def _unused(keys: dict[str, Node], framework: dict[str, Node], path: Path) -> list[Note]:
    names = [name for name in _MACHINE if name in keys]
    names += [f"framework.{name}" for name in ("name", "version") if name in framework]
    texts = [f"{', '.join(names)}: the profile decides the machine and its image"] * bool(names)
    if labels := [name for name in _LABELS if name in keys]:
        texts.append(f"{', '.join(labels)}: only labels")
    notes = [Note(level="info", text=f"Not used from {path.name}: {text}.") for text in texts]
    if metrics := keys.get("evaluation_metrics"):
        pairs = {key.lower(): node for key, node in metrics.pairs("evaluation_metrics").items()}
        kind, folder = (pairs.pop(key, metrics).typed or "" for key in ("type", "in"))
        if kind.lower() != "tensorboard" or not _IN_TRIAL.match(folder or ".") or pairs:
            text = (
                f"{metrics.place}: of `evaluation_metrics`, only TensorBoard files in the trial's "
                f"own folders are read, so {', '.join([f'{kind} in {folder}', *pairs])} may "
                "give nothing. Use the option `metrics` for what the command prints."
            )
            notes.append(Note(level="warning", text=text))
    return notes
