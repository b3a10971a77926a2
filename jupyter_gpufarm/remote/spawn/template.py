"""The template's own program: import once, then fork supervisors as the agent asks."""

from __future__ import annotations

import fcntl
import gc
import importlib
import os
import select
import signal
import socket
import sys
from typing import NoReturn

from ..trial import environment, exiting
from . import entering, memory, process_tree, supervisor, warming


def main() -> NoReturn:
    descriptor, method, *libraries = sys.argv[1:]
    control = socket.socket(fileno=int(descriptor))
    control.set_inheritable(False)
    _reset_signals()
    _die_when_closed(control, True)
    entering.forbid_core_files()
    run: entering.Run = entering.run_in_new_interpreter
    if method == "fork":
        runner = importlib.import_module("..trial.trial_main", __package__)
        runner.install_watchers()
        importlib.import_module(".rehearsal", __package__).rehearse()
        # Classes need it, and would spend 20 ms on it. But it brings `threading` and `logging`,
        # whose hooks add a tenth to each fork of a template that has nothing else.
        if libraries:
            importlib.import_module("cloudpickle")

        untouched = dict(os.environ)  # some libraries set variables at import
        if not warming.warm(libraries):
            control.set_inheritable(True)
            command = environment.python_command(
                sys.executable, "spawn.template", descriptor, "exec"
            )
            os.execve(sys.executable, command, untouched)
        exiting.forget_hooks()
        runner.prepare(has_libraries=bool(libraries))
        if libraries:
            importlib.import_module(".huge_pages", __package__).pack()
        run = runner.run
    _die_when_closed(control, False)
    memory.own_cgroup()
    gc.freeze()  # else each trial's first collection copies the whole heap
    process_tree.adopt_orphans()
    control.sendall(b"ready")
    _Server(control, run).serve()
    os._exit(0)


def _reset_signals() -> None:
    """Signals that the worker ignores or blocks would stay so in every trial."""
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _die_when_closed(control: socket.socket, wanted: bool) -> None:
    """SIGIO ends us if the worker dies while an import hangs, when nobody watches the socket."""
    fcntl.fcntl(control, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(control, fcntl.F_SETFL, os.O_ASYNC if wanted else 0)


class _Server:
    def __init__(self, control: socket.socket, run: entering.Run) -> None:
        self._control = control
        self._run = run
        self._alarm = process_tree.ChildAlarm()
        # We hold each supervisor's socket too, so the agent sees it close only after we have cleared
        # up behind a supervisor that was killed.
        self._lines: dict[int, int] = {}
        self._orphaned_lines: list[int] = []

    def serve(self) -> None:
        """Return when the agent is gone, and so is every trial."""
        poller = select.poll()
        poller.register(self._control, select.POLLIN)
        poller.register(self._alarm.fd, select.POLLIN)
        accepting = True
        while accepting or self._lines or self._orphaned_lines:
            for ready, _ in poller.poll(20 if self._orphaned_lines else None):
                if ready == self._alarm.fd:
                    self._alarm.clear()
                elif not self._accept():
                    accepting = False
                    poller.unregister(self._control)
            self._clear_up()

    def _accept(self) -> bool:
        line = supervisor.receive_socket(self._control)
        if line is None:
            return False
        try:
            pid = os.fork()
        except OSError as error:
            supervisor.tell(line, error=str(error))
            os.close(line)
            return True
        if pid == 0:
            self._become_supervisor(line)
        self._lines[pid] = line
        return True

    def _become_supervisor(self, line: int) -> NoReturn:
        try:
            self._alarm.close()
            self._control.close()
            for other in (*self._lines.values(), *self._orphaned_lines):
                os.close(other)
            supervisor.keep(line, self._run)
            os._exit(0)
        finally:
            os._exit(1)  # never back into the loop of the template

    def _clear_up(self) -> None:
        ended, _ = process_tree.reap()
        for pid in ended.keys() & self._lines.keys():
            line = self._lines.pop(pid)
            if ended[pid] == 0:
                os.close(line)
            else:
                self._orphaned_lines.append(line)
        if self._orphaned_lines:
            strays = process_tree.descendants(os.getpid(), sparing=self._lines)
            process_tree.send(strays, signal.SIGKILL)
            if not strays:
                while self._orphaned_lines:
                    os.close(self._orphaned_lines.pop())
