"""Distribution functions of the built-in predictives, whose cost does not grow with the counts.

Each maker takes SciPy's shape parameters, as arrays over components, and returns a function from
one point of the support to every component's cumulative probability.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy.special import betainc, expit, ndtr, stdtr

from .densities import log_beta_density, log_rising
from .pair import Array

Cdf = Callable[[Any], Array]

_TERMS = 256
"""Beta-binomial sums stop here, where the Edgeworth series has come within 1e-5."""
_HUGE = 1e5
"""From here on the series is within 1e-9, and `betainc` slows down."""
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(16)
_STRETCHED = np.linspace(-7, 7, 101)


def _logit_cumulants(a: Any, b: Any) -> list[Any]:
    """The first four cumulants of logit Beta(a, b), by the polygamma series for large a and b."""
    r, s = 1 / a, 1 / b
    return [
        np.log(a / b) - (r - s) / 2 - (r * r - s * s) / 12,
        r + s + (r * r + s * s) / 2,
        s * s * (1 + s) - r * r * (1 + r),
        2 * (r * r * r + s * s * s),
    ]


def _edgeworth(x: Any, k1: Any, k2: Any, k3: Any, k4: Any) -> Array:
    """The distribution function with these cumulants, to second order."""
    sd = np.sqrt(k2)
    z, skew, kurtosis = ((x - k1) / sd).clip(-38, 38), k3 / (k2 * sd), k4 / (k2 * k2)
    zz = z * z
    even = kurtosis / 24 * (zz - 3) + skew * skew / 72 * (zz * (zz - 10) + 15)
    return ndtr(z) - np.exp(-zz / 2) / np.sqrt(2 * np.pi) * (skew / 6 * (zz - 1) + z * even)


def _student(df: Array) -> Cdf:
    return lambda x: stdtr(df, x)


def _compound_gamma(a: Array, b: Array) -> Cdf:
    """x / (1 + x) is Beta(a, b). Past 1 that ratio rounds away the tail, so use its complement."""

    def cdf(x: Array) -> Array:
        far = x > 1
        part = betainc(np.where(far, b, a), np.where(far, a, b), np.minimum(x, 1) / (1 + x))
        return np.where(far, 1 - part, part)

    return cdf


def _negative_binomial(n: Array, p: Array) -> Cdf:
    """P(X <= k) = P(Beta(n, k + 1) <= p)."""
    huge = (n > _HUGE) & (p < 1)
    n_huge, logit = n[huge], np.log(p[huge] / (1 - p[huge]))

    def cdf(k: float) -> Array:
        if k < _HUGE:
            return betainc(n, k + 1, p)
        out = betainc(n, k + 1, p, where=~huge, out=np.empty(len(n)))
        out[huge] = _edgeworth(logit, *_logit_cumulants(n_huge, k + 1))
        return out

    return cdf


def _first_sums(n: float, a: Array, b: Array) -> Array:
    """The beta-binomial's P(X <= k) for the first values of k, one a row, by ratios of terms."""
    few, many = np.minimum(a, n), np.maximum(a, n)
    log_zero = log_rising(b, few) - log_rising(b + many, few)
    k = np.arange(min(n, _TERMS) - 1)[:, None]
    log_ratios = np.log((n - k) / (k + 1) * (a + k) / (b + (n - k - 1)))
    return np.exp(np.vstack([log_zero, log_ratios]).cumsum(axis=0)).cumsum(axis=0)


def _below_beta(a: Array, b: Array, c: float, d: float) -> Array:
    """P(Beta(a, b) < Beta(c, d)) for large c and d, by Gauss-Hermite over the latter's logit."""
    logit = np.log(c / d) + np.sqrt(1 / c + 1 / d) * _NODES
    p, q = expit(logit), expit(-logit)
    weights = _NODE_WEIGHTS * np.exp(_NODES**2 / 2 + log_beta_density(c, d, p, q)) * p * q
    weights /= weights.sum()
    if c > d:  # p is close to 1, so work with q
        return 1 - betainc(b[:, None], a[:, None], q) @ weights
    return betainc(a[:, None], b[:, None], p) @ weights


def _between_betas(a: Array, b: Array, c: Array, d: Array) -> Array:
    """P(Beta(a, b) < Beta(c, d)) for any c and d, if that is the narrower of the two.

    The trapezoid rule over its logit, stretched by sinh to reach tails that are only exponential.
    """
    a, b, c, d = (v[:, None] for v in (a, b, c, d))
    width = np.minimum(np.sqrt(1 / c + 1 / d), 1)
    logit = (np.log(c / d) + width * np.sinh(_STRETCHED)).clip(-300, 300)
    p, q = expit(logit), expit(-logit)
    weights = np.exp(log_beta_density(c, d, p, q)) * p * q * np.cosh(_STRETCHED)
    low = p < q
    part = betainc(np.where(low, a, b), np.where(low, b, a), np.minimum(p, q))
    return np.vecdot(np.where(low, part, 1 - part), weights) / weights.sum(axis=1)


def _beta_binomial(n: Array, a: Array, b: Array) -> Cdf:
    """Sums near either end. Between them, P(X <= k) = P(Beta(a, b) < Beta(k + 1, n - k))."""
    trials, large = n[0], np.minimum(a, b) > _TERMS
    own = _logit_cumulants(a[large], b[large])
    from_zero = cache(lambda: _first_sums(trials, a, b))
    from_n = cache(lambda: _first_sums(trials, b, a))

    def cdf(k: float) -> Array:
        if k < _TERMS:
            return from_zero()[int(k)]
        if trials - k <= _TERMS:
            return 1 - from_n()[int(trials - k) - 1]
        out = np.empty(len(a))
        out[large] = _edgeworth(0.0, *map(np.add, own, _logit_cumulants(trials - k, k + 1)))
        out[~large] = _below_beta(a[~large], b[~large], k + 1, trials - k)
        return out

    return cdf


def _beta_negative_binomial(n: Array, a: Array, b: Array) -> Cdf:
    """Sums near 0. Beyond, P(X <= k) = P(Beta(n, k + 1) < Beta(a, b))."""
    k = np.arange(_TERMS - 1)[:, None]
    log_ratios = np.log((n + k) / (k + 1) * (b + k) / (a + b + n + k))
    few, many = np.minimum(b, n), np.maximum(b, n)
    log_zero = log_rising(a, few) - log_rising(a + many, few)
    sums = np.exp(np.vstack([log_zero, log_ratios]).cumsum(axis=0)).cumsum(axis=0)

    def cdf(k: float) -> Array:
        if k < _TERMS:
            return sums[int(k)]
        other = np.full(len(n), k + 1)
        narrower = 1 / a + 1 / b < 1 / n + 1 / other  # the variance of a logit
        below = _between_betas(*np.where(narrower, [n, other, a, b], [a, b, n, other]))
        return np.where(narrower, below, 1 - below)

    return cdf


QUICK: dict[str, Callable[..., Cdf]] = {
    "t": _student,
    "betaprime": _compound_gamma,
    "nbinom": _negative_binomial,
    "betabinom": _beta_binomial,
    "betanbinom": _beta_negative_binomial,
}
"""By SciPy's name for the family."""
