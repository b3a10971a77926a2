"""Where a sweep's results came from, as text that any file format can hold."""

from __future__ import annotations

import json
from datetime import UTC, datetime

from .. import __version__
from .handle import Handle


def describe(sweep: Handle) -> dict[str, str]:
    """What is not known, such as the commit of code outside git, is left out."""
    spec, workers = sweep._get("spec"), sweep._get("environment")
    code, options = spec["code"], spec["options"]
    facts = {
        "sweep": spec["name"],
        "sweep_id": spec["id"],
        "created": datetime.fromtimestamp(spec["created"], UTC).isoformat(timespec="seconds"),
        "code": code["signature"]["name"],
        "code_hash": code["digest"],
        "git_commit": code["git_commit"],
        "python": workers["python"] or code["python"],
        "versions": workers["versions"] and json.dumps(workers["versions"], sort_keys=True),
        "launch_versions": code["versions"] and json.dumps(code["versions"], sort_keys=True),
        "gpu_model": ", ".join(workers["gpu_models"]),
        "profile": spec["profile"]["name"],
        "maximize": options["maximize"],
        "minimize": options["minimize"],
        "gpufarm_version": __version__,
    }
    return {name: fact for name, fact in facts.items() if fact}
