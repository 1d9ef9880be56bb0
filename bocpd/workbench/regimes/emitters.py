"""Observations of each support, from a path of levels in standard deviations.

Each emitter moves its parameter on the variance-stabilising scale, where one standard deviation
is the same distance everywhere.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...plumbing.checks import Floats
from .regime import durations


@dataclass(frozen=True)
class Setting:
    """What an emitter needs beside the levels. `far` asks for data far from an all-ones prior."""

    far: bool
    n_trials: int
    shape: float


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def _offset(level: Floats, sd: float, room: float) -> Floats:
    """`level * sd`, with both `sd` and the result limited to the `room` that the support leaves."""
    return np.clip(level * min(sd, room), -room, room)


def _real(rng: Generator, level: Floats, setting: Setting) -> NDArray:
    centre, sd = (_log_uniform(rng, 50, 1000), _log_uniform(rng, 0.5, 5)) if setting.far else (0, 1)
    return centre + sd * (level + rng.standard_normal(level.shape))


def _count(rng: Generator, level: Floats, setting: Setting) -> NDArray:
    # sqrt(x) has sd 1/2.
    rate = _log_uniform(rng, 200, 5000) if setting.far else 5
    return rng.poisson((math.sqrt(rate) + level / 2) ** 2)


def _trials(rng: Generator, level: Floats, setting: Setting) -> NDArray:
    # arcsin(sqrt(x / N)) has sd 1 / (2 sqrt(N)).
    angle = math.asin(math.sqrt(_log_uniform(rng, 0.005, 0.02) if setting.far else 0.5))
    offset = _offset(level, 0.5 / math.sqrt(setting.n_trials), room=0.8 * angle)
    return rng.binomial(setting.n_trials, np.sin(angle + offset) ** 2)


def _binary(rng: Generator, level: Floats, setting: Setting) -> NDArray:
    return _trials(rng, level, replace(setting, n_trials=1))


def _positive(rng: Generator, level: Floats, setting: Setting) -> NDArray:
    # log(x) has sd near 1 / sqrt(shape).
    scale = _log_uniform(rng, 500, 2000) if setting.far else 1
    offset = _offset(level, 1 / math.sqrt(setting.shape), room=8)
    return durations(rng, scale * np.exp(offset), setting.shape)


EMITTERS: dict[str, Callable[[Generator, Floats, Setting], NDArray]] = {
    "real": _real,
    "count": _count,
    "binary": _binary,
    "trials": _trials,
    "positive": _positive,
}

SUPPORTS = tuple(EMITTERS)
