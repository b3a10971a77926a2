"""The options of a launch, under the one name that each has everywhere."""

from __future__ import annotations

import numbers
import os
import re
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from ...errors import InvalidSweep
from ..durations import Seconds
from ..grid.ranges import MAX_TRIALS
from ..grid.where import Expression
from ..validation import validated
from .early_stop import read_early_stop
from .metric_options import read_metrics
from .requirements import check_requirement

MAX_SEED = 2**32 - 1  # NumPy's limit
_ECONOMY = ("race", "early_stop", "search", "samples", "max_gpu_hours")  # these can be "off"
_NUMBERS = (
    *("gpus_per_trial", "max_gpus", "retries", "timeout"),
    *("samples", "search_seed", "target", "max_gpu_hours"),
)
_NAME = re.compile(r"\w(?:[\w.,+=@ -]{0,78}[\w+=@-])?")


def _texts(given: Any) -> Any:
    given = [given] if isinstance(given, str | os.PathLike) else given or []
    if not isinstance(given, list | tuple):
        raise ValueError("give a list of names")
    return [_path_as_text(item) for item in given]


def _path_as_text(given: Any) -> Any:
    return os.fspath(given) if isinstance(given, os.PathLike) else given


Texts = Annotated[list[str], BeforeValidator(_texts)]
Metric = Annotated[str, Field(min_length=1)]


