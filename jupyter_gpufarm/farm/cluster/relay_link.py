"""The server's connection to the relay of one cluster."""

import asyncio

from ...backends.base import Endpoint
from ...remote.wire import bundle, rpc
from ...remote.wire.protocol import FENCED, AgentCalls, Message, RelayCalls, RemoteError
from ...remote.wire.transport import Peer

_TIMEOUT = 45.0  # longer than the relay waits for a worker


class RelayLink:
    """Calls raise OSError if the scheduler does not answer, and RemoteError if it refuses."""

    def __init__(self, endpoint: Endpoint, epoch: int) -> None:
        self.relay: RelayCalls = rpc.Stub(self._send)
        self._peer = Peer(endpoint.address, endpoint.connection_args)
        self._stamp = {"epoch": epoch}

    def begin(self, session: int) -> None:
        """Stamp all further calls with the number that `attach` gave."""
        self._stamp["session"] = session

    async def install_relay(self) -> None:
        call = bundle.boot_call(await asyncio.to_thread(bundle.archive), "relay")
        answer = await self._peer.ask_dask("run_function", call, _TIMEOUT)
        if problem := answer.get("result", answer.get("exception_text")):
            raise RemoteError(f"The scheduler could not run our relay: {problem}.")

    def agent(self, worker: str) -> AgentCalls:
        """Reach the agent of a worker, through the relay."""

        async def send(call: Message) -> Message:
            answer = await self.relay.forward(worker=worker, forward=call.body, data=call.data)
            return rpc.as_message(answer)

        return rpc.Stub(send)

    def close(self) -> None:
        self._peer.close()

    async def _send(self, call: Message) -> Message:
        try:
            return await self._peer.call(Message(call.body | self._stamp, call.data), _TIMEOUT)
        except RemoteError as error:
            if str(error) == FENCED:  # the cluster is well, and takes a new connection
                raise ConnectionResetError(FENCED) from None
            raise
