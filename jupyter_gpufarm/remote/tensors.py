"""Moves captured PyTorch data to the trial's device, values unchanged, for `refitting`."""

import sys
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

_DEPTH = 5


def holds_tensors(value: Any, depth: int = 0) -> bool:
    """Say whether `Mover.move` would have anything to do."""
    torch = sys.modules.get("torch")
    if torch is None or depth > _DEPTH:
        return False
    if isinstance(value, torch.Tensor):
        return True
    if isinstance(value, torch.nn.Module):
        return any(True for _ in value.parameters()) or any(True for _ in value.buffers())
    return any(holds_tensors(item, depth + 1) for _, item in _contents(value, depth))


def _contents(value: Any, depth: int) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, list | tuple):
        return enumerate(value)
    # An object that was given a device and a loader moves batches; the data stays on the host.
    is_loader = isinstance(value, sys.modules["torch"].utils.data.DataLoader)
    if isinstance(value, type | ModuleType | FunctionType) or (is_loader and depth):
        return ()
    attributes: dict[str, Any] = getattr(value, "__dict__", {})
    return attributes.items()


class Mover:
    """Moves each tensor once, so that variables which shared it still do."""

    def __init__(self) -> None:
        self._moved: dict[tuple[int, str], tuple[Any, Any]] = {}

    def move(self, value: Any, device: Any, depth: int = 0) -> Any:
        torch = sys.modules["torch"]
        if isinstance(value, torch.Tensor):
            key = (id(value), str(device))
            if key not in self._moved:
                self._moved[key] = (value, _move_tensor(value, device))
            return self._moved[key][1]
        if isinstance(value, torch.nn.Module):
            return value.to(device)
        if isinstance(value, torch.optim.Optimizer):
            self._move_optimizer(value, device)
            return value
        if depth >= _DEPTH:
            return value
        changed = {}
        for key, item in _contents(value, depth):
            if (moved := self.move(item, device, depth + 1)) is not item:
                changed[key] = moved
        if changed and isinstance(value, tuple):
            items = [changed.get(index, item) for index, item in enumerate(value)]
            return getattr(value, "_make", type(value))(items)
        for key, item in changed.items():
            holder: Any = value if isinstance(value, dict | list) else vars(value)
            holder[key] = item
        return value

    def _move_optimizer(self, optimizer: Any, device: Any) -> None:
        self.move(optimizer.param_groups, device)
        for state in optimizer.state.values():
            for name in state.keys() - {"step"}:  # PyTorch keeps the step count on the host
                state[name] = self.move(state[name], device)


def _move_tensor(tensor: Any, device: Any) -> Any:
    moved = tensor.detach().to(device)
    if moved.device == tensor.device:
        return tensor
    if not tensor.requires_grad:
        return moved
    try:
        tensor.data = moved  # in place, since an optimizer may hold it
    except RuntimeError:  # a kind of device that cannot share a tensor object with the CPU
        return moved.requires_grad_()
    return tensor


def reconfigure_loader(loader: Any, options: dict[str, Any]) -> Any:
    """Give a DataLoader the options that its constructor would have got here."""
    data = sys.modules["torch"].utils.data
    settings = vars(loader)  # a loader refuses to have these set once it is built
    settings.update({name: value for name, value in options.items() if name != "shuffle"})
    if options.get("shuffle") and isinstance(loader.sampler, data.SequentialSampler):
        settings["sampler"] = data.RandomSampler(loader.dataset, generator=loader.generator)
    elif not options.get("shuffle", True) and isinstance(loader.sampler, data.RandomSampler):
        settings["sampler"] = data.SequentialSampler(loader.dataset)
    if loader.batch_size is not None:
        batches = data.BatchSampler(loader.sampler, loader.batch_size, loader.drop_last)
        settings["batch_sampler"] = batches
    if loader.num_workers and loader.prefetch_factor is None:
        settings["prefetch_factor"] = 2
    return loader
