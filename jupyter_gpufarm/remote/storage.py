"""Copies files to and from a sweep's `storage` with fsspec, for agents, pods and the server.

The copying runs in a helper process. That process gets the credentials in the sweep's `env` and
`secrets`, and can be killed if the store hangs. An agent keeps its helpers, since they are slow
to start. This file is also the helper's program.
"""

import asyncio
import contextlib
import itertools
import json
import os
import re
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

# ["put", path, name], ["get", name, path], ["list", folder], ["remove", name], ["check", url],
# ["size", folder], or ["free", *names], which is described at `_free`. Neighbouring steps that all
# put, get or list are done side by side. ["seal", path, name] is a put that waits for those before.
Step = list[str]
MARKER = "sweep.txt"  # written at launch; a worker that finds it sees the same storage
CHECKPOINT = re.compile(r"checkpoint-(\d+)-(\d+)\.json")  # its attempt, and its number in that
_SLOWEST = 500_000  # bytes a second
_AT_ONCE = 32  # an object store answers each request slowly, but many at a time
_SMALL, _LARGE_AT_ONCE = 4 << 20, 4  # a large file takes a block of up to 50 MB in memory
_MOST_UNTOLD = _LARGE_AT_ONCE * (50 << 20)  # the bytes that may move with no sign of progress
_KEEP_IDLE = 120.0
_Key = tuple[str, tuple[tuple[str, str], ...]]  # an interpreter and its variables


class StorageError(Exception):
    """The store refused a step, or did not answer in time."""


class _Silence(StorageError):
    """The store hangs."""


async def run(
    python: str, env: Mapping[str, str], url: str, steps: list[Step], timeout: float
) -> list[Any]:
    """Carry out `steps` under `url`, and give up after `timeout` seconds with no progress.

    A `get` gives whether the file was there.
    """
    helper = Helper(python, env)
    try:
        return await helper.run(url, steps, timeout)
    finally:
        await helper.close()


class Helpers:
    """Keeps a helper for each set of credentials, for all the attempts of a worker."""

    def __init__(self) -> None:
        self._current: dict[_Key, Helper] = {}
        self._open: set[Helper] = set()

    async def run(
        self, python: str, env: Mapping[str, str], url: str, steps: list[Step], timeout: float
    ) -> list[Any]:
        """Do as `run` does. What a used helper fails at is tried once more, by a new one.

        The used one may hold expired credentials, or may have been killed over another request.
        """
        key, may_repeat = (python, tuple(sorted(env.items()))), True
        while True:
            if is_new := key not in self._current:
                self._current[key] = Helper(python, env)
                self._open.add(self._current[key])
            helper = self._current[key]
            try:
                return await helper.run(url, steps, timeout)
            except StorageError as error:
                if self._current.get(key) is helper:
                    del self._current[key]
                if is_new or not may_repeat or isinstance(error, _Silence):
                    raise
                may_repeat = False

    async def close_idle(self) -> None:
        self._current = {k: h for k, h in self._current.items() if h.idle_for < _KEEP_IDLE}
        for helper in self._open.difference(self._current.values()):
            if helper.idle_for:
                self._open.remove(helper)
                await helper.close()

    async def close(self) -> None:
        await asyncio.gather(*(helper.close() for helper in self._open))


class Helper:
    """One helper process, which takes several requests at a time. The first one starts it."""

    def __init__(self, python: str, env: Mapping[str, str]) -> None:
        self._python, self._env = python, env
        self._requests = asyncio.Queue[bytes]()
        self._answers: dict[int, asyncio.Queue[dict[str, Any]]] = {}  # by request
        self._numbers, self._used_at = itertools.count(), time.monotonic()
        self._life: asyncio.Task[None] | None = None
        self._process: asyncio.subprocess.Process | None = None
        self._ending: str | None = None  # why it takes no more requests

    @property
    def idle_for(self) -> float:
        return 0 if self._answers else time.monotonic() - self._used_at

    async def run(self, url: str, steps: list[Step], timeout: float) -> list[Any]:
        size = sum(os.path.getsize(step[1]) for step in steps if step[0] == "put")
        timeout += min(size, _MOST_UNTOLD) / _SLOWEST
        if self._ending is not None:
            raise StorageError(self._ending)
        self._life = self._life or asyncio.create_task(self._live())
        answers = self._answers[number := next(self._numbers)] = asyncio.Queue()
        self._requests.put_nowait(json.dumps([number, url, steps]).encode() + b"\n")
        try:
            while not (answer := await asyncio.wait_for(answers.get(), timeout)):
                pass  # an empty one tells of progress
        except TimeoutError:
            self._end("it hung at other files")
            raise _Silence(f"no answer within {timeout:.0f} s") from None
        finally:
            del self._answers[number]
            self._used_at = time.monotonic()
        if "error" in answer:
            raise StorageError(answer["error"][:300])
        return list(answer["results"])

    async def close(self) -> None:
        self._end("its helper was closed")
        if self._life is not None:
            await asyncio.wait([self._life], timeout=1)  # a dead mount can delay even a kill

    def _end(self, why: str) -> None:
        """Kill the process, and fail the requests that are under way."""
        self._ending = self._ending or why
        if self._process is not None:
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()
        for answers in self._answers.values():
            answers.put_nowait({"error": self._ending})

    async def _live(self) -> None:
        pipe, env = asyncio.subprocess.PIPE, {**os.environ, **self._env}
        try:
            process = self._process = await asyncio.create_subprocess_exec(
                self._python,
                "-P",
                __file__,
                env=env,
                stdin=pipe,
                stdout=pipe,
                stderr=asyncio.subprocess.DEVNULL,
                limit=1 << 30,
            )
        except (OSError, ValueError) as error:
            self._end(f"its helper could not start: {error}")
            return
        if self._ending is not None:
            self._end(self._ending)
        assert process.stdin is not None
        assert process.stdout is not None
        writing = asyncio.create_task(self._write(process.stdin))
        try:
            async for line in process.stdout:
                with contextlib.suppress(ValueError, TypeError, KeyError):  # printed at start-up
                    number, answer = json.loads(line)
                    self._answers[number].put_nowait(answer)
            self._end(f"exit status {await process.wait()}")
        finally:
            writing.cancel()
            process.stdin.close()

    async def _write(self, to: asyncio.StreamWriter) -> None:
        while True:
            to.write(await self._requests.get())


