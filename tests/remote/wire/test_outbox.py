import asyncio

from jupyter_gpufarm.remote.wire.outbox import Outbox
from jupyter_gpufarm.remote.wire.protocol import CHUNK, unpack


def test_events_stay_until_they_are_stored_and_those_beyond_memory_come_back_from_disk():
    pieces = [bytes([n]) * CHUNK for n in range(10)]

    async def read(outbox, stored):
        found, more = [], True
        while more:
            reply = await outbox.take(found[-1][0]["n"] if found else stored, stored)
            found, more = [*found, *unpack(reply)], reply["more"]
        return [data for _, data in found]

    async def main():
        outbox = Outbox(memory=2 * CHUNK)
        for piece in pieces:
            outbox.put({"type": "piece"}, piece)
        assert sum(isinstance(held.data, bytes) for held in outbox._held) == 2
        assert await read(outbox, 0) == await read(outbox, 0) == pieces
        assert await read(outbox, 7) == pieces[7:]
        assert outbox.size < 4 * CHUNK

    asyncio.run(main())
