"""The seven series of the throughput table."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import PCG64, RandomState
from numpy.typing import NDArray

from ...plumbing.checks import check_choice, check_integer
from .regime import Regime, Segments, seeds

SEGMENT_LENGTH = 150

_MEANS = (5, 10, 15, 20, 25, 30, 35, 40, 45, 0)
_RATES = (6, 10, 14, 2)
_PROPORTIONS = (0.5, 0.9, 0.1)
_SCALES = (4, 7, 10, 13, 16, 1)


def _cycle(segments: Segments, values: tuple[float, ...]) -> NDArray:
    return segments.hold(np.array(values)[np.arange(len(segments)) % len(values)])


def _real(
    segments: Segments, rng: RandomState, spread: RandomState, *, nu: tuple[int, int] | None
) -> NDArray:
    """Student-t noise with whole degrees of freedom in the range `nu`, or Gaussian for `None`."""
    for_sd, for_nu = spread.random_sample((len(segments), 2)).T
    if nu is None:
        noise = rng.standard_normal(segments.n)
    else:
        noise = rng.standard_t(segments.hold(nu[0] + np.floor(for_nu * (nu[1] - nu[0] + 1))))
    return _cycle(segments, _MEANS) + segments.hold(0.5 + 2 * for_sd) * noise


_DRAWS: dict[str, Callable[[Segments, RandomState, RandomState], NDArray]] = {
    "gaussian": partial(_real, nu=None),
    "student_t": partial(_real, nu=(5, 5)),
    "student_t_grid": partial(_real, nu=(3, 29)),
    "poisson": lambda s, rng, _: rng.poisson(_cycle(s, _RATES)),
    "bernoulli": lambda s, rng, _: rng.random_sample(s.n) < _cycle(s, _PROPORTIONS),
    "binomial": lambda s, rng, _: rng.binomial(10, _cycle(s, _PROPORTIONS)),
    "gamma": lambda s, rng, _: rng.standard_exponential(s.n) * _cycle(s, _SCALES),
}

WORKLOADS = tuple(_DRAWS)


def workload(name: str, n: int, seed: int = 0) -> Regime:
    """The first `n` steps of one of `WORKLOADS`, which change regime every 150 steps."""
    check_choice("workload", name, WORKLOADS)
    check_integer("n", n)
    # NumPy freezes the algorithms of RandomState, and not those of Generator.
    rng, spread = (RandomState(PCG64(child)) for child in seeds(seed, 2))
    segments = Segments.regular(n, SEGMENT_LENGTH)
    return Regime(name, _DRAWS[name](segments, rng, spread), segments.changepoints)
