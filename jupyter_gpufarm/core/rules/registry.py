"""Lists every rule, in the order in which the engine asks them."""

from ..sweep import Sweep
from .failures import Failures
from .halving import EarlyStop
from .probe import Probe
from .racing import Race
from .rule import Rule
from .sharing import ShareGpus
from .spending import MaxGpuHours
from .target_value import Target

# Failures come first, so that the others don't judge a trial that is pardoned.
RULES: list[Rule] = [Failures(), EarlyStop(), Race(), Target(), MaxGpuHours(), Probe(), ShareGpus()]


def rules_of(sweep: Sweep) -> list[Rule]:
    return [rule for rule in RULES if rule.is_on(sweep)]
