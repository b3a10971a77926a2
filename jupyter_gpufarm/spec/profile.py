"""Profiles: the named kinds of worker that an admin describes and a user picks."""

import json
import os
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from ..errors import InvalidSweep
from .api.views import DeviceKind
from .backend_traits import TRAITS, Traits
from .durations import Seconds
from .validation import validated

PROFILES_VARIABLE = "GPUFARM_PROFILES"
DEFAULT_MAX_GPUS = 4  # away from this machine, when neither a sweep nor its profile names a limit
# In rising order of precedence.
_CONFIG_FILES = ("jupyter", "jupyter_server", "jupyter_lab", "jupyter_gpufarm")


class Profile(BaseModel):
    """One kind of worker and its limits. docs/profiles.md describes the settings."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    backend: Literal[*TRAITS]  # type: ignore[valid-type]
    options: dict[str, Any] = {}
    address: str | None = None  # by default, those of Dask's own configuration
    proxy_address: str | int | None = None
    find_gpu_option: bool = False  # among those that the gateway advertises
    gpus_per_worker: int | None = Field(None, ge=0)
    cpu_slots: int | None = Field(None, ge=1)
    devices: list[int | str] | None = Field(None, min_length=1)  # indices or UUIDs
    max_gpus: int | None = Field(None, ge=1)
    price_per_gpu_hour: float | None = Field(None, ge=0)
    timeout: Seconds | None = None
    storage: str | None = None
    start_method: Literal["fork", "exec"] = "fork"
    linger: Seconds = 20
    start_timeout: Seconds = 20 * 60
    stall_after: Seconds = 30 * 60
    orphan_after: Seconds = Field(60, ge=2)
    finish_alone: bool = True
    keep_results: Seconds = 4 * 24 * 3600
    max_losses: int = Field(10, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _default_start_timeout(cls, given: Any) -> Any:
        traits = TRAITS.get(str(given.get("backend"))) if isinstance(given, dict) else None
        timeout = traits and traits.start_timeout
        return {"start_timeout": timeout, **given} if timeout else given

    @field_validator("devices")
    @classmethod
    def _only_on_a_single_host(cls, devices: Any, info: ValidationInfo) -> Any:
        traits = TRAITS.get(info.data.get("backend", ""))
        if devices is not None and not (traits and traits.single_host):
            raise ValueError("only the local backend lets a profile choose its GPUs")
        return devices

    def refusal(self, text: str) -> InvalidSweep:
        """Make the error for a profile that cannot work. `text` continues after its name."""
        return InvalidSweep(f"Profile '{self.name}' {text}", "profile")

    @property
    def traits(self) -> Traits:
        return TRAITS[self.backend]

    @property
    def shares_python(self) -> bool:
        """Whether trials run in the interpreter that launched them, where workers can see it."""
        # Only the jobs of a queue have an option that names another.
        traits = self.traits
        return traits.shares_python and not (traits.has_queue and self.options.get("python"))

    @property
    def kind(self) -> DeviceKind:
        return "cpu" if self.cpu_slots or self.gpus_per_worker == 0 else "gpu"

    @property
    def slots(self) -> int:
        """The devices of one worker."""
        return self.cpu_slots or self.gpus_per_worker or 1


def read_profiles(given: str | Mapping[str, Any], source: str) -> dict[str, Profile]:
    """Profiles from JSON text or a dict. `source` says where the user can mend them."""
    try:
        table = json.loads(given.lstrip("\ufeff")) if isinstance(given, str) else given
    except ValueError as error:
        raise InvalidSweep(f"{source} is not JSON: {error}.", "profile") from None
    if not isinstance(table, Mapping) or not all(isinstance(v, Mapping) for v in table.values()):
        raise InvalidSweep(
            f'{source} must map names to settings, as in {{"here": {{"backend": "local"}}}}.',
            "profile",
        )
    profiles = {}
    for name, settings in table.items():
        try:
            profiles[name] = validated(Profile, {**settings, "name": name}, "setting")
        except InvalidSweep as error:
            raise InvalidSweep(f"Profile '{name}' in {source}: {error}", "profile") from None
    return profiles


def profiles_variable() -> str | None:
    return os.environ.get(PROFILES_VARIABLE, "").strip() or None


def configured_profiles() -> dict[str, Any]:
    """Read `c.GpuFarm.profiles` as a Jupyter server would."""
    from jupyter_core.paths import jupyter_config_path
    from traitlets.config import Application

    reader = Application()
    for name in _CONFIG_FILES:
        reader.load_config_file(f"{name}_config", path=jupyter_config_path())
    profiles = reader.config.GpuFarm.get("profiles", {})
    return dict(profiles.get_value({}) if hasattr(profiles, "get_value") else profiles)


def known_profiles(
    configured: Mapping[str, Any], variable: str | None = None
) -> dict[str, Profile]:
    """Join the environment's profiles with Jupyter's, in that order. The first is the default."""
    first = read_profiles(variable or profiles_variable() or {}, PROFILES_VARIABLE)
    rest = read_profiles(configured, "c.GpuFarm.profiles")
    return {**first, **{name: p for name, p in rest.items() if name not in first}}
