"""Gives a trial's values to `wandb.config` as W&B's agent does, with or without an account."""

import os
from pathlib import Path
from typing import Any

from ...job import Job
from . import config_files, settings_objects

_CHOICES = ("WANDB_MODE", "WANDB_API_KEY", "WANDB_IDENTITY_TOKEN_FILE", "WANDB_DISABLED")


def prepare(job: Job, usage: dict[str, Any], params: dict[str, Any]) -> None:
    """Set the variables that the library reads. `usage` is `Code.program["wandb"]`."""
    if not usage["logs_in"] and not any(map(os.environ.get, _CHOICES)) and not _is_logged_in():
        os.environ["WANDB_MODE"] = "offline"
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.setdefault("WANDB_SYMLINK", "false")  # its links could not be kept as outputs
    if "names" not in usage:
        return
    given = {name: params[name] for name in usage["names"] if name in params}
    flat = {name: given.pop(name) for name in usage["flat"] if name in given}
    config = (
        settings_objects.changed({}, given, "") | flat | dict.fromkeys(usage["seeds"], job.seed)
    )
    path = Path(job.folder, f"wandb-config-{job.rank}.yaml")
    entries = {key: {"value": value} for key, value in config.items()}
    text = config_files.value_text(entries, "yaml")
    # W&B reads the file in the locale's encoding.
    path.write_bytes(text.encode("ascii", "backslashreplace"))
    os.environ["WANDB_SWEEP_PARAM_PATH"] = str(path)


def _is_logged_in() -> bool:
    """Say whether `wandb login` has been run for this worker's home."""
    import netrc
    from urllib.parse import urlsplit

    host = urlsplit(os.environ.get("WANDB_BASE_URL", "https://api.wandb.ai")).netloc
    try:
        return host in netrc.netrc(os.path.expanduser(os.environ.get("NETRC", "~/.netrc"))).hosts
    except (OSError, ValueError, netrc.NetrcParseError):
        return False
