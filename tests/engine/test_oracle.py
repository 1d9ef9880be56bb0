"""Each predictive against the integral that defines it, with SciPy's densities."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats
from support import NEVER, evidence

import bocpd


def log_predictive(model, history, x, backend):
    """With no changes, the step in evidence is one segment's predictive."""
    f = bocpd.BOCPD(model, NEVER, backend=backend)
    f.batch_update(history)
    before = f.log_evidence
    f.update(x)
    return f.log_evidence - before


def _assert_bayes_rule(model, data, log_prior, log_likelihoods, backend):
    """The prior is a log weight at each node, and the likelihoods have a last axis of steps."""
    joint = log_prior[..., None] + np.cumsum(log_likelihoods, axis=-1)
    totals = special.logsumexp(joint.reshape(-1, joint.shape[-1]), axis=0)
    first = len(data) - len(totals)
    found = [log_predictive(model, data[:t], data[t], backend) for t in range(first, len(data))]
    assert_allclose(found, np.diff(totals, prepend=0), rtol=0, atol=1e-8)


# The trapezoid rule converges geometrically on a smooth integrand over the whole line.
_STEP = 0.05
_LINE = np.arange(-30, 30, _STEP)


@pytest.mark.parametrize(
    ("model", "data", "likelihood"),
    [
        (bocpd.PoissonGamma(2.5, 0.7), [3, 0, 45, 7], stats.poisson.logpmf),
        (bocpd.GammaGamma(2.5, 0.7), [0.3, 0, 4], lambda x, r: stats.expon.logpdf(x, scale=1 / r)),
        (
            bocpd.GammaGamma(2.5, 0.7, 3.5),
            [0.3, 9, 4],
            lambda x, r: stats.gamma.logpdf(x, 3.5, scale=1 / r),
        ),
    ],
)
def test_gamma_priors(model, data, likelihood, backend):
    rate = np.exp(_LINE)
    prior = stats.gamma.logpdf(rate, model.alpha0, scale=1 / model.beta0) + np.log(rate * _STEP)
    _assert_bayes_rule(model, data, prior, likelihood(data, rate[:, None]), backend)


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (bocpd.BernoulliBeta(1.5, 2.5), [1, 0, 0, 1]),
        (bocpd.BinomialBeta(1.5, 2.5, 10), [3, 0, 10]),
        (bocpd.BinomialBeta(1.5, 2.5, 60), [30, 0, 60]),
    ],
)
def test_beta_priors(model, data, backend):
    p = special.expit(_LINE)
    prior = stats.beta.logpdf(p, model.alpha0, model.beta0) + np.log(p * (1 - p) * _STEP)
    likelihoods = stats.binom.logpmf(data, model.support.upper, p[:, None])
    _assert_bayes_rule(model, data, prior, likelihoods, backend)


_NORMAL = {"mu0": 0.4, "kappa0": 3.0, "alpha0": 6.0, "beta0": 5.0}
_DATA = np.array([0.9, -0.3, 1.4])


@pytest.mark.parametrize(
    ("model", "regressor", "slope0", "precision"),
    [
        (bocpd.GaussianNIG(**_NORMAL), np.zeros(3), 0, 1),
        (
            bocpd.LinearTrendNIG(**_NORMAL, slope_kappa0=9, slope0=0.2, time0=0.5),
            np.arange(3) - 0.5,
            0.2,
            9,
        ),
        (bocpd.AutoregressiveNIG(**_NORMAL, phi0=0.3, phi_precision0=4), _DATA[:-1] - 0.4, 0.3, 4),
    ],
)
def test_normal_inverse_gamma_priors(model, regressor, slope0, precision, backend):
    """Over the log variance, and the level and the slope in their prior's standard deviations."""
    z, step = np.linspace(-9, 9, 46, retstep=True)
    variance, level, slope = np.ix_(np.exp(np.arange(-3, 6, 0.15)), z, z)
    prior = stats.invgamma.logpdf(variance, model.alpha0, scale=model.beta0) + np.log(variance)
    prior = prior + stats.norm.logpdf(level) + stats.norm.logpdf(slope) + np.log(0.15 * step**2)
    sd, level, slope = np.sqrt(variance)[..., None], level[..., None], slope[..., None]
    mean = model.mu0 + sd * level / model.kappa0**0.5
    mean = mean + (slope0 + sd * slope / precision**0.5) * regressor
    likelihoods = stats.norm.logpdf(_DATA[model.lags :], mean, sd)
    _assert_bayes_rule(model, _DATA, prior, likelihoods, backend)


