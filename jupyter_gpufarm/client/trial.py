"""One trial of a sweep, as `Sweep.trials` gives it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..remote import values
from .connection import Connection


class Trial:
    """A trial as it stood when it was asked for. `logs` and `outputs` are read when called."""

    def __init__(
        self, view: dict[str, Any], connection: Connection, sweep: str, find: Callable[[str], Any]
    ) -> None:
        self.id: str = view["id"]
        self.params: dict[str, Any] = {k: values.decode(v, find) for k, v in view["params"].items()}
        self.seed: int = view["seed"]
        self.state: str = view["state"]
        self.metrics: dict[str, Any] = {k: values.decode(v) for k, v in view["metrics"].items()}
        self.attempts: int = view["attempts"]
        self.error: str | None = view["error"]
        self._connection = connection
        self._route = f"{sweep}/trials/{self.id}"

    def logs(self) -> str:
        """What it printed, with its traceback if it failed."""
        return self._connection.read(f"{self._route}/logs").decode(errors="replace")

    def outputs(self) -> dict[str, Path | str]:
        """The files that it left, by name: paths, or URLs where they are in a remote `storage`."""
        where = self._connection.get(f"{self._route}/outputs")
        if where["url"] is None:
            return {name: Path(path) for name, path in where["files"].items()}
        import fsspec

        system, root = fsspec.core.url_to_fs(where["url"], **where["options"])
        system.invalidate_cache()
        locate = Path if "file" in system.protocol else system.unstrip_protocol
        return {path.removeprefix(f"{root}/"): locate(path) for path in sorted(system.find(root))}

    def debug(self) -> None:
        """Run its frozen code here, with its values and seed, into the debugger at an error."""
        from .debugging import debug

        debug(self._connection, self._route.removesuffix(f"/trials/{self.id}"), self.id)

    def __repr__(self) -> str:
        params = "".join(f" {name}={value!r}" for name, value in self.params.items())
        return f"<Trial {self.id}{params} seed={self.seed}: {self.state}>"