# The rest runs in the helper.

_writing = threading.Lock()
_opener = ThreadPoolExecutor(1)  # fsspec shares a file system only within the thread that opened it
_large_turns = threading.Semaphore(_LARGE_AT_ONCE)
_only_turn = threading.Semaphore()  # for file systems such as FTP, which take one call at a time


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints is no answer
    for line in sys.stdin.buffer:
        threading.Thread(target=_answer, args=(answers, *json.loads(line))).start()
    os._exit(0)  # its owner is gone


def _answer(answers: IO[str], number: int, url: str, steps: list[Step]) -> None:
    told_at = time.monotonic()

    def tell(answer: dict[str, Any]) -> None:
        with _writing:
            print(f"\n{json.dumps([number, answer])}", file=answers, flush=True)

    def progress() -> None:
        nonlocal told_at
        if time.monotonic() - told_at > 0.5:
            told_at = time.monotonic()
            tell({})

    try:
        tell({"results": _Request(url, progress).carry_out(steps)})
    except StorageError as error:
        tell({"error": str(error)})
    except Exception as error:
        tell({"error": "".join(traceback.format_exception_only(error)).strip().splitlines()[-1]})


class _Request:
    """Carries out the steps of one request."""

    def __init__(self, url: str, progress: Callable[[], None]) -> None:
        import fsspec

        # s3fs would open only ten connections.
        s3 = fsspec.config.conf.setdefault("s3", {})
        s3.setdefault("config_kwargs", {}).setdefault("max_pool_connections", _AT_ONCE)
        self._system, root = _opener.submit(fsspec.core.url_to_fs, url).result()
        self._root, self._progress = root.rstrip("/"), progress

    def carry_out(self, steps: list[Step]) -> list[Any]:
        self._system.invalidate_cache()  # others have written there since the last request
        if not (self._system.async_impl or "file" in self._system.protocol):
            with self._turn(_only_turn):
                return list(map(self._step, steps))
        results: list[Any] = []
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            for verb, alike in itertools.groupby(steps, key=lambda step: step[0]):
                results += (pool.map if verb in ("put", "get", "list") else map)(self._step, alike)
        return results

    @contextlib.contextmanager
    def _turn(self, turns: threading.Semaphore) -> Iterator[None]:
        while not turns.acquire(timeout=1):
            self._progress()  # if those before it hang, their own time runs out
        try:
            yield
        finally:
            turns.release()

    def _step(self, step: Step) -> Any:
        self._progress()
        (verb, *names), system, root = step, self._system, self._root
        if verb == "check":
            if not system.exists(f"{system._strip_protocol(names[0])}/{MARKER}"):
                raise StorageError(
                    "what was written there at the launch cannot be seen, so it is not shared"
                )
            return True
        if verb in ("put", "seal"):
            return self._put(names[0], f"{root}/{names[1]}")
        if verb == "free":
            return _free(system, root, set(names))
        path = f"{root}/{names[0]}".rstrip("/")
        try:
            if verb == "size":
                return sum(_files(system, path).values())
            if verb == "list":
                return [name.rpartition("/")[2] for name in system.ls(path, detail=False)]
            if verb == "remove":
                system.rm(path, recursive=True)
                return True
            with (
                self._turn(_large_turns),
                system.open(path, "rb") as source,
                open(names[1], "wb") as sink,
            ):
                self._copy(source, sink)
            return True
        except FileNotFoundError:
            return []

    def _put(self, path: str, target: str) -> bool:
        if "file" in self._system.protocol:  # an object store would make the bucket
            self._system.makedirs(target.rpartition("/")[0], exist_ok=True)
        turn = (
            self._turn(_large_turns) if os.path.getsize(path) > _SMALL else contextlib.nullcontext()
        )
        with turn, open(path, "rb") as source, self._system.open(target, "wb") as sink:
            self._copy(source, sink)
        return True

    def _copy(self, source: IO[bytes], sink: IO[bytes]) -> None:
        while data := source.read(1 << 20):
            sink.write(data)
            self._progress()


def _files(system: Any, folder: str) -> dict[str, int]:
    """Give the size of each file below a folder, by its path from there."""
    found = system.find(folder, detail=True)
    return {path.removeprefix(f"{folder}/"): about["size"] or 0 for path, about in found.items()}


def _free(system: Any, root: str, names: set[str]) -> int:
    """Delete outputs and checkpoints, and return their bytes.

    A name is `<trial>/attempt-<n>/outputs`, or `<trial>/checkpoint-` for all of that trial's.
    """
    files, tops = {}, set()
    for file, size in _files(system, root).items():
        top = "/".join(file.split("/")[:3])
        if top in names or "".join(top.partition("/checkpoint-")[:2]) in names:
            files[f"{root}/{file}"] = size
            tops.add(f"{root}/{top}")
    if system.async_impl:
        # Not `rm`, which takes a bracket in a name for a pattern, and hides what S3 refuses.
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(system.rm_file, files))
    else:
        for top in tops:
            system.rm(top, recursive=True)
    return sum(files.values())


if __name__ == "__main__":
    _serve()
