"""The farm as a guest in the process of a Jupyter server."""

import asyncio
import gc
import sys

from jupyter_gpufarm.owner import API
from jupyter_gpufarm.server.host import Host


def interpreter_settings():
    return gc.isenabled(), gc.get_threshold(), sys.getswitchinterval()


def test_the_farm_leaves_the_collector_and_the_switch_interval_alone(tmp_path, monkeypatch):
    frozen = []
    monkeypatch.setattr(gc, "freeze", lambda: frozen.append(True))
    before = interpreter_settings()

    async def while_serving():
        host = Host(tmp_path, {"cpu": {"backend": "local", "cpu_slots": 1}})
        try:
            async with host.request("GET", f"{API}/status") as response:
                assert response.status == 200
            return interpreter_settings()
        finally:
            await host.close()

    assert asyncio.run(while_serving()) == before
    assert not frozen
