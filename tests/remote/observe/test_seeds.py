import pytest

from jupyter_gpufarm.capture.programs.kinds import Command
from tests.remote.bench import EXEC, PLAIN, TORCH

START = "import random, numpy as np, torch\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("torch.rand(1), np.random.rand()", None),
        ("torch.manual_seed(42), random.seed(42), torch.rand(1)", {"torch": 42}),
        ("np.random.seed(np.int64(1)), np.random.rand(), torch.rand(1)", {"numpy": 1, "torch": 5}),
        ("random.seed(a=3), random.random()", {"random": 3}),
        ("torch.manual_seed(0), torch.rand(1), torch.manual_seed(5), torch.rand(1)", None),
        ("with torch.random.fork_rng(): torch.manual_seed(0), torch.rand(1)", None),
        ("old = np.random.get_state(); np.random.seed(0); np.random.set_state(old)", None),
    ],
)
def test_the_seeds_that_were_drawn_from_are_reported(bench, source, expected):
    outcome = bench.run(START + source, TORCH, seed=5).outcome
    assert (outcome.error, outcome.evidence.get("seeds")) == (None, expected)


def test_a_commands_own_seed_is_reported(project):
    command = Command(("python", "-c", "import random; random.seed(42); random.random()"))
    assert project.run(command).outcome.evidence["seeds"] == {"random": 42}


GENERATORS = """
    import multiprocessing, random, numpy as np
    draws = [np.random.default_rng().random() for _ in range(2)]
    draws += [np.random.RandomState().rand(), random.Random().random()]
    queue = multiprocessing.SimpleQueue()
    for _ in range(2):
        multiprocessing.Process(target=lambda: queue.put(np.random.default_rng().random())).start()
        draws.append(queue.get())
    return {str(at): draw for at, draw in enumerate([*draws, np.random.default_rng(3).random()])}
"""


def test_generators_with_no_argument_repeat_with_the_seed_and_never_share_a_stream(bench):
    runs = [(TORCH, 1), (PLAIN, 1), (EXEC, 1), (PLAIN, 2)]
    warm, cold, fresh, other = (
        [*bench.run(GENERATORS, r, seed=s).metrics.values()] for r, s in runs
    )
    assert warm == cold == fresh
    assert len(set(warm)) == 7
    assert set(warm) & set(other) == {warm[-1]}, "only the one with a seed of its own"
