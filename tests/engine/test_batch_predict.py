"""`batch_predict`, and the forecasts in C against their twin and the oracle."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from support import KnownNoise, drawn, fed

import bocpd
from bocpd.workbench.validation.cases import random_cases
from bocpd.workbench.validation.enumeration import enumerate_segmentations

HAZARD, GAUSSIAN = bocpd.ConstantHazard(30), bocpd.GaussianNIG(0, 1, 2, 2)
LEVELS = 0.05, 0.55


def table(case, quantiles=LEVELS, **options):
    f = bocpd.BOCPD(case.model, case.hazard, **options)
    return f.batch_predict(case.data, quantiles, **case.inputs)


def test_it_agrees_with_the_reference_and_the_oracle(pair):
    for case in random_cases(pair, 6, 2, inputs=True):
        found, true = table(case), enumerate_segmentations(case, 20).filtered
        assert_allclose(found, table(case, backend="reference"), rtol=1e-8, atol=1e-9)
        assert_allclose(found["log_predictive"].cumsum(), true.log_evidence, rtol=1e-10, atol=1e-10)
        assert_allclose(found["change_probability"], true.change_probability, rtol=0, atol=1e-10)


def test_each_row_is_what_predict_said_even_across_merges(random_model, level):
    case = drawn(random_model, HAZARD, 40)
    found, f = table(case, max_hypotheses=16), bocpd.BOCPD(case.model, HAZARD, max_hypotheses=16)
    f.batch_update(case.data[:34], **case.part(slice(34))[1])
    for t in range(34, 40):
        x, inputs = case.part(t)
        said = f.predict(**inputs)
        own = np.vstack([said.mean, *said.quantile(LEVELS)]).T.ravel()
        assert_allclose(found.iloc[t], [f.update(x, **inputs), said.logpdf(x), *own], rtol=1e-9)


def test_it_leaves_the_filter_as_batch_update_does():
    data = drawn(GAUSSIAN, HAZARD, 3000).data
    hazard = bocpd.DurationHazard(stats.nbinom(2, 0.001))  # whose table must grow on the way
    f, twin = bocpd.BOCPD(GAUSSIAN, hazard), bocpd.BOCPD(GAUSSIAN, hazard)
    parts = pd.concat([f.batch_predict(part) for part in np.split(data, [0, 700])])
    assert_array_equal(parts["change_probability"], twin.batch_update(data))
    assert (f.steps, f.log_evidence) == (3000, twin.log_evidence)
    assert parts["log_predictive"].sum() == pytest.approx(f.log_evidence, rel=1e-12)


def test_labels_and_missing_steps():
    days = pd.date_range("2024-01-01", periods=4)
    frame = pd.DataFrame({"cpu": [1, np.nan, 3, 4], "ram": [2, np.nan, 1, 0]}, days)
    found = bocpd.BOCPD(bocpd.IndependentNIG.from_data(frame), HAZARD).batch_predict(frame, 0.975)
    assert list(found)[2:] == ["mean_cpu", "q0.975_cpu", "mean_ram", "q0.975_ram"]
    assert found.index.equals(days)
    assert found["log_predictive"].iloc[1] == 0
    assert found.notna().all(axis=None)
    lagged = bocpd.BOCPD(bocpd.AutoregressiveNIG(0, 1, 1, 1), HAZARD).batch_predict(frame["cpu"])
    assert lagged["mean"].isna().tolist() == [True, False, True, False]


def test_bad_quantiles_change_nothing():
    f = bocpd.BOCPD(GAUSSIAN, HAZARD)
    with pytest.raises(ValueError, match=r"quantiles\[1\] is 95"):
        f.batch_predict([1, 2], [0.05, 95])
    assert f.steps == 0


def test_a_custom_pair_forecasts_with_its_predictive():
    class Forecasting(KnownNoise):
        def predictive(self, s, past):
            return stats.norm(s["total"] / s["count"], np.sqrt(1 + 1 / s["count"]))

    data, twin = [0.5, None, 3, 2], bocpd.GaussianNIG.known_variance(0, 1, 1)
    found, true = (
        bocpd.BOCPD(m, HAZARD).batch_predict(data, LEVELS) for m in (Forecasting(1), twin)
    )
    assert_allclose(found, true, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    ("model", "draw", "tolerance"),
    [
        (bocpd.PoissonGamma(1, 1e-3), lambda rng: rng.poisson(2000, 9), 1e-10),
        (bocpd.PoissonGamma(1, 1e-9), lambda rng: rng.poisson(1e9, 9), 1e-9),
        (bocpd.BinomialBeta(1, 1, 10**6), lambda rng: rng.binomial(10**6, 0.3, 9), 2e-5),
        (bocpd.BinomialBeta(1, 1, 10**6), lambda rng: rng.binomial(10**6, 0.99999, 9), 2e-5),
        (
            bocpd.NegativeBinomialBeta(2, 1e4, 5),
            lambda rng: rng.negative_binomial(5, 4e-4, 9),
            2e-5,
        ),
        (bocpd.GammaGamma(2, 1, 1e6), lambda rng: rng.gamma(1e6, 1, 9), 1e-9),
        (bocpd.GammaGamma(1, 1), lambda rng: rng.exponential(5, 9), 1e-12),
        (bocpd.GaussianNIG.known_variance(0, 1e6, 1), lambda rng: rng.normal(500, 1, 9), 1e-12),
        (bocpd.StudentTNG(0, 1, 0.1, 1, 0.3), lambda rng: rng.normal(size=9), 1e-12),
    ],
)
def test_extreme_quantiles_are_the_references(model, draw, tolerance, level):
    forecast = fed(bocpd.BOCPD(model, HAZARD), draw(np.random.default_rng(0))).predict()
    twin, q = replace(forecast, _backend="reference"), np.array([1e-6, 0.01, 0.4, 0.9, 0.9999])
    x = forecast.quantile(q)
    assert_allclose(forecast.cdf(x), twin.cdf(x), rtol=0, atol=tolerance)
    assert (twin.cdf(x - model.support.integral) < q + tolerance).all()
    assert (twin.cdf(x) > q - tolerance).all()
