"""Telling a user whose GPUs a sweep is waiting for."""

from __future__ import annotations

_MOST_NAMED = 3


def in_use(taken: dict[str, str]) -> str:
    """`taken` maps the label of each device to who computes on it."""
    named = [f"{label} by {user}" for label, user in taken.items()][:_MOST_NAMED]
    rest = f", and {len(taken) - len(named)} more" if len(taken) > len(named) else ""
    text = f"Waiting for GPUs that are in use: {', '.join(named)}{rest}."
    if any(user.startswith("you (a notebook") for user in taken.values()):
        return f"{text} Restart that kernel to free its GPU; the sweep goes on."
    if any(user.startswith("an unknown") for user in taken.values()):
        return f"{text} In a container that may be your own notebook's kernel: restart it."
    return text
