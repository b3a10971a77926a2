"""Finds how code uses Weights & Biases, whose `wandb.config` can take any swept value."""

import re
from collections.abc import Sequence
from typing import Any

from ...remote.programs.passing.seed_names import is_seed

DEFAULTS_FILE = "config-defaults.yaml"  # `wandb.init` reads it from the working folder
_RUNS = r"wandb|experiment|\w*run"
_BINDINGS = r"\b(\w+)\s*=\s*\w+\.init\(|\.init\b(?s:.{0,2000}?)\bas (\w+)|import wandb as (\w+)"
_READ = r"\.config\b(?!\.update|(\.\w+|\[[^]]*\])?\s*=[^=])"
_KEYS = r"""\.(\w+)\b(?!\s*\()|["'](\w+)["']"""


class WandbUsage:
    """Searches `text`, which is all the source of the code, for the readers."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._is_used = "wandb" in text or "Wandb" in text
        self.reads_config = self._is_used and self._reads_config()

    @property
    def copies_arguments(self) -> bool:
        """Whether the code fills `wandb.config` from its parsed arguments."""
        return bool(
            re.search(r"config(\s*=\s*|\.update\()(vars\()?\w*(args|opts?|FLAGS)\b", self._text)
        )

    def _reads_config(self) -> bool:
        bound = {name for names in re.findall(_BINDINGS, self._text) for name in names if name}
        holders = "|".join([_RUNS, *bound])
        pattern = rf"(\b({holders})|\.init\(.*\)){_READ}|from wandb import .*\bconfig\b"
        return bool(re.search(pattern, self._text))

    def takes(self, name: str, has_parameters: bool) -> bool:
        """Say whether `name` goes to W&B. Code with parameters of its own must mention it."""
        is_mentioned = re.search(rf"\b{re.escape(name.rpartition('.')[2])}\b", self._text)
        return self.reads_config and bool(is_mentioned or not has_parameters)

    def seeds(self, names: Sequence[str]) -> list[str]:
        """Return the keys that get the seed. An unwanted one would break `Net(**wandb.config)`."""
        if not self.reads_config:
            return []
        keys = {key for found in re.findall(_KEYS, self._text) for key in found if is_seed(key)}
        keys = {key for key in keys if key not in names and key != "seed_everything"}
        return sorted(keys | ({"seed"} & set(names)))

    def program(self, names: Sequence[str]) -> dict[str, Any]:
        """Return the part of `Code.program` that `remote.programs.passing.wandb_config` reads."""
        if not self._is_used:
            return {}
        usage: dict[str, Any] = {"logs_in": bool(re.search(r"\.login\(\s*[^\s)]", self._text))}
        if self.reads_config:
            flat = [name for name in names if "." in name and self._is_one_key(name, names)]
            usage |= {"names": list(names), "flat": flat, "seeds": self.seeds(names)}
        return {"wandb": usage}

    def _is_one_key(self, name: str, names: Sequence[str]) -> bool:
        """Tell `config["optimizer.lr"]` from `config["optimizer"]["lr"]`."""
        is_quoted = re.search(rf"""["']{re.escape(name)}["']""", self._text)
        return bool(is_quoted) or any(name.startswith(f"{other}.") for other in names)
