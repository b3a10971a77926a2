"""The real farm, relay and agents in one thread. Dask, the gateway and trial processes stand in."""

import asyncio
import contextlib
import errno
import hashlib
import itertools
import os
import shutil
import socket
import tempfile
import uuid
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from jupyter_gpufarm.backends.base import ClusterGone, Endpoint
from jupyter_gpufarm.core.engine import Engine
from jupyter_gpufarm.core.scheduling.pool import Pool, Worker
from jupyter_gpufarm.farm import profiles
from jupyter_gpufarm.farm.cluster import cluster_records, controller, relay_link
from jupyter_gpufarm.farm.commands import Commands
from jupyter_gpufarm.farm.farm import Farm
from jupyter_gpufarm.owner import Owner
from jupyter_gpufarm.remote import storage
from jupyter_gpufarm.remote.agent import agent, packages
from jupyter_gpufarm.remote.gpu import cuda_driver, devices, nvml
from jupyter_gpufarm.remote.job import AttemptFolder, Outcome
from jupyter_gpufarm.remote.relay import relay, worker_proxy
from jupyter_gpufarm.remote.spawn import memory, process_tree
from jupyter_gpufarm.remote.wire import bundle
from jupyter_gpufarm.spec.code import Blob
from jupyter_gpufarm.spec.grid.configurations import read_grid
from jupyter_gpufarm.spec.sweep_spec import ControlRequest, LaunchRequest, RevisionRequest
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
LINES = 4
# A run makes thousands of small files, which is quickest in memory. A container has little there.
SCRATCH = "/dev/shm" if shutil.disk_usage("/dev/shm").free > 4 << 30 else None


def whole_log(x):
    return "".join(f"line {line} of {x}\n" for line in range(LINES))


def code_of(job):
    file = AttemptFolder(Path(job.folder)).work / "code"
    return int(file.read_text()) if file.exists() else 1


class Process:
    """A trial that prints for `x` seconds, copies its shipped file to an output and returns `x`.

    It fails at once if `World.fault` gives an error. With `World.saves`, it resumes after the
    last line that it has printed.
    """

    def __init__(self, world, name, job):
        self.name, self.job, self.worker = name, job, HOST.get()
        self._world, self._killed = world, asyncio.Event()
        self._began = world.loop.time()
        world.processes.append(self)
        self.ended = asyncio.create_task(self._run())
        self.ended.add_done_callback(self._leave)

    def _leave(self, _):
        self._world.processes.remove(self)
        gpus = len(self.job.devices) * self.job.gpu_share
        self._world.gpu_seconds[self.name] += (self._world.loop.time() - self._began) * gpus

    async def _run(self):
        folder, x = AttemptFolder(Path(self.job.folder)), self.job.params["x"]
        if error := self._world.fault(self.job):
            await asyncio.sleep(0.05)
            return Outcome(error, cause=error)
        state = folder.checkpoint / "lines"
        first = len(state.read_text()) if state.exists() else 0
        for number, line in list(enumerate(whole_log(x).splitlines(keepends=True)))[first:]:
            with open(folder.log, "a") as log:
                log.write(line)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._killed.wait(), x / LINES)
                await asyncio.sleep(0.3)  # it holds its GPU while it dies
                return Outcome("killed", signal=9)
            if self._world.saves:
                state.write_text("." * (number + 1))
        for name in ["copy", *map(str, range(self._world.more_outputs.get(self.name, 0)))]:
            (folder.outputs / name).write_bytes((folder.work / "data").read_bytes())
        return Outcome(metrics={"y": x, "first": first}, used_cuda=True, duration=x)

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
            await asyncio.sleep(self._world.boot_seconds)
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

    def has_dismissed(self, address):
        leaving = self.relay.valid_workers_downscaling(self, list(self.workers.values()))
        return any(worker.address == address for worker in leaving)

    def close_worker(self, address):
        del self.workers[address], self._world.network.listeners[address]
        self._world.loop.kill(address)
        self.relay.remove_worker(self, address)

    def freeze(self, address):
        self._world.network.listeners[address] = lambda _: asyncio.sleep(1e9)

    async def remove_worker(self, address, stimulus_id):
        self.close_worker(address)

    async def shutdown(self):
        for address in list(self.workers):
            self.close_worker(address)
        del self._world.clusters[self.address]
        self._world.network.listeners.pop(self.address, None)
        self._world.loop.kill(self.address)


