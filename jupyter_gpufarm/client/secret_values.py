"""The values of a sweep's secrets. They go to the server's memory, and never to a disk."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from ..capture.data.credentials import Secrets
from ..capture.wording import listed
from ..spec.code import Code, Note
from ..spec.revision import Revision

_LARGEST_SEARCHED = 50_000_000

# The credentials that this process found in captured objects, by the id of their sweep.
_captured: dict[str, dict[str, str]] = {}


def secrets_from_environment(names: Iterable[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def remember(sweep_id: str, found: dict[str, str]) -> None:
    _captured[sweep_id] = found


def secrets_of(sweep_id: str, revision: Revision) -> dict[str, str]:
    """Give the values that this process has for a stored sweep, for a server that restarted."""
    captured = revision.code.secrets
    origins = {name: os.environ[at] for name, at in captured.items() if at and at in os.environ}
    named = secrets_from_environment([*revision.options.secrets, *captured])
    return origins | _captured.get(sweep_id, {}) | named


def keep_out(code: Code, secrets: Secrets, staging: Path) -> None:
    """Take secrets out of what describes `code`, and warn of those that are stored all the same."""
    if not secrets or code.kind not in ("function", "cell"):
        return
    for parameter in code.signature.parameters:
        if secrets.within(parameter.default) or secrets.within(json.dumps(parameter.choices)):
            parameter.default = parameter.choices = None
    for note in code.notes:
        note.text = secrets.masked(note.text)
    places = {"the cell's source": secrets.within((code.program or {}).get("source"))}
    for name, blob in (code.files | code.payload).items():
        if blob.size <= _LARGEST_SEARCHED and name != "pickle":
            place = name if name in code.files else "a captured array or data file"
            found = secrets.within((staging / blob.sha256).read_bytes())
            places[place] = [*places.get(place, ()), *found]
    for place, names in places.items():
        if names:
            text = (
                f"The value of the secret {listed(names)} is in {place}, which is stored in the "
                "sweep's folder. Remove it there, and read it from os.environ instead."
            )
            code.notes.append(Note(level="warning", text=text))
