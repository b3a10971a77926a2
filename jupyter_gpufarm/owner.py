"""How clients and servers find the server that owns GPUFARM_HOME."""

import dataclasses
import hashlib
import json
import os
import socket
import time
from pathlib import Path

from .version import __version__

API = "/gpufarm/api/v1"
JUPYTER_HOME = "JPY_GPUFARM_HOME"  # tells kernels which home their Jupyter server shows
STALE_AFTER = 60.0  # seconds without a sign of life, after which another server may take over
NOTIFY_VARIABLE = "GPUFARM_NOTIFY"  # Apprise URLs, which are never stored or given to workers
_SETTINGS = (
    *("GPUFARM_PROFILES", "DASK_", "CUDA_", "LD_LIBRARY_PATH", "JUPYTER_CONFIG", "AWS_"),
    *("SLURM_JOB_ID", "LSB_JOBID", "PBS_JOBID"),  # a server keeps to the allocation it began in
)


@dataclasses.dataclass(frozen=True)
class Owner:
    """A running server, as its owner file or viewer file describes it."""

    host: str
    pid: int
    socket: str  # a Unix socket in a folder that only this user can enter
    settings: str | None  # for a headless server, `settings_digest()` when it started
    epoch: int = 0

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self))


def home_path() -> Path:
    return Path(os.environ.get("GPUFARM_HOME") or "~/gpufarm").expanduser().resolve()


def owner_file(home: Path) -> Path:
    return home / ".farm" / "owner.json"


def viewer_file(home: Path) -> Path:
    """Locate the file that names this host's read-only server, for an owner on another host."""
    return owner_file(home).with_name(f"viewer-{socket.gethostname()}.json")


def read_owner(home: Path) -> Owner | None:
    return _read(owner_file(home))


def local_server(home: Path) -> Owner | None:
    """Find the server that this host should talk to. None if it is dead or long silent."""
    for file in (owner_file(home), viewer_file(home)):
        server = _read(file)
        try:
            if (
                server is not None
                and server.host == socket.gethostname()
                and abs(time.time() - file.stat().st_mtime) <= STALE_AFTER
                # Another user could have made a socket at the path that a dead server left.
                and os.stat(server.socket).st_uid == os.getuid()
            ):
                with socket.socket(socket.AF_UNIX) as probe:
                    probe.settimeout(1)
                    probe.connect(server.socket)
                return server
        except OSError:
            continue
    return None


def settings_digest() -> str:
    """Hash the part of the environment that decides where a server sends trials."""
    settings = sorted(item for item in os.environ.items() if item[0].startswith(_SETTINGS))
    return hashlib.sha256(repr((__version__, settings)).encode()).hexdigest()[:16]


def _read(file: Path) -> Owner | None:
    try:
        data = json.loads(file.read_bytes())
        return Owner(**{field.name: data[field.name] for field in dataclasses.fields(Owner)})
    except (OSError, ValueError, KeyError, TypeError):
        return None
