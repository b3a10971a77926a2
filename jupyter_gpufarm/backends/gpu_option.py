"""Finds how to ask for a GPU among a gateway's options. There is no standard for it."""

import re
from collections.abc import Mapping
from typing import Any

_NAME = re.compile(r"gpu|accelerator", re.IGNORECASE)
_CHOICE = re.compile(r"gpu|nvidia|\b(t4|l4|l40s?|a10g?|[pvah]100|[hb]200)\b", re.IGNORECASE)
_SOFTWARE = re.compile(r"env|image", re.IGNORECASE)  # "pytorch-gpu" there asks for no device
_NO_GPU = re.compile(r"^(0|false|)$|\b(none|no|non|without|off)\b|^cpu(.only)?$", re.IGNORECASE)
_COUNT = re.compile(
    r"((n|num|worker)_?)?(gpus?|accelerators?)(_?(count|per_worker))?", re.IGNORECASE
)


def ask_for_gpu(
    fields: list[dict[str, Any]], chosen: Mapping[str, Any] = {}
) -> tuple[dict[str, Any], int] | None:
    """Find the options that give a worker GPUs, and how many they give. None if there are none.

    A field is as the gateway advertises it: `{field, default, spec: {type, ...}}`. A value
    in `chosen` is kept if it gives a GPU.
    """
    options: dict[str, Any] = {}
    count = 1
    for field in fields:
        name, spec = field["field"], field["spec"]
        default = chosen.get(name, field["default"])
        if spec["type"] == "bool" and _NAME.search(name):
            options[name] = True
        elif spec["type"] == "int" and _COUNT.fullmatch(name):
            options[name] = count = max(
                1, default if isinstance(default, int) else 1, spec.get("min") or 0
            )
        elif spec["type"] == "select" and not _SOFTWARE.search(name):
            choices = [
                choice
                for choice in (default, *spec["options"])
                if not _NO_GPU.search(words := str(choice).replace("_", " "))
                and (_NAME.search(name) or _CHOICE.search(words))
            ]
            if choices:
                options[name] = choices[0]
                if _COUNT.fullmatch(name) and str(choices[0]).isdecimal():
                    count = int(choices[0])
    return (options, count) if options else None
