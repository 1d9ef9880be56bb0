"""Sums or integrates a predictive distribution over its support, at any scale."""

import math
from collections.abc import Callable

import numpy as np

from ...engine.observations import Support
from ...plumbing.checks import Floats

_TERMS = 2000  # whole numbers that are summed one by one, on each side of the data's median


def _integral(density: Callable[[float], Floats], centre: float, end: float, unit: float) -> Floats:
    """From `centre` to `end`, in the log of the distance from whichever of the two is nearer.

    That resolves a narrow peak, a heavy tail and a pole at the edge of the support alike.
    """
    from scipy.integrate import quad_vec

    def outward(origin: float, sign: float, nearest: float) -> Floats:
        low, high = math.log(max(nearest, 4 * math.ulp(origin))), math.log(abs(end - centre) / 2)
        marks = math.log(unit) + np.arange(-12.0, 13, 2)

        def integrand(s: float) -> Floats:
            return density(origin + sign * math.exp(s)) * math.exp(s)

        return quad_vec(integrand, min(low, high), high, epsabs=1e-7, limit=80, points=marks)[0]

    if end == centre:
        return np.zeros_like(density(centre))
    sign, span = math.copysign(1, end - centre), abs(end - centre)
    return outward(centre, sign, 1e-12 * unit) + outward(end, -sign, 1e-100 * span)


def total_probability(logpdf: Callable[[float], Floats], support: Support, data: Floats) -> Floats:
    """The total of `exp(logpdf)` for each run. `data` says where to look for the peak."""

    def density(y: float) -> Floats:
        return np.nan_to_num(np.exp(logpdf(y)), nan=0.0)  # a formula may fail far out in a tail

    centre, unit = float(np.median(data)), float(np.ptp(data)) or 1.0
    low, high = max(support.lower, -1e100), min(support.upper, 1e100)
    if not support.integral:
        return _integral(density, centre, low, unit) + _integral(density, centre, high, unit)
    # Differences of log-gammas lose their digits far out, where no mass should be left.
    reach = 1e6 * (abs(centre) + unit)
    low, high = max(low, centre - reach), min(high, centre + reach)
    first, last = math.ceil(max(low, centre - _TERMS)), math.floor(min(high, centre + _TERMS))
    total = np.sum([density(float(k)) for k in range(first, last + 1)], axis=0)

    def smooth(y: float) -> Floats:
        """Beyond those terms the mass varies slowly, and its interpolant's integral will do."""
        y = min(max(y, low), high)
        share = y - math.floor(y)
        return (1 - share) * density(y // 1) + share * density(float(math.ceil(y)))

    if first - 1 >= low:
        total += _integral(smooth, first - 0.5, low - 0.5, unit)
    if last + 1 <= high:
        total += _integral(smooth, last + 0.5, high + 0.5, unit)
    return total
