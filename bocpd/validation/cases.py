"""Seeded random inputs for the exact checks, and a filter's results on them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
from bocpd_kernels import forced
from scipy import stats

from ..checks import Floats
from ..filter import BOCPD
from ..hazard import ConstantHazard, DurationHazard, Hazard
from ..models import PAIRS, Model
from ..models.base import log_uniform
from ..regimes import from_prior
from .findings import Errors, absolute, relative

REFERENCE = "reference"
"""Stands in for a SIMD level, to name the NumPy backend."""


@dataclass(frozen=True, eq=False)
class Case:
    """One problem to solve in two ways."""

    name: str
    model: Model
    hazard: Hazard
    data: Floats


def generator(pair: str, *seeds: int) -> np.random.Generator:
    """Draws that do not depend on which other pairs there are."""
    return np.random.default_rng([crc32(pair.encode()), *seeds])


def _hazard(rng: np.random.Generator, kind: int, mean: float) -> Hazard:
    """Constant; smooth in age; constant; or with a shortest and a longest length."""
    if kind % 2 == 0:
        return ConstantHazard(1 + mean * log_uniform(rng))
    if kind % 4 == 1:
        size = log_uniform(rng, 0.5, 20)
        return DurationHazard(stats.nbinom(size, size / (size + mean)))
    return DurationHazard(stats.randint(2, 3 + int(2 * mean)))


def random_cases(pair: str, steps: int, count: int, seed: int = 0) -> Iterator[Case]:
    """Random hyperparameters and hazards, with data drawn from them. Two in three have gaps."""
    for k in range(count):
        rng = generator(pair, seed, steps, k)
        model, hazard = PAIRS[pair](rng), _hazard(rng, k, max(steps / 8, 3))
        data = from_prior(model, hazard, steps, int(rng.integers(2**31))).data
        if k % 3:
            data[rng.random(data.shape) < 0.1] = np.nan
            first = rng.integers(steps)
            data[first : first + steps // 10] = np.nan
        yield Case(f"{model!r}, {hazard!r}", model, hazard, data)


def running_on(level: str) -> tuple[AbstractContextManager[None], str]:
    """The context and the `backend` argument that select a SIMD level, or `REFERENCE`."""
    return (nullcontext(), REFERENCE) if level == REFERENCE else (forced(level), "c")


def open_filter(case: Case, level: str, **options: int | None) -> BOCPD:
    """A fresh filter for the case, at a SIMD level or on the reference."""
    context, backend = running_on(level)
    with context:
        return BOCPD(case.model, case.hazard, backend=backend, **options)


@dataclass(frozen=True, eq=False)
class Filtered:
    """What a filter knew after each step.

    Attributes:
        posterior: Row `t` holds the probability of each run length, padded with zeros.
    """

    change_probability: Floats
    posterior: Floats
    log_evidence: Floats

    @classmethod
    def of(cls, f: BOCPD, data: Floats) -> Self:
        """Step a fresh filter through `data`."""
        n = len(data)
        change, posterior, evidence = np.empty(n), np.zeros((n, n)), np.empty(n)
        for t, x in enumerate(data):
            change[t], evidence[t] = f.update(x), f.log_evidence
            lengths, probabilities = f.posterior()
            np.add.at(posterior[t], lengths, probabilities)
        return cls(change, posterior, evidence)

    def errors(self, true: Self) -> Errors:
        """The worst over all steps."""
        return {
            "change probability": absolute(self.change_probability, true.change_probability),
            "posterior": absolute(self.posterior, true.posterior),
            "relative evidence": relative(self.log_evidence, true.log_evidence),
        }
