"""Keeps the values of a sweep's secrets out of what a trial's own process stores."""

import json
import os
import re
from collections.abc import Iterable
from typing import Any

from ..captured.secrets import ENCODINGS
from ..job import SHORTEST_SECRET, Job


class Mask:
    """Replaces each secret with stars of the same length, so a pickle or an array stays whole."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        long_enough = {secret for secret in secrets if len(secret) >= SHORTEST_SECRET}
        self.secrets = sorted(long_enough, key=len, reverse=True)
        self.has_found = False  # whether any data has held a secret

    @classmethod
    def of(cls, job: Job) -> "Mask":
        return cls(os.environ.get(name, "") for name in job.secrets)

    def text(self, text: str) -> str:
        """Mask the secrets in text, also as JSON spells them."""
        for secret in self.secrets:
            for form in (secret, json.dumps(secret)[1:-1]):
                text = text.replace(form, "*" * len(secret))
        return text

    def data(self, data: Any) -> Any:
        """Mask the secrets in a buffer. One that holds none is not copied."""
        for secret in self.secrets:
            for encoding in ENCODINGS:
                form, star = secret.encode(encoding, "surrogatepass"), "*".encode(encoding)
                if re.search(re.escape(form), data):
                    data = bytes(data).replace(form, star * (len(form) // len(star)))
                    self.has_found = True
        return data
