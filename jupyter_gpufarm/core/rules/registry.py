"""Lists every rule, in the order in which the engine asks them."""

from ..sweep import Sweep
from .halving import EarlyStop
from .pauses import EarlyFailures, Probe
from .racing import Race
from .rule import Rule
from .spending import MaxGpuHours
from .target_value import Target

RULES: list[Rule] = [EarlyStop(), Race(), Target(), MaxGpuHours(), Probe(), EarlyFailures()]


def rules_of(sweep: Sweep) -> list[Rule]:
    return [rule for rule in RULES if rule.is_on(sweep)]
