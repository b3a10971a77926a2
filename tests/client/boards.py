"""Leaderboards as the server gives them, for the tests of figures and tables."""

from jupyter_gpufarm.spec.api.views import Leaderboard, Rank


def rank(config, params, mean, half=None, **fields):
    interval = (None, None) if half is None else (mean - half, mean + half)
    n = 0 if mean is None else 1 if half is None else 5
    usual = {"n": n, "seeds": n or 5, "whole": mean is not None, "std": half, "label": "defaults"}
    figures = {"mean": mean, "ci_low": interval[0], "ci_high": interval[1]}
    return Rank(config=config, params=params, **figures, **usual | fields)


def board(ranks, metric="accuracy", goal="maximize", **fields):
    return Leaderboard(metric=metric, ranks=ranks, goal=goal, best=0 if goal else None, **fields)


def mixed(**fields):
    """A best, a tie, a loser, one that lacks seeds, one stopped, and one with no result."""
    ranks = [
        rank(2, {"lr": 0.01, "width": 64, "epochs": 9}, 0.9312, 0.0041, tied=True),
        rank(3, {"lr": 0.01, "width": 256, "epochs": 9}, 0.9288, 0.0063, tied=True),
        rank(1, {"lr": 0.001, "width": 256, "epochs": 9}, 0.9034, 0.0052, tied=False),
        rank(0, {"lr": 0.001, "width": 64, "epochs": 9}, 0.8811, 0.011, n=3, stopped="It lost."),
        rank(4, {"lr": 0.1, "width": 64, "epochs": 9}, 0.9105, 0.021, n=3, whole=False),
        rank(5, {"lr": 0.1, "width": 256, "epochs": 9}, None),
    ]
    return board(ranks, verdict="1 other configuration cannot be told from the best.", **fields)
