"""The real farm, relay and agents in one thread. Dask, the gateway and trial processes stand in."""

import asyncio
import contextlib
import itertools
import os
import socket
import tempfile
import uuid
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from jupyter_gpufarm.backends.base import ClusterGone, Endpoint
from jupyter_gpufarm.core import messages as m
from jupyter_gpufarm.farm.cluster import cluster_records, controller, relay_link
from jupyter_gpufarm.farm.farm import Farm
from jupyter_gpufarm.farm.sweeps.open_sweep import OpenSweep
from jupyter_gpufarm.owner import Owner
from jupyter_gpufarm.remote.agent import agent, packages
from jupyter_gpufarm.remote.gpu import devices
from jupyter_gpufarm.remote.job import AttemptFolder, Outcome
from jupyter_gpufarm.remote.relay import relay, worker_proxy
from jupyter_gpufarm.remote.spawn import process_tree
from jupyter_gpufarm.remote.wire import bundle
from jupyter_gpufarm.store.home import Home
from jupyter_gpufarm.store.journal import Journal
from jupyter_gpufarm.store.lease import Lease
from tests import specs

from .in_memory import HOST, Loop, Network

GPUS_PER_WORKER = 2
PROFILE = specs.profile(
    gpus_per_worker=GPUS_PER_WORKER,
    max_gpus=4,
    linger=2,
    orphan_after=10,
    keep_results=3600,
    max_losses=1000,
)


class Process:
    """A trial that prints its `x`, runs for that many seconds, and returns it."""

    def __init__(self, world, job):
        self.job, self.worker = job, HOST.get()
        self._world, self._killed = world, asyncio.Event()
        AttemptFolder(Path(job.folder)).log.write_text(f"x is {job.params['x']}\n")
        world.processes.append(self)
        self.ended = asyncio.create_task(self._run())

    async def _run(self):
        try:
            await asyncio.wait_for(self._killed.wait(), self.job.params["x"])
            await asyncio.sleep(0.3)  # it holds its GPU while it dies
            return Outcome("killed", signal=9)
        except TimeoutError:
            self._world.finished.append(self)
            return Outcome(metrics={"y": self.job.params["x"]}, used_cuda=True)
        finally:
            self._world.processes.remove(self)

    def terminate(self, grace):
        self._killed.set()

    def pids(self, among=None):
        return []

    async def wait(self):
        return await asyncio.shield(self.ended)


class Cluster:
    """A Dask scheduler with the relay in it, its workers, and its service of Dask Gateway."""

    def __init__(self, world, address):
        self.address, self.count, self._world = address, 0, world
        self.workers, self.plugins, self.connection_args = {}, {}, {}
        self.transition_log, self.transition_counter = [], 0
        self.services, self.gateway = {"gateway": self}, self
        self.waiter = SimpleNamespace(task=None, interrupt=lambda: asyncio.sleep(0))

    def rpc(self, address):
        return None

    async def run(self):
        self.relay = relay.Relay(self, b"")
        self._world.network.listeners[self.address] = self.relay.answer
        while True:
            await asyncio.sleep(1)
            if len(self.workers) < self.count:
                address = f"worker-{next(self._world.numbers)}"
                await self._world.loop.spawn(address, self._start_worker(address))
                self.relay.add_worker(self, address)

    async def _start_worker(self, address):
        state = SimpleNamespace(nthreads=1)
        worker = SimpleNamespace(name=address, address=address, state=state, nanny=None)
        worker.processing = ()
        (root := self._world.folder / address).mkdir()
        self._world.network.listeners[address] = agent.Agent(root, worker).answer
        self.workers[address] = worker

    def close_worker(self, address):
        del self.workers[address], self._world.network.listeners[address]
        self._world.loop.kill(address)
        self.relay.remove_worker(self, address)

    async def shutdown(self):
        for address in list(self.workers):
            self.close_worker(address)
        del self._world.clusters[self.address]
        self._world.network.listeners.pop(self.address, None)
        self._world.loop.kill(self.address)


