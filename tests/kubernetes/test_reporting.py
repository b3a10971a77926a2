"""How a new worker count gets from the scheduler to a gateway that hears only of changes."""

import asyncio
from types import SimpleNamespace

from dask_gateway.scheduler_preload import GatewaySchedulerService

from jupyter_gpufarm.remote.relay.dask_internals import DaskInternals


def test_a_count_that_changes_during_a_report_is_reported_too():
    async def scenario():
        heard, answers = asyncio.Queue(), asyncio.Queue()

        async def heartbeat(message):
            heard.put_nowait(message["count"])
            await answers.get()

        scheduler = SimpleNamespace(
            address="tls://127.0.0.1:1", loop=None, services={}, add_plugin=lambda plugin: None
        )
        gateway = SimpleNamespace(token="", heartbeat=heartbeat)
        service = GatewaySchedulerService(scheduler, gateway=gateway, heartbeat_period=0)
        scheduler.services["gateway"], service.api_address = service, ""
        host, reporting = DaskInternals(scheduler), asyncio.create_task(service.heartbeat_loop())

        async def until_it_rests():
            while service.waiter.task is None:
                await asyncio.sleep(0)

        await until_it_rests()
        await service.scale(2)
        assert await heard.get() == 2
        await service.scale(1)
        await host.report_count()  # too early to count
        answers.put_nowait(None)
        await until_it_rests()
        assert heard.empty()  # Dask Gateway by itself has missed it

        await host.report_count()
        assert await asyncio.wait_for(heard.get(), 30) == 1
        answers.put_nowait(None)
        await until_it_rests()
        await host.report_count()
        assert heard.empty()
        reporting.cancel()

    asyncio.run(scenario())
