"""What the API answers for the sweep view: the matrix, curves, the timeline and one trial."""

from typing import Literal

from pydantic import BaseModel

from .views import TrialView

Outcome = Literal["running", "done", "failed", "lost", "cancelled"]
Thinned = list[tuple[float, float | None]]  # (x, y) points; None is a gap, such as a NaN


class Coordinate(BaseModel):
    """One axis of parallel coordinates. Places run from 0 to 1, on the parameter's own scale."""

    name: str
    ticks: list[tuple[float, str]]  # places with their labels
    places: list[float | None]  # of each configuration
    continuous: bool = False  # whether it is a range, and not a list of values


class Matrix(BaseModel):
    """`GET sweeps/<name>/matrix`: every trial, in a few bytes each."""

    parameters: list[str]  # those that vary
    values: list[list[str | None]]  # for each configuration, as text, in the order of `parameters`
    labels: list[str]  # of each configuration
    seeds: list[int]
    # For each configuration a letter for each seed: Queued, Running, Done, Failed, Cancelled
    # or Stopped, in lower case. The trial is at `trials/<configuration>-<seed's position>`.
    states: list[str]
    metrics: list[str]  # the numeric results, which `summary?metric=` takes
    reported: list[str]  # the metrics that have curves
    space: list[Coordinate] = []  # what a search varies; empty for a grid
    average_over: list[str] = []
    # With `average_over`, for each configuration the first that differs from it only in those.
    leads: list[int] = []


class Band(BaseModel):
    """The seeds or repeats of one configuration at each step: their mean, least and most."""

    step: list[float]
    mean: list[float | None]
    low: list[float | None]
    high: list[float | None]
    n: list[int]


class Curve(BaseModel):
    """One configuration's values of a metric, over the steps."""

    config: int
    label: str
    band: Band
    seeds: dict[int, Thinned]  # only if asked for; with `average_over`, those of the repeats


class Curves(BaseModel):
    """`GET sweeps/<name>/curves?metric=&configs=0,3&seeds=1`. Thinning keeps the extremes.

    Without `configs`, the best eight of those that have begun, or the first if none is best.
    `by=` and `goal=` rank as `ranking` does, and `average_over=` replaces the sweep's own.
    """

    metric: str
    curves: list[Curve]
    best_by: str | None = None  # the metric by which these are the best, if they are


class Span(BaseModel):
    """One attempt."""

    trial: str
    attempt: int
    label: str
    seed: int
    devices: list[str]
    start: float
    end: float
    outcome: Outcome
    error: str | None
    utilization: list[float | None]  # percent, in equal parts of its time; empty if not known


class Timeline(BaseModel):
    """`GET sweeps/<name>/timeline`: the latest attempts."""

    devices: list[str]  # in the order of first use
    spans: list[Span]
    left_out: int
    set_aside: list[str] = []  # those of `devices` that get no more trials


class DeviceHistory(BaseModel):
    """Against seconds since the attempt began."""

    device: str
    utilization: Thinned
    memory_used: Thinned
    power: Thinned
    temperature: Thinned


class Output(BaseModel):
    """A file that a trial left."""

    name: str  # it downloads from `trials/<id>/outputs/<name>`
    size: int


class TrialDetail(BaseModel):
    """`GET sweeps/<name>/trials/<id>`. Its log is at `trials/<id>/logs?offset=`."""

    trial: TrialView
    params: dict[str, str]  # as text
    attempts: list[Span]
    devices: list[DeviceHistory]  # of the newest attempt
    outputs: list[Output]  # the first thousand, without `figures`
    figures: list[str] = []  # the names of the outputs that are kept figures
    to_ship: str | None = None  # the file or folder that it failed without, if shipping mends it
    storage: str | None  # where its outputs are instead
