"""Maximum evidence."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats
from support import drawn, evidence

import bocpd
from bocpd import ConstantHazard, DurationHazard, GaussianNIG, fit, regimes

ONES, TRUE = GaussianNIG(0, 1, 1, 1), GaussianNIG(0, 0.1, 3, 3)
DATA = regimes.from_prior(TRUE, ConstantHazard(40), 600).data


def test_recovers_the_hazard_from_far_away():
    data = regimes.from_prior(TRUE, ConstantHazard(50), 20_000).data
    found = fit(data, ONES, ConstantHazard(1000))
    assert found.converged
    assert found.hazard.lambda_ == pytest.approx(50, rel=0.2)
    assert found.model.kappa0 == pytest.approx(0.1, rel=0.3)


def test_every_pair_improves_and_reports_its_true_evidence(random_model):
    hazard = ConstantHazard(40)
    data, inputs = drawn(random_model, hazard, 300).part(...)
    data[100:105] = np.nan
    found = fit(data, random_model, hazard, **inputs)
    assert found.start_log_evidence == evidence(data, random_model, hazard, **inputs)
    assert found.log_evidence == evidence(data, found.model, found.hazard, **inputs)
    assert found.log_evidence > found.start_log_evidence
    for constant in ("nu", "shape", "n_trials", "order", "r", "phi"):
        assert getattr(found.model, constant, None) == getattr(random_model, constant, None)


def test_another_optimiser_on_the_exact_filter_finds_no_more():
    found = fit(DATA, ONES)

    def loss(z):
        model, hazard = GaussianNIG(z[0], *np.exp(z[1:4])), ConstantHazard(1 + np.exp(z[4]))
        return -evidence(DATA, model, hazard, max_hypotheses=None)

    peak = -optimize.minimize(loss, [0, -2, 1, 1, 4], method="Nelder-Mead").fun
    assert found.log_evidence == pytest.approx(peak, abs=0.05)


@pytest.mark.parametrize("kind", [GaussianNIG, bocpd.LinearTrendNIG, bocpd.AutoregressiveNIG])
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_units_do_not_matter(kind, scale):
    start = kind(0, 1, 1, 1)
    plain, moved = fit(DATA, start), fit(scale * (DATA + 1e4), start)
    shift = (len(DATA) - start.lags) * np.log(scale)
    assert moved.log_evidence + shift == pytest.approx(plain.log_evidence, abs=0.5)


def test_free_names_what_moves():
    found = fit(DATA, ONES, free=["lambda_"])
    assert found.model == ONES
    assert found.hazard.lambda_ < 100

    tails = regimes.heavy_tails(1000, nu=2).data
    start = bocpd.StudentTNG.from_data(tails, nu=30)
    found = fit(tails, start, ConstantHazard(100), free="nu")
    assert found.hazard == ConstantHazard(100)
    assert replace(found.model, nu=30) == start
    assert found.model.nu == pytest.approx(2, rel=0.3)


def test_fits_a_duration_hazard_and_keeps_its_whole_parameters():
    data = regimes.from_prior(TRUE, DurationHazard(stats.binom(80, 0.5)), 600).data
    found = fit(data, TRUE, DurationHazard(stats.binom(80, 0.42)), free=["n", "p"]).hazard
    assert found.distribution.kwds["n"] == 80
    assert found.distribution.mean() == pytest.approx(40, rel=0.05)


def test_the_budget_and_the_workers():
    short = fit(DATA, ONES, max_evaluations=5)
    assert not short.converged
    assert short.evaluations < 20
    assert short.log_evidence >= short.start_log_evidence
    assert fit(DATA, ONES, workers=1) == fit(DATA, ONES, workers=3)


@pytest.mark.parametrize("data", [[3.0], [3.0] * 50, [0, 1] * 25])
def test_degenerate_data_gives_a_usable_model(data):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        found = fit(data, ONES, max_evaluations=400)
    assert found.start_log_evidence <= evidence(data, found.model, found.hazard) < np.inf


@pytest.mark.parametrize("budget", [60, 2000])
def test_repeated_values_do_not_collapse_the_prior(budget):
    data = np.where(np.arange(600) % 100 < 76, 0, DATA)
    start = GaussianNIG.from_data(data)
    with pytest.warns(UserWarning, match="no maximum"):
        found = fit(data, start, max_evaluations=budget)
    assert (found.degenerate, found.converged, found.free) == (True, False, ())
    assert found.model == start


def test_rounded_data_is_not_degenerate():
    assert fit(np.round(3 * DATA), ONES).converged


def test_many_columns_reach_the_peak_in_few_passes():
    series = regimes.stream("shifting", "real", 1000, dim=4)
    found = fit(series.data, bocpd.IndependentNIG.from_data(series.data))
    known = bocpd.IndependentNIG([0] * 4, 1, 1e4, 1e4)
    assert found.log_evidence > evidence(series.data, known, ConstantHazard(100))
    assert found.evaluations < 300


class Power(bocpd.Hazard):
    """h(d) = (d / scale)^shape, which passes 1 unless it is capped."""

    def __init__(self, scale, shape, cap: int = 1):
        self.scale, self.shape, self.cap = scale, shape, cap

    def log_rates(self, lengths):
        h = np.minimum((lengths / self.scale) ** self.shape, self.cap / 2)
        return np.log(h), np.log1p(-h)

    def draw_length(self, rng):
        return 1 + int(np.argmax(np.log(rng.random(9999)) < self.log_rates(np.arange(1, 10**4))[0]))


def test_a_hazard_of_your_own_is_fitted_or_says_why_not():
    data = regimes.from_prior(TRUE, Power(100, 3), 1500).data
    found = fit(data, TRUE, Power(400, 1), free=["scale", "shape"])
    assert found.log_evidence >= evidence(data, TRUE, Power(100, 3))
    assert (found.hazard.scale, found.hazard.shape) == pytest.approx((100, 3), rel=0.4)
    assert fit(data[:99], TRUE, Power(400, 1)).free[-2:] == ("scale", "shape")

    class Hidden(Power):
        def __init__(self, length):
            super().__init__(length, 1)

    with pytest.warns(UserWarning, match="leaves the hazard as it is"):
        fit(data[:99], TRUE, Hidden(400))


def test_bad_input():
    with pytest.raises(ValueError, match="no step"):
        fit([np.nan] * 3, ONES)
    with pytest.raises(ValueError, match="position 1"):
        fit([1, 0.5], bocpd.PoissonGamma(1, 1))
    with pytest.raises(ValueError, match="unknown parameter 'sigma'"):
        fit(DATA, ONES, free=["sigma"])
    with pytest.raises(TypeError, match="from_data"):
        fit(DATA, GaussianNIG)


def test_a_prior_of_the_wrong_scale_on_many_columns_reaches_the_peak():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(1000, 8)) + np.repeat(rng.normal(0, 0.3, (5, 8)), 200, axis=0)
    found = fit(data, bocpd.MultivariateNIW([0] * 8, 1, 10, 1), max_evaluations=400)
    known = bocpd.MultivariateNIW([0] * 8, 1 / 0.3**2, 1e4, 1e4)
    assert found.converged
    assert found.log_evidence > evidence(data, known, ConstantHazard(200))


def test_a_category_that_the_data_lacks_is_kept():
    found = fit(np.arange(200) // 100, bocpd.CategoricalDirichlet([1, 1, 1]))
    assert len(found.model.alpha0) == 3


def test_one_value_has_no_maximum():
    with pytest.warns(UserWarning, match="no maximum"):
        assert fit([0.3], ONES).degenerate
