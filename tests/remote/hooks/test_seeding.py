import json
import random

import numpy as np
import pytest

from ..bench import EXEC, PLAIN, TORCH

DRAW = """
    def train():
        import random
        first = random.random()
        import numpy as np
        second = np.random.rand()
        import torch
        return str([first, second, random.random(), np.random.rand(), *torch.rand(2).tolist()])
"""


@pytest.mark.parametrize("runtime", [TORCH, EXEC], ids=["imported-ahead", "imported-inside"])
def test_draws_equal_those_after_seeding_by_hand(bench, runtime):
    drawn = json.loads(bench.run(DRAW, runtime, seed=5).metrics["value"])
    by_hand = """
        import random, numpy as np, torch
        random.seed(5), np.random.seed(5), torch.manual_seed(5)
        pairs = [each for _ in range(2) for each in (random.random(), np.random.rand())]
        return str([*pairs, *torch.rand(2).tolist()])
    """
    assert drawn == json.loads(bench.run(by_hand, TORCH, seed=99).metrics["value"])


def test_seeding_imports_nothing(bench):
    source = "import sys; return bool(sys.modules.keys() & {'numpy', 'torch', 'tensorflow'})"
    assert bench.run(source).metrics == {"value": False}


STAND_IN_TENSORFLOW = """
import random as _random, types, numpy
_random.random(), numpy.random.rand()
seeds = []
random = types.SimpleNamespace(set_seed=seeds.append)
"""


@pytest.mark.parametrize("before", ["", "import numpy.random"])
def test_a_late_import_is_seeded_once_and_its_own_draws_do_not_count(bench, before):
    source = f"""
        import importlib.util, random
        {before}
        importlib.util.find_spec("tensorflow")
        import tensorflow, numpy
        return {{"seeds": str(tensorflow.seeds), "a": random.random(), "b": numpy.random.rand()}}
    """
    attempt = bench.run(source, PLAIN, seed=3, files={"tensorflow.py": STAND_IN_TENSORFLOW})
    expected = {"a": random.Random(3).random(), "b": np.random.RandomState(3).rand()}
    assert attempt.metrics == {"seeds": "[3]", **expected}


def test_seeding_pytorch_reads_no_source_that_the_template_could_have(bench):
    source = """
        import gc, linecache
        own = set(map(id, gc.get_objects()))  # those of the template are frozen
        files = {name: entry for name, entry in linecache.cache.items() if name.endswith(".py")}
        again = [name for name, entry in files.items() if id(entry[2]) in own]
        return {"known": len(files), "again": " ".join(again)}
    """
    read = bench.run(source, TORCH).metrics
    assert read["known"]
    assert read["again"] == ""
