import pickle

import numpy as np
import pytest
from bocpd_reference.cdfs import QUICK
from scipy import stats
from scipy.special import betaln, gammaln
from support import KnownNoise, drawn, fed, feed, plain_case

import bocpd
from bocpd.models import PAIRS
from bocpd.workbench.validation.cases import random_cases

HAZARD = bocpd.ConstantHazard(30)
HAZARDS = {"constant": HAZARD, "duration": bocpd.DurationHazard(stats.randint(3, 12))}
EXTREMES = {
    "huge counts": (bocpd.PoissonGamma(1, 1e-9), lambda rng: rng.poisson(1e9, 60)),
    "many trials": (bocpd.BinomialBeta(1, 1, 10**6), lambda rng: rng.binomial(10**6, 0.3, 60)),
    "rare hits": (bocpd.BinomialBeta(0.5, 0.5, 10**6), lambda rng: rng.binomial(10**6, 1e-5, 60)),
    "large offset": (bocpd.GaussianNIG(1e6, 1, 1, 1), lambda rng: rng.normal(1e6, 1, 60)),
    "tiny scale": (bocpd.GaussianNIG(0, 1, 1, 1e-80), lambda rng: rng.normal(0, 1e-40, 60)),
    "spike at zero": (bocpd.GammaGamma(1, 1, 0.05), lambda rng: rng.gamma(0.05, 1, 60)),
}


def after(model, data, hazard=HAZARD, **options):
    return fed(bocpd.BOCPD(model, hazard, **options), data)


def case_of(name, n):
    return drawn(PAIRS[name](np.random.default_rng(1)), HAZARD, n, seed=2)


def begun(case, steps):
    f = bocpd.BOCPD(case.model, case.hazard)
    feed(f, case, slice(steps))
    return f


def forecast_of(f, case, t):
    return f.predict(**case.part(t)[1])


def last_forecast(case):
    return forecast_of(begun(case, -1), case, -1)


def assert_scores_each_step(f, case, tolerance):
    for t in range(f.steps, len(case.data)):
        expected, before = forecast_of(f, case, t).logpdf(case.data[t]), f.log_evidence
        feed(f, case, t)
        assert f.log_evidence - before == pytest.approx(expected, abs=tolerance)


def assert_quantiles_invert_cdf(forecast):
    for q in 1e-4, 0.025, 0.5, 0.9, 0.9999:
        x = forecast.quantile(q)
        if forecast.model.support.integral:
            assert x % 1 == 0
            assert forecast.cdf(x - 1) < q <= forecast.cdf(x)
        else:
            assert forecast.cdf(x) == pytest.approx(q, abs=1e-8)


@pytest.mark.parametrize("backend", ["c", "reference"])
@pytest.mark.parametrize("hazard", HAZARDS)
@pytest.mark.parametrize("name", PAIRS)
def test_log_density_is_the_step_in_evidence(name, hazard, backend):
    case = case_of(name, 25)
    case.data[[9, 10]] = np.nan
    assert_scores_each_step(bocpd.BOCPD(case.model, HAZARDS[hazard], backend=backend), case, 1e-8)


def test_log_density_is_the_step_in_evidence_with_inputs(pair, backend):
    (case,) = random_cases(pair, 25, 1, inputs=True)
    assert_scores_each_step(bocpd.BOCPD(case.model, case.hazard, backend=backend), case, 1e-8)


@pytest.mark.parametrize("name", PAIRS)
def test_log_density_is_the_same_across_merges(name):
    case = case_of(name, 640)
    assert_scores_each_step(begun(case, 600), case, 1e-8)


@pytest.mark.parametrize("name", PAIRS)
def test_quantiles_invert_the_cdf(name):
    assert_quantiles_invert_cdf(last_forecast(case_of(name, 51)))


@pytest.mark.parametrize("case", EXTREMES)
def test_extreme_scales(case):
    model, draw = EXTREMES[case]
    f = bocpd.BOCPD(model, HAZARD)
    assert_quantiles_invert_cdf(f.predict())
    assert_scores_each_step(f, plain_case(model, HAZARD, draw(np.random.default_rng(0))), 1e-7)
    assert_quantiles_invert_cdf(f.predict())


