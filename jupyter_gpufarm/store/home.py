"""GPUFARM_HOME: the sweep folders, and under `.farm` what the owner keeps for itself."""

import json
import os
import shutil
import time
import uuid
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from ..errors import Conflict, InvalidSweep, NotFound, suggest
from ..spec.code import Code
from ..spec.options.launch_options import is_sweep_name
from ..spec.sweep_spec import SweepSpec
from .durable_writes import replace_text, sync
from .sweep_folder import SweepFolder

_STALE_UPLOAD = 24 * 3600


class Home:
    """Creates, lists and deletes sweep folders, uploads and the records of clusters."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._uploads = path / ".farm" / "uploads"
        self._clusters = path / ".farm" / "clusters"
        self._trash = path / ".farm" / "trash"

    def names(self, known: Container[str] = ()) -> list[str]:
        """List the sweeps. The folders of `known` ones are not checked again."""
        return [name for name in os.listdir(self.path) if name in known or self.has(name)]

    def has(self, name: str) -> bool:
        return is_sweep_name(name) and (self.path / name / "spec.json").is_file()

    def folder(self, name: str) -> SweepFolder:
        if not self.has(name):
            raise NotFound(
                f"There is no sweep '{name}' in {self.path}.{suggest(name, self.names())} "
                "gf.sweeps() lists them."
            )
        return SweepFolder(self.path / name)

    def free_name(self, stem: str) -> str:
        taken = set(os.listdir(self.path))
        numbers = [name.removeprefix(f"{stem}-") for name in taken if name.startswith(f"{stem}-")]
        return f"{stem}-{max((int(n) for n in numbers if n.isdecimal()), default=0) + 1}"

    def snapshots(self) -> Iterator[Path]:
        """Yield the places where sweeps keep their blobs. Not all of them need exist."""
        for name in filter(is_sweep_name, os.listdir(self.path)):
            yield self.path / name / "snapshot"

    def snapshot_of(self, upload: str) -> Path:
        return self._uploads / upload / "snapshot"

    def upload(self, upload: str, sha256: str) -> Path:
        return self.snapshot_of(upload) / sha256

    def create(self, spec: SweepSpec, upload: str) -> SweepFolder:
        """Turn an upload into a sweep, in one rename."""
        self._check_upload(upload, spec.code.blobs())
        draft, target = self._uploads / upload, self.path / spec.name
        if target.exists():
            raise Conflict(f"{target} exists and is not a sweep. Pick another name.", "name")
        (draft / "snapshot").mkdir(parents=True, exist_ok=True)
        sync(draft / "snapshot")
        replace_text(draft / "spec.json", spec.model_dump_json(indent=1))
        draft.rename(target)
        sync(self.path)
        return SweepFolder(target)

    def add_blobs(self, folder: SweepFolder, code: Code, upload: str) -> None:
        """Move what a revision has uploaded into its sweep's folder, and put that on the disk."""
        sizes = code.blobs().items()
        lacking = {sha256: size for sha256, size in sizes if not folder.blob(sha256).is_file()}
        self._check_upload(upload, lacking)
        for sha256 in lacking:
            folder.blob(sha256).parent.mkdir(exist_ok=True)
            shutil.move(self.upload(upload, sha256), folder.blob(sha256))
        if lacking:
            sync(folder.path / "snapshot")

    def _check_upload(self, upload: str, sizes: dict[str, int]) -> None:
        snapshot = str(self.snapshot_of(upload))
        for sha256, size in sizes.items():
            if not os.path.isfile(blob := f"{snapshot}/{sha256}") or os.stat(blob).st_size != size:
                raise InvalidSweep(f"Part {sha256} of the code was not uploaded.", "code")

    def discard_upload(self, upload: str) -> None:
        shutil.rmtree(self._uploads / upload, ignore_errors=True)

    def discard(self, name: str) -> None:
        """Make a sweep disappear at once. `tidy` frees its space."""
        try:
            self._trash.mkdir(exist_ok=True)
            (self.path / name).rename(self._trash / uuid.uuid4().hex)
        except OSError:  # a rename may need space, and a full disk is a common reason to delete
            (self.path / name / "spec.json").unlink()
            shutil.rmtree(self.path / name)

    def tidy(self) -> None:
        for path in self._trash.glob("*"):
            shutil.rmtree(path, ignore_errors=True)
        for path in self._uploads.glob("*"):
            if time.time() - path.stat().st_mtime > _STALE_UPLOAD:
                shutil.rmtree(path, ignore_errors=True)

    def clusters(self) -> list[Path]:
        """List the records of the clusters that this home started and has not yet seen stop."""
        return sorted(self._clusters.glob("[!.]*.json"))

    def record_cluster(self, key: str, record: dict[str, Any]) -> None:
        self._clusters.mkdir(exist_ok=True)
        replace_text(self._clusters / f"{key}.json", json.dumps(record), 0o600)

    def forget_cluster(self, key: str) -> None:
        (self._clusters / f"{key}.json").unlink(missing_ok=True)
