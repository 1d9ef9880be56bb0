"""The log marginal likelihood of one segment, in mpmath, from the textbook's closed forms.

These read a model's hyperparameters and nothing else. They use raw sums and plain differences of
`loggamma`, which the backends must avoid, so the caller sets enough digits.
"""

from functools import singledispatch
from typing import Any

import numpy as np
from mpmath import mp

from .. import models
from ..checks import Floats
from ..observations import with_history

Big = Any
"""An mpmath number or matrix."""


def _seen(data: Floats, first: int, last: int) -> list[Big]:
    return [mp.mpf(x) for x in data[first:last].tolist() if x == x]


def _gamma_normaliser(shape: Big, rate: Big) -> Big:
    """log of the integral of `r^(shape - 1) exp(-rate r)`."""
    return mp.loggamma(shape) - shape * mp.log(rate)


def _gamma_update(model: Any, shape: Big, rate: Big) -> Big:
    a, b = mp.mpf(model.alpha0), mp.mpf(model.beta0)
    return _gamma_normaliser(a + shape, b + rate) - _gamma_normaliser(a, b)


def _log_beta(a: Big, b: Big) -> Big:
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def _beta_binomial(model: Any, xs: list[Big], trials: int) -> Big:
    a, b, hits = mp.mpf(model.alpha0), mp.mpf(model.beta0), mp.fsum(xs)
    ways = -mp.fsum(mp.log(trials + 1) + _log_beta(x + 1, trials - x + 1) for x in xs)
    return ways + _log_beta(a + hits, b + (trials * len(xs) - hits)) - _log_beta(a, b)


def _regression(model: Any, rows: list[list[Big]], ys: list[Big], slopes: Any, inner: Any) -> Big:
    """`y = level + slopes . row + noise`, where `inner` is the slopes' prior precision."""
    if not ys:
        return mp.zero
    padded = np.zeros((len(slopes) + 1,) * 2)
    padded[0, 0], padded[1:, 1:] = model.kappa0, inner
    before, mean = mp.matrix(padded.tolist()), mp.matrix([model.mu0, *slopes])
    design, y = mp.matrix([[1, *row] for row in rows]), mp.matrix(ys)
    after, pull = before + design.T * design, before * mean + design.T * y
    residual = (y.T * y + mean.T * before * mean - pull.T * mp.lu_solve(after, pull))[0]
    half = mp.mpf(len(ys)) / 2
    volume = mp.log(mp.det(before) / mp.det(after)) / 2
    return volume - half * mp.log(2 * mp.pi) + _gamma_update(model, half, residual / 2)


@singledispatch
def log_marginal(model: models.Model, data: Floats, first: int, last: int) -> Big:
    """Of `data[first:last]` as one segment, given the data before it.

    A pair with no closed form here gets the product of its reference's predictives, which still
    checks its kernel and the recursion.
    """
    pair = model.reference()
    padded = with_history(data, pair.lags)
    total, stats = mp.zero, pair.fresh()
    for x in pair.windows(padded[first : last + pair.lags]):
        if not np.isnan(x).any():
            total += float(pair.predictive_logpdf(stats, x)[0])
        stats = pair.absorb(stats, x)
    return total


@log_marginal.register
def _gaussian(model: models.GaussianNIG, data: Floats, first: int, last: int) -> Big:
    xs, mu, kappa = _seen(data, first, last), mp.mpf(model.mu0), mp.mpf(model.kappa0)
    n = mp.mpf(len(xs))
    residual = mp.fdot(xs, xs) + kappa * mu**2 - (kappa * mu + mp.fsum(xs)) ** 2 / (kappa + n)
    constant = mp.log(kappa / (kappa + n)) / 2 - n / 2 * mp.log(2 * mp.pi)
    return constant + _gamma_update(model, n / 2, residual / 2)


