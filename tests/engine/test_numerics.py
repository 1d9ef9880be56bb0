"""Offsets, scales, huge counts and outliers, where naive formulas lose their digits."""

import copy

import numpy as np
import pytest
from bocpd_kernels import LEVELS
from mpmath import mp
from numpy.testing import assert_allclose
from scipy import stats
from support import feed, one_segment, plain_case

import bocpd
from bocpd.models import PAIRS
from bocpd.workbench.validation.cases import REFERENCE, Filtered, open_filter
from bocpd.workbench.validation.enumeration import enumerate_segmentations
from bocpd.workbench.validation.marginals import Span, log_marginal

HAZARD = bocpd.ConstantHazard(50)
EVERYWHERE = (REFERENCE, *LEVELS)

# Each takes a level and a unit.
REAL_MODELS = {
    "gaussian": lambda m, s: bocpd.GaussianNIG(m, 1, 1, s * s),
    "student_t": lambda m, s: bocpd.StudentTNG(m, 1, 1, s * s),
    "grid": lambda m, s: bocpd.StudentTNG(m, 1, 1, s * s, [2, 4.5, 20]),
    "trend": lambda m, s: bocpd.LinearTrendNIG(m, 1, 1, s * s, 100),
    "autoregressive": lambda m, s: bocpd.AutoregressiveNIG(m, 1, 1, s * s, 2),
    "multivariate": lambda m, s: bocpd.MultivariateNIW([m, m], 1, 3, s * s),
    "independent": lambda m, s: bocpd.IndependentNIG([m, m], 1, 1, s * s),
    "correlated": lambda m, s: bocpd.CorrelatedNIG(m, 1, 1, s * s, 0.4),
    "correlated line": lambda m, s: bocpd.CorrelatedNIG(m, 1, 1, s * s, 0.1, 100),
}


def _run(model, data, backend):
    f = bocpd.BOCPD(model, HAZARD, backend=backend)
    return f.batch_update(data), f.log_evidence


