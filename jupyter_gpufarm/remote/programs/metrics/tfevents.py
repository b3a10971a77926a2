"""Reads the scalars in a TensorBoard event file, where a worker has no TensorBoard or protobuf.

A file is a series of records: a length, a checksum, an `Event` in protobuf, and a checksum.
"""

import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

_LONGEST_RECORD = 1 << 20  # longer ones hold images or graphs
_STEP, _SUMMARY = 2, 5  # of Event
_TAG, _SIMPLE_VALUE, _TENSOR = 1, 2, 8  # of Summary.Value
_DTYPE, _SHAPE, _CONTENT = 1, 2, 4  # of TensorProto
_NUMBERS = {1: ("<f", 5), 2: ("<d", 6)}  # by dtype: the layout, and the field that may hold it


def records(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Yield the whole records from here on. Leave `file` at the start of an unfinished one."""
    while (start := file.tell()) + 12 <= size:
        length = int.from_bytes(file.read(12)[:8], "little")
        if start + length + 16 > size:
            file.seek(start)
            return
        record = file.read(length) if length <= _LONGEST_RECORD else b""
        file.seek(start + length + 16)
        yield record


def scalars(record: bytes) -> list[tuple[int, str, float]]:
    """Return the step, tag and value of each scalar. A damaged record has none."""
    try:
        event = dict(_fields(record))
        step = event.get(_STEP, 0)
        values = [dict(_fields(value)) for _, value in _fields(event.get(_SUMMARY, b""))]
        return [
            (step - (step >> 63 << 64), value[_TAG].decode(), number)
            for value in values
            if (number := _number(value)) is not None
        ]
    except (LookupError, ValueError, TypeError, AttributeError, struct.error):
        return []


def _number(value: dict[int, Any]) -> float | None:
    if _SIMPLE_VALUE in value:
        return _unpack("<f", value[_SIMPLE_VALUE])
    tensor = dict(_fields(value.get(_TENSOR, b"")))
    if tensor.get(_SHAPE) or tensor.get(_DTYPE) not in _NUMBERS:
        return None
    layout, field = _NUMBERS[tensor[_DTYPE]]
    return _unpack(layout, tensor.get(_CONTENT) or tensor[field])


def _unpack(layout: str, data: bytes) -> float:
    """Unpack a number with no more digits than it needs: 0.1, not 0.10000000149."""
    number: float = struct.unpack(layout, data)[0]
    short = float(f"{number:.7g}")
    return short if abs(short) < 3e38 and struct.pack(layout, short) == data else number


def _fields(data: bytes) -> Iterator[tuple[int, Any]]:
    position = 0
    while position < len(data):
        key, position = _varint(data, position)
        if key & 7 in (0, 2):
            size, position = _varint(data, position)
        else:
            size = {1: 8, 5: 4}[key & 7]
        if key & 7 == 0:
            yield key >> 3, size
        else:
            yield key >> 3, data[position : position + size]
            position += size


def _varint(data: bytes, position: int) -> tuple[int, int]:
    number = 0
    for shift in range(0, 70, 7):
        number |= (data[position] & 127) << shift
        position += 1
        if data[position - 1] < 128:
            return number, position
    raise ValueError("a number without end")