@pytest.mark.parametrize("inputs", [False, True])
@pytest.mark.parametrize("name", [n for n in PAIRS if not case_of(n, 1).model.observation_shape])
def test_cdf_accumulates_the_density(name, inputs):
    case = next(random_cases(name, 51, 1, inputs=True)) if inputs else case_of(name, 51)
    case.inputs.get("weights", np.ones(1))[-1] = 1  # only then is it a density
    forecast = last_forecast(case)
    assert_quantiles_invert_cdf(forecast)
    low, high = forecast.interval(0.6)
    if forecast.model.support.integral:
        mass, low = np.exp(forecast.logpdf(np.arange(low, high + 1))).sum(), low - 1
    else:
        nodes, weights = np.polynomial.legendre.leggauss(40)
        middle = forecast.quantile(0.5)  # where a density may have a kink
        mass = sum(
            abs(half) * weights @ np.exp(forecast.logpdf(middle + half * (nodes + 1)))
            for half in ((low - middle) / 2, (high - middle) / 2)
        )
    assert forecast.cdf(high) - forecast.cdf(low) == pytest.approx(mass, abs=1e-5)


@pytest.mark.parametrize("n", [1, 7, 300, 513, 600, 20_000])
def test_beta_binomial_cdf_matches_the_sum_of_its_terms(n):
    sizes = [0.01, 1, 30, 250, 260, 5000, 1e6]
    a, b = (v.ravel() for v in np.meshgrid(sizes, sizes))
    exact = stats.betabinom.pmf(np.arange(n)[:, None], n, a, b).cumsum(axis=0)
    cdf = QUICK["betabinom"](np.full(len(a), float(n)), a, b)
    for k in {*np.linspace(0, n - 1, 41).astype(int), *np.clip([255, 256, n - 257], 0, n - 1)}:
        np.testing.assert_allclose(cdf(float(k)), exact[k], rtol=0, atol=1e-5)


@pytest.mark.parametrize("r", [0.05, 1, 2.5, 40, 3000.5])
def test_beta_negative_binomial_cdf_matches_the_sum_of_its_terms(r):
    sizes = [0.05, 1, 2.5, 30, 260, 5000, 1e6]
    a, b = (v.ravel() for v in np.meshgrid(sizes, sizes))
    k = np.arange(20_000)[:, None]
    ways = gammaln(r + k) - gammaln(r) - gammaln(k + 1)
    exact = np.exp(ways + betaln(a + r, b + k) - betaln(a, b)).cumsum(axis=0)
    cdf = QUICK["betanbinom"](np.full(len(a), float(r)), a, b)
    for k in 0, 1, 17, 255, 256, 257, 600, 3000, 19_999:
        np.testing.assert_allclose(cdf(float(k)), exact[k], rtol=0, atol=1e-5)