def _levels(model, n=320):
    """Long enough to merge."""
    noise = np.random.default_rng(0).normal(size=(n, *model.observation_shape))
    return (noise.T + np.arange(n) // 80 % 2 * 3).T


@pytest.mark.parametrize("name", REAL_MODELS)
def test_a_shift_of_1e9_changes_nothing(name, backend):
    make = REAL_MODELS[name]
    data = _levels(make(0, 1))
    found, true = _run(make(1e9, 1), data + 1e9, backend), _run(make(0, 1), data, backend)
    assert_allclose(found[0], true[0], rtol=0, atol=1e-5)
    assert found[1] == pytest.approx(true[1], rel=1e-5)


@pytest.mark.parametrize("unit", [1e-90, 1e-9, 1e9, 1e90])
@pytest.mark.parametrize("name", [*REAL_MODELS, "gamma"])
def test_units_change_nothing(name, unit, backend):
    make = REAL_MODELS.get(name, lambda _, s: bocpd.GammaGamma(1, s, 2))
    data = np.abs(_levels(model := make(0, 1)))
    found, true = _run(make(0, unit), data * unit, backend), _run(model, data, backend)
    assert_allclose(found[0], true[0], rtol=0, atol=1e-9)
    jacobian = (data.size - model.lags) * np.log(unit)
    assert found[1] + jacobian == pytest.approx(true[1], rel=1e-9)


def _hard_cases():
    rng = np.random.default_rng(0)
    z, later = rng.normal(size=8), np.arange(8) >= 4
    for rate in 1e3, 1e6, 1e9:
        counts = np.round(rate + rate**0.5 * (z + 5 * later))
        yield f"counts near {rate:g}", bocpd.PoissonGamma(1, 1 / rate), counts
        yield f"counts near {rate:g}, sure prior", bocpd.PoissonGamma(rate / 9, 1 / 9), counts
    yield "counts far from the prior", bocpd.PoissonGamma(1, 1), counts
    yield "one huge count", bocpd.PoissonGamma(1, 1), [3, 3, 3, 1e6, 3, 3, 3, 3]
    for n, p in (10**6, 0.3), (10**6, 3e-6), (10**6, 1 - 3e-6), (10**9, 0.5):
        hits = np.round(n * p + (n * p * (1 - p)) ** 0.5 * (z + 5 * later)).clip(0, n)
        yield f"{p:g} of {n:g} trials", bocpd.BinomialBeta(1, 1, n), hits
    yield "none or all", bocpd.BinomialBeta(0.5, 0.5, 10**6), [0, 0, 1, 1e6, 1e6, 1e6 - 1, 0]
    yield "huge shape", bocpd.GammaGamma(1, 1e-9, 1e9), 1 + (z + 5 * later) / 1e9**0.5
    yield "subnormal duration", bocpd.GammaGamma(1, 1, 0.5), [1, 5e-324, 1e-310, 2, 1e100, 1]
    yield "sure variance", bocpd.GaussianNIG(0, 1, 1e12, 1e12), z + 3 * later
    yield "vague prior", bocpd.GaussianNIG(0, 1e-30, 1e-30, 1e-30), z + 3 * later
    yield "tiny pseudocounts", bocpd.BernoulliBeta(1e-30, 1e-30), later
    # In these four a kernel's plain product would leave a double's range.
    yield "small counts, tiny rate", bocpd.PoissonGamma(1, 1e14), [26, 16, 17, 40]
    yield "all of a few trials, tiny chance", bocpd.BinomialBeta(1, 1e12, 40), [0, 40, 39, 0]
    yield "outlier under light tails", bocpd.StudentTNG(0, 1, 1, 1, 32), [0, 1, 1e12, 0]
    yield "huge density", bocpd.MultivariateNIW([0] * 4, 1, 5, 1e-180), z.reshape(2, 4) * 1e-90
    for name, make in REAL_MODELS.items():
        model = make(0, 1)
        yield f"{name}, constant", model, np.full((6, *model.observation_shape), 0.1)
        data = _levels(model, 7)
        data[3] *= 1e9
        yield f"{name}, one outlier", model, data


HARD = {name: (model, data) for name, model, data in _hard_cases()}


@pytest.mark.parametrize("name", HARD)
def test_hard_cases_match_mpmath(name):
    model, data = HARD[name]
    case = plain_case(model, HAZARD, data)
    true = enumerate_segmentations(case, digits=250).filtered
    for level in reversed(EVERYWHERE):
        errors = Filtered.of(open_filter(case, level), case).errors(true)
        assert all(error <= 1e-9 for error in errors.values()), (level, errors)


@pytest.mark.parametrize("name", REAL_MODELS)
def test_the_stream_goes_on_after_the_largest_value(name, backend):
    model = REAL_MODELS[name](0, 1)
    f, data = bocpd.BOCPD(model, HAZARD, backend=backend), _levels(model, 100)
    f.batch_update(data[:20])
    with pytest.raises(ValueError, match=r"1e\+200"):
        f.update(np.full(model.observation_shape, 1e200))
    f.update(np.full(model.observation_shape, model.support.upper))
    assert np.isfinite(f.batch_update(data[20:])).all()
    assert abs(f.map_run_length - 19) <= 2


def test_a_run_whose_weight_underflows_can_revive(backend):
    """Only step 3 can be a change. The 50 puts the first run 900 nats behind, until the -50."""
    hazard = bocpd.DurationHazard(stats.rv_discrete(values=([3, 99], [0.5, 0.5])))
    f = bocpd.BOCPD(bocpd.GaussianNIG(0, 1e-3, 1e9, 1e9), hazard, backend=backend)
    f.batch_update([0, 0, 0, 50])
    assert f.posterior()[1][-1] == 0
    f.update(-50)
    assert f.posterior()[1][-1] > 0.9


@pytest.mark.parametrize("pair", [name for name in PAIRS if not name.startswith("student_t")])
def test_a_long_segment_does_not_drift(random_model):
    """Kernels carry terms forward from step to step, and merge runs into the leading one."""
    model, n = random_model, 2000
    case, f = one_segment(model, n), bocpd.BOCPD(model, bocpd.ConstantHazard(1e200))
    feed(f, case)
    with mp.workdps(30):
        true = float(log_marginal(model, Span(case, 0, n)))
    assert f.log_evidence == pytest.approx(true, rel=1e-12)
    assert f.map_run_length == n - 1


def test_a_million_points_of_noise_stay_one_segment():
    f = bocpd.BOCPD(bocpd.GaussianNIG(0, 1, 1, 1), bocpd.ConstantHazard(1e5))
    for piece in np.random.default_rng(0).normal(size=(10, 100_000)):
        f.batch_update(piece)
        lengths, probabilities = f.posterior()
        assert f.map_run_length > 0.9 * f.steps
        assert len(lengths) <= f.max_hypotheses
        assert probabilities.sum() == pytest.approx(1, abs=1e-12)
    assert f.log_evidence / f.steps == pytest.approx(-0.5 * np.log(2 * np.pi * np.e), abs=3e-3)


def test_a_filter_resumes_after_a_huge_density():
    """Of 1e170, which a saved total cannot hold."""
    f = bocpd.BOCPD(bocpd.IndependentNIG([0, 0], 1, 1, 1e-170), bocpd.ConstantHazard(50))
    f.update([0.0, 0.0])
    assert copy.deepcopy(f).log_evidence == f.log_evidence > 170 * np.log(10) - 5
