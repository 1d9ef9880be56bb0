"""Shifting series that also break one assumption of the plain conjugate models.

With the same `seed` and `segment_length`, each has the changepoints of `mean_shift`.
"""

import math

import numpy as np

from ...plumbing.checks import check_integer, check_number
from .regime import LARGEST, Regime, generators, punch_gaps, wander
from .shifts import check_size, mean_shift, rate_path, square_wave


def _extra(seed: int) -> np.random.Generator:
    """A generator that is independent of the three that `square_wave` uses."""
    return generators(seed, 4)[3]


def heavy_tails(
    n: int = 1000, *, seed: int = 0, segment_length: int = 100, size: float = 2.0, nu: float = 3.0
) -> Regime:
    """Shifts of `size` in Student-t noise of scale 1 and `nu` degrees of freedom."""
    check_size("size", size)
    check_number("nu", nu, 0.1, LARGEST)
    wave, segments, rng = square_wave(n, seed, segment_length)
    return Regime("heavy_tails", size * wave + rng.standard_t(nu, n), segments.changepoints)


def outliers(
    n: int = 1000,
    *,
    seed: int = 0,
    segment_length: int = 100,
    size: float = 2.0,
    share: float = 0.02,
    magnitude: float = 8.0,
) -> Regime:
    """`mean_shift`, with a `share` of the points moved up or down by `magnitude`."""
    check_number("share", share, 0, 1)
    check_number("magnitude", magnitude, 0, LARGEST)
    clean = mean_shift(n, seed=seed, segment_length=segment_length, size=size)
    kicks = _extra(seed).choice([-magnitude, 0, magnitude], n, p=[share / 2, 1 - share, share / 2])
    return Regime("outliers", clean.data + kicks, clean.changepoints)


def autocorrelation(
    n: int = 1000, *, seed: int = 0, segment_length: int = 100, size: float = 2.0, phi: float = 0.7
) -> Regime:
    """Shifts of `size` in stationary AR(1) noise of variance 1 and lag-one correlation `phi`."""
    check_size("size", size)
    check_number("phi", phi, -0.999999, 0.999999)
    wave, segments, rng = square_wave(n, seed, segment_length)
    noise = rng.standard_normal(n)
    noise[1:] *= math.sqrt(1 - phi**2)
    # e[t] = sum_k phi^k u[t - k]; each pass doubles the lags summed, until the rest are negligible.
    lag = 1
    while lag < n and abs(phi) ** lag > 1e-18:
        noise[lag:] += phi**lag * noise[:-lag]
        lag *= 2
    return Regime("autocorrelation", size * wave + noise, segments.changepoints)


def overdispersion(
    n: int = 1000,
    *,
    seed: int = 0,
    segment_length: int = 100,
    rate: float = 5.0,
    ratio: float = 2.0,
    dispersion: float = 3.0,
) -> Regime:
    """`rate_shift` with negative binomial counts, whose variance is `dispersion` times the mean."""
    check_size("dispersion", dispersion, neutral=1, high=1e9)
    wave, segments, rng = square_wave(n, seed, segment_length)
    excess = dispersion - 1
    rates = _extra(seed).gamma(rate_path(wave, rate, ratio) / excess, excess)
    return Regime("overdispersion", rng.poisson(rates).astype(float), segments.changepoints)


def drift(
    n: int = 1000,
    *,
    seed: int = 0,
    segment_length: int = 100,
    size: float = 2.0,
    amplitude: float = 3.0,
    timescale: int = 200,
) -> Regime:
    """`mean_shift` on a baseline that heads for a new level within `amplitude` each `timescale`."""
    check_number("amplitude", amplitude, 0, LARGEST)
    check_integer("timescale", timescale)
    clean = mean_shift(n, seed=seed, segment_length=segment_length, size=size)
    baseline = amplitude * wander(_extra(seed), n, timescale)
    return Regime("drift", clean.data + baseline, clean.changepoints)


def gaps(
    n: int = 1000,
    *,
    seed: int = 0,
    segment_length: int = 100,
    size: float = 2.0,
    share: float = 0.2,
    gap_length: int = 20,
) -> Regime:
    """`mean_shift` with a `share` of NaN: half single, half in runs of about `gap_length`."""
    check_number("share", share, 0, 1)
    check_integer("gap_length", gap_length)
    clean = mean_shift(n, seed=seed, segment_length=segment_length, size=size)
    punch_gaps(_extra(seed), clean.data, share, gap_length)
    return Regime("gaps", clean.data, clean.changepoints)