class World:
    """It is also the farm's backend, and each agent's launcher."""

    def __init__(self):
        self._stack = contextlib.ExitStack()
        self.folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        self.home = Home(self.folder / "home")
        self.loop = Loop()
        self.network = Network(self.loop)
        self.numbers = itertools.count()
        self.clusters, self.processes, self.finished = {}, [], []
        self.started = Counter()  # how often each attempt got a process
        self.problems = []
        self.farm = None
        for owner, name, value in [
            (relay_link, "Peer", self.network.peer),
            (worker_proxy, "Peer", self.network.peer),
            (worker_proxy.WorkerProxy, "_boot", lambda *_: asyncio.sleep(0, "")),
            (bundle, "boot_call", lambda *_: {}),
            (controller, "backend_for", lambda _: self),
            (cluster_records, "backend_for", lambda _: self),
            (agent, "Launcher", lambda _: self),
            (packages.Packages, "versions", lambda *_: asyncio.sleep(0)),
            (devices, "discover", _gpus),
            (devices, "sample", lambda _: devices.Reading()),
            (process_tree, "everyone", list),
            (uuid, "uuid4", lambda: uuid.UUID(int=next(self.numbers) << 80)),
            (os, "fsync", lambda _: None),
            (os, "fdatasync", lambda _: None),
        ]:
            self._stack.enter_context(mock.patch.object(owner, name, value))

    def finish(self):
        with self._stack:
            self.loop.finish()
            if self.farm is not None:
                self._lease.release()

    def wait(self, seconds):
        self.loop.run(None, asyncio.sleep(seconds))

    def start_server(self):
        self._lease = Lease.acquire(
            self.home.path, Owner(socket.gethostname(), os.getpid(), "", None)
        )
        self.farm = Farm(self.home, {}, self._lease)
        self.loop.run("server", self.farm.start())

    def stop_server(self, crash):
        if not crash:
            self.loop.run("server", self.farm.close())
        self.loop.kill("server")
        self.wait(0.001)
        self._lease.release()
        self.farm = None

    def launch(self, name, seconds, **options):
        async def launch():
            spec = specs.spec(name, {"x": seconds}, **options)
            folder = self.home.create(spec.model_copy(update={"profile": PROFILE}), name)
            self.farm.open(OpenSweep(folder.load(), folder))
            self.farm.runner.tell(m.Control(name, "resume"))

        self.loop.run("server", launch())

    def control(self, name, verb):
        async def control():
            self.farm.open(await self.farm.entry(name))
            self.farm.runner.tell(m.Control(name, verb))

        self.loop.run("server", control())

    def records(self, name, kind):
        found = Journal(self.home.path / name / "journal").read()
        return [record for record in found if record["type"] == kind]

    # The backend

    async def submit(self):
        cluster = Cluster(self, f"cluster-{next(self.numbers)}")
        self.clusters[cluster.address] = cluster
        self.loop.spawn(cluster.address, cluster.run())
        return {"id": cluster.address}

    async def locate(self, handle):
        if handle["id"] not in self.clusters:
            raise ClusterGone("It has stopped.")
        return Endpoint(handle["id"], {})

    async def scale(self, handle, workers):
        if cluster := self.clusters.get(handle["id"]):
            cluster.count = workers

    async def stop(self, handle):
        if cluster := self.clusters.get(handle["id"]):
            await cluster.shutdown()

    async def close(self):
        pass

    # The launcher

    def is_warm(self, runtime):
        return True

    async def start(self, runtime, job):
        attempt = job.trial, job.attempt
        self.started[attempt] += 1
        written = [r for name in self.home.names() for r in self.records(name, "start")]
        if attempt not in [(record["trial"], record["attempt"]) for record in written]:
            self.problems.append(f"{attempt} started before the journal had it")
        for device in job.devices:
            there = [p.job for p in self.processes if device in p.job.devices]
            if sum(each.gpu_share for each in [job, *there]) > 1:
                self.problems.append(f"{device} is overbooked")
        return Process(self, job)


def _gpus():
    names = [f"{HOST.get()}-gpu-{n}" for n in range(GPUS_PER_WORKER)]
    return [devices.Device(name, name, "Stand-in") for name in names]
