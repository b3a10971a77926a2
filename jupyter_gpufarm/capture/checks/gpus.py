"""Warns of code that picks its own GPU."""

import ast
import re
from collections.abc import Iterator

from .units import Unit

OTHER_GPU = re.compile(r"cuda:[1-9]\d*")
_VARIABLE = "CUDA_VISIBLE_DEVICES"


def chosen_gpus(units: list[Unit]) -> Iterator[str]:
    for unit in units:
        if any(map(_sets_visible_devices, unit.nodes)):
            yield (
                f"{unit.name} sets {_VARIABLE}, which already names the trial's own GPUs. "
                "Trials may then pile up on one GPU. Remove that line."
            )
        if found := next(filter(None, map(_other_gpu, unit.nodes)), None):
            yield other_gpu_warning(unit.name, found)


def other_gpu_warning(subject: str, device: str) -> str:
    return (
        f"{subject} names {device}, but a trial sees only its own GPUs, counted from cuda:0. "
        'Use "cuda", unless gpus_per_trial gives each trial that many.'
    )


def _sets_visible_devices(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(holder, ast.Constant(key), ast.Store() | ast.Del()):
            return key == _VARIABLE and ast.unparse(holder).endswith("environ")
        case ast.Call(ast.Attribute(_, "putenv"), [ast.Constant(key), *_]):
            return key == _VARIABLE
        case ast.Call(ast.Attribute(holder, "update")):
            return ast.unparse(holder).endswith("environ") and _VARIABLE in ast.unparse(node)
    return False


def _other_gpu(node: ast.AST) -> str | None:
    match node:
        case ast.Constant(str(text)) if OTHER_GPU.fullmatch(text):
            return text
        case ast.Call(ast.Attribute(_, "cuda" | "set_device"), [ast.Constant(int(index))]):
            return f"cuda:{index}" if index > 0 else None
        case ast.Call(ast.Attribute(_, "device"), [ast.Constant("cuda"), ast.Constant(int(index))]):
            return f"cuda:{index}" if index > 0 else None
    return None
