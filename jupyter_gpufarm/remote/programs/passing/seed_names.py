"""Decides which options, keys and fields get the trial's seed, for the launch and the trial."""

import re
from collections.abc import Iterable

# Not `data_seed` or `random_state`: those usually keep a split the same in every trial.
_SEED = r"(?i)((random|rand|rng|manual|global|torch)_?)?seed(_val(ue)?|_everything)?"
MOST_SETTINGS = 500  # keys; a larger table is data, in which "seed" may be just a word


def is_seed(name: str) -> bool:
    return bool(re.fullmatch(_SEED, name.rpartition(".")[2]))


def is_about_data(name: str) -> bool:
    """Say whether settings of this name describe the data, whose seed should stay as it is."""
    return bool(re.search(r"(?i)data|split|fold|vocab|label|token", name))


def seed_keys(names: Iterable[str]) -> list[str]:
    """Choose the least nested seeds among dotted names, leaving out those like `data.seed`."""
    found = [n for n in names if is_seed(n) and not is_about_data(n.rpartition(".")[0])]
    depth = min((name.count(".") for name in found), default=0)
    return [name for name in found if name.count(".") == depth]
