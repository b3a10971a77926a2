"""Names attempts and devices, which the server and the relay must do alike."""

from typing import NamedTuple, Self

from .protocol import Joined, Order


class Key(NamedTuple):
    """Names one attempt. As text, it is the `key` of calls and events."""

    sweep: str
    trial: str
    attempt: int
    token: str  # tells it from the attempts of a deleted sweep, and the relay's from the server's

    def __str__(self) -> str:
        return "/".join(map(str, self))

    @classmethod
    def read(cls, text: str) -> Self:
        sweep, trial, attempt, token = text.split("/")
        return cls(sweep, trial, int(attempt), token)


def device_ids(joined: Joined, cpu_slots: int | None) -> list[str]:
    """List the devices on which a worker can take trials."""
    if "python" not in joined:
        return []
    if cpu_slots:
        return [f"cpu-{joined['worker']}-{index}" for index in range(cpu_slots)]
    return [gpu["id"] for gpu in joined["gpus"]]


def sent_checkpoint(order: Order) -> str | None:
    """Give the hash of the checkpoint that must reach the worker before the order does."""
    checkpoint = order["checkpoint"]
    return checkpoint["sha256"] if checkpoint and not checkpoint["stored"] else None