@pytest.mark.parametrize("mean", [1.1e5, 1e9])
def test_negative_binomial_cdf_matches_scipy_at_huge_counts(mean):
    pytest.importorskip("scipy", "1.17")  # before that, its own cdf is off by 3e-9 here
    exposure = np.array([1e-6, 1, 2, 500])
    n, p = mean * exposure, exposure / (1 + exposure)
    for k in np.round(mean + np.sqrt(mean) * np.arange(-5, 6)):
        exact = stats.nbinom.cdf(k, n, p)
        np.testing.assert_allclose(QUICK["nbinom"](n, p)(k), exact, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", [name for name in PAIRS if not name.startswith("student")])
def test_intervals_cover_on_data_from_the_model(name):
    case = case_of(name, 260)
    f, model, inside, claimed = begun(case, 10), case.model, [], []
    for t, x in enumerate(case.data[10:], start=10):
        forecast = forecast_of(f, case, t)
        low, high = forecast.interval(0.8)
        inside.append((low <= x) & (x <= high))
        claimed.append(forecast.cdf(high) - forecast.cdf(low - model.support.integral))
        feed(f, case, t)
    assert np.min(claimed) > 0.8 - 1e-8
    assert np.mean(inside) == pytest.approx(np.mean(claimed), abs=0.075)  # three standard errors


def test_mean_mixes_the_run_with_a_fresh_start():
    forecast = after(bocpd.PoissonGamma(2, 1), [10], bocpd.ConstantHazard(4)).predict()
    assert forecast.has_mean
    assert forecast.mean == pytest.approx(0.75 * 12 / 2 + 0.25 * 2)


def test_a_trend_is_carried_forward():
    line = 2.0 * np.arange(100) + np.random.default_rng(0).normal(0, 0.1, 100)
    forecast = after(bocpd.LinearTrendNIG.from_data(line), line).predict()
    assert forecast.quantile(0.5) == pytest.approx(200, abs=0.2)


@pytest.mark.parametrize(
    ("model", "median"), [(bocpd.StudentTNG(5, 1, 1, 1, nu=1), 5), (bocpd.GammaGamma(1, 3), 3)]
)
def test_a_median_stands_in_for_a_missing_mean(model, median):
    forecast = bocpd.BOCPD(model, HAZARD).predict()
    assert not forecast.has_mean
    assert forecast.mean == pytest.approx(median)
    assert after(model, [4.0] * 50).predict().mean == pytest.approx(4, abs=0.3)


def test_missing_lags_are_explained():
    f = after(bocpd.AutoregressiveNIG(0, 1, 1, 1, order=3), [1, 2, 3, None, 1])
    assert not f.predict().ready
    with pytest.raises(ValueError, match="give 2 more observed values"):
        f.predict().interval()
    f.batch_update([1, 2])
    assert f.predict().ready


def test_vectors_have_marginal_quantiles():
    forecast = bocpd.BOCPD(bocpd.MultivariateNIW([0, 10], 1, 5, [2, 8]), HAZARD).predict()
    exact = stats.t(4, [0, 10], [1, 2]).ppf([[0.1], [0.5], [0.7]])
    np.testing.assert_allclose(forecast.quantile([0.1, 0.5, 0.7]), exact, rtol=0, atol=1e-9)
    np.testing.assert_allclose(forecast.mean, [0, 10], rtol=0, atol=1e-12)
    assert forecast.logpdf(np.zeros((5, 2))).shape == (5,)
    with pytest.raises(ValueError, match="rows of 2"):
        forecast.logpdf([1, 2, 3])


def test_edges_and_bad_arguments():
    forecast = after(bocpd.BinomialBeta(1, 1, 5), [2, 3]).predict()
    assert forecast.interval(1) == (0, 5)
    assert forecast.cdf([-1, 5, np.inf]).tolist() == [0, 1, 1]
    assert forecast.logpdf([-1, 0.5, 6, np.inf, None]).tolist() == [*[-np.inf] * 4, 0]
    with pytest.raises(ValueError, match="level is 95"):
        forecast.interval(95)
    with pytest.raises(ValueError, match="q is nan"):
        forecast.quantile([0.5, np.nan])


def test_a_forecast_outlives_updates_and_pickles():
    f = after(bocpd.GaussianNIG(0, 1, 1, 1), [0.1, 0.2])
    forecast, expected = f.predict(), f.predict().interval()
    f.update(50)
    assert forecast.interval() == expected
    assert pickle.loads(pickle.dumps(forecast)).interval() == expected


class Forecasting(KnownNoise):
    def predictive(self, s, past):
        return stats.norm(s["total"] / s["count"], scale=np.sqrt(1 + 1 / s["count"]))


def test_custom_pair():
    f = bocpd.BOCPD(Forecasting(1.0), HAZARD)
    assert f.predict().quantile(0.9) == pytest.approx(stats.norm.ppf(0.9) * 2**0.5)
    assert_scores_each_step(f, plain_case(f.model, HAZARD, [0.5, 3, 2]), 1e-12)
    assert_quantiles_invert_cdf(f.predict())


@pytest.mark.parametrize("shape", [1, 3, 32, 2.5])
@pytest.mark.parametrize("alpha", [0.5, 40, 1e6])
def test_waiting_times_match_scipy_far_into_both_tails(shape, alpha):
    forecast = bocpd.BOCPD(bocpd.GammaGamma(alpha, 7, shape), HAZARD).predict()
    known, levels = stats.betaprime(shape, alpha, scale=7), np.array([0.999, 0.5, 0.01, 1e-12])
    np.testing.assert_allclose(known.cdf(forecast.quantile(levels)), levels, rtol=1e-9)


@pytest.mark.parametrize("r", [1, 5, 17, 256])
@pytest.mark.parametrize(("a", "b"), [(0.05, 2.5), (1, 1), (30, 5000), (5000, 1e6)])
def test_failures_before_a_whole_number_of_successes_match_the_sum_of_their_terms(r, a, b):
    k = np.arange(20_000)
    ways = gammaln(r + k) - gammaln(r) - gammaln(k + 1)
    exact = np.exp(ways + betaln(a + r, b + k) - betaln(a, b)).cumsum()
    forecast = bocpd.BOCPD(bocpd.NegativeBinomialBeta(a, b, r), HAZARD).predict()
    at = [0, 1, 127, 128, 600, 5000, 19_999]
    np.testing.assert_allclose(forecast.cdf(at), exact[at], rtol=0, atol=1e-8)