def _student_product(model: models.StudentTNG, xs: list[Big], nu: Big) -> Big:
    """The product of the predictives, from the weighted sums S0, S1 and S2."""
    mu0, kappa0 = mp.mpf(model.mu0), mp.mpf(model.kappa0)
    total = s0 = s1 = s2 = mp.zero
    constant = -_log_beta(nu / 2, mp.mpf(0.5))
    for x in xs:
        kappa, alpha = kappa0 + s0, model.alpha0 + s0 / 2
        mu = (kappa0 * mu0 + s1) / kappa
        beta = model.beta0 + (s2 + kappa0 * mu0**2 - kappa * mu**2) / 2
        spread = nu * beta * (kappa + 1) / (alpha * kappa)
        total += constant - mp.log(spread) / 2 - (nu + 1) / 2 * mp.log(1 + (x - mu) ** 2 / spread)
        w = (nu + 1) / (nu + (x - mu) ** 2 * alpha / beta)
        s0, s1, s2 = s0 + w, s1 + w * x, s2 + w * x**2
    return total


@log_marginal.register
def _student(model: models.StudentTNG, data: Floats, first: int, last: int) -> Big:
    """Not conjugate, so its predictives define it. On a grid, their mixture over `nu`."""
    xs, grid = _seen(data, first, last), np.atleast_1d(np.array(model.nu)).tolist()
    weights = model.nu_prior or [1] * len(grid)
    each = [mp.exp(_student_product(model, xs, mp.mpf(nu))) for nu in grid]
    return mp.log(mp.fdot(weights, each) / mp.fsum(weights))


@log_marginal.register
def _poisson(model: models.PoissonGamma, data: Floats, first: int, last: int) -> Big:
    xs = _seen(data, first, last)
    return _gamma_update(model, mp.fsum(xs), len(xs)) - mp.fsum(mp.loggamma(x + 1) for x in xs)


@log_marginal.register
def _bernoulli(model: models.BernoulliBeta, data: Floats, first: int, last: int) -> Big:
    return _beta_binomial(model, _seen(data, first, last), 1)


@log_marginal.register
def _binomial(model: models.BinomialBeta, data: Floats, first: int, last: int) -> Big:
    return _beta_binomial(model, _seen(data, first, last), model.n_trials)


@log_marginal.register
def _gamma(model: models.GammaGamma, data: Floats, first: int, last: int) -> Big:
    xs, shape = _seen(data, first, last), mp.mpf(model.shape)
    constant = mp.fsum(mp.log(x ** (shape - 1)) - mp.loggamma(shape) for x in xs)
    return constant + _gamma_update(model, shape * len(xs), mp.fsum(xs))


@log_marginal.register
def _trend(model: models.LinearTrendNIG, data: Floats, first: int, last: int) -> Big:
    rows = [[d - mp.mpf(model.time0)] for d in np.flatnonzero(~np.isnan(data[first:last])).tolist()]
    return _regression(model, rows, _seen(data, first, last), [model.slope0], model.slope_kappa0)


@log_marginal.register
def _autoregression(model: models.AutoregressiveNIG, data: Floats, first: int, last: int) -> Big:
    p = model.order
    centre = np.broadcast_to(model.lag_mean0 or model.mu0, p).tolist()
    times = [t for t in range(max(first, p), last) if not np.isnan(data[t - p : t + 1]).any()]
    rows = [[mp.mpf(data[t - 1 - k]) - centre[k] for k in range(p)] for t in times]
    inner = model.phi_precision0 or model.beta0 / model.alpha0 * np.eye(p)
    return _regression(model, rows, data[times].tolist(), model.phi0, inner)


@log_marginal.register
def _multivariate(model: models.MultivariateNIW, data: Floats, first: int, last: int) -> Big:
    xs = [mp.matrix(row.tolist()) for row in data[first:last] if not np.isnan(row).any()]
    n, d = len(xs), len(model.mu0)
    mu, psi = mp.matrix(model.mu0), mp.matrix(model.psi0)
    kappa, nu = mp.mpf(model.kappa0), mp.mpf(model.nu0)
    pull = sum(xs, kappa * mu)
    after = sum((x * x.T for x in xs), psi + kappa * mu * mu.T - pull * pull.T / (kappa + n))
    gammas = mp.fsum(mp.loggamma((nu + n - j) / 2) - mp.loggamma((nu - j) / 2) for j in range(d))
    volume = nu * mp.log(mp.det(psi)) - (nu + n) * mp.log(mp.det(after))
    return gammas + (volume + d * mp.log(kappa / (kappa + n)) - n * d * mp.log(mp.pi)) / 2
