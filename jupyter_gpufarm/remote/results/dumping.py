"""Pickles an object in a trial, so that a process with no GPU and none of its code can load it.

There are two pickles. The value's names the user's classes, and `restoring` looks for them in the
caller's process. The second has their code, for a caller that lacks them.
"""

import ctypes
import dataclasses
import functools
import importlib
import io
import marshal
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType
from typing import IO, Any

from .. import reviving
from ..trial import scalars
from ..trial.masking import Mask
from . import arrays, labels, restoring
from .cell_variables import LARGEST_LAZY, CellVariables, is_too_large
from .fingerprints import fingerprint
from .stand_ins import StandIns

LARGEST_CLASSES = 20_000_000  # bytes; a method may read a variable that holds a whole data set
_DEEPEST = 5
_MOST_PARTS = 1000
_MAIN = ("__main__", "__mp_main__")
_OF_FUNCTIONS = (
    "__name__",
    "__qualname__",
    "__module__",
    "__doc__",
    "__dict__",
    "__defaults__",
    "__kwdefaults__",
    "__annotations__",
)
_CACHED = type(functools.cache(len))
_LAZY = ("Array", "Delayed", "DelayedLeaf", "Scalar", "Series", "DataFrame")

try:
    _cloudpickle: Any = importlib.import_module("cloudpickle")
except ImportError:  # then the user's classes and functions are stored only by name
    _cloudpickle = None


@dataclasses.dataclass
class Dumped:
    """What `dump` leaves to its caller."""

    classes: bytes  # the second pickle; empty if there is none
    lost: list[restoring.NotKept]  # the parts that were left out; the whole has no name


def dump(
    value: Any, file: IO[bytes], folder: str, mask: Mask, stand_ins: StandIns | None = None
) -> Dumped:
    """Pickle `value` into `file`, less the parts that can't be. `folder` has the user's modules."""
    if isinstance(value, CellVariables):
        # The notebook can import the user's modules, since they were shipped from there.
        plan: _Plan = _CellPlan(value, stand_ins or StandIns(), mask)
        value = dict(value)
    else:
        plan = _Plan(_own_modules(folder), stand_ins or StandIns(), mask)
    for _, part in [("", value), *_parts(value)]:
        if (arrays.library_of(part), type(part).__name__) == ("torch", "device"):
            plan.stand_ins.replace(part, type(part), str(part))  # it says where the code ran
    with _by_value(plan.own):
        lost: list[restoring.NotKept] = []
        try:
            plan.write(value, file.write)
        except Exception as error:
            lost = plan.leave_out(value, "", error, 0)
            file.seek(0)
            file.truncate()
            plan.write(value, file.write)
        return Dumped(plan.pickled_classes(), lost)


class _Plan:
    """What the tries at one object share."""

    def __init__(self, own: dict[str, ModuleType], stand_ins: StandIns, mask: Mask) -> None:
        self.own, self.stand_ins, self._mask = own, stand_ins, mask
        self._classes: list[type] = []

    def is_own(self, module: str) -> bool:
        """Say whether a module is the user's. That of a captured class may not be imported."""
        return module in self.own or module in _MAIN or module not in sys.modules

    def write(self, value: Any, write: Callable[[Any], object], has_classes: bool = False) -> None:
        self._classes = []
        sink = _Sink(lambda data: write(self._mask.data(data)))
        pickler = _Pickler(sink, protocol=5)
        pickler.plan, pickler.has_classes = self, has_classes
        pickler.dump(value)

    def leave_out(
        self, value: Any, name: str, error: Exception, depth: int
    ) -> list[restoring.NotKept]:
        """Give stand-ins to the smallest parts of `value` that can't be pickled."""
        lost = []
        for key, part in _parts(value) if depth < _DEEPEST else ():
            if failure := self._failure(part):
                lost += self.leave_out(part, f"{name}.{key}".removeprefix("."), failure, depth + 1)
        if lost and not self._failure(value):
            return lost
        why = scalars.text(f"{type(error).__name__}: {error}")[:200].rstrip(".")
        reason = self._mask.text(f"{scalars.describe(value)} cannot be pickled ({why})")
        self.stand_ins.replace(value, self._stand_in_at(depth), name, reason)
        return [restoring.NotKept(name, reason)]

    def reduce(self, value: Any) -> Any:
        """Reduce a value in a way of this plan's own, or return None."""
        return None

    def is_by_name(self, kind: type) -> bool:
        """Say whether `restoring` is to look for this class of the user's in the caller."""
        return self.is_own(kind.__module__)

    def _stand_in_at(self, depth: int) -> Callable[[str, str], restoring.NotKept]:
        return restoring.not_kept

    def reference(self, kind: type) -> tuple[Any, ...]:
        mark, own = None, set()

        def is_own(module: str) -> bool:
            own.update([module] * self.is_own(module))  # the caller must count the same ones
            return module in own

        with suppress(Exception):  # then no class of the caller's counts as the same
            mark = fingerprint(kind, is_own)
        self._classes.append(kind)
        about = kind.__module__, kind.__name__, mark, list(own), len(self._classes) - 1
        return restoring.own_class, about

    def pickled_classes(self) -> bytes:
        """Pickle the classes that the last `write` named. If that fails, pickle the reason."""
        if not self._classes:
            return b""
        buffer = io.BytesIO()

        def write(data: Any) -> None:
            if buffer.tell() + len(data) > LARGEST_CLASSES:
                raise ValueError(f"it reads variables of over {LARGEST_CLASSES // 10**6} MB")
            buffer.write(data)

        try:
            if _cloudpickle is None:
                raise ImportError("the worker has no cloudpickle")
            self.write(self._classes, write, has_classes=True)
        except Exception as error:
            return pickle.dumps(self._mask.text(scalars.text(error))[:200])
        return buffer.getvalue()

    def _failure(self, value: Any) -> Exception | None:
        try:
            self.write(value, len)
        except Exception as error:
            return error
        return None


