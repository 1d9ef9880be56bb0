"""Hyperparameters, the conjugate update, and priors made from data."""

from dataclasses import FrozenInstanceError, astuple, fields, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import evidence, needed, one_segment

import bocpd
from bocpd.models import PAIRS


def _from_data(like, data):
    known = {k: getattr(like, k) for k in ("n_trials", "shape", "nu", "order") if hasattr(like, k)}
    return type(like).from_data(data, **known, **needed(like, len(data)))


def test_each_pair_is_registered_under_its_kernel(pair, random_model):
    assert random_model.kernel().name == pair


def test_models_are_frozen_values_with_a_repr_that_rebuilds_them(random_model):
    twin = eval(repr(random_model), vars(bocpd).copy())
    assert twin == random_model
    assert hash(twin) == hash(random_model)
    with pytest.raises(FrozenInstanceError):
        setattr(twin, fields(twin)[0].name, 1)


def test_every_bad_hyperparameter_is_named(random_model):
    for name, (low, high) in random_model.limits.items():
        for value in np.nan, np.inf, -np.inf, 2 * high, 10**400, *([0, -1] if low > 0 else []):
            with pytest.raises(ValueError, match=f"{name} is"):
                replace(random_model, **{name: value})
        for value in "1", None, True, [1.0], 1j:
            with pytest.raises(TypeError, match=f"{name} must be a number"):
                replace(random_model, **{name: value})


@pytest.mark.parametrize(
    ("pair", "change", "message"),
    [
        ("student_t_ng", {"nu": 0}, "nu is 0"),
        ("student_t_ng", {"nu": []}, "nu has 0"),
        ("student_t_ng", {"nu": [3, -1]}, r"nu\[1\] is -1"),
        ("student_t_ng", {"nu_prior": [1]}, "needs a grid"),
        ("student_t_ng", {"nu": [2, 3], "nu_prior": [1]}, "nu_prior has 1"),
        ("student_t_ng", {"nu": [2, 3], "nu_prior": [0, 0]}, "all zeros"),
        ("student_t_ng", {"nu": [2, 3], "nu_prior": [2, -1]}, r"nu_prior\[1\]"),
        ("binomial_beta", {"n_trials": 0}, "n_trials is 0"),
        ("binomial_beta", {"n_trials": 2.5}, "n_trials is 2.5"),
        ("autoregressive_nig", {"order": 0}, "order is 0"),
        ("autoregressive_nig", {"order": 2, "phi0": [1, 2, 3]}, "phi0 has 3"),
        ("multivariate_niw", {"mu0": [0, 0], "psi0": 1, "nu0": 1}, "nu0 is 1"),
        ("multivariate_niw", {"mu0": [0, 0], "psi0": [[1, 2], [2, 1]]}, "positive definite"),
        ("multivariate_niw", {"mu0": [0, 0], "psi0": [[1, 0.5], [0, 1]]}, "symmetric"),
    ],
)
def test_bad_structure_is_refused(pair, change, message):
    with pytest.raises(ValueError, match=message):
        replace(PAIRS[pair](np.random.default_rng(0)), **change)


def test_numpy_hyperparameters_work():
    model = bocpd.StudentTNG(np.float32(0), np.int64(1), 1, 1, np.array([2, 3]))
    assert model == bocpd.StudentTNG(0, 1, 1, 1, [2, 3])
    assert model.is_grid
    assert not replace(model, nu=np.float64(3)).is_grid


@pytest.mark.parametrize(
    ("model", "data", "expected", "mean", "mode"),
    [
        (bocpd.GaussianNIG(1, 2, 3, 4), [2, None, 6], (2.5, 4, 4, 12.5), 2.5, 2.5),
        # d = 2 and w = 4 / (3 + 4 * 3 / 4) = 2 / 3.
        (bocpd.StudentTNG(1, 2, 3, 4), [3], (1.5, 8 / 3, 10 / 3, 5), 1.5, 1.5),
        (bocpd.PoissonGamma(2, 3), [4, 0, 5], (11, 6), 11 / 6, 10 / 6),
        (bocpd.BernoulliBeta(2, 3), [1, 1, 0], (4, 4), 0.5, 0.5),
        (bocpd.BinomialBeta(2, 3, 10), [7, 1], (10, 15), 0.4, 9 / 23),
        (bocpd.GammaGamma(2, 3, 1.5), [0.5, 4.5], (5, 8), 5 / 8, 0.5),
    ],
)
def test_posteriors_worked_by_hand(model, data, expected, mean, mode):
    after = model.posterior(data)
    assert_allclose(astuple(after)[: len(expected)], expected, rtol=1e-14)
    assert_allclose([after.mean, after.mode], [mean, mode], rtol=1e-14)


