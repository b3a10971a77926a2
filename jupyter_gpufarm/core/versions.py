"""Compares the packages of the launch with those that a worker has."""

from collections.abc import Mapping

from ..spec.code import Note


def compare(launched: Mapping[str, str], found: Mapping[str, str | None]) -> list[Note]:
    """Note the differences. Ignore a suffix such as +cpu, and don't warn of a patch release."""
    missing: list[str] = []
    far: list[str] = []
    near: list[str] = []
    for name, ours in sorted(launched.items()):
        theirs = found.get(name)
        if theirs is None:
            missing.append(f"{name}=={_release(ours)}")
        elif _release(theirs) != _release(ours):
            close = _release(theirs).split(".")[:2] == _release(ours).split(".")[:2]
            (near if close else far).append(f"{name} {theirs} (launched with {ours})")
    notes = []
    if missing:
        way_out = f"Launch or retry with pip={missing!r}."
        text = f"The workers lack packages that the code imports. {way_out}"
        notes.append(Note(level="warning", text=text))
    if far:
        text = f"The workers have {', '.join(far)}. Results may differ; `pip` can pin a version."
        notes.append(Note(level="warning", text=text))
    if near:
        notes.append(Note(level="info", text=f"The workers have {', '.join(near)}."))
    return notes


def _release(version: str) -> str:
    return version.partition("+")[0]
