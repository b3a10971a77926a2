"""Stores a returned value that is more than scalars: its arrays, its figures and its pickle."""

import base64
import tempfile
import zlib
from pathlib import Path
from shutil import copyfileobj
from typing import IO, Any

from ..job import Outcome, Result
from ..trial import figures, scalars
from ..trial.masking import Mask
from . import arrays, dumping, labels, layout, restoring
from .metrics import MOST_NAMES, Key, Metrics, name_of
from .stand_ins import StandIns

# A pickle up to this size goes into the journal, so that scalars and plain arrays need no file.
_OF_SCALARS, _OF_ARRAYS = 100_000, 2_000
_WAY_OUT = "Return plain data in its place, or save it under gf.trial().output_dir."


class Objects(Metrics):
    """Adds one returned value to an outcome, and writes its files under `outputs`."""

    def __init__(self, outcome: Outcome, outputs: Path, mask: Mask) -> None:
        super().__init__(outcome)
        self._outputs, self._mask = outputs, mask
        self._labels, self._stand_ins = labels.Labels(mask), StandIns()
        self._described: list[str] = []

    def keep(self, value: Any) -> None:
        self.add((), value)
        if type(value) is tuple and "value" in self._outcome.arrays:
            self._warn(
                "The function returned a tuple, which was stored as one array. To rank by its "
                'parts, name them: return {"loss": loss, "accuracy": accuracy}.'
            )
        try:
            self._labels.write(self._outputs)
            for member, array in self._labels.members.items() if self._described else ():
                self._stand_ins.add_stored("label", member, array)
        except Exception as error:  # without their labels, they would be lined up by position
            for name in self._described:
                del self._outcome.arrays[name]
            self._lose(f"its labels could not be written ({_words(error)})")
            return
        self.keep_pickle(value, warns=True)

    def keep_pickle(self, value: Any, warns: bool = False) -> None:
        """Without `warns`, only `result()` tells of the parts that were left out."""
        try:
            self._outcome.result = self._pickle(value, warns)
        except Exception as error:
            self._lose(f"it could not be pickled ({_words(error)})")
        if self._mask.has_found:
            self._warn("A trial returned the value of a secret. It was replaced by stars.")

    def _add(self, path: Key, value: Any) -> None:
        if arrays.library_of(value) == "dask" and _is_lazy_object(value):
            lazy, value = value, value.compute()
            self._stand_ins.replace(lazy, restoring.same, value)
            self.add(path, value)
        elif labels.is_labelled(value):
            self._add_labelled(path, value, None)
        elif type(value) in (list, tuple) and any(map(_needs_a_name, value[:MOST_NAMES])):
            self._add_parts(path, enumerate(value))
        elif figures.picture_in(value) is not None:
            self.has_objects = True
            figures.keep(value, ".".join(path) or "returned", None, str(self._outputs))
        else:
            super()._add(path, value)

    def _add_other(self, path: Key, value: Any) -> None:
        array = arrays.as_array(value)
        if array is None or not array.ndim:
            self.has_objects = True
        elif self._has_room(path):
            self._save(path, array, value)

    def _add_labelled(self, path: Key, value: Any, owner: str | None) -> None:
        """Store an object of xarray or pandas. `owner` is the name of the table that it is from."""
        kind = labels.kind_of(value)
        if kind in ("DataArray", "Dataset"):
            value.load()  # in place, so that the pickle does not compute it again
        if kind == "Dataset":
            self._labels.add_attributes("".join(f"{key}." for key in path), value.attrs)
            self._add_variables(path, value.data_vars.items())
        elif kind == "DataFrame" and labels.has_separate_columns(value):
            self._add_variables(path, value.items())
        elif kind != "Series" or owner or not self._add_row(path, value):
            own = getattr(value, "name", None) if kind != "DataFrame" else None
            path = path or ((scalars.text(own),) if isinstance(own, str) else ())
            if self._has_room(path):
                array, description = self._labels.describe(value, owner or name_of(path))
                self._save(path, array, None)
                self._labels.add(name_of(path), description)
                self._described.append(name_of(path))

    def _add_variables(self, path: Key, variables: Any) -> None:
        for key, part in variables:
            inner = (*path, *map(scalars.text, key if isinstance(key, tuple) else (key,)))
            if not part.ndim:
                self.add(inner, part)
                continue
            try:
                self._add_labelled(inner, part, name_of(path))
            except Exception as error:
                self._skip(inner, _words(error))

    def _add_row(self, path: Key, series: Any) -> bool:
        """Make metrics of a Series that has text for labels. Say whether that is all of it."""
        index = series.index
        is_text = 0 < len(index) <= MOST_NAMES and all(isinstance(key, str) for key in index)
        if not (is_text and index.is_unique):
            return False
        is_only_a_row = not path and index.name is None and not isinstance(series.name, str)
        # Where it is an array too, its items must not use up the names that other values need.
        if is_only_a_row or len(self._outcome.metrics) + len(index) <= MOST_NAMES // 2:
            self._add_parts(path, series.items())
        return is_only_a_row

    def _save(self, path: Key, array: Any, value: Any) -> None:
        name = name_of(path)
        self._outcome.arrays[name] = arrays.save(array, name, self._outputs, self._mask)
        self._stand_ins.add_stored("array", name, array, value)

    def _pickle(self, value: Any, warns: bool) -> Result:
        limit = 0 if self.has_objects else _OF_ARRAYS if self._outcome.arrays else _OF_SCALARS
        folder = str(self._outputs.parent)
        with self._draft(limit) as file:
            dumped = dumping.dump(value, file, folder, self._mask, self._stand_ins)
            for part in dumped.lost if warns else ():
                what = f"The returned '{part.name}'" if part.name else "The returned value"
                self._warn(f"{what} was not kept: {part.reason}. {_WAY_OUT}")
            if dumped.lost and not dumped.lost[0].name:
                return {"lost": dumped.lost[0].reason}
            size = file.tell() + len(dumped.classes)
            file.seek(0)
            if size <= limit:
                parts = {"value": file.read(), "classes": dumped.classes}
                return {"pickles": {name: _as_text(data) for name, data in parts.items() if data}}
            self._publish(file, dumped.classes)
        return {"in_outputs": True}

    def _draft(self, limit: int) -> IO[bytes]:
        """Open a file outside the outputs, so that they never hold half a pickle."""
        if limit:
            return tempfile.SpooledTemporaryFile(limit, dir=str(self._outputs.parent))
        return open(self._outputs.parent / "result.draft", "w+b")

    def _publish(self, file: IO[bytes], classes: bytes) -> None:
        (self._outputs / layout.OWN).mkdir(parents=True, exist_ok=True)
        if classes:
            (self._outputs / layout.PICKLES["classes"]).write_bytes(classes)
        if isinstance(file.name, str):
            Path(file.name).replace(self._outputs / layout.PICKLES["value"])
        else:
            with open(self._outputs / layout.PICKLES["value"], "wb") as target:
                copyfileobj(file, target)

    def _lose(self, reason: str) -> None:
        self._outcome.result = {"lost": reason}
        self._warn(f"The returned value was not kept whole: {reason}. {_WAY_OUT}")


def _is_lazy_object(value: Any) -> bool:
    name = type(value).__name__
    return type(value).__module__ == "dask.delayed" or name in ("Series", "DataFrame")


def _needs_a_name(item: Any) -> bool:
    """Say whether an item of a list would lose something as a row of an array."""
    return labels.is_labelled(item) or figures.picture_in(item) is not None


def _as_text(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()


def _words(error: Exception) -> str:
    return scalars.text(f"{type(error).__name__}: {error}")[:200].rstrip(".")
