"""Reads requests and writes answers, for the routes of the farm."""

import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote

from aiohttp import web
from pydantic import BaseModel

from ..errors import GpuFarmError, InvalidSweep
from ..spec.api.views import Refusal
from ..spec.validation import Model, validated

log = logging.getLogger(__name__)
MAX_JSON = 256 << 20
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


@web.middleware
async def refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except GpuFarmError as error:
        return answer(Refusal(message=str(error), field=error.field), error.status)
    except web.HTTPException as error:
        text = f"{error.reason}: {request.method} {request.path}"
        return answer(Refusal(message=text, field=None), error.status)
    except OSError as error:
        text = f"The server cannot use its files: {error}. Check the disk of GPUFARM_HOME."
        return answer(Refusal(message=text, field=None), 507)
    except Exception as error:
        log.exception("Answering %s %s", request.method, request.path)
        text = f"This is a bug in jupyter-gpufarm: {error!r}. The server's log has more."
        return answer(Refusal(message=text, field=None), 500)


def answer(data: Any, status: int = 200) -> web.Response:
    text = data.model_dump_json() if isinstance(data, BaseModel) else json.dumps(data)
    return web.Response(text=text, status=status, content_type="application/json")


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON number")


async def body_of(request: web.Request, model: type[Model]) -> Model:
    try:
        data = json.loads(await request.read() or "{}", parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        raise InvalidSweep(f"The body of the request is not JSON: {error}.") from None
    return validated(model, data)


def download_headers(name: str) -> dict[str, str]:
    """Make the browser save a file and never run it, since a trial can have written anything."""
    disposition = f"attachment; filename*=UTF-8''{quote(name)}"
    return {"Content-Type": "application/octet-stream", "Content-Disposition": disposition}
