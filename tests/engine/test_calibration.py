"""On data from a model's own prior, changes given probability p happen that often."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support import needed

import bocpd
from bocpd import metrics
from bocpd.models import PAIRS

CONJUGATE = [name for name in PAIRS if not name.startswith("student_t")]
HAZARDS = [bocpd.ConstantHazard(12), bocpd.DurationHazard(stats.nbinom(4, 0.25))]
BINS = [0, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95, 1]


def _miscalibrated_bins(truth, model, hazard, **inputs):
    """Online and smoothed. The intervals are wide enough for all the bins of this file."""
    online = bocpd.BOCPD(model, hazard).batch_update(truth.data, **inputs)
    smoothed = bocpd.detect(truth.data, model=model, hazard=hazard, **inputs).probability
    outcomes, counts = metrics.indicator(truth.changepoints, len(online)), []
    for probability in online, smoothed:
        table = metrics.calibration(probability, outcomes, bins=BINS, level=1 - 1e-5)
        counts.append(((table.predicted < table.lower) | (table.predicted > table.upper)).sum())
    return counts


@pytest.mark.parametrize("hazard", HAZARDS, ids=lambda hazard: type(hazard).__name__)
@pytest.mark.parametrize("pair", CONJUGATE)
def test_probabilities_are_calibrated(random_model, hazard):
    inputs = needed(random_model, 20_000)
    truth = bocpd.regimes.from_prior(random_model, hazard, 20_000, **inputs)
    assert _miscalibrated_bins(truth, random_model, hazard, **inputs) == [0, 0]


def test_a_wrong_prior_or_hazard_would_show():
    model, hazard = bocpd.GaussianNIG(0, 0.3, 3, 3), HAZARDS[0]
    truth = bocpd.regimes.from_prior(model, hazard, 20_000)
    assert all(_miscalibrated_bins(truth, model, bocpd.ConstantHazard(20)))
    assert all(_miscalibrated_bins(truth, replace(model, kappa0=0.03), hazard))


def test_the_posterior_over_run_lengths_is_calibrated():
    """The true run length's rank in the posterior is uniform, with merged entries too."""
    model, hazard = bocpd.GaussianNIG(0, 5, 20, 20), bocpd.ConstantHazard(300)
    rng, ranks = np.random.default_rng(0), []
    for seed in range(300):
        truth, f = bocpd.regimes.from_prior(model, hazard, 700, seed), bocpd.BOCPD(model, hazard)
        f.batch_update(truth.data)
        lengths, probabilities = f.posterior()
        i = np.abs(lengths - (699 - max(truth.changepoints, default=0))).argmin()
        ranks.append(probabilities[:i].sum() + rng.random() * probabilities[i])
    assert stats.kstest(ranks, "uniform").pvalue > 1e-3
