"""Fills the `snapshot` folder of an upload: from a client's packs, and from other sweeps.

Sweeps share equal content through hard links. So each folder is whole and can be copied by itself,
and the file system frees the content when the last sweep that has it is deleted.
"""

import contextlib
import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..errors import InvalidSweep

_WORTH_SHARING = 100_000  # bytes; a smaller launch is not worth a look into every sweep
_HEADER = 32 + 8  # of each blob in a pack: its hash, and its size in big-endian order


def link_known(snapshot: Path, sizes: Mapping[str, int], others: Iterable[Path]) -> list[str]:
    """Link the blobs that `others` have into `snapshot`, and return those that are left. Blocks."""
    lacking = dict(sizes)
    snapshot.mkdir(parents=True, exist_ok=True)
    for other in others if sum(sizes.values()) >= _WORTH_SHARING else ():
        try:
            there = lacking.keys() & os.listdir(other)
        except OSError:
            continue
        for sha256 in there:
            if _link(f"{other}/{sha256}", f"{snapshot}/{sha256}", sha256):
                del lacking[sha256]
        if not lacking:
            break
    return list(lacking)


def _link(source: str, target: str, sha256: str) -> bool:
    """Link a blob, unless it is damaged or the file system has no hard links."""
    with contextlib.suppress(OSError):
        os.link(source, target, follow_symlinks=False)
        with contextlib.suppress(OSError), open(target, "rb", buffering=0) as file:
            digest = hashlib.sha256()
            while data := file.read(1 << 16):
                digest.update(data)
            if digest.hexdigest() == sha256 and not os.path.islink(target):
                return True
        os.unlink(target)
    return False


def unpack(snapshot: Path, pack: bytes) -> list[str]:
    """Write the blobs of a pack, and return their paths, which are yet to be synced. Blocks."""
    snapshot.mkdir(parents=True, exist_ok=True)
    paths, view, end = [], memoryview(pack), 0
    while end < len(pack):
        digest, start = pack[end : end + 32], end + _HEADER
        end = start + int.from_bytes(pack[end + 32 : start])
        if end > len(pack) or hashlib.sha256(view[start:end]).digest() != digest:
            raise InvalidSweep("The upload does not match its hash. Launch again.", "code")
        paths.append(path := f"{snapshot}/{digest.hex()}")
        # Never into a file that is there, since other sweeps may share it.
        with contextlib.suppress(FileExistsError), open(path, "xb") as file:
            file.write(view[start:end])
    return paths
