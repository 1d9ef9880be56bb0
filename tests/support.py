"""Helpers that several test files import."""

import numpy as np
from scipy import stats

import bocpd
from bocpd.engine.backends.vector import CACHE
from bocpd.engine.models.intake import whole_series
from bocpd.regimes import from_prior
from bocpd.workbench.validation.cases import Case, own_inputs, random_cases

NEVER = bocpd.ConstantHazard(1e200)


def fed(thing, data, **inputs):
    """A filter or a detector, once it has taken `data`."""
    thing.batch_update(data, **inputs)
    return thing


def evidence(data, model, hazard=NEVER, *, max_hypotheses=256, backend="c", **inputs):
    f = bocpd.BOCPD(model, hazard, max_hypotheses=max_hypotheses, backend=backend)
    return fed(f, data, **inputs).log_evidence


def needed(model, n):
    """Random values of the inputs that the model cannot do without."""
    return own_inputs(model, np.random.default_rng(0), n, every=False)


def drawn(model, hazard, n, seed=0):
    """A case with data from the model's prior, and the inputs that it needs."""
    inputs = needed(model, n)
    data = from_prior(model, hazard, n, seed, **inputs).data
    return Case(repr(model), model, hazard, data, inputs)


def one_segment(model, n, seed=0):
    """The same, with no change."""
    inputs = needed(model, n)
    data = model.draw_segment(np.random.default_rng(seed), n, np.empty(0), **inputs)
    return Case(repr(model), model, NEVER, data, inputs)


def plain_case(model, hazard, data):
    return Case(repr(model), model, hazard, whole_series(model, data, {})[0])


def cases(pair, steps, count, seed=0):
    """Random cases with only the inputs that they need, and then half as many with every input."""
    yield from random_cases(pair, steps, count, seed)
    yield from random_cases(pair, steps, (count + 1) // 2, seed, inputs=True)


def feed(thing, case, steps=slice(None)):
    """`update` with one step of the case, or `batch_update` with several."""
    data, inputs = case.part(steps)
    return (thing.update if isinstance(steps, int) else thing.batch_update)(data, **inputs)


def records(case):
    """As a backend takes them."""
    return whole_series(case.model, case.data, case.inputs)[0]


def detected(case, **options):
    given = {"model": case.model, "hazard": case.hazard}
    return bocpd.detect(case.data, **given | options, **case.inputs)


def vector(saved):
    """The engine's own state in a `__getstate__()`. `c_kernels/src/state.c` has the layout."""
    return saved["state"][CACHE]


class KnownNoise(bocpd.CustomPair):
    """Unit noise about a level, with only the three methods that a pair needs."""

    def __init__(self, count):
        self.count = count

    def prior_stats(self):
        return {"total": 0.0, "count": self.count}

    def update_stats(self, s, x):
        return {"total": s["total"] + x, "count": s["count"] + 1}

    def predictive_logpdf(self, s, x):
        return stats.norm.logpdf(x, s["total"] / s["count"], np.sqrt(1 + 1 / s["count"]))
