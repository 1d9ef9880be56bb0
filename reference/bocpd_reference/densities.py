"""Log densities that stay accurate at huge counts, after Loader (2000).

A difference of `gammaln` values loses 3e-4 at counts of 1e9. These forms take Stirling's
approximation out of each factorial first, and leave only small terms.
"""

from typing import Any

import numpy as np
from scipy.special import gammaln, xlogy

from .pair import Array


def stirling_error(n: Any) -> Array:
    """`log n! - log(sqrt(2 pi n) (n / e)^n)`, for `n > 0`."""
    small, r = np.minimum(n, 15.0), 1 / np.maximum(n, 15.0)
    direct = gammaln(small + 1) - (small + 0.5) * np.log(small) + small - np.log(2 * np.pi) / 2
    series = r / 12 - r**3 / 360 + r**5 / 1260 - r**7 / 1680 + r**9 / 1188
    return np.where(n < 15, direct, series)


def deviance(x: Any, mean: Any) -> Array:
    """`x log(x / mean) + mean - x`, by its series where that would cancel."""
    v = (x - mean) / (x + mean)
    series = (x - mean) * v + 2 * x * sum(v**k / k for k in range(3, 19, 2))
    return np.where(np.abs(v) < 0.1, series, xlogy(x, x / mean) + mean - x)


def log_binomial(hits: Any, misses: Any, p: Any, q: Any) -> Array:
    """`log(C(n, hits) p^hits q^misses)` for real counts, with `n = hits + misses`, `q = 1 - p`."""
    n = hits + misses
    inside = (hits > 0) & (misses > 0)
    a, b = np.where(inside, hits, 1.0), np.where(inside, misses, 1.0)
    ways = stirling_error(a + b) - stirling_error(a) - stirling_error(b)
    ways = ways + np.log((a + b) / (2 * np.pi * a * b)) / 2
    return np.where(inside, ways, 0.0) - deviance(hits, n * p) - deviance(misses, n * q)


def log_beta_density(a: Any, b: Any, p: Any, q: Any) -> Array:
    """The log density of Beta(a, b) at `p = 1 - q`."""
    return log_binomial(a, b, p, q) + np.log(a * b / (a + b)) - np.log(p) - np.log(q)


def log_rising(a: Any, k: Any) -> Array:
    """`log(Gamma(a + k) / Gamma(a))`."""
    stirling = (a - 0.5) * np.log1p(k / a) + k * np.log(a + k) - k
    return stirling + stirling_error(a + k) - stirling_error(a)


def log_share_mean(part: Any, total: Any, weight: float) -> Array:
    """The log mean of `p^weight`, for `p ~ Beta(part, total - part)`."""
    if weight == 1:
        return np.log(part / total)
    return log_rising(part, weight) - log_rising(total, weight)


def _log1p_square(d: Any, unit: Any) -> Array:
    """`log(1 + (d / unit)^2)`, where the square may overflow."""
    with np.errstate(divide="ignore"):  # log 0 is -inf, which logaddexp takes as it should
        return np.logaddexp(0, 2 * (np.log(np.abs(d)) - np.log(unit)))


def log_student(d: Any, df: Any, scale: Any) -> Array:
    """The log density of Student's t at a distance `d` from its centre."""
    constant = log_rising(df / 2, 0.5) - np.log(np.pi * df) / 2 - np.log(scale)
    return constant - (df + 1) / 2 * _log1p_square(d, scale * np.sqrt(df))


def log_normal_mean(d: Any, alpha: Any, beta: Any, leverage: Any, weight: float) -> Array:
    """The log mean of `Normal(d | m, s^2)^weight`, over `s^2 ~ InverseGamma(alpha, beta)` and
    `m ~ Normal(0, leverage s^2)`. At a weight of 1 it is Student's t."""
    constant = log_rising(alpha, weight / 2) - weight / 2 * np.log(2 * np.pi * beta)
    unit = np.sqrt(2 * beta) * np.sqrt(1 / weight + leverage)
    return (
        constant - np.log1p(weight * leverage) / 2 - (alpha + weight / 2) * _log1p_square(d, unit)
    )


def log_poisson(x: Any, mean: Any) -> Array:
    """`log(mean^x exp(-mean) / x!)`, for a real `x > 0`."""
    return -stirling_error(x) - np.log(2 * np.pi * x) / 2 - deviance(x, mean)
