"""A real agent and real trials, in a cgroup whose files are stand-ins."""

import asyncio
import contextlib
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest

from jupyter_gpufarm.remote.agent import memory_guard
from jupyter_gpufarm.remote.agent.agent import Agent
from jupyter_gpufarm.remote.spawn import memory

from ..bench import CHECKOUT, until

MIB, GIB = 2**20, 2**30
NO_LIMIT_IN_V1 = 9223372036854771712
HOLD = """
    import os, pathlib, signal, time
    def train(folder, name, mib, forks=0, maps=0):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        held = b"x" * (mib << 20)
        if maps:
            import mmap
            with open("data", "wb+") as file:
                file.write(bytes(maps << 20))
                file.flush()
                pages = mmap.mmap(file.fileno(), 0)
            pages.find(b"x", 0)
            os.remove("data")
        for _ in range(forks):
            if not os.fork():
                time.sleep(600)
        pathlib.Path(folder, name).touch()
        while not pathlib.Path(folder, "go").exists():
            time.sleep(0.01)
"""


def write(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_name("next").write_text(f"{text}\n")
        path.with_name("next").replace(path)


@pytest.fixture(autouse=True)
def _no_swap(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_MEMINFO", tmp_path / "meminfo")


class Worker:
    """An agent under a limit of 1 GiB. Its trials' memory is counted at each read of the cgroup."""

    def __init__(self, bench, root):
        self.others = 0  # the bytes of other programs
        self._bench, self._root, self._names = bench, root, []
        write(root, {"cgroup/memory.events": "", "cgroup/memory.max": GIB})
        (root / "agent").mkdir()
        (root / "agent/bundle").symlink_to(CHECKOUT)
        self._agent = bench.call(self._install())

    async def _install(self):
        dask = SimpleNamespace(name="w", address="here", state=SimpleNamespace(nthreads=1))
        return Agent(self._root / "agent", dask)

    def count(self):
        used = self.others
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error, OSError):
                if Path(process.cwd()).is_relative_to(self._root / "agent"):
                    status = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
                    used += int((status.partition("Pss_Anon:")[2] or "0").split()[0]) << 10
        stat = f"active_anon {used}\nactive_file {max(0, GIB - used)}"
        write(self._root, {"cgroup/memory.stat": stat})

    def start(self, name, **params):
        job = self._bench.job(HOLD)
        payload = {part: Path(path).name for part, path in job.payload.items()}
        self._bench.call(self._agent.missing(sweep="s", pack=name, blobs=list(payload.values())))
        for path in map(Path, job.payload.values()):
            data = path.read_bytes()
            piece = {"sha256": path.name, "offset": 0, "size": len(data), "last": True}
            self._bench.call(self._agent.put(pieces=[piece], data=data))
        unset = "python program metric versions_of timeout storage checkpoint launcher"
        order = {
            **dict.fromkeys(unset.split()),
            "key": name,
            "sweep": "s",
            "revision": 1,
            "code_from": 1,
            "worker": "w",
            "node": 0,
            "pack": name,
            "trial": name,
            "attempt": 1,
            "payload": payload,
            "params": {"folder": str(self._root), "name": name, **params},
            "seed": 0,
            "pass_seed": False,
            "start_method": "fork",
            "stall_after": 600,
            "devices": [name],
            "use_gpus": False,
            "gpu_share": 1,
            "cpu_share": 1,
            "files": {},
            "env": {},
            "imports": [],
            "pip": [],
            "secrets": [],
        }
        self._bench.call(self._agent.starts(starts=[order]))
        self._names.append(name)
        until(lambda: (self._root / name).exists() or name in self.ended())

    def ended(self):
        batch = self._bench.call(self._agent.take(after=0, attended=True, starts=[], at_work=["s"]))
        return {event["key"]: event for event in batch["events"] if event["type"] == "ended"}

    def finish(self):
        (self._root / "go").touch()
        until(lambda: len(self.ended()) == len(self._names))
        return {name: event["outcome"] for name, event in self.ended().items()}

    def close(self):
        self._bench.call(self._close())

    async def _close(self):
        closing = asyncio.create_task(self._agent.teardown(None))
        while not (await asyncio.wait([closing], timeout=0.01))[0]:
            self._agent._outbox.drop(self._agent._outbox.newest)


@pytest.fixture
def worker(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "own_cgroup", lambda: tmp_path / "cgroup/memory.events")
    worker, read = Worker(bench, tmp_path), memory.Cgroup.usage
    # A count from a moment ago may include a trial that is gone, and so get its neighbour ended.
    monkeypatch.setattr(memory.Cgroup, "usage", lambda cgroup: worker.count() or read(cgroup))
    yield worker
    worker.close()


def test_the_largest_trial_fails_and_its_neighbours_finish(worker, tmp_path):
    is_disk = b"tmpfs" not in subprocess.check_output(["stat", "-fc%T", tmp_path])
    worker.start("large", mib=300)
    worker.start("forked", mib=150, forks=3)
    worker.start("mapped", mib=20, maps=350 * is_disk)
    assert not worker.ended()  # though the page cache fills the limit
    worker.others = 350 * MIB
    worker.start("last", mib=100)
    ended = until(worker.ended)["large"]
    assert ended["cause"] == "out of memory"
    assert ended["error"].startswith("The trial was ended as the worker ran out of memory")
    assert 300 <= int(ended["error"].split("it used ")[1].split(" MiB")[0]) < 350
    for words in ("the limit is 1.0 GiB", "Other trials and programs", "a profile with more"):
        assert words in ended["error"]
    assert worker.finish() == {
        "large": "failed",
        "forked": "done",
        "mapped": "done",
        "last": "done",
    }


def test_a_trial_is_not_ended_for_the_memory_of_other_programs(worker, monkeypatch):
    looks, measure = [], memory_guard._sizes
    monkeypatch.setattr(memory_guard, "_sizes", lambda found: looks.append(1) or measure(found))
    worker.others = 950 * MIB
    worker.start("small", mib=20)
    looks.clear()
    until(lambda: len(looks) >= 3)
    assert worker.finish() == {"small": "done"}


def test_no_neighbour_is_ended_while_the_largest_gives_its_memory_back(monkeypatch):
    # A dying process shows no memory in /proc, but its cgroup is charged until that is freed.
    large, small = Mock(is_computing=True), Mock(is_computing=True)
    sizes = {large: 700 * MIB, small: 300 * MIB}
    large.stop.side_effect = lambda *_, **__: sizes.update({large: 0})
    monkeypatch.setattr(memory_guard, "_sizes", lambda _: sizes)
    readings = [memory.Usage(GIB, used, GIB - used) for used in [1000 * MIB] * 8 + [300 * MIB]]
    cgroup = Mock(**{"usage.side_effect": [*readings, EOFError]})
    monkeypatch.setattr(memory, "limited_cgroups", lambda: [cgroup])
    with pytest.raises(EOFError):
        asyncio.run(memory_guard.watch([large, small]))
    assert (large.stop.call_count, small.stop.call_count) == (1, 0)


def test_with_no_limit_nothing_watches(tmp_path, monkeypatch):
    write(tmp_path, {"memory.events": "", "memory.max": "max", "memory.stat": "active_anon 1"})
    monkeypatch.setattr(memory, "own_cgroup", lambda: tmp_path / "memory.events")
    with pytest.raises(StopIteration):  # it returns without ever waiting
        memory_guard.watch([]).send(None)


V1 = "memory.oom_control", "memory.limit_in_bytes", NO_LIMIT_IN_V1, "active_anon 0\ntotal_"
V2 = "memory.events", "memory.max", "max", ""


@pytest.mark.parametrize(("counter", "name", "unlimited", "prefix"), [V1, V2], ids=["v1", "v2"])
def test_slurms_limit_is_found_on_the_job(tmp_path, counter, name, unlimited, prefix):
    limits = {"slurm": unlimited, "slurm/job_7": 4 * GIB, "slurm/job_7/step_0/task_0": unlimited}
    for folder, limit in limits.items():
        write(tmp_path / folder, {counter: "", name: limit, "memory.stat": "active_anon 1"})
    stat = f"{prefix}active_anon {GIB}\nunevictable {GIB}\ninactive_file {2 * GIB}"
    write(tmp_path / "slurm/job_7", {"memory.stat": stat})
    own = tmp_path / "slurm/job_7/step_0/task_0" / counter
    assert [cgroup.usage() for cgroup in memory.limited_cgroups(own)] == [
        (4 * GIB, 2 * GIB, 2 * GIB)
    ]
    assert memory.limit(own) == 4 * GIB


@pytest.mark.parametrize(
    ("files", "room"),
    [
        ({"memory.max": GIB, "memory.swap.max": 0}, 0),
        ({"memory.max": GIB, "memory.swap.max": "max"}, 4 * GIB),
        ({"memory.max": GIB, "memory.swap.max": 3 * GIB, "memory.swap.current": GIB}, 2 * GIB),
        ({"memory.limit_in_bytes": GIB, "memory.memsw.limit_in_bytes": GIB}, 0),
        ({"memory.limit_in_bytes": GIB, "memory.memsw.limit_in_bytes": 2 * GIB}, GIB),
    ],
)
def test_swap_that_the_cgroup_may_use_counts_as_room(tmp_path, files, room):
    write(tmp_path, {"meminfo": f"SwapFree: {4 * MIB} kB", "memory.stat": f"active_anon {GIB}"})
    write(tmp_path, files)
    assert memory.Cgroup(tmp_path).usage().room == room


def test_a_cgroup_or_a_process_that_is_gone_has_no_figures(tmp_path):
    assert memory.Cgroup(tmp_path / "gone").usage() is None
    assert memory.held_by(sys.maxsize) == 0
