"""Series in which one parameter shifts up and down by a known size.

Segment lengths average `segment_length`: half of it, plus a geometric excess.
"""

import numpy as np
from numpy.random import Generator

from ...plumbing.checks import Floats, check_integer, check_number
from .regime import LARGEST, SMALLEST_SHAPE, Regime, Segments, alternate, durations, generators


def square_wave(n: int, seed: int, segment_length: int) -> tuple[Floats, Segments, Generator]:
    """A path that flips between -1/2 and 1/2, its segments, and a generator for the noise."""
    check_integer("n", n)
    check_integer("segment_length", segment_length)
    times, signs, noise = generators(seed, 3)
    segments = Segments.random(times, n, segment_length, shortest=(segment_length + 1) // 2)
    return segments.hold(alternate(signs, (len(segments),)) / 2), segments, noise


def check_size(name: str, value: float, *, neutral: float = 0, high: float = LARGEST) -> None:
    """Refuse a size of change that is out of range, or that changes nothing."""
    check_number(name, value, neutral, high)
    if value == neutral:
        raise ValueError(f"{name} is {value}, so nothing would change: give a larger value")


def rate_path(wave: Floats, rate: float, ratio: float) -> Floats:
    """`rate` where the wave is low, and `rate * ratio` where it is high."""
    check_size("ratio", ratio, neutral=1)
    check_size("rate", rate, high=LARGEST / ratio)
    return np.where(wave > 0, rate * ratio, rate)


def mean_shift(
    n: int = 1000, *, seed: int = 0, segment_length: int = 100, size: float = 2.0
) -> Regime:
    """Unit Gaussian noise whose mean shifts by `size`."""
    check_size("size", size)
    wave, segments, rng = square_wave(n, seed, segment_length)
    return Regime("mean_shift", size * wave + rng.standard_normal(n), segments.changepoints)


def variance_shift(
    n: int = 1000, *, seed: int = 0, segment_length: int = 100, ratio: float = 3.0
) -> Regime:
    """Gaussian noise of mean 0 whose standard deviation is 1 or `ratio`."""
    wave, segments, rng = square_wave(n, seed, segment_length)
    data = rate_path(wave, 1, ratio) * rng.standard_normal(n)
    return Regime("variance_shift", data, segments.changepoints)


def rate_shift(
    n: int = 1000,
    *,
    seed: int = 0,
    segment_length: int = 100,
    rate: float = 5.0,
    ratio: float = 2.0,
) -> Regime:
    """Poisson counts whose rate is `rate` or `rate * ratio`."""
    wave, segments, rng = square_wave(n, seed, segment_length)
    data = rng.poisson(rate_path(wave, rate, ratio)).astype(float)
    return Regime("rate_shift", data, segments.changepoints)


def proportion_shift(
    n: int = 1000,
    *,
    seed: int = 0,
    segment_length: int = 100,
    p: float = 0.3,
    size: float = 0.3,
    n_trials: int = 10,
) -> Regime:
    """Successes in `n_trials`, with probability `p` or `p + size`."""
    check_integer("n_trials", n_trials, high=LARGEST)
    check_number("p", p, 0, 1)
    check_size("size", size)
    check_number("p + size", p + size, 0, 1)
    wave, segments, rng = square_wave(n, seed, segment_length)
    data = rng.binomial(n_trials, p + size * (wave > 0)).astype(float)
    return Regime("proportion_shift", data, segments.changepoints)


def binary_shift(
    n: int = 1000, *, seed: int = 0, segment_length: int = 100, p: float = 0.2, size: float = 0.6
) -> Regime:
    """Zeros and ones, with probability `p` or `p + size` of a one."""
    bits = proportion_shift(n, seed=seed, segment_length=segment_length, p=p, size=size, n_trials=1)
    return Regime("binary_shift", bits.data, bits.changepoints)


def scale_shift(
    n: int = 1000,
    *,
    seed: int = 0,
    segment_length: int = 100,
    ratio: float = 4.0,
    shape: float = 1.0,
) -> Regime:
    """Gamma durations of the given `shape`, whose scale is 1 or `ratio`."""
    check_number("shape", shape, SMALLEST_SHAPE, LARGEST)
    wave, segments, rng = square_wave(n, seed, segment_length)
    data = durations(rng, rate_path(wave, 1, ratio), shape)
    return Regime("scale_shift", data, segments.changepoints)


def slope_shift(
    n: int = 1000, *, seed: int = 0, segment_length: int = 100, size: float = 0.2
) -> Regime:
    """Unit Gaussian noise on a continuous zigzag whose slope shifts by `size` a step."""
    check_size("size", size)
    wave, segments, rng = square_wave(n, seed, segment_length)
    data = size * np.cumsum(wave) + rng.standard_normal(n)
    return Regime("slope_shift", data, segments.changepoints)
