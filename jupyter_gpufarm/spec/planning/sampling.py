"""Drawing configurations through Optuna's ask and tell.

Nothing is kept between calls: a study is built from what is known, so a search goes on after a
restart as it would have before. This is slow, and the server calls it in a thread.
"""

from __future__ import annotations

import itertools
import random
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...errors import InvalidSweep
from ..grid import space
from ..grid.configurations import Config, Grid, canonical, expand
from ..grid.filtering import configurations
from ..grid.repeats import split_search
from ..options.launch_options import Options

if TYPE_CHECKING:
    from optuna import Study

_MISSES = 500  # draws in a row that repeat an earlier one, or that `where` rejects
_GUIDED_MISSES = 8


@dataclass(frozen=True)
class Told:
    """What a search knows of a configuration. One that ended with no loss counts as the worst."""

    config: Config
    ended: bool = False
    loss: float | None = None  # the mean over its seeds; less is better
    stopped_after: int | None = None  # reports; the loss is then that of its curves there


def unguided(options: Options, samples: int) -> int:
    """Count the first configurations of a search, which depend on no result."""
    return min(samples, 10, max(3, samples // 3)) if options.search == "tpe" else samples


def draw(
    grid: Grid, options: Options, samples: int, told: Sequence[Told], count: int
) -> list[Config]:
    """The next `count` new configurations of a search of `samples`; fewer if there are no more.

    They lack the axes of `average_over`, which are not drawn.
    """
    optuna, (grid, _) = _optuna(), split_search(grid, options.average_over)
    seen = {canonical(each.config) for each in told}
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        sampler = _Sampler(grid, options, seen)
        ways = [sampler.blind(len(told) if options.search == "tpe" else 0), sampler.rest()]
        if len(told) >= unguided(options, samples):
            ways.insert(0, sampler.guided(told))
        return list(itertools.islice(itertools.chain(*ways), count))
    finally:
        optuna.logging.set_verbosity(verbosity)


def _optuna() -> Any:
    try:
        import optuna
    except ImportError:
        raise InvalidSweep(
            "`search` needs Optuna where the Jupyter server runs. Install it there with "
            "`pip install optuna`.",
            "search",
        ) from None
    ours = __name__.replace(".", r"\.")
    warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning, module=ours)
    return optuna


class _Sampler:
    """The ways to draw configurations that are new: blindly, guided by results, or from a list."""

    def __init__(self, grid: Grid, options: Options, seen: set[str]) -> None:
        self._optuna, self._grid, self._options, self._seen = _optuna(), grid, options, seen
        # By name, so that the order in which a grid is written changes no draw.
        self._dimensions = sorted(space.dimensions(grid), key=lambda each: each.key)
        self._line = self._optuna.distributions.FloatDistribution(0, 1)

    def blind(self, turn: int) -> Iterator[Config]:
        """Draw at random or by Sobol. It always starts anew, so batches change no draw."""
        samplers, seed = self._optuna.samplers, self._seed(turn)
        lines = {each.key: self._line for each in self._dimensions}
        if self._options.search == "sobol":
            sampler = samplers.QMCSampler(scramble=True, seed=seed, warn_independent_sampling=False)
            study = self._optuna.create_study(sampler=sampler)
            study.tell(study.ask(lines), 0)  # it learns the space from this one, which is not Sobol
        else:
            study = self._optuna.create_study(sampler=samplers.RandomSampler(seed))
        misses, passed = 0, set()
        while misses < _MISSES:
            places = study.ask(lines).params
            config = space.config_at(self._grid, [d.at(places[d.key]) for d in self._dimensions])
            text = canonical(config)
            misses += 1
            if text not in passed and self._is_allowed(config):
                misses = 0
                passed.add(text)
                yield from self._new([config])

    def guided(self, told: Sequence[Told]) -> Iterator[Config]:
        kinds, state = self._optuna.distributions, self._optuna.trial.TrialState
        asked = {
            each.key: self._line
            if each.is_ordered
            else kinds.CategoricalDistribution([each.middle(i) for i in range(len(each.rows))])
            for each in self._dimensions
        }
        study, misses = self._study(told, asked), 0
        while misses < _GUIDED_MISSES:
            trial = study.ask(asked)
            chosen = [each.at(trial.params[each.key]) for each in self._dimensions]
            config = space.config_at(self._grid, chosen)
            if canonical(config) in self._seen or not self._is_allowed(config):
                study.tell(trial, state=state.PRUNED)  # as the worst, so that it looks elsewhere
                misses += 1
            else:
                misses = 0
                yield from self._new([config])

    def rest(self) -> Iterator[Config]:
        """Yield the configurations that no draw has hit, if the space can be listed."""
        whole, where = space.listed(self._grid), self._options.where
        if whole is not None:
            configs = expand(whole) if where is None else configurations(whole, where)
            random.Random(self._seed(0)).shuffle(configs)
            yield from self._new(configs)

    def _study(self, told: Sequence[Told], asked: dict[str, Any]) -> Study:
        optuna, state = self._optuna, self._optuna.trial.TrialState
        # `constant_liar` spreads out the draws that are made for many GPUs at once.
        sampler = optuna.samplers.TPESampler(
            seed=self._seed(len(told)), n_startup_trials=3, multivariate=True, constant_liar=True
        )
        study: Study = optuna.create_study(sampler=sampler)
        places = {d.key: d.places_of([each.config for each in told]) for d in self._dimensions}
        for index, each in enumerate(told):
            how: dict[str, Any] = {"state": state.PRUNED if each.ended else state.RUNNING}
            if each.loss is not None and each.stopped_after is not None:
                how["intermediate_values"] = {each.stopped_after: each.loss}
            elif each.loss is not None:
                how = {"value": each.loss}
            params = {key: places[key][index] for key in asked}
            study.add_trial(optuna.trial.create_trial(params=params, distributions=asked, **how))
        return study

    def _seed(self, turn: int) -> int:
        return (self._options.search_seed + turn * 1_000_003) % 2**32

    def _is_allowed(self, config: Config) -> bool:
        return bool(configurations([[config]], self._options.where))

    def _new(self, configs: list[Config]) -> Iterator[Config]:
        for config in configs:
            if (text := canonical(config)) not in self._seen:
                self._seen.add(text)
                yield config
