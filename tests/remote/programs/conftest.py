import contextlib
import dataclasses
import itertools
import os
import shutil
import sys
import textwrap

import pytest

from jupyter_gpufarm.capture.programs.program import snapshot_program
from jupyter_gpufarm.capture.request import prepare
from jupyter_gpufarm.remote.job import AttemptFolder, Job, Runtime
from jupyter_gpufarm.spec.grid.configurations import expand, read_grid
from tests.remote.bench import Attempt


class Project:
    """A user's folder, whose programs are frozen and run as real trials."""

    def __init__(self, root, bench):
        self.root, self._bench = root / "project", bench
        self._scratch = root
        self._numbers = itertools.count()
        self.runtime = Runtime(sys.executable)
        self.root.mkdir()

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path.relative_to(self.root)

    def start(self, program, params=None, *, seed=0, runtime=None, secrets=(), **options):
        grid, blobs = read_grid([params or {}]), self._scratch / "blobs"
        self.code = code = snapshot_program(program, blobs, root=self.root, grid=grid, **options)
        return self._start(code, expand(grid)[0], seed, runtime, secrets)

    def call(self, source, params=None, *, seed=0, **options):
        """Run the function `train` of `source`, which is defined as in a notebook's cell."""
        cell = {"__name__": "__main__"}
        exec(compile(textwrap.dedent(source), "<cell>", "exec"), cell)
        with contextlib.chdir(self.root):
            request = prepare(cell["train"], [params] if params else None, options, (), self.root)
            self.code = request.freeze(self._scratch / "blobs")
        attempt = self._start(self.code, request.design.configs[0], seed, None, ())
        assert attempt.outcome.error is None, attempt.log
        return attempt.log.strip()

    def _start(self, code, config, seed, runtime, secrets):
        blobs = self._scratch / "blobs"
        folder = AttemptFolder(self._scratch / f"attempt-{next(self._numbers)}")
        for path in (folder.work, folder.outputs, folder.checkpoint):
            path.mkdir(parents=True)
        for name, blob in code.files.items():
            (folder.work / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(blobs / blob.sha256, folder.work / name)
            os.utime(folder.work / name, (0, 0))  # the agent too dates them back
        payload = {name: str(blobs / blob.sha256) for name, blob in code.payload.items()}
        takes_seed = any(each.name == "seed" for each in code.signature.parameters)
        job = Job(str(folder.root), "t1", 1, config, seed, takes_seed, [], payload, code.program)
        job = dataclasses.replace(job, secrets=list(secrets))
        starting = self._bench.launcher.start(runtime or self.runtime, job)
        return Attempt(self._bench, folder, self._bench.call(starting))

    def run(self, *arguments, **options):
        attempt = self.start(*arguments, **options)
        self._bench.call(attempt.process.wait())
        return attempt

    def output(self, *arguments, **options):
        attempt = self.run(*arguments, **options)
        assert attempt.outcome.error is None, attempt.log
        return attempt.log.strip()

    def notes(self, level="warning"):
        return [note.text for note in self.code.notes if note.level == level]


@pytest.fixture
def project(tmp_path, bench):
    return Project(tmp_path, bench)
