"""Lists and opens the outputs of one attempt."""

from pathlib import Path
from typing import IO, Any

from ...remote.results import layout

PRUNED = "deleted by prune(), which keeps only metrics, curves and logs"


class OutputFiles:
    """The outputs that the server's answer `where` locates: in the sweep's folder or at a URL."""

    def __init__(self, where: dict[str, Any]) -> None:
        self._where = where

    def listed(self) -> dict[str, Path | str]:
        """Return each file's path or URL by its name, without the files that only we read."""
        found: dict[str, Path | str]
        if self._where["url"] is None:
            found = {name: Path(path) for name, path in self._where["files"].items()}
        else:
            system, root = self._store()
            system.invalidate_cache()
            locate = Path if "file" in system.protocol else system.unstrip_protocol
            paths = sorted(system.find(root))
            found = {path.removeprefix(f"{root}/"): locate(path) for path in paths}
        return {name: place for name, place in found.items() if not name.startswith(layout.OWN)}

    def open(self, name: str) -> IO[bytes]:
        if self._where["url"] is not None:
            # Not fsspec.open, which would take a bracket in the path for a pattern.
            system, root = self._store()
            opened: IO[bytes] = system.open(f"{root}/{name}", "rb")
            return opened
        if name not in self._where["files"]:
            raise FileNotFoundError(f"{name} is not among its outputs")
        return open(self._where["files"][name], "rb")

    def array(self, name: str) -> Any:
        from numpy.lib.format import read_array

        with self.open(name) as stream:
            return read_array(stream, allow_pickle=False)

    def labels(self) -> dict[str, Any]:
        """Return the members of the file of labels. A trial with only plain arrays has none."""
        import numpy as np

        try:
            stream = self.open(layout.LABELS)
        except FileNotFoundError:
            return {}
        with stream, np.load(stream, allow_pickle=False) as members:
            return dict(members)

    def _store(self) -> tuple[Any, str]:
        import fsspec

        system, root = fsspec.core.url_to_fs(self._where["url"], **self._where["options"])
        return system, root
