"""Hazards against SciPy's distributions."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import bocpd

MODEL = bocpd.BernoulliBeta(1, 1)
LENGTHS = {
    "bounded": stats.randint(5, 40),
    "table": stats.rv_discrete(values=([2, 7, 1500], [0.2, 0.5, 0.3])),
    "mass at zero": stats.poisson(2),
    "light tail": stats.poisson(1100),
    "exponential tail": stats.nbinom(3, 0.004),
    "heavy tail": stats.yulesimon(0.8),
    "zipf": stats.zipf(1.5),
}


@pytest.mark.parametrize("name", LENGTHS)
def test_rates_match_scipy(name):
    d, lengths = np.arange(1, 2500, 1 if name != "zipf" else 50), LENGTHS[name]
    reach = lengths.sf(d - 1)
    d, reach = d[reach > 1e-250], reach[reach > 1e-250]
    end, survive = np.exp(bocpd.DurationHazard(lengths).log_rates(d))
    assert_allclose(end, lengths.pmf(d) / reach, rtol=1e-9, atol=1e-300)
    assert_allclose(survive, lengths.sf(d) / reach, rtol=1e-9, atol=1e-15)


def test_rates_stay_accurate_where_scipy_underflows():
    """For a Poisson, 1 / h(d) = 1F1(1; d + 1; mean)."""
    d = np.array([500, 1024, 1025, 5000, 100_000])
    log_end, _ = bocpd.DurationHazard(stats.poisson(20)).log_rates(d)
    assert_allclose(np.exp(-log_end), special.hyp1f1(1, d + 1, 20), rtol=1e-8)


@pytest.mark.parametrize("mean", [2, 30, 1e4])
def test_geometric_lengths_have_a_constant_rate_at_any_age(mean):
    d = np.array([1, 1024, 1025, 30_000, 200_000])
    found = bocpd.DurationHazard(stats.geom(1 / mean)).log_rates(d)
    assert_allclose(found, bocpd.ConstantHazard(mean).log_rates(d), rtol=1e-7)


@pytest.mark.parametrize("name", [name for name in LENGTHS if name != "zipf"])
def test_with_no_data_changes_follow_the_renewal_equation(name, backend):
    """u(t) = sum_d P(D = d) u(t - d). The series outgrows the first table of 1,024 ages."""
    n, lengths = 2200 if backend == "c" else 1100, LENGTHS[name]
    mass, renewal = lengths.pmf(np.arange(n)) / lengths.sf(0), np.ones(n)
    for t in range(1, n):
        renewal[t] = mass[t:0:-1] @ renewal[:t]
    f = bocpd.BOCPD(MODEL, bocpd.DurationHazard(lengths), max_hypotheses=None, backend=backend)
    assert_allclose(f.batch_update(np.full(n, np.nan))[1:], renewal[1:], rtol=0, atol=1e-10)
    assert f.log_evidence == pytest.approx(0, abs=1e-9)


def test_the_table_grows_alike_for_a_step_a_batch_and_a_copy():
    data = np.random.default_rng(0).random(4200) < 0.3
    whole, single = (
        bocpd.BOCPD(MODEL, bocpd.DurationHazard(stats.nbinom(3, 0.001))) for _ in range(2)
    )
    found = [single.update(x) for x in data[:3000]]
    found += [*pickle.loads(pickle.dumps(single)).batch_update(data[3000:])]
    assert_array_equal(found, whole.batch_update(data))


@pytest.mark.parametrize("length", [1, 7, 300])
def test_a_fixed_length_forces_every_change(length, backend):
    f = bocpd.BOCPD(MODEL, bocpd.DurationHazard(stats.randint(length, length + 1)), backend=backend)
    t = np.arange(700)
    assert_allclose(f.batch_update(t % 3 == 0), (t > 0) & (t % length == 0), rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "hazard", [bocpd.ConstantHazard(4), bocpd.DurationHazard(LENGTHS["mass at zero"])], ids=repr
)
def test_drawn_lengths_follow_the_rates(hazard):
    rng = np.random.default_rng(0)
    drawn, d = np.array([hazard.draw_length(rng) for _ in range(2000)]), np.arange(1, 4)
    found = [(drawn[drawn >= k] == k).mean() for k in d]
    assert drawn.min() == 1
    assert_allclose(found, np.exp(hazard.log_rates(d)[0]), rtol=0, atol=0.05)


@pytest.mark.parametrize("lambda_", [1, 0.01, 0, -5, np.inf, np.nan])
def test_a_bad_mean_length_is_refused(lambda_):
    with pytest.raises(ValueError, match=f"lambda_ is {lambda_}"):
        bocpd.ConstantHazard(lambda_)


@pytest.mark.parametrize(
    ("lengths", "error", "message"),
    [
        (100, TypeError, "discrete SciPy distribution"),
        (stats.norm(100, 5), TypeError, "discrete SciPy distribution"),
        (stats.poisson, TypeError, "with its parameters"),
        (stats.poisson(-1), ValueError, "check its parameters"),
        (stats.poisson([5, 6]), ValueError, "check its parameters"),
        (stats.poisson(5, loc=0.5), ValueError, "whole lengths"),
        (stats.rv_discrete(values=([2, 3.5], [0.5, 0.5])), ValueError, "whole lengths"),
        (stats.randint(-5, 1), ValueError, "1 or more"),
        (stats.poisson(1e9), ValueError, "longer than the limit"),
    ],
)
def test_a_bad_distribution_is_refused(lengths, error, message):
    with pytest.raises(error, match=message):
        bocpd.DurationHazard(lengths)


def test_the_last_row_of_the_longest_table_serves_all_older_runs(monkeypatch):
    for module in "bocpd.engine.hazard", "bocpd.engine.backends.kernel":
        monkeypatch.setattr(f"{module}.LONGEST_TABLE", 1024)
    hazard = bocpd.DurationHazard(LENGTHS["heavy tail"])
    found, true = (
        bocpd.BOCPD(MODEL, hazard, max_hypotheses=None, backend=backend).batch_update([1] * 1200)
        for backend in ("c", "reference")
    )
    assert_allclose(found, true, rtol=1e-9)


@pytest.mark.parametrize("name", ["bounded", "table", "light tail"])
def test_the_outline_that_merging_uses(name):
    lengths, hazard = LENGTHS[name], bocpd.DurationHazard(LENGTHS[name])
    assert hazard.typical_length == pytest.approx(lengths.mean() / lengths.sf(0), rel=1e-5)
    changes = np.abs(np.diff(np.exp(hazard.log_rates(np.arange(1, 1025))[0])))
    assert (hazard.roughness(4) >= [changes[d - 1 :].max() for d in (1, 2, 4, 8)]).all()


def test_geometric_lengths_are_not_rough():
    assert bocpd.DurationHazard(stats.geom(0.01)).roughness(16).max() < 1e-9
