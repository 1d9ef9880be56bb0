"""What was learnt, as the `reason` of a result."""

from collections.abc import Sequence

from ...engine.models import BernoulliBeta, RegressionNIG
from .conditional import Conditional
from .cycles import ALWAYS, Cycle
from .ordinary import Ordinary
from .timeline import Timeline
from .trials import MEMORIES


def _cycles(cycles: Sequence[Cycle], timeline: Timeline) -> str:
    if cycles and cycles[0].span != ALWAYS:
        return ", with " + ", then ".join(
            "no cycle" if cycle.flat else f"a cycle of {timeline.words(cycle.beat)}"
            for cycle in cycles
        )
    lengths = [*dict.fromkeys(timeline.words(cycle.period) for cycle in cycles)]
    count = "cycles" if lengths[1:] else "a cycle"
    return f", with {count} of {' and '.join(lengths)}" if lengths else ""


def ordinary_words(o: Ordinary, timeline: Timeline) -> str:
    trial = o.trial
    noise = "noise" if o.rough or trial.kind == MEMORIES else "independent noise"
    if (lasting := (1 + trial.phi) / (1 - trial.phi)) > 1:
        noise = f"noise with a memory of {lasting:.1f} steps"
    ranks = ", judged by its ranks as it is far from Normal" * o.rough
    kind = "a series that wanders" if o.wanders else f"{trial.kind} in {noise}"
    held = f", with a new reading every {o.hold} steps" * (o.hold > 1)
    return kind + o.scale.words + _cycles(o.cycles, timeline) + held + ranks


def conditional_words(learnt: Conditional, timeline: Timeline) -> str:
    model = learnt.model
    if isinstance(model, RegressionNIG):
        kind = "a regression on the covariates"
    elif isinstance(model, BernoulliBeta):
        kind = "outcomes of 0 or 1"
    else:
        kind = "successes in trials" if "trials" in learnt.beside else "Poisson counts"
    weighted = (
        f", with {learnt.inflation:.1f} steps counted as one for their memory or extra variance"
    )
    return kind + _cycles(learnt.cycles, timeline) + weighted * (learnt.inflation > 1.3)
