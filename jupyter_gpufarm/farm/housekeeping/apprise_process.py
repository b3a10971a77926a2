"""Checks Apprise URLs and sends to them, in a process of its own.

That process can be killed if a service hangs. It answers only by its exit status, since Apprise's
logs and errors can hold parts of a URL.
"""

import asyncio
import contextlib
import enum
import json
import signal
import subprocess
import sys

TIMEOUT = 60


class Status(enum.IntEnum):
    """How it went. This is the exit status of the process."""

    OK = 0
    FAILED = 1
    NOT_INSTALLED = 3
    BAD_URL = 4
    NO_ANSWER = 5


async def run(urls: str, message: dict[str, str] | None = None) -> Status:
    """Send a message, which has a `title`, a `body` and a `notify_type`. With none, only check."""
    quiet = subprocess.DEVNULL
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", __file__, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
    )
    try:
        await asyncio.wait_for(process.communicate(json.dumps([urls, message]).encode()), TIMEOUT)
    except TimeoutError:
        return Status.NO_ANSWER
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    return next((status for status in Status if status == process.returncode), Status.FAILED)


def _main() -> Status:
    signal.alarm(2 * TIMEOUT)  # in case the server is killed while a service hangs
    urls, message = json.load(sys.stdin)
    try:
        import apprise
    except ImportError:
        return Status.NOT_INSTALLED
    services = apprise.Apprise()
    is_valid = services.add(urls)
    # Saying that it is text makes Apprise escape it for the services that take HTML.
    if message and services and not services.notify(**message, body_format="text"):
        return Status.FAILED
    return Status.OK if is_valid else Status.BAD_URL


if __name__ == "__main__":
    sys.exit(_main())
