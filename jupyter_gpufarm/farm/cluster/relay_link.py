"""The server's connection to the relay of one cluster."""

from __future__ import annotations

from typing import Any

from ...backends.base import Endpoint
from ...remote.wire import bundle
from ...remote.wire.protocol import Body, Message, RemoteError
from ...remote.wire.transport import Peer

_CALL = 45.0  # longer than the relay waits for a worker


class RelayLink:
    """Calls raise OSError if the scheduler does not answer, and RemoteError if it refuses."""

    def __init__(self, endpoint: Endpoint, epoch: int) -> None:
        self._peer = Peer(endpoint.address, endpoint.connection_args)
        self._epoch = epoch

    async def install_relay(self) -> None:
        call = bundle.boot_call(bundle.archive(), "relay")
        answer = await self._peer.ask_dask("run_function", call, _CALL)
        if problem := answer.get("result", answer.get("exception_text")):
            raise RemoteError(f"The scheduler could not run our relay: {problem}.")

    async def call(self, call: str, data: bytes = b"", /, **fields: Any) -> Message:
        message = Message({"call": call, "epoch": self._epoch, **fields}, data)
        return await self._peer.call(message, _CALL)

    async def tell(self, worker: str, order: Body, data: bytes = b"") -> Body:
        """Call the agent of a worker."""
        return (await self.call("forward", data, worker=worker, forward=order)).body

    def close(self) -> None:
        self._peer.close()
