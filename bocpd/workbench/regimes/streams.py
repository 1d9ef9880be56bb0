"""The streams on which the bounded filter's error is measured, for every support."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ...plumbing.checks import MAX_VALUES, Floats, check_choice, check_integer, check_number
from .emitters import EMITTERS, SUPPORTS, Setting
from .regime import (
    LARGEST,
    SMALLEST_SHAPE,
    Regime,
    Segments,
    alternate,
    generators,
    punch_gaps,
    wander,
)

REACH = 1.5  # levels stay within this many standard deviations of 0, heavy tails aside

# Levels in standard deviations, of shape (n, dim), and the true segments.
Path = tuple[Floats, Segments]


def _stationary(rng: Generator, n: int, dim: int) -> Path:
    return np.zeros((n, dim)), Segments.regular(n, n)


def _drifting(rng: Generator, n: int, dim: int) -> Path:
    columns = [REACH * wander(column, n, spacing=1000) for column in rng.spawn(dim)]
    return np.stack(columns, axis=1), Segments.regular(n, n)


def _heavy_tailed(rng: Generator, n: int, dim: int) -> Path:
    return rng.standard_t(3, (n, dim)), Segments.regular(n, n)


def _bursty(rng: Generator, n: int, dim: int) -> Path:
    """Independent bits cannot be overdispersed, so their level holds for five steps."""
    bursts = Segments.regular(n, 5)
    return bursts.hold(_heavy_tailed(rng, len(bursts), dim)[0]), Segments.regular(n, n)


def _subtle(rng: Generator, n: int, dim: int) -> Path:
    times, signs = rng.spawn(2)
    segments = Segments.random(times, n, mean=2500, shortest=1500)
    return segments.hold(alternate(signs, (len(segments), dim)) / 8), segments


def _shifting(rng: Generator, n: int, dim: int) -> Path:
    times, heights = rng.spawn(2)
    segments = Segments.random(times, n, mean=100, shortest=10)
    shape = (len(segments), dim)
    return segments.hold(alternate(heights, shape) * heights.uniform(0.5, REACH, shape)), segments


_PATHS: dict[str, Callable[[Generator, int, int], Path]] = {
    "stationary": _stationary,
    "drifting": _drifting,
    "heavy_tailed": _heavy_tailed,
    "subtle": _subtle,
    "shifting": _shifting,
    "far_shifting": _shifting,
    "far_drifting": _drifting,
    "gappy": _shifting,
}

STREAMS = tuple(_PATHS)


def stream(
    name: str,
    support: str,
    n: int,
    seed: int = 0,
    *,
    n_trials: int = 10,
    shape: float = 1.0,
    dim: int = 1,
) -> Regime:
    """The first `n` steps of one of `STREAMS`, with values in one of `SUPPORTS`.

    Args:
        n_trials: The number of trials a step, for `"trials"`.
        shape: The Gamma shape, for `"positive"`.
        dim: Columns, for `"real"`. Above 1 the data has shape `(n, dim)`; columns change together.
    """
    check_choice("stream", name, STREAMS)
    check_choice("support", support, SUPPORTS)
    check_integer("n", n)
    check_integer("n_trials", n_trials, high=LARGEST)
    check_number("shape", shape, SMALLEST_SHAPE, LARGEST)
    check_integer("dim", dim, high=MAX_VALUES // n)
    if dim > 1 and support != "real":
        raise ValueError(f"dim is {dim} with support {support!r}: only 'real' has several columns")
    for_path, for_noise, for_gaps = generators(seed, 3)
    path = _bursty if (name, support) == ("heavy_tailed", "binary") else _PATHS[name]
    level, segments = path(for_path, n, dim)
    setting = Setting(name.startswith("far_"), n_trials, shape)
    data = EMITTERS[support](for_noise, level if dim > 1 else level[:, 0], setting)
    regime = Regime(f"{name}/{support}", data, segments.changepoints)
    if name == "gappy":
        punch_gaps(for_gaps, regime.data, share=0.2, length=60)
    return regime
