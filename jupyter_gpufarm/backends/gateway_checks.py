"""Checking a gateway step by step, so that each fault shows apart. Nothing is started."""

from __future__ import annotations

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator, Iterator
from typing import Any
from urllib.parse import urlparse

import dask.config
import dask_gateway

from ..errors import InvalidSweep
from ..spec.api.checkup_models import Check, doubtful, failed, passed, refused
from ..spec.api.cluster_requests import option_text
from ..spec.profile import Profile
from .base import BackendError
from .gateway import GatewayBackend
from .gpu_option import ask_for_gpu

_GREETING = 3.0


async def checks(profile: Profile) -> AsyncIterator[Check]:
    backend, step = GatewayBackend(profile), "gateway"
    try:
        version = await backend.version()
        yield passed(step, f"It answers at {backend.gateway.address}.")
        yield _versions(version)
        step = "login"
        fields = await backend.options()
        yield passed(step, "The gateway accepts it.")
        yield await _proxy(backend)
        step = "options"
        profile = backend.with_options(fields)
        problems = list(_options(profile, fields))
        sent = ", ".join(f"{name}={option_text(v)}" for name, v in _shown(profile.options).items())
        for check in problems or [passed(step, f"It sends {sent or 'none'}.")]:
            yield check
    except (BackendError, InvalidSweep) as error:
        yield refused(step, error)
    finally:
        await backend.close()


def _shown(options: dict[str, Any]) -> dict[str, Any]:
    """The values of `environment` may be keys, and this report gets pasted to admins."""
    return {name: sorted(v) if isinstance(v, dict) else v for name, v in options.items()}


def _versions(theirs: str) -> Check:
    ours = dask_gateway.__version__
    if theirs == ours:
        return passed("gateway version", f"It is {theirs}, as dask-gateway is here.")
    return doubtful(
        "gateway version",
        f"It is {theirs}, and dask-gateway here is {ours}. That often works.",
        f"If clusters fail to start, install dask-gateway=={theirs} here and on the workers.",
    )


async def _proxy(backend: GatewayBackend) -> Check:
    try:
        await backend.check_proxy()
    except BackendError as error:
        return refused("proxy port", error)
    proxy = urlparse(backend.gateway.proxy_address)
    if await _speaks_only_http(proxy.hostname, proxy.port):
        return failed(
            "proxy port",
            f"{proxy.netloc} is a web server, such as the hub's proxy, and passes on no Dask "
            "traffic. A launch would hang.",
            "Set the profile's `proxy_address` or DASK_GATEWAY__PROXY_ADDRESS to the gateway's "
            "own port; on Kubernetes, that of its Traefik service.",
        )
    return passed("proxy port", f"{proxy.netloc} takes connections.")


async def _speaks_only_http(host: str | None, port: int | None) -> bool:
    """Begin TLS as a client does for a cluster. Only an answer in plain HTTP proves anything."""
    hello = ssl.MemoryBIO()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(
        ssl.MemoryBIO(), hello, server_hostname="daskgateway-doctor"
    )
    with contextlib.suppress(ssl.SSLWantReadError):
        tls.do_handshake()
    with contextlib.suppress(OSError):
        async with asyncio.timeout(_GREETING):
            reader, writer = await asyncio.open_connection(host, port)
            with contextlib.closing(writer):
                writer.write(hello.read())
                return (await reader.read(100)).startswith((b"HTTP/", b"<"))
    return False


def _options(profile: Profile, fields: list[dict[str, Any]]) -> Iterator[Check]:
    """What the gateway would refuse only at a launch, and what it would take without a word."""
    configured = dask.config.get("gateway.cluster.options", None) or {}
    known = {field["field"]: field for field in fields}
    for name in configured.keys() - known.keys():
        yield failed(
            "options",
            f"Dask's configuration sets '{name}', an option that the gateway does not have.",
            f"Remove gateway.cluster.options.{name} (DASK_GATEWAY__CLUSTER__OPTIONS__"
            f"{name.upper()}), or ask the admin to add the option.",
        )
    for name, value in profile.options.items():
        if takes := _instead(value, known[name]["spec"]):
            text = f"The gateway does not take the profile's value for '{name}'."
            yield failed("options", text, f"Give it {takes}.")
    wanted = ask_for_gpu(fields, {**configured, **profile.options})
    sent = {name: field["default"] for name, field in known.items()} | configured | profile.options
    if profile.kind == "gpu" and wanted and any(sent[k] != v for k, v in wanted[0].items()):
        yield doubtful(
            "options",
            "The gateway has an option for GPUs, and the profile does not seem to ask for one.",
            f"Add {option_text(wanted[0])} to the profile's options.",
        )


def _instead(value: Any, spec: dict[str, Any]) -> str | None:
    """What the option takes, if not this."""
    if spec["type"] == "select" and value not in spec["options"]:
        return f"one of {', '.join(map(repr, spec['options']))}"
    if spec["type"] == "bool" and not isinstance(value, bool):
        return "true or false"
    if spec["type"] in ("int", "float"):
        low, high = spec.get("min"), spec.get("max")
        if not isinstance(value, int if spec["type"] == "int" else int | float):
            return "a whole number" if spec["type"] == "int" else "a number"
        if low is not None and value < low:
            return f"at least {low:g}"
        if high is not None and value > high:
            return f"at most {high:g}"
    return None