@pytest.mark.parametrize("slope_kappa0", [None, 9])
def test_correlated_noise_makes_a_segment_one_multivariate_student(slope_kappa0, backend):
    line = {"slope_kappa0": slope_kappa0, "slope0": 0.2, "time0": 0.5}
    model = bocpd.CorrelatedNIG(**_NORMAL, phi=0.7, **line)
    t, x = np.array([0, 1, 1.25, 4, 5, 11]), np.random.default_rng(0).normal(size=6)
    mean, shape = np.full(6, 0.4), 0.7 ** np.abs(t - t[:, None]) + 1 / 3
    if slope_kappa0:
        mean, shape = mean + 0.2 * (t - 0.5), shape + np.outer(t - 0.5, t - 0.5) / 9
    true = stats.multivariate_t.logpdf(x, mean, 5 / 6 * shape, df=12)
    assert evidence(x, model, backend=backend, times=t) == pytest.approx(true, rel=1e-12)


def test_normal_inverse_wishart_prior(backend):
    """Bayes' rule at any one parameter: evidence = prior times likelihood over posterior."""
    rng = np.random.default_rng(0)
    model = bocpd.MultivariateNIW([1, -1], 2, 4, [[2, 0.5], [0.5, 1]])
    data, mean, cov = rng.normal(size=(5, 2)), rng.normal(size=2), np.array([[1, -0.3], [-0.3, 2]])

    def density(m):
        level = stats.multivariate_normal.logpdf(mean, m.mu0, cov / m.kappa0)
        return level + stats.invwishart.logpdf(cov, m.nu0, m.psi0)

    before, after = model.posterior(data[:-1]), model.posterior(data)
    true = density(before) + stats.multivariate_normal.logpdf(data[-1], mean, cov) - density(after)
    assert log_predictive(model, data[:-1], data[-1], backend) == pytest.approx(true, abs=1e-11)


@pytest.mark.parametrize("nu", [0.5, 1, 3, 7.5])
def test_student_t_is_a_scale_mixture_of_normals(nu, backend):
    model, x = bocpd.StudentTNG(**_NORMAL, nu=nu), 2.5
    m, w = model.posterior(_DATA), np.exp(2 * _LINE)
    sd = np.sqrt(m.beta0 * (m.kappa0 + 1) / (m.alpha0 * m.kappa0) / w)
    joint = stats.gamma.pdf(w, nu / 2, scale=2 / nu) * stats.norm.pdf(x, m.mu0, sd)
    true = math.log((joint * w).sum() * 2 * _STEP)
    assert log_predictive(model, _DATA, x, backend) == pytest.approx(true, abs=1e-10)


@pytest.mark.parametrize(
    "model",
    [
        bocpd.StudentTNG(**_NORMAL, nu=[1, 4.5, 30], nu_prior=[1, 2, 3]),
        bocpd.MultivariateNIW([0.4], 3, 2.5, 5),
    ],
)
def test_densities_integrate_to_one(model):
    total, _ = integrate.quad(
        lambda x: math.exp(log_predictive(model, _DATA, x, "c")), -np.inf, np.inf
    )
    assert total == pytest.approx(1, abs=1e-8)


@pytest.mark.parametrize(
    "model", [bocpd.PoissonGamma(30, 1), bocpd.BernoulliBeta(2, 3), bocpd.BinomialBeta(2, 3, 50)]
)
def test_masses_sum_to_one(model, level):
    values = range(int(min(model.support.upper, 150)) + 1)
    total = math.fsum(math.exp(log_predictive(model, [1], x, "c")) for x in values)
    assert total == pytest.approx(1, abs=1e-13)
