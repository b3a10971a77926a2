"""Finds each output a name that the home's file system accepts.

A worker's disk may allow what the home's does not: longer names, other characters, or two names
that differ only in case. Such a file gets a substitute, which depends on its name alone. So the
folder itself says where a file went, also to a later server.
"""

import errno
import hashlib
import os
import re
from pathlib import Path, PurePosixPath

from .trial_folder import is_inside

# What file systems answer to a name that they refuse. SMB shares use the last three.
_REFUSALS = {
    *(errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ, errno.EEXIST, errno.EISDIR, errno.ENOTDIR),
    *(errno.ENOENT, errno.EACCES, errno.EPERM),
}
_KEPT = 60  # characters of the name's end, which has its suffix


def substitute(name: str) -> str:
    """Make a name that any file system takes: `a/b:c.pt` becomes `<8 hex digits>-a_b_c.pt`."""
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:8]
    return f"{digest}-{re.sub(r'[^A-Za-z0-9.-]', '_', name[-_KEPT:])}".rstrip(".")


def stored_name(folder: Path, name: str) -> str:
    """Tell under which name an output is in `folder`."""
    other = substitute(name)
    return other if os.path.lexists(folder / other) else name


class OutputNames:
    """Places the outputs of one attempt in the folder where they are assembled."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listed: dict[Path, set[str]] = {}  # by folder, its entries as they are spelled

    def place(self, name: str, is_first_piece: bool) -> str:
        """Tell under which name to store a piece. The first piece also creates the file."""
        found = stored_name(self._folder, name) if is_inside(name) else substitute(name)
        if found != name or not is_first_piece:
            return found
        self._folder.mkdir(parents=True, exist_ok=True)  # if this fails, no name is to blame
        try:
            self._create(PurePosixPath(name).parts)
        except UnicodeError:
            return substitute(name)
        except OSError as error:
            if error.errno not in _REFUSALS:
                raise
            return substitute(name)
        return name

    def _create(self, parts: tuple[str, ...]) -> None:
        path = self._folder
        for depth, part in enumerate(parts, 1):
            entries, path = self._listed.setdefault(path, set()), path / part
            if part not in entries and os.path.lexists(path):
                entries.update(os.listdir(path.parent))
                if part not in entries:
                    raise FileExistsError(errno.EEXIST, "It exists in another spelling")
            if depth < len(parts):
                path.mkdir(exist_ok=True)
            else:
                os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666))
            entries.add(part)
