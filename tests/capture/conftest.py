"""A kernel that freezes and a worker that loads, with no folder and no process in common."""

import itertools
import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

import jupyter_gpufarm
from jupyter_gpufarm.errors import InvalidSweep
from jupyter_gpufarm.spec.code import Code

PACKAGE = Path(jupyter_gpufarm.__file__).parent
ROLES = [sys.executable, "-P", str(Path(__file__).with_name("roles.py"))]


class TrialFailed(Exception):
    pass


class Side:
    """Processes that find our package in `root`."""

    def __init__(self, root, *preload):
        self.env = {**os.environ, "PYTHONPATH": str(root), "OMP_NUM_THREADS": "1"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.template = subprocess.Popen([*ROLES, *preload], env=self.env, **pipes)

    def ask(self, role, cwd, home, answer, env=None, **arguments):
        """With `env`, in a new interpreter."""
        places = {"cwd": str(cwd), "home": str(home), "answer": str(answer)}
        request = json.dumps({"role": role, "arguments": arguments, **places})
        if env is None:
            print(request, file=self.template.stdin, flush=True)
            self.template.stdout.readline()
        else:
            subprocess.run([*ROLES, "--once"], input=request, text=True, env=self.env | env)
        log = Path(f"{answer}.log").read_text()
        worked, result = pickle.loads(answer.read_bytes()) if answer.exists() else (False, "died")
        if not worked:
            raise TrialFailed(f"{result}\n{log}")
        return result


@pytest.fixture(scope="session")
def sides(tmp_path_factory):
    yield from start_sides(tmp_path_factory, "torch")


def start_sides(tmp_path_factory, *libraries):
    bundle = tmp_path_factory.mktemp("bundle") / PACKAGE.name
    shutil.copytree(PACKAGE / "remote", bundle / "remote")
    shutil.copy(PACKAGE / "__init__.py", bundle)
    shutil.copy(PACKAGE / "version.py", bundle)
    both = (
        Side(PACKAGE.parent, *libraries, "IPython", "jupyter_gpufarm.capture.functions.snapshot"),
        Side(bundle.parent, *libraries, "cloudpickle"),
    )
    yield both
    for side in both:
        side.template.communicate()


class Lab:
    def __init__(self, root, sides):
        self.root = root
        self.home = root / "home"
        self.cwd = self.home / "project"
        self.staging = root / "staging"
        self._kernel, self._worker = sides
        self._numbers = itertools.count()
        self.cwd.mkdir(parents=True)

    def write(self, files):
        for name, text in files.items():
            (self.cwd / name).parent.mkdir(parents=True, exist_ok=True)
            (self.cwd / name).write_text(dedent(text))

    def freeze(self, *cells, launch="train", **options):
        """Run cells in a new kernel, then launch. `launch` is `code` or `code; option=...`."""
        answer = self.root / f"answer{next(self._numbers)}"
        options |= {"cells": list(map(dedent, cells)), "staging": str(self.staging)}
        result = self._kernel.ask("kernel", self.cwd, self.home, answer, launch=launch, **options)
        if "refusal" in result:
            raise InvalidSweep(result["refusal"], result["field"])
        return Code(**result)

    def script(self, name, text, *arguments):
        """Run a script that calls `launch(function)`."""
        preamble = f"""\
            import pathlib
            from jupyter_gpufarm.capture.functions.snapshot import snapshot
            def launch(code):
                print(snapshot(code, pathlib.Path({str(self.staging)!r})).model_dump_json())
            """
        self.write({name: dedent(preamble) + dedent(text)})
        env = self._kernel.env | {"HOME": str(self.home)}
        command = [sys.executable, name, *arguments]
        output = subprocess.check_output(command, cwd=self.cwd, env=env, text=True)
        return Code.model_validate_json(output.splitlines()[-1])

    def run(self, code, call="f()", gpus=0, env=None, prepare="", shares_home=False):
        """Load on a worker, while the user's home is gone, and evaluate `call`."""
        trial = self.root / f"trial{next(self._numbers)}"
        work = trial / "work"
        work.mkdir(parents=True)
        for name, blob in code.files.items():
            (work / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.staging / blob.sha256, work / name)
        payload = {name: str(self.staging / blob.sha256) for name, blob in code.payload.items()}
        arguments = {"payload": payload, "scratch": str(trial), "gpus": gpus, "call": call}
        arguments["prepare"] = prepare
        hidden = self.home if shares_home else self.home.rename(self.root / "hidden")
        try:
            return self._worker.ask("worker", work, trial, trial / "answer", env, **arguments)
        finally:
            hidden.rename(self.home)


@pytest.fixture
def lab(tmp_path, sides):
    return Lab(tmp_path, sides)


def warnings_of(code):
    return [note.text for note in code.notes if note.level == "warning"]


def infos_of(code):
    return " ".join(note.text for note in code.notes if note.level == "info")
