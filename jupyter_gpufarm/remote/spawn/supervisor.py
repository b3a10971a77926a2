"""The supervisor's program: forks one trial at a time, and ends all that the trial leaves behind.

It runs no user code, so it can answer whatever the trial does, and is fit for the next trial. The
agent starts a trial by sending that trial's socket, and ends it by sending a grace period in
seconds. The supervisor sends lines of JSON: its pid once, and then a `ProcessEnd` for each trial.
"""

import json
import math
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from typing import Unpack

from . import entering, memory, process_tree
from .exit_reasons import ProcessEnd

# Slurm and container runtimes signal every process. The trial may use that to save its state.
_NOT_FOR_US = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2}
_KILLED, _SIG_SETMASK = -signal.SIGKILL, int(signal.SIG_SETMASK)
_set_signal_mask = sys.modules["_signal"].pthread_sigmask  # without the enums of `signal`
_ONE_DESCRIPTOR = socket.CMSG_LEN(4)


def serve(line: int, run: entering.Run) -> None:
    """Run trials until the agent closes the socket `line`."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _NOT_FOR_US)
    os.setsid()
    process_tree.adopt_orphans()
    agent, supervisor = socket.socket(fileno=line), os.getpid()
    alarm, counter = process_tree.child_signals(), memory.open_counter()
    own = [alarm] if counter is None else [alarm, counter]
    poller = select.poll()
    poller.register(alarm, select.POLLIN)
    poller.register(line, select.POLLIN)
    _say(line, b"%d" % supervisor)
    while True:  # Python 3.11 specializes no function whose loop has a condition
        if (trial_line := receive_socket(agent)) is None:
            return
        _say(trial_line, b"")  # tells the agent that the trial may have begun to run
        before = memory.read_counter(counter)
        try:
            trial = os.fork()
        except OSError as error:
            tell(line, error=str(error))
            os.close(trial_line)
            continue
        if trial == 0:
            for descriptor in (agent.detach(), *own):
                os.close(descriptor)
            process_tree.die_with(supervisor)
            os.setpgid(0, 0)  # code that signals its own group must not hit us
            _set_signal_mask(_SIG_SETMASK, ())
            entering.enter(trial_line, run)
        os.close(trial_line)
        status = _watch(poller, line, alarm, trial)
        if status == _KILLED and (kills := memory.oom_kills(before)) is not None:
            oom = memory.oom_kills(memory.read_counter(counter)) != kills
            tell(line, status=status, oom=oom, limit=memory.limit())
        else:
            _say(line, b'{"status": %d}' % status)


def receive_socket(agent: socket.socket) -> int | None:
    """Return the next socket that the agent sends, or None if the agent is gone."""
    try:
        while True:  # skip any grace period that came too late for the last trial
            data, passed, _, _ = agent.recvmsg(256, _ONE_DESCRIPTOR)
            if passed or not data:
                return int.from_bytes(passed[0][2], sys.byteorder) if passed else None
    except ConnectionError:
        return None


def tell(line: int, **message: Unpack[ProcessEnd]) -> None:
    _say(line, json.dumps(message).encode())


def _say(line: int, text: bytes) -> None:
    try:
        os.write(line, text + b"\n")
    except OSError:  # if the agent is gone, the next read says so
        return


def _watch(poller: select.poll, line: int, alarm: int, trial: int) -> int:
    """Return the exit code of the trial, once it and all that it started have ended."""
    status: int | None = None
    kill_at = math.inf
    while True:
        wait = kill_at - time.monotonic()
        if status is not None or wait <= 0:
            process_tree.send(process_tree.descendants(os.getpid()), signal.SIGKILL)
            wait = 0.05  # and again, for any that were being forked meanwhile
        for ready, _ in poller.poll(min(wait, 3600) * 1000):
            if ready == alarm:
                os.read(alarm, 256)
            elif (grace := _read_grace(line)) is None:
                poller.unregister(line)
                kill_at = 0
            else:
                if kill_at == math.inf:
                    process_tree.send(process_tree.descendants(os.getpid()), signal.SIGTERM)
                kill_at = min(kill_at, time.monotonic() + grace)
        ended, any_left = process_tree.reap()
        status = ended.get(trial) if status is None else status
        if status is not None and not any_left:
            return status


def _read_grace(line: int) -> float | None:
    """Return the shortest grace period that the agent has sent, or None if the agent is gone."""
    with suppress(OSError):
        return min(map(float, os.read(line, 65536).split()), default=None)
    return None
