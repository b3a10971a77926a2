"""Answers a polling reader with only what has changed. src/api/changes.ts is the other end.

A change is `{"to": value}`, `{"keys": {key: change}}`, or `{"items": [piece]}`. The pieces make
the new list: `[start, count]` copies old items, `{"add": [...]}` gives new ones, and a change
with `"at"` updates the old item there.
"""

import asyncio
import json
import secrets
from collections.abc import Callable, Hashable
from typing import Any

from aiohttp import web
from pydantic import BaseModel
from pydantic_core import to_json

Change = dict[str, Any]
_MOST_KEPT, _KEPT_SECONDS = 24, 60.0
_SHORT = 32  # up to this many plain values are shorter than the pieces would be
_IDENTITY = ("id", "config", "trial", "attempt")


class Changes:
    """Keeps what each reader was last sent, under a tag that serves once."""

    def __init__(self) -> None:
        self._sent: dict[str, tuple[Any, asyncio.TimerHandle]] = {}

    async def answer(self, request: web.Request, make: Callable[[], Any]) -> web.Response:
        """Answer with what `make` returns: whole, or with `?since=<tag>` as a change."""
        since, tag = request.query.get("since"), secrets.token_hex(8)
        old = self._take(since or "")

        def write() -> tuple[Any, bytes]:
            made = make()
            new = made.model_dump() if isinstance(made, BaseModel) else made
            sent = new if since is None else {"tag": tag, "change": change(old, new)}
            if isinstance(made, BaseModel):
                return new, to_json(sent, inf_nan_mode="null")
            # What trials raised and returned may hold lone surrogates, which only this can write.
            return new, json.dumps(sent, separators=(",", ":")).encode()

        new, body = await asyncio.to_thread(write)
        if since is not None:
            expiry = asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._take, tag)
            self._sent[tag] = new, expiry
            if len(self._sent) > _MOST_KEPT:
                self._take(next(iter(self._sent)))
        return web.Response(body=body, content_type="application/json", charset="utf-8")

    def _take(self, tag: str) -> Any:
        if tag not in self._sent:
            return None
        value, expiry = self._sent.pop(tag)
        expiry.cancel()
        return value


def change(old: Any, new: Any) -> Change:
    if isinstance(old, dict) and isinstance(new, dict) and list(old) == list(new):
        return {"keys": {key: change(old[key], new[key]) for key in new if old[key] != new[key]}}
    if isinstance(old, list) and isinstance(new, list) and old and new:
        is_worth_it = len(new) > _SHORT or isinstance(new[0], dict)
        return {"items": _pieces(old, new)} if is_worth_it else {"to": new}
    return {"to": new}


def _pieces(old: list[Any], new: list[Any]) -> list[Any]:
    places = {_identity(item): index for index, item in enumerate(old)}
    pieces: list[Any] = []
    for index, item in enumerate(new):
        last = pieces[-1] if pieces else {}
        if isinstance(last, list) and (end := sum(last)) < len(old) and old[end] == item:
            last[1] += 1
            continue
        # Its own place comes first: among many equal values, another would lead the run astray.
        at = index if index < len(old) and old[index] == item else places.get(_identity(item))
        if at is None:
            if "add" not in last:
                pieces.append(last := {"add": []})
            last["add"].append(item)
        else:
            pieces.append([at, 1] if old[at] == item else {"at": at, **change(old[at], item)})
    return pieces


def _identity(item: Any) -> Hashable:
    """Return a key that finds an item again after it has moved. A wrong match only costs bytes."""
    if isinstance(item, dict):
        return repr([item.get(key) for key in _IDENTITY])
    return repr(item) if isinstance(item, list) else item
