"""Gathers each configuration's results, and orders the configurations. All rankings start here."""

from dataclasses import dataclass, field

from ...spec.grid.configurations import Config, show
from ..goal import Goal
from ..groups import Groups
from ..records import Stop
from ..sweep import Sweep
from ..trial import Trial
from . import inference

Block = int | str  # what results are paired on: a seed, or with `average_over` a repeat


@dataclass
class Line:
    """The results of one configuration, from which a row of the leaderboard is made."""

    sweep: Sweep
    configs: list[int]  # one for each of its repeats
    params: Config
    results: dict[Block, float]  # the finite ones; that of a repeat is the mean of its seeds
    whole: bool  # nothing that it needs has failed, given no finite value or been left out
    stop: Stop | None
    lacking: int = 0  # the repeats that have no result, for now or for good
    revisions: list[int] = field(default_factory=list)
    tied: bool | None = None
    p_value: float | None = None

    @property
    def config(self) -> int:
        return self.configs[0]

    @property
    def mean(self) -> float | None:
        return inference.mean(list(self.results.values())) if self.results else None

    @property
    def is_complete(self) -> bool:
        """Whether its mean can be set against that of another."""
        return self.whole and not self.lacking and bool(self.results)

    @property
    def is_constant(self) -> bool:
        """Whether its results show no variation, from which a test could judge a difference."""
        return len(set(self.results.values())) <= 1


def groups_of(sweep: Sweep, goal: Goal, count: int) -> Groups:
    """Group the first `count` configurations. Other threads may call this."""
    return Groups(goal.average_over, sweep.configs[:count])


def lines_of(
    sweep: Sweep, goal: Goal, metric: str | None, only: set[Block] | None = None
) -> list[Line]:
    """Give a line for each configuration, in the order of the grid, from all or `only` blocks."""
    rows = sweep.by_config()
    groups = groups_of(sweep, goal, len(rows))
    repeats = groups.repeats if only is None else only
    lines = []
    for members in groups.members.values():
        blocks: dict[Block, list[Trial]] = (
            {groups.repeat[index]: rows[index] for index in members}
            if goal.average_over
            else {trial.seed: [trial] for trial in rows[members[0]]}
        )
        if only is not None:
            blocks = {block: trials for block, trials in blocks.items() if block in only}
        line = _line(
            sweep, members, groups.choices(sweep.configs[members[0]]), blocks, goal, metric
        )
        if goal.average_over:
            line.lacking = len(repeats) - len(line.results)
            due = sum(any(map(_is_due, blocks[b])) for b in blocks if b not in line.results)
            line.whole = line.whole and (due == line.lacking or line.stop is not None)
        lines.append(line)
    return lines


def _is_due(trial: Trial) -> bool:
    return trial.state in ("queued", "running")


def _line(
    sweep: Sweep,
    members: list[int],
    params: Config,
    blocks: dict[Block, list[Trial]],
    goal: Goal,
    metric: str | None,
) -> Line:
    results, whole, revisions, stop = {}, True, set(), None
    for block, trials in blocks.items():
        found = []
        for trial in trials:
            if (value := trial.score(goal, metric)) is not None:
                found.append(value)
                revisions.add(trial.revision)
            elif trial.has_ended:
                whole = False
            elif trial.state == "stopped":
                stop = sweep.stops.get(trial.config, stop)
        if found:
            results[block] = inference.mean(found)
    if stop and "check" in stop:
        results = {}  # those that ended before the rest were killed are no fair sample
    return Line(sweep, members, params, results, whole, stop, revisions=sorted(revisions))


def merit(line: Line, goal: Goal) -> tuple[int, int, float]:
    """Give a key that sorts the best first: whole, stopped, incomplete, and with no result."""
    if (mean := line.mean) is None:
        return 3, -line.stop.get("check", 0) if line.stop else 0, 0.0
    return int(bool(line.stop)) if line.is_complete else 2, line.lacking, mean * goal.sign


def trials_in_order(sweep: Sweep, trials: list[Trial]) -> list[Trial]:
    """Sort single trials, the best first.

    With `average_over` their configurations' places go first, or the easiest repeat would lead.
    """
    goal = sweep.goal
    lines = in_order(sweep, goal) if goal.average_over and goal.metric else []
    places = {config: place for place, line in enumerate(lines) for config in line.configs}

    def key(trial: Trial) -> tuple[bool, int, float, bool]:
        if (value := trial.score(goal, goal.metric)) is None:
            return True, 0, 0.0, trial.state != "done"
        return False, places.get(trial.config, 0), value * goal.sign, False

    return sorted(trials, key=key)


def in_order(sweep: Sweep, goal: Goal) -> list[Line]:
    """Give the lines of the goal's metric, best first. With no goal, in the order of the grid."""
    lines = lines_of(sweep, goal, goal.metric)
    return sorted(lines, key=lambda line: merit(line, goal)) if goal.metric else lines


def label(config: Config) -> str:
    return " ".join(f"{name}={show(value)}" for name, value in config.items())


def short_label(sweep: Sweep, index: int, without: tuple[str, ...] = ()) -> str:
    """Label a configuration without the parameters that are the same in all."""
    config = {k: v for k, v in sweep.configs[index].items() if k not in without}
    constants = {name for axis in sweep.grid if len(axis) == 1 for name in axis[0]}
    first = {name: value for axis in sweep.grid for name, value in axis[0].items()}
    varying = {k: v for k, v in config.items() if k not in constants or v != first[k]}
    return label(varying or config) or "defaults"
