"""Groups a sweep's failures and warns of results that look wrong, for the sweep's view."""

from ..errors import InvalidSweep
from ..spec.api.views import Failure
from ..spec.code import Note
from . import evidence_notes
from .statistics import effects
from .statistics.ranking import check_metric
from .sweep import Sweep


def failures(sweep: Sweep) -> list[Failure]:
    """Group the failed trials by cause, the most common first."""
    groups: dict[str | None, Failure] = {}
    for trial in sweep.failed.values():
        if trial.cause not in groups:
            groups[trial.cause] = Failure(message=trial.error or "", count=0, trial=trial.id)
        groups[trial.cause].count += 1
    return sorted(groups.values(), key=lambda group: -group.count)[:20]


def warnings(sweep: Sweep) -> list[Note]:
    texts = []
    try:
        if sweep.spec.options.metric:
            check_metric(sweep, sweep.spec.options.metric)
    except InvalidSweep as error:
        texts.append(f"Nothing can be ranked. {error}")
    unused = effects.without_effect(sweep)
    texts += [
        f"'{name}' changes nothing: its values gave exactly the same results for the same seeds. "
        "Check that the code reads it, and that nothing replaces it afterwards, such as a config "
        "file or parse_args([])."
        for name in unused
    ]
    overridden = evidence_notes.overridden_seeds(sweep) if len(sweep.seeds) > 1 else None
    if len(sweep.seeds) > 1 and effects.seeds_agree(sweep):
        advice = " If the code is random, let it take a `seed` parameter and use that."
        texts.append(
            "Every seed gave exactly the same result, so the intervals say nothing."
            + advice * (overridden is None)
        )
    notes = [Note(level="warning", text=text) for text in texts]
    notes += evidence_notes.replaced_values(sweep, known=unused)
    return [*notes, *filter(None, [overridden, evidence_notes.mixed_sources(sweep)])]
