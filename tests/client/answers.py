"""Answers of the API, made without a server."""

from jupyter_gpufarm.remote.values import encode
from jupyter_gpufarm.spec.api.views import TrialView
from jupyter_gpufarm.spec.grid.configurations import canonical, expand, read_grid, trial_id


def trial(params, seed=0, metrics=None, **rest):
    params = {name: encode(value) for name, value in params.items()}
    fields = {
        "id": trial_id(canonical(params), seed),
        "params": params,
        "seed": seed,
        "state": "done",
        "attempts": 1,
        "metrics": {name: encode(value) for name, value in (metrics or {}).items()},
        "arrays": {},
        "error": None,
        "traceback": None,
        "duration": 1.5,
        "devices": [],
    }
    return TrialView(**fields | rest).model_dump()


def trials(grid, seeds=1):
    """Each has its position as the metric `score`."""
    pairs = [(config, seed) for config in expand(read_grid(grid)) for seed in range(seeds)]
    return [
        {**trial({}, seed, {"score": index}, id=f"t{index}"), "params": config}
        for index, (config, seed) in enumerate(pairs)
    ]


def reports(view, *rows):
    """Each row is a step and its metrics."""
    return {
        "trial": view["id"],
        "params": view["params"],
        "seed": view["seed"],
        "rows": [[step, 1e9, {k: encode(v) for k, v in row.items()}] for step, row in rows],
    }


def rank(params, mean=None, n=0):
    return {"params": params, "mean": mean, "std": None, "ci_low": None, "ci_high": None, "n": n}
