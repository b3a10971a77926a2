"""GPUs that are only files, seen through the real pynvml and the library in nvml.c."""

import json
import os
import subprocess
import uuid
from pathlib import Path

from tests.programs import require

MODEL = "Stand-in GPU"
IDLE = {
    "utilization": 0,  # percent
    "memory_used": 0,  # bytes
    "memory_total": 16 * 2**30,
    "power": 10,  # watts
    "power_limit": 70,
    "temperature": 35,
    "processes": [],  # the pids of those that compute, or "pid:MiB"
    "graphics": [],  # and of those that draw
    "mps_clients": [],
}
FIELDS = {*IDLE, "uuid", "name", "lost", "compute_mode"}


class StandInGpus:
    """`count` GPUs, for any process that is started with `env`.

    Each field is the text file `<folder>/<index>/<field>`, read anew at every NVML call. In place
    of a value it may name the error that the call fails with, such as NotSupported or Unknown.
    """

    def __init__(self, folder: Path | str, count: int):
        self.folder = Path(folder).resolve()
        self.uuids = [self._uuid("GPU", index) for index in range(count)]
        _write(self.folder, count=count, driver="580.0")
        for index, name in enumerate(self.uuids):
            _write(self.folder / str(index), **IDLE, uuid=name, name=MODEL, lost=False, slices=0)
        self.env = {"LD_LIBRARY_PATH": str(self._compile().parent)}

    def set(self, index: int, **fields: object) -> None:
        """Change a GPU: `set(0, utilization=87, power="NotSupported")`, `set(1, lost=True)`."""
        if unknown := fields.keys() - FIELDS:
            raise TypeError(f"A stand-in GPU has {sorted(FIELDS)}, not {sorted(unknown)}.")
        _write(self.folder / str(index), **fields)

    def model(self) -> None:
        """Take memory and utilization from what trials do with `modelled_gpu.Context`."""
        for index, name in enumerate(self.uuids):
            (self.folder / str(index) / "contexts").mkdir()
            (self.folder / name).symlink_to(str(index))

    def fail(self, index: int, error: str) -> None:
        """Make every reading of a GPU fail. `set(index, **IDLE)` mends it."""
        self.set(index, **dict.fromkeys(IDLE, error))

    def break_driver(self, error: str = "LibRmVersionMismatch") -> None:
        """Make NVML fail to start, in processes that have not started it yet."""
        _write(self.folder, driver=error)

    def split(self, index: int, slices: int) -> list[str]:
        """Turn MIG on and return the slices' UUIDs. Like real ones, they report only memory."""
        uuids = [self._uuid("MIG", f"{index}/{slot}") for slot in range(slices)]
        for slot, name in enumerate(uuids):
            _write(
                self.folder / str(index) / f"mig{slot}",
                uuid=name,
                name=f"{MODEL} MIG slice",
                memory_used=0,
                memory_total=IDLE["memory_total"] // slices,
                processes=[],
            )
        _write(self.folder / str(index), slices=slices)
        return uuids

    def set_slice(self, index: int, slot: int, **fields: object) -> None:
        _write(self.folder / str(index) / f"mig{slot}", **fields)

    def _uuid(self, kind: str, key: object) -> str:
        return f"{kind}-{uuid.uuid5(uuid.NAMESPACE_OID, f'{self.folder}/{key}')}"

    def _compile(self) -> Path:
        library = self.folder / "lib" / "libnvidia-ml.so.1"
        library.parent.mkdir(exist_ok=True)
        folder = f"-DFOLDER={json.dumps(str(self.folder), ensure_ascii=False)}"
        source = Path(__file__).with_name("nvml.c")
        command = [require("cc"), "-shared", "-fPIC", "-Wall", folder, "-o", library, source]
        subprocess.run(command, check=True)
        return library


def _write(folder: Path, **fields: object) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for field, value in fields.items():
        values = value if isinstance(value, list | tuple) else [value]
        text = " ".join(str(int(item) if isinstance(item, bool) else item) for item in values)
        staged = folder / f".{field}"
        staged.write_text(f"{text}\n")
        os.replace(staged, folder / field)
