"""Grid values that are not JSON, such as `nn.ReLU`. They travel with the code, under a label."""

import itertools
from typing import Any

_LONGEST = 60


class Objects:
    """Gives each object of a grid a label. Equal objects share one."""

    def __init__(self) -> None:
        self.by_label: dict[str, Any] = {}
        self._labels: dict[int, str] = {}

    def label(self, value: Any) -> str:
        if id(value) not in self._labels:
            stem = describe(value)
            names = (stem if number == 1 else f"{stem}#{number}" for number in itertools.count(1))
            label = next(name for name in names if self._is_free_for(name, value))
            self._labels[id(self.by_label.setdefault(label, value))] = label
            return label
        return self._labels[id(value)]

    def _is_free_for(self, label: str, value: Any) -> bool:
        if label not in self.by_label:
            return True
        other = self.by_label[label]
        try:
            return type(other) is type(value) and (other == value) is True
        except Exception:
            return False


def describe(value: Any) -> str:
    if isinstance(name := getattr(value, "__name__", None), str):
        return name
    if isinstance(shape := getattr(value, "shape", None), tuple) and shape:
        return f"{type(value).__name__}{tuple(shape)}"
    text = str(value)
    plain = 0 < len(text) <= _LONGEST and " at 0x" not in text and "\n" not in text
    return text if plain else type(value).__name__
