"""An event loop with virtual time, and a transport that drops, repeats and delays calls."""

import asyncio
import contextlib
import contextvars
import json
import random
import selectors
import time
from collections import defaultdict
from unittest import mock

from jupyter_gpufarm.remote.wire.protocol import Message, RemoteError

HOST = contextvars.ContextVar("host", default=None)  # the process that a task stands for
FAULTS = ("drop the call", "drop the answer", "repeat", "delay the call", "delay the answer")
EPOCH = 1_800_000_000.0


class _Clock(selectors.SelectSelector):
    now = 1000.0

    def select(self, timeout=None):
        assert timeout is not None, "every task waits, and none for a time"
        self.now += timeout
        return []


class Loop(asyncio.SelectorEventLoop):
    """It skips every wait and runs a thread's work at once, so a run always goes the same way."""

    def __init__(self):
        self._clock = _Clock()
        super().__init__(self._clock)
        self.errors = []
        self.jump = 0.0  # by how much the time of day is off
        self._tasks = defaultdict(dict)  # by host
        self.set_exception_handler(lambda _, context: self.errors.append(context))

    def time(self):
        return self._clock.now

    def run_in_executor(self, executor, function, *args):
        future = self.create_future()
        try:
            self.call_soon(_settle, future, future.set_result, function(*args))
        except Exception as error:
            self.call_soon(_settle, future, future.set_exception, error)
        return future

    def create_task(self, coro, *, context=None, **options):
        task = super().create_task(coro, context=context, **options)
        tasks = self._tasks[HOST.get() if context is None else context.get(HOST)]
        tasks[task] = None
        task.add_done_callback(tasks.pop)
        return task

    def spawn(self, host, work):
        context = contextvars.copy_context()
        context.run(HOST.set, host)
        return self.create_task(work, context=context)

    def kill(self, host):
        for task in list(self._tasks[host]):
            task.cancel()

    def run(self, host, work):
        with (
            mock.patch.object(time, "monotonic", self.time),
            mock.patch.object(time, "clock_gettime", lambda _: self.time()),  # noqa: PT008
            mock.patch.object(time, "time", lambda: EPOCH + self.time() + self.jump),  # noqa: PT008
        ):
            return self.run_until_complete(self.spawn(host, work))

    def finish(self):
        while hosts := [host for host, tasks in self._tasks.items() if tasks]:
            for host in hosts:
                self.kill(host)
            self.run(None, asyncio.sleep(1))
        self.close()


def _settle(future, setter, value):
    if not future.done():
        setter(value)


class Network:
    """Carries calls between addresses, and spoils the share `fault_rate` of them."""

    def __init__(self, loop):
        self.loop = loop
        self.listeners = {}  # by address, what answers there
        self.spoil(seed=0, fault_rate=0)

    def spoil(self, seed, fault_rate, longest_delay=0):
        self._random = random.Random(seed)
        self._fault_rate, self._longest_delay = fault_rate, longest_delay

    def next_fault(self):
        """Draw the fault of one call, or None, and the seconds by which it delays."""
        if self._random.random() >= self._fault_rate:
            return None, 0
        return self._random.choice(FAULTS), self._longest_delay * self._random.random() ** 2

    def peer(self, address, connection_args):
        return Peer(self, address)

    async def deliver(self, address, message, delay=0.0):
        await asyncio.sleep(0.001 + delay)
        if address not in self.listeners:
            raise ConnectionError("Nobody listens there.")
        answering = self.loop.spawn(address, self.listeners[address](_as_sent(message)))
        await asyncio.wait([answering])
        if answering.cancelled():
            raise ConnectionError("It died.")
        return _as_sent(answering.result())


class Peer:
    """In place of `transport.Peer`. A call goes on when its caller has stopped waiting."""

    def __init__(self, network, address):
        self._network, self._address = network, address
        self._closed = network.loop.create_future()

    async def call(self, message, timeout):
        if not self._closed.done():
            exchange = self._network.loop.spawn("network", self._exchange(message))
            exchange.add_done_callback(self._check)
            first = asyncio.FIRST_COMPLETED
            await asyncio.wait([exchange, self._closed], timeout=timeout, return_when=first)
            if exchange.done() and not self._closed.done():
                return exchange.result()
        raise ConnectionError("The connection was closed.")

    async def ask_dask(self, operation, fields, timeout):
        return {"result": ""}  # the relay is there from the start

    def close(self):
        _settle(self._closed, self._closed.set_result, None)

    async def _exchange(self, message):
        network = self._network
        fault, seconds = network.next_fault()
        if fault == "drop the call":
            raise ConnectionError(fault)
        if fault == "repeat":
            network.loop.create_task(self._repeat(message, seconds))
        delay = seconds * (fault == "delay the call")
        answer = await network.deliver(self._address, message, delay)
        if fault == "drop the answer":
            raise ConnectionError(fault)
        await asyncio.sleep(0.001 + seconds * (fault == "delay the answer"))
        return answer

    async def _repeat(self, message, seconds):
        with contextlib.suppress(ConnectionError, RemoteError):
            await self._network.deliver(self._address, message, seconds)

    def _check(self, exchange):
        error = None if exchange.cancelled() else exchange.exception()
        if error and not isinstance(error, ConnectionError | RemoteError):
            self._network.loop.errors.append(error)


def _as_sent(message):
    return Message(json.loads(json.dumps(message.body)), message.data)