class World:
    """One home, its server and its clusters. It stands in for the backend and the launchers too."""

    def __init__(self, **settings):
        self.profile = PROFILE.model_copy(update=settings)
        self.fault, self.saves = lambda job: None, False  # see `Process`
        self.more_outputs = {}  # by sweep, how many further copies its trials leave
        self.storing_seconds = 0  # that `storage` takes for a trial's result
        self.boot_seconds = 1  # of a worker
        self.gpu_seconds = Counter()  # that the processes of each sweep have had
        self._stack = contextlib.ExitStack()
        self.folder = Path(
            self._stack.enter_context(tempfile.TemporaryDirectory(dir=SCRATCH))
        ).resolve()
        self.home = Home(self.folder / "home")
        self.loop = Loop()
        self.network = Network(self.loop)
        self.numbers = itertools.count()
        self.clusters, self.processes = {}, []
        self.started = Counter()  # how often each attempt got a process
        self.ran_code = {}  # the revision whose code each attempt found in its folder
        self.ran_on = {}  # the worker of each attempt, unless that was already on its way out
        self.problems = []
        self.farm = None
        self.is_disk_full = False
        self._synced = {}  # by final path, the size of each file at its last `fsync`
        self._lent = defaultdict(set)  # by sweep, the trials in the loans that were read so far
        self._in_engine = False
        for owner, name, value in [
            (relay_link, "Peer", self.network.peer),
            (worker_proxy, "Peer", self.network.peer),
            (worker_proxy.WorkerProxy, "_boot", lambda *_: asyncio.sleep(0, "")),
            (bundle, "boot_call", lambda *_: {}),
            (controller, "backend_for", lambda _: self),
            (cluster_records, "backend_for", lambda _: self),
            (profiles, "backend_for", lambda _: self),
            (agent, "Launcher", lambda _: self),
            (packages.Packages, "versions", lambda *_: asyncio.sleep(0)),
            (devices, "discover", _gpus),
            (devices, "sample", lambda _: devices.Reading()),
            (devices, "lost_on_host", set),
            (nvml, "cards", list),
            (cuda_driver, "ask", lambda _: cuda_driver.Answer()),
            (process_tree, "everyone", list),
            (memory, "own_cgroup", lambda: None),
            (uuid, "uuid4", lambda: uuid.UUID(int=next(self.numbers) << 80)),
            (os, "fsync", self._fsync),
            (storage.Helper, "run", self._store),
        ]:
            self._stack.enter_context(mock.patch.object(owner, name, value))
        self._watch_pools()

    def _fsync(self, descriptor):
        if self.is_disk_full:
            raise OSError(errno.ENOSPC, "No space left on device")
        path = os.readlink(f"/proc/self/fd/{descriptor}")
        self._synced[path.replace(".part", "")] = os.fstat(descriptor).st_size

    async def _store(self, url, steps, timeout):
        """In place of the helper process, for a `storage` that is a folder."""
        request = storage._Request(url, lambda: None)
        if steps and any(step[-1].endswith("result.json") and step[0] == "seal" for step in steps):
            await asyncio.sleep(self.storing_seconds)
        return list(map(request._step, steps))

    def _watch_pools(self):
        """Count it as a problem if a pool or a worker is assigned to outside `Engine`."""

        def allowing(method):
            def call(*args):
                self._in_engine = True
                try:
                    return method(*args)
                finally:
                    self._in_engine = False

            return call

        def assign(owner, name, value):
            if not self._in_engine:
                self.problems.append(f"{type(owner).__name__}.{name} was set outside the engine")
            object.__setattr__(owner, name, value)

        for name in ("handle", "add_pool", "open"):
            self._stack.enter_context(
                mock.patch.object(Engine, name, allowing(getattr(Engine, name)))
            )
        for owner in (Pool, Worker):
            self._stack.enter_context(mock.patch.object(owner, "__setattr__", assign))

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
        settings = self.profile.model_dump(exclude={"name"}, exclude_unset=True)
        self.farm = Farm(self.home, {PROFILE.name: settings}, self._lease)
        self.loop.run("server", self.farm.start())

    def stop_server(self, crash):
        if not crash:
            self.loop.run("server", self.farm.close())
        self.loop.kill("server")
        for each in list(self.farm.runner.controllers.values()):  # its sockets die with it
            self.loop.run("server", each.close())
        self.wait(0.001)
        self._lease.release()
        self.farm = None
        if crash:  # as at a power cut, the trials' files lose what was not synced
            for path in filter(Path.is_file, self.home.path.glob("*/trials/**/*")):
                os.truncate(path, self._synced.get(str(path).replace(".part", ""), 0))

    def launch(self, name, seconds, secrets=None, **options):
        """Launch a sweep with one trial for each of `seconds`. It ships its name as a file."""
        blob = Blob(sha256=hashlib.sha256(name.encode()).hexdigest(), size=len(name))
        request = LaunchRequest(
            code=specs.CODE.model_copy(update={"kind": "script", "files": {"data": blob}}),
            upload=uuid.uuid4().hex,
            grid=read_grid({"x": seconds}),
            options={"name": name, "secrets": list(secrets or ()), **options},
            secrets=secrets or {},
        )
        path = self.home.upload(request.upload, blob.sha256)
        path.parent.mkdir(parents=True)
        path.write_text(name)
        self._lent[name].clear()
        self.loop.run("server", Commands(self.farm).launch(request))

    def control(self, name, verb, **request):
        self.loop.run("server", Commands(self.farm).control(name, verb, ControlRequest(**request)))

    def extend(self, name, **grid):
        request = ControlRequest(grid=read_grid(grid))
        self.loop.run("server", Commands(self.farm).extend(name, request))

    def revise(self, name, new_code=True, **options):
        """Retry with a new revision. New code ships its number as the file `code`."""
        revisions = self.loop.run("server", self.farm.entry(name)).sweep.revisions
        code, upload, text = revisions[-1].code, uuid.uuid4().hex, str(len(revisions) + 1)
        if new_code:
            blob = Blob(sha256=hashlib.sha256(text.encode()).hexdigest(), size=len(text))
            self.home.upload(upload, blob.sha256).parent.mkdir(parents=True)
            self.home.upload(upload, blob.sha256).write_text(text)
            changes = {"files": code.files | {"code": blob}, "program": {"args": [text]}}
            code = code.model_copy(update={**changes, "digest": text})
        revision = RevisionRequest(code=code, upload=upload, after=len(revisions), options=options)
        self.control(name, "retry", revision=revision)

    def view(self, name):
        async def look():
            return self.farm.view(await self.farm.entry(name))

        return self.loop.run("server", look())

    @property
    def workers(self):
        return [address for cluster in self.clusters.values() for address in cluster.workers]

    def lose_worker(self, address):
        async def close(cluster):
            cluster.close_worker(address)

        (cluster,) = (each for each in self.clusters.values() if address in each.workers)
        self.loop.run(cluster.address, close(cluster))

    def records(self, name, kind):
        found = Journal(self.home.path / name / "journal").read()
        return [record for record in found if record["type"] == kind]

    # The backend

    async def resolve(self):
        return self.profile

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
        name = (AttemptFolder(Path(job.folder)).work / "data").read_text()
        attempt = name, job.trial, job.attempt
        self.started[attempt] += 1
        self.ran_code[attempt] = code_of(job)
        if not any(cluster.has_dismissed(HOST.get()) for cluster in self.clusters.values()):
            self.ran_on[attempt] = HOST.get()
        if not self._is_journalled(name, job):
            self.problems.append(f"{attempt} started before the journal had it")
        held = [(name, job), *((process.name, process.job) for process in self.processes)]
        # Trials of one sweep with "auto" book their GPU once between them.
        booked = {(n, *j.devices) if j.is_auto else id(j): j for n, j in held}.values()
        if sum(len(each.devices) * each.gpu_share for each in booked) > self.profile.max_gpus:
            self.problems.append("max_gpus is passed")
        for device in job.devices:
            if sum(each.gpu_share for each in booked if device in each.devices) > 1:
                self.problems.append(f"{device} is overbooked")
        return Process(self, name, job)

    def _is_journalled(self, name, job):
        """Tell whether the attempt has its record, or its trial was lent to the relay."""
        trial, lent = job.trial.partition("-canary")[0], self._lent[name]
        if trial not in lent:  # a loan stays in the journal, which is slow to read
            lent.update(*(record["trials"] for record in self.records(name, "lend")))
        return trial in lent or any(
            (start["trial"], start["attempt"]) == (job.trial, job.attempt)
            for start in self.records(name, "start")
        )


def _gpus():
    names = [f"{HOST.get()}-gpu-{n}" for n in range(GPUS_PER_WORKER)]
    return [devices.Device(name, name, "Stand-in") for name in names]
