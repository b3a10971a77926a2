"""The template's program: imports the libraries once, then forks supervisors as the agent asks."""

import fcntl
import gc
import importlib
import os
import resource
import select
import signal
import socket
import sys
from typing import NoReturn

from ..trial import environment, exiting, trial_main
from . import entering, huge_pages, memory, process_tree, rehearsal, supervisor, warming


def main() -> NoReturn:
    descriptor, method, *libraries = sys.argv[1:]
    control = socket.socket(fileno=int(descriptor))
    control.set_inheritable(False)
    _reset_signals()
    _die_when_closed(control, True)
    # Forbid core dumps, which would be kept as outputs, with their gigabytes and secrets.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    run: entering.Run = entering.run_in_new_interpreter
    if method == "fork":
        trial_main.install_watchers()
        rehearsal.rehearse()
        # A trial with captured classes would spend 20 ms on this import. But it brings `threading`
        # and `logging`, whose hooks add a tenth to each fork of a template without libraries.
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
        trial_main.prepare(has_libraries=bool(libraries))
        if libraries:
            huge_pages.pack()
        run = trial_main.run
    _die_when_closed(control, False)
    memory.own_cgroup()
    gc.freeze()  # else each trial's first collection copies the whole heap
    process_tree.adopt_orphans()
    control.sendall(b"ready")
    _Server(control, run).serve()
    os._exit(0)


def _reset_signals() -> None:
    """Restore the signals that the worker ignores or blocks, which every trial would inherit."""
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _die_when_closed(control: socket.socket, wanted: bool) -> None:
    """Have SIGIO end us if the worker dies while an import hangs and we can't watch the socket."""
    fcntl.fcntl(control, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(control, fcntl.F_SETFL, os.O_ASYNC if wanted else 0)


class _Server:
    """Forks a supervisor for each socket that the agent sends, and clears up if one is killed."""

    def __init__(self, control: socket.socket, run: entering.Run) -> None:
        self._control = control
        self._run = run
        # Readable once a child has ended. `child_signals` won't do: libraries have native threads.
        self._alarm, self._alarm_input = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(self._alarm_input, warn_on_full_buffer=False)
        # We hold each supervisor's socket too, so that the agent sees it close only after we have
        # cleared up behind a supervisor that was killed.
        self._lines: dict[int, int] = {}
        self._orphaned_lines: list[int] = []

    def serve(self) -> None:
        """Return when the agent is gone, and so is every trial."""
        poller = select.poll()
        poller.register(self._control, select.POLLIN)
        poller.register(self._alarm, select.POLLIN)
        accepting = True
        while accepting or self._lines or self._orphaned_lines:
            for ready, _ in poller.poll(20 if self._orphaned_lines else None):
                if ready == self._alarm:
                    os.read(self._alarm, 65536)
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
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            self._control.close()
            alarm = self._alarm, self._alarm_input
            for other in (*alarm, *self._lines.values(), *self._orphaned_lines):
                os.close(other)
            supervisor.serve(line, self._run)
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
