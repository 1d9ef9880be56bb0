"""Helpers that several test files import."""

import numpy as np
from scipy import stats

import bocpd

NEVER = bocpd.ConstantHazard(1e200)


def fed(thing, data):
    """A filter or a detector, once it has taken `data`."""
    thing.batch_update(data)
    return thing


def evidence(data, model, hazard=NEVER, **options):
    return fed(bocpd.BOCPD(model, hazard, **options), data).log_evidence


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
