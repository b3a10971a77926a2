import pytest

from tests.farm.cluster.simulation import World


@pytest.fixture
def world():
    """A simulated farm whose server is running."""
    world = World()
    try:
        world.start_server()
        yield world
        assert not [*world.problems, *world.loop.errors]
    finally:
        world.finish()
