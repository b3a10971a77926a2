import pytest

from tests.farm.cluster.simulation import World


@pytest.fixture
def start():
    """`start(**profile)` gives a simulated farm whose server is running."""
    worlds = []

    def start(**settings):
        worlds.append(world := World(**settings))
        world.start_server()
        return world

    yield start
    for world in worlds:
        world.finish()
        assert not [*world.problems, *world.loop.errors]


@pytest.fixture
def world(start):
    return start()
