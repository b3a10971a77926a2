"""The profiles that this user has set, read without a Jupyter server."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from .profile import PROFILES_VARIABLE, Profile, read_profiles

# In rising order of precedence.
_CONFIG_FILES = ("jupyter", "jupyter_server", "jupyter_lab", "jupyter_gpufarm")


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
    variable = variable or os.environ.get(PROFILES_VARIABLE, "").strip()
    first = read_profiles(variable or {}, PROFILES_VARIABLE)
    rest = read_profiles(configured, "c.GpuFarm.profiles")
    return {**first, **{name: p for name, p in rest.items() if name not in first}}