def _is_whole(value: Any) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def read_seeds(given: Any) -> list[int]:
    """A count or a list as the list of seeds, without repeats."""
    many = not isinstance(given, str | bytes | Mapping) and hasattr(given, "__len__")
    if not many and not _is_whole(given):
        raise InvalidSweep(f"seeds is a count or a list of whole numbers, not {given!r}.", "seeds")
    # The length of a range can overflow, and that of its start is enough to refuse it.
    size = len(given[: 10**12] if isinstance(given, range) else given) if many else int(given)
    if not 1 <= size <= MAX_TRIALS:
        raise InvalidSweep(
            f"A sweep takes 1 to {MAX_TRIALS:,} seeds, not {size:,}. "
            "A number is a count of seeds; write one particular seed as a list, such as [42].",
            "seeds",
        )
    for seed in given if many else ():
        if not _is_whole(seed) or not 0 <= seed <= MAX_SEED:
            raise InvalidSweep(
                f"A seed is a whole number from 0 to {MAX_SEED}, not {seed!r}.", "seeds"
            )
    return list(dict.fromkeys(map(int, given if many else range(size))))


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    seeds: Annotated[list[int], BeforeValidator(read_seeds)] | None = None
    gpus_per_trial: float = Field(1, ge=0, allow_inf_nan=False)
    max_gpus: int | None = Field(None, ge=1)
    profile: str | None = None
    name: str | None = None
    maximize: Metric | None = None
    minimize: Metric | None = None
    metrics: list[Metric] | dict[Metric, str | None] = []  # None marks a variable
    config: Annotated[str, BeforeValidator(_path_as_text)] | None = None
    where: str | None = None
    retries: int = Field(0, ge=0, le=100)
    timeout: Annotated[Seconds, Field(gt=0)] | None = None
    include: Texts = []
    exclude: Texts = []
    pip: Texts = []
    env: dict[str, str] = {}
    secrets: Texts = []
    storage: Annotated[str, BeforeValidator(_path_as_text)] | None = None
    launcher: Literal["torch", "tensorflow", "mpi"] | None = None
    race: bool = False
    early_stop: Annotated[bool | dict[str, Any], BeforeValidator(read_early_stop)] = False
    search: Literal["random", "sobol", "tpe"] | None = None
    samples: int | None = Field(None, ge=1)
    search_seed: int = Field(0, ge=0, le=MAX_SEED)
    target: float | None = Field(None, allow_inf_nan=False)
    max_gpu_hours: float | None = Field(None, gt=0, le=1e9)

    @field_validator(*_NUMBERS, mode="before")
    @classmethod
    def _no_flag(cls, number: Any) -> Any:
        if isinstance(number, bool):
            raise ValueError("give a number")
        return number

    @field_validator("metrics", mode="before")
    @classmethod
    def _names_or_patterns(cls, given: Any) -> Any:
        return read_metrics([given] if isinstance(given, Mapping) else _texts(given))

    @field_validator("where")
    @classmethod
    def _expression(cls, where: str | None) -> str | None:
        if where is not None:
            Expression(where)
        return where

    @field_validator("pip")
    @classmethod
    def _requirements(cls, pip: list[str]) -> list[str]:
        return list(dict.fromkeys(map(check_requirement, pip)))

    @field_validator("secrets", mode="before")
    @classmethod
    def _names_only(cls, secrets: Any) -> Any:
        if isinstance(secrets, Mapping) or "=" in str(secrets):  # and never repeat the value
            raise InvalidSweep(
                "secrets takes the names of variables, not NAME=value. "
                "Set the variable where you launch, and give its name.",
                "secrets",
            )
        return secrets

    @field_validator("storage")
    @classmethod
    def _no_password(cls, url: str | None) -> str | None:
        _check_storage(url or "")
        return url

    @field_validator("gpus_per_trial")
    @classmethod
    def _whole_or_fraction(cls, gpus: float) -> float:
        if (gpus > 1 and gpus != int(gpus)) or 0 < gpus < 0.01:
            raise ValueError("give 0, a fraction from 0.01 to 1, or a whole number")
        return gpus

    @field_validator("name")
    @classmethod
    def _folder_name(cls, name: str | None) -> str | None:
        name = name and unicodedata.normalize("NFC", name)
        if name is not None and not is_sweep_name(name):
            raise ValueError(
                "it names a folder, so use up to 80 letters, digits, spaces and . , + = @ - _ "
                "and start with a letter or digit"
            )
        return name

    @field_validator("env", mode="before")
    @classmethod
    def _variables(cls, env: Any) -> Any:
        if not isinstance(env, Mapping):
            return {} if env is None else env
        for name, value in env.items():
            if not re.fullmatch(r"[^=\0]+", str(name)) or "\0" in str(value) or value is None:
                raise ValueError(f"{name!r} cannot be set to {value!r}")
            if name == "CUDA_VISIBLE_DEVICES":
                raise ValueError("CUDA_VISIBLE_DEVICES is set for each trial; use gpus_per_trial")
        return {name: str(value) for name, value in env.items()}

    @model_validator(mode="after")
    def _one_goal(self) -> Self:
        if self.maximize and self.minimize:
            raise InvalidSweep("Give maximize or minimize, not both.", "minimize")
        return self

    @model_validator(mode="after")
    def _a_gpu_for_each_rank(self) -> Self:
        if self.launcher and self.gpus_per_trial < 1:
            raise InvalidSweep(
                "A launcher starts one process for each GPU, so gpus_per_trial is a whole number "
                f"from 1, not {self.gpus_per_trial:g}. On a CPU profile it counts slots.",
                "gpus_per_trial",
            )
        return self

    @property
    def metric(self) -> str | None:
        return self.maximize or self.minimize


def expanded_storage(url: str) -> str:
    """With this process's variables and home, and no slash at its end."""
    url = os.path.expanduser(os.path.expandvars(url))
    if unset := re.search(r"\$\{?([A-Za-z_]\w*)", url):
        raise InvalidSweep(f"storage is '{url}', but {unset[1]} is not set.", "storage")
    if "://" not in url and not os.path.isabs(url):
        raise InvalidSweep(f"storage is a URL or an absolute path, not '{url}'.", "storage")
    _check_storage(url)
    return url.rstrip("/")


def _check_storage(url: str) -> None:
    if re.search(r"://[^/]*:[^/]*@", url):
        raise InvalidSweep(
            "The storage URL holds a password, which would be written down. Pass credentials "
            "as variables, named in `secrets`.",
            "storage",
        )


def is_sweep_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None and len(name.encode()) <= 240


def read_options(given: Mapping[str, Any]) -> Options:
    """An option that is None is left at its default."""
    known = {k: v for k, v in given.items() if v is not None and not _is_off(k, v)}
    return validated(Options, known, "option")


def _is_off(name: str, value: Any) -> bool:
    off = ("off", "false", "none", "null", *["grid"] * (name == "search"))
    return name in _ECONOMY and str(value).lower() in off