class _CellPlan(_Plan):
    """Makes what a cell has defined a part of the notebook, as if the cell had run there."""

    def __init__(self, cell: CellVariables, stand_ins: StandIns, mask: Mask) -> None:
        super().__init__({}, stand_ins, mask)
        self._cell = cell
        stand_ins.replace(cell.namespace, reviving.module_namespace, "__main__")
        for name, value in cell.unchanged.items():
            stand_ins.replace(value, reviving.module_attribute, "__main__", name)

    def reduce(self, value: Any) -> Any:
        kind = type(value)
        if kind is FunctionType and value.__globals__ is self._cell.namespace:
            names = [name for name in _OF_FUNCTIONS if hasattr(value, name)]
            state: Any = {}, {name: getattr(value, name) for name in names}
            parts = value.__code__, value.__globals__, value.__closure__
            return reviving.new_function, parts, state, None, None, reviving.fill_function
        if kind is CellType:  # filled afterwards, since it may hold the function that has it
            with suppress(ValueError):
                return reviving.new_cell, (), (value.cell_contents,), None, None, reviving.fill_cell
        if kind is _CACHED and value.__module__ == "__main__":
            return reviving.new_cache, (value.__wrapped__, *value.cache_parameters().values())
        is_code = issubclass(kind, type | FunctionType | BuiltinFunctionType)
        home = value.__name__ if issubclass(kind, ModuleType) else kind.__module__
        package = str(value.__module__ if is_code else home).partition(".")[0]
        if package in self._cell.absent:
            raise ImportError(f"the notebook has no package '{package}'")
        if not is_code and _is_only_a_name(value):
            raise TypeError("Python pickles it only by its name")
        if is_too_large(value):
            raise ValueError(f"it is lazy, and has over {LARGEST_LAZY // 10**9} GB")
        return None

    def is_by_name(self, kind: type) -> bool:
        return super().is_by_name(kind) and not any(kind is each for each in self._cell.values())

    def _stand_in_at(self, depth: int) -> Callable[[str, str], restoring.NotKept]:
        return restoring.left_behind if depth == 1 else restoring.not_kept


class _Sink:
    """A file for pickle, which hands large buffers over whole."""

    def __init__(self, take: Callable[[Any], object]) -> None:
        self._take = take

    def write(self, data: Any) -> None:
        self._take(data.raw() if isinstance(data, pickle.PickleBuffer) else data)


class _Pickler(pickle.Pickler):
    """Leaves out what is stored already, and moves the rest to the host's memory."""

    plan: _Plan
    has_classes: bool  # whether the user's classes are pickled with their code
    _cloud: Any = None

    def persistent_id(self, value: Any) -> Any:
        return self.plan.stand_ins.by_id.get(id(value))

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if reduction := self.plan.reduce(value):
            return reduction
        if issubclass(kind, type):
            if self.plan.is_by_name(value) and not self.has_classes:
                return self.plan.reference(value)
        elif kind is CodeType:
            return restoring.code, (sys.version_info[:2], marshal.dumps(value))
        elif value is os.environ:  # the worker's variables stay on the worker
            return reviving.module_attribute, ("os", "environ")
        elif issubclass(kind, io.TextIOWrapper):  # cloudpickle would copy the file's content
            raise TypeError("it is an open file")
        elif reduction := _on_host(value, self.plan):
            return reduction
        if _cloudpickle is None:
            return NotImplemented
        self._cloud = self._cloud or _cloudpickle.Pickler(io.BytesIO())
        if kind in self._cloud.dispatch_table:
            return self._cloud.dispatch_table[kind](value)
        return self._cloud.reducer_override(value)


