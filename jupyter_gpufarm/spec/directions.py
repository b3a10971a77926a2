"""Guesses from a metric's name whether more is better. Callers tell the user that it is a guess."""

import re
from typing import Literal

Direction = Literal["maximize", "minimize", "zero"]  # "zero": the nearer to zero, the better

_LOWER = re.compile(
    r"loss|err|cost|regret|perplex|latenc|duration|elapsed|runtime|memory|distance|divergence"
    r"|entropy|deviance|\b(n?r?mse|map?e|smape|rmsle|msle|nll|crps|brier|ppl|[wc]er|fid|ece|kl"
    r"|bpc|aic|bic|time|secs?|seconds|ms|minutes|hours|size|params|parameters|flops|bytes|[kmg]b)\b"
)
WORDS = {"maximize": "higher", "minimize": "lower", "zero": "nearer to zero"}


def guess_goal(metric: str) -> tuple[bool | None, str]:
    """Guess whether to maximize, and say so in a sentence. None if neither end is best."""
    direction = guess_direction(metric)
    said = f"Guessed from its name: {WORDS[direction]} {metric} is better."
    if direction == "zero":
        return None, f"{said} To rank by that, have the trials give its absolute value."
    return direction == "maximize", said


def guess_direction(metric: str) -> Direction:
    words = re.sub(r"[\W_\d]+", " ", metric.lower())
    if re.search(r"\bp?bias\b", words):
        return "zero"
    is_turned = re.search(r"\b(neg|per (s|sec|second))\b", words)
    return "minimize" if _LOWER.search(words) and not is_turned else "maximize"
