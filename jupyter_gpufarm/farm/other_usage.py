"""`.farm/usage.json`: time that belongs to no stored sweep, and how far each pool is charged."""

from __future__ import annotations

import logging
from pathlib import Path

from pydantic import BaseModel

from ..spec.api.usage_models import OtherUsage, total
from ..store.durable_writes import replace_text

log = logging.getLogger(__name__)


class Reading(BaseModel):
    at: float
    workers: dict[str, int]  # the GPUs of each


class Spending(BaseModel):
    other: list[OtherUsage] = []
    readings: dict[str, Reading] = {}  # by pool

    @classmethod
    def load(cls, home: Path) -> Spending:
        try:
            return cls.model_validate_json(_file(home).read_bytes())
        except FileNotFoundError:
            return cls()
        except (OSError, ValueError) as error:
            log.warning("%s cannot be read, so its hours are left out: %r", _file(home), error)
            return cls()

    def add(self, more: OtherUsage) -> None:
        for line in self.other:
            if (line.what, line.profile, line.kind) == (more.what, more.profile, more.kind):
                line.usage = total([line.usage, more.usage])
                return
        self.other.append(more)

    def save(self, home: Path) -> None:
        """A full disk is no reason to stop tending clusters. The next save has it all."""
        try:
            replace_text(_file(home), self.model_dump_json())
        except OSError as error:
            log.info("Cannot write %s: %s", _file(home), error)


def _file(home: Path) -> Path:
    return home / ".farm" / "usage.json"