def _is_only_a_name(value: Any) -> bool:
    """Say whether a library's object would be pickled as a name that only the cell has."""
    with suppress(Exception):
        if type(value).__module__ != "__main__" and callable(value):
            return value.__module__ == "__main__" and isinstance(value.__reduce_ex__(5), str)
    return False


def _on_host(value: Any, plan: _Plan) -> tuple[Any, ...] | None:
    """Reduce what lives on a GPU, in a file or in a Dask graph to plain memory."""
    kind, library = type(value), arrays.library_of(value)
    if library == "numpy" and kind.__name__ == "ndarray":
        found = plan.stand_ins.for_array(value)
        return found.__reduce__() if found else None
    if labels.kind_of(value) in ("DataArray", "Dataset"):
        value.load().set_close(None)
    elif library == "dask" and kind.__name__ in _LAZY:
        return restoring.same, (value.compute(),)
    elif library in ("cupy", "cupyx") and hasattr(kind, "get") and hasattr(kind, "shape"):
        return restoring.same, (value.get(),)
    elif library == "cudf" and hasattr(kind, "to_pandas"):
        return restoring.same, (value.to_pandas(),)
    elif hasattr(kind, "_unpickle_model") and hasattr(kind, "_flatten_layers"):  # Keras 3
        own = {type(each) for each in value._flatten_layers() if plan.is_own(each.__module__)}
        return restoring.keras_object, (list(own), *value.__reduce__())
    elif hasattr(torch := sys.modules.get("torch"), "UntypedStorage"):
        return _of_torch(value, torch)
    return None


def _of_torch(value: Any, torch: Any) -> tuple[Any, ...] | None:
    kind = type(value)
    if kind is torch.storage.TypedStorage:  # a tensor is on the device of its storage
        return reviving.new_typed_storage, (value._untyped_storage, value.dtype)
    if kind is torch.UntypedStorage:
        host = value.cpu()
        memory = (ctypes.c_ubyte * host.nbytes()).from_address(host.data_ptr())
        memory.owner = host  # keeps the bytes alive
        return reviving.new_storage, (pickle.PickleBuffer(memory), "cpu")
    if kind is torch.device and value.type != "meta":
        return torch.device, ("cpu",)
    if kind in (torch.nn.DataParallel, torch.nn.parallel.DistributedDataParallel):
        return restoring.same, (value.module,)  # the wrappers work only on their GPUs
    if kind is torch.Tensor and value.layout is torch.strided and not value.is_nested:
        is_slice = value.untyped_storage().nbytes() > 2 * value.nbytes + (1 << 20)
        if is_slice:  # PyTorch would store all that it was cut from
            return restoring.same, (value.detach().clone(),)
    return None


def _parts(value: Any) -> list[tuple[str, Any]]:
    parts: Iterable[tuple[Any, Any]] = ()
    if isinstance(value, Mapping) and not labels.kind_of(value):
        parts = value.items() if len(value) <= _MOST_PARTS else ()
    elif isinstance(value, list | tuple) and len(value) <= _MOST_PARTS:
        parts = zip(getattr(value, "_fields", range(len(value))), value, strict=False)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        parts = [(f.name, getattr(value, f.name, None)) for f in dataclasses.fields(value)]
    return [(scalars.text(key), part) for key, part in parts]


def _own_modules(folder: str) -> dict[str, ModuleType]:
    roots = (f"{folder}/", f"{os.path.realpath(folder)}/")
    return {
        name: module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and name not in _MAIN
        and str(vars(module).get("__file__")).startswith(roots)
    }


@contextmanager
def _by_value(modules: dict[str, ModuleType]) -> Iterator[None]:
    """Have cloudpickle store the code of these modules, which the caller may lack."""
    named = [each for name, each in modules.items() if _cloudpickle and each.__name__ == name]
    for module in named:
        _cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in named:
            _cloudpickle.unregister_pickle_by_value(module)
