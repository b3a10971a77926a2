"""Starts trials from the agent's event loop, and decides which templates to keep."""

import asyncio
import compileall
import dataclasses
import importlib.util
import os
import tempfile
import threading
from pathlib import Path

from ..job import Job, Runtime
from ..trial import environment
from . import warming
from .template_process import TemplateProcess
from .trial_process import TrialProcess

IDLE_TEMPLATES = 3  # each holds some hundred MB if it imported PyTorch


class Launcher:
    """Owns a worker's templates and trials. They import our package from the folder `bundle`."""

    def __init__(self, bundle: Path) -> None:
        self._bundle = bundle.absolute()
        self._templates: dict[Runtime, TemplateProcess] = {}  # the last used comes last
        self._users: dict[TemplateProcess, int] = {}  # trials that run on each, or wait for it
        self._trials: set[TrialProcess] = set()
        self._closing: set[asyncio.Task[None]] = set()
        self._closed = False
        self._temporary_home: tempfile.TemporaryDirectory[str] | None = None
        self._home_lock = threading.Lock()

    async def start(self, runtime: Runtime, job: Job) -> TrialProcess:
        """Start a trial once its template is ready. If cancelled, no trial has started.

        If the worker can't start it, the outcome of the returned process says why.
        """
        runtime = _of_template(runtime)
        held: list[TemplateProcess] = []

        def hold() -> TemplateProcess:
            held.append(self._template(runtime))
            self._users[held[-1]] += 1
            return held[-1]

        try:
            await hold().ready()
        except asyncio.CancelledError:
            self._release(held)
            raise
        process = TrialProcess(job, held[0], replace=hold)
        self._trials.add(process)

        def forget(_: object) -> None:
            self._trials.discard(process)
            self._release(held)

        process.ended.add_done_callback(forget)
        if self._closed:
            process.terminate(0)
        return process

    def is_warm(self, runtime: Runtime) -> bool:
        """Say whether `start` would return without waiting."""
        template = self._templates.get(_of_template(runtime))
        return template is not None and template.is_ready

    async def close(self) -> None:
        """Kill every trial and template, and return when they are gone."""
        self._closed = True
        trials = list(self._trials)
        for process in trials:
            process.terminate(0)
        await asyncio.gather(*(process.wait() for process in trials))
        for template in list(self._users):
            self._drop(template)
        await asyncio.gather(*self._closing)
        if self._temporary_home is not None:
            await asyncio.to_thread(self._temporary_home.cleanup)

    def _template(self, runtime: Runtime) -> TemplateProcess:
        template = self._templates.pop(runtime, None)
        if template is None or not template.usable:
            template = TemplateProcess(runtime, lambda: self._prepare(runtime))
            self._users[template] = 0
        self._templates[runtime] = template
        if self._closed:
            template.refuse()
        return template

    def _release(self, held: list[TemplateProcess]) -> None:
        for template in held:
            if template in self._users:
                self._users[template] -= 1
        idle = [template for template, users in self._users.items() if not users]
        wanted = [each for each in self._templates.values() if each in idle and each.usable]
        for template in set(idle) - set(wanted[-IDLE_TEMPLATES:]):
            self._drop(template)

    def _drop(self, template: TemplateProcess) -> None:
        del self._users[template]
        self._templates = {
            key: kept for key, kept in self._templates.items() if kept is not template
        }
        closing = asyncio.create_task(template.close())
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)

    def _prepare(self, runtime: Runtime) -> dict[str, str]:
        """Return the variables of a new template. Blocks."""
        # Files that came without bytecode for this Python are compiled here, since compiling in
        # the template scatters its heap, which slows forks.
        for file in (self._bundle / "jupyter_gpufarm" / "remote").rglob("*.py"):
            if not os.path.exists(importlib.util.cache_from_source(file)):
                compileall.compile_file(file, quiet=2)
        home = environment.existing_home()
        if home is None:
            with self._home_lock:
                self._temporary_home = self._temporary_home or tempfile.TemporaryDirectory(
                    prefix="gpufarm-home-", ignore_cleanup_errors=True
                )
            home = self._temporary_home.name
        return environment.for_template(os.environ.copy(), runtime, self._bundle, home)


def _of_template(runtime: Runtime) -> Runtime:
    imports = warming.fork_safe(runtime.imports) if runtime.start_method == "fork" else ()
    return runtime if imports == runtime.imports else dataclasses.replace(runtime, imports=imports)
