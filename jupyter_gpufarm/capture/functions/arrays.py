"""Freezes arrays and tensors. Large ones go to blobs of their own, with no copy in memory."""

import ctypes
import sys
from collections.abc import Iterable
from pickle import PickleBuffer
from typing import Any

from ...remote import reviving
from ...spec.code import Blob
from ..staging import Staging
from .reductions import Reduction

LARGE = 1 << 20
_CHUNK = 1 << 23


class Arrays:
    """Reduces arrays for `Reducer`, and collects their blobs in `payload`."""

    def __init__(self, staging: Staging) -> None:
        self.payload: dict[str, Blob] = {}
        self._staging = staging
        self._done: dict[int, tuple[Any, Reduction]] = {}  # keeps values alive, so ids stay unique
        self._buffers = 0

    def reduce(self, value: Any) -> Reduction | None:
        """Say how to rebuild `value`, or return None to leave it to pickle."""
        if id(value) in self._done:
            return self._done[id(value)][1]
        kind = type(value)
        numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
        if numpy and kind in (numpy.ndarray, numpy.memmap):
            if value.nbytes < LARGE or value.dtype.hasobject:
                return None
            reduction = self._array(value, numpy)
        elif torch and kind is torch.storage.TypedStorage:
            # PyTorch's own pickle copies the data, and names it by its address.
            return reviving.new_typed_storage, (value._untyped_storage, value.dtype)
        elif torch and kind is torch.UntypedStorage:
            reduction = self._storage(value)
        else:
            return None
        self._done[id(value)] = (value, reduction)
        return reduction

    def keep_in_band(self, buffer: PickleBuffer) -> bool:
        """Pickle's `buffer_callback`, for the buffers of other libraries, such as Arrow."""
        if buffer.raw().nbytes < LARGE:
            return True
        self.payload[f"buffer/{self._buffers}"] = self._staging.add([buffer.raw()])
        self._buffers += 1
        return False

    def _array(self, array: Any, numpy: Any) -> Reduction:
        order = "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"
        flags = ["external_loop", "buffered"]
        size = max(1, _CHUNK // array.itemsize)
        chunks = numpy.nditer(array, flags, order=order, buffersize=size)
        name = self._add(chunk.tobytes() for chunk in chunks)
        return reviving.new_array, (name, array.dtype, array.shape, order)

    def _storage(self, storage: Any) -> Reduction:
        host = storage.cpu()
        memory = (ctypes.c_ubyte * host.nbytes()).from_address(host.data_ptr())
        memory.owner = host  # keeps the bytes alive
        data = PickleBuffer(memory) if len(memory) < LARGE else self._add([memory])
        # Without the index, since a trial's own GPU is the first that it sees.
        return reviving.new_storage, (data, storage.device.type)

    def _add(self, chunks: Iterable[Any]) -> str:
        blob = self._staging.add(chunks)
        self.payload[blob.sha256] = blob
        return blob.sha256
