"""Steps for tests in which the server goes away and comes back."""

from collections import Counter

NIGHT = 400


def away(world, seconds=NIGHT, after=4, crash=True):
    world.wait(after)
    world.stop_server(crash)
    world.wait(seconds)


def come_back(world, name="s"):
    world.start_server()
    world.wait(3)
    return world.view(name)


def outcomes(world, name="s"):
    return Counter(end["outcome"] for end in world.records(name, "end"))