@pytest.mark.parametrize(
    ("alpha", "beta", "mode"),
    [(1, 1, np.nan), (0.5, 0.5, np.nan), (0.5, 2, 0), (2, 0.5, 1), (1, 0.5, 1), (0.5, 1, 0)],
)
def test_the_mode_of_a_beta_at_its_edges(alpha, beta, mode):
    np.testing.assert_equal(bocpd.BernoulliBeta(alpha, beta).mode, mode)


@pytest.mark.parametrize("pair", [name for name in PAIRS if name != "student_t_grid"])
def test_the_posterior_is_the_prior_for_what_follows(random_model):
    """p(a, b) = p(a) p(b | a). No one prior holds a grid's statistics for each `nu`."""
    case = one_segment(random_model, 30)
    case.data[5] = np.nan
    if getattr(random_model, "phi", 0):  # after a posterior, the noise starts afresh
        case.data[10:20], random_model = np.nan, replace(random_model, phi=0.05)
    (head, first), (tail, later) = map(case.part, (slice(20), slice(20 - random_model.lags, 30)))
    rest = evidence(tail, random_model.posterior(head, **first), **later)
    true = evidence(case.data, random_model, **case.inputs) - evidence(head, random_model, **first)
    assert rest == pytest.approx(true, rel=1e-10)


def test_the_posterior_over_nu_follows_bayes_rule():
    model, data = bocpd.StudentTNG(0, 1, 1, 1, [1, 5, 30], [3, 2, 1]), [0.1, -0.4, 6, 0.3]
    each = [evidence(data, bocpd.StudentTNG(0, 1, 1, 1, nu)) for nu in model.nu]
    joint = np.exp(each) * model.nu_prior
    assert_allclose(model.posterior(data).nu_prior, joint / joint.sum(), rtol=1e-12)


def test_no_data_leaves_the_prior(random_model):
    data, inputs = one_segment(random_model, 10).part(...)
    found = evidence(data, random_model.posterior([]), **inputs)
    assert found == pytest.approx(evidence(data, random_model, **inputs), rel=1e-12)


def test_from_data_finds_a_plain_change(random_model):
    known = {k: getattr(random_model, k) for k in ("n_trials", "shape") if hasattr(random_model, k)}
    support, shape = random_model.support, random_model.observation_shape
    rng, later = np.random.default_rng(0), np.arange(200) >= 100
    centred = support.name == "real" and not hasattr(random_model, "mu0")  # it has no level
    kind = "centred" if centred else support.name
    data = {
        "real": lambda: (rng.normal(size=(*shape, 200)) + 8 * later).T * 1e-6 + 5,
        "centred": lambda: rng.normal(size=200) * np.where(later, 1e-6, 1e-9),
        "count": lambda: rng.poisson(np.where(later, 6e4, 5e4)),
        "positive": lambda: rng.gamma(known["shape"], np.where(later, 1e9, 1e6)),
    }.get(kind, lambda: rng.binomial(int(support.upper), np.where(later, 0.95, 0.05)))()
    model = _from_data(random_model, data)
    found = bocpd.detect(data, model, bocpd.ConstantHazard(200), **needed(model, 200))
    assert_allclose(found.changepoints, [100], rtol=0, atol=10)


@pytest.mark.parametrize("values", [[1], [1, 1, 1, 1], [0, 0, 0], [1, np.nan, 0], [0] * 30 + [1]])
def test_from_data_copes_with_degenerate_data(random_model, values):
    if random_model.support.lower > 0:
        values = np.add(values, 1)
    data = np.multiply.outer(values, np.ones(random_model.observation_shape))
    assert np.isfinite(
        evidence(data, _from_data(random_model, data), **needed(random_model, len(data)))
    )


@pytest.mark.parametrize("data", [[], [np.nan, np.nan]])
def test_from_data_needs_an_observation(random_model, data):
    with pytest.raises(ValueError, match="no observed value"):
        _from_data(random_model, data)


@pytest.mark.parametrize(
    "name", ["GaussianNIG", "StudentTNG", "LinearTrendNIG", "AutoregressiveNIG", "CorrelatedNIG"]
)
def test_from_data_does_not_depend_on_units(name):
    data = np.random.default_rng(0).normal(size=100) + np.repeat([0, 4], 50)
    found = [
        bocpd.BOCPD(getattr(bocpd, name).from_data(x), bocpd.ConstantHazard(50)).batch_update(x)
        for x in (data, 1e-9 * data, 1e9 * data - 1e12)
    ]
    assert_allclose(found[1:], [found[0]] * 2, rtol=0, atol=1e-9)
