"""Freezes code with what this process gives it, and uploads it, for a launch or a revision."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..capture.data.credentials import Secrets
from ..capture.request import Request
from ..capture.settings.changed_variables import changed_variables
from ..capture.wording import listed, size_text
from ..spec.code import Code, Note
from . import frozen_functions
from .connection import Connection
from .secret_values import keep_out, secrets_from_environment


def named_secrets(request: Request) -> dict[str, str]:
    return secrets_from_environment(request.options.secrets) | request.secrets


def freeze(request: Request, staging: Path, planning: bool = False) -> tuple[Code, Secrets]:
    """Freeze the code with this process's secrets and environment variables."""
    secrets = Secrets(named_secrets(request), given=request.options.env)
    with secrets.in_force():
        code = request.freeze(staging, planning=planning)
    if code.kind not in ("function", "cell"):  # `snapshot` has done this for those
        variables = changed_variables([], secrets)
        code.notes += [Note(level="warning", text=text) for text in variables.warnings]
        if variables.carried:
            code.env = variables.carried | code.env
            code.digest = hashlib.sha256(json.dumps([code.digest, code.env]).encode()).hexdigest()
    keep_out(code, secrets, staging)
    if not planning:
        frozen_functions.remember(code.digest, request.target.code)
    return code, secrets


def upload(connection: Connection, staging: Path, blobs: Iterable[str]) -> str:
    """Send these blobs to the server, and return the id of the upload."""
    upload_id = uuid.uuid4().hex
    for sha256 in blobs:
        with open(staging / sha256, "rb") as blob:
            connection.send("PUT", f"uploads/{upload_id}/{sha256}", blob)
    return upload_id


def origin_of(code: Any) -> str | None:
    return os.path.abspath(os.path.expanduser(code)) if isinstance(code, str | Path) else None


def shipping_notes(code: Code) -> list[Note]:
    files = sorted(code.files.items(), key=lambda item: -item[1].size)
    names = listed((f"{name} ({size_text(blob.size)})" for name, blob in files), most=5)
    total = f", {size_text(sum(blob.size for _, blob in files))} in all" * (len(files) > 1)
    return [Note(level="info", text=f"Shipped: {names}{total}.")] * bool(files)
