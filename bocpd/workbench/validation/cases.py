"""Seeded random inputs for the exact checks, and a filter's results on them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Self
from zlib import crc32

import numpy as np
from bocpd_kernels import forced
from scipy import stats

from ...engine.backends import Budget
from ...engine.filter import BOCPD
from ...engine.hazard import ConstantHazard, DurationHazard, Hazard
from ...engine.models import PAIRS, Model
from ...engine.models.base import log_uniform
from ...engine.steps import WEIGHTS
from ...plumbing.checks import Floats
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
    inputs: dict[str, Any] = field(default_factory=dict)

    def part(self, steps: Any) -> tuple[Any, dict[str, Any]]:
        """The data and the inputs of one step, or of a slice."""
        return self.data[steps], {name: v[steps] for name, v in self.inputs.items()}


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


def own_inputs(
    model: Model, rng: np.random.Generator, steps: int, every: bool
) -> dict[str, Floats]:
    """Random ones: `every` one that is the model's own, or just those that it needs."""
    inputs = {}
    for each in model.layout().own:
        if every or each.default is None:
            if each.support.lower < 0:
                values = rng.normal(size=(steps, each.width))
            else:  # sizes on both sides of the kernels' small counts, and a few of 0
                values = np.exp(rng.uniform(-1, 5, steps)) * (rng.random(steps) < 0.95)
                values = np.ceil(values) if each.support.integral else values / 10
            inputs[each.name] = values
    return inputs


def common_inputs(model: Model, rng: np.random.Generator, steps: int) -> dict[str, Floats]:
    """At half of the steps: an uneven gap, a weight, a change prior. A few lie at their edges."""

    def at_times(usual: float, values: Floats, *edges: float) -> Floats:
        values = np.where(rng.random(steps) < 0.1, rng.choice(edges, steps), values)
        return np.where(rng.random(steps) < 0.5, usual, values)

    inputs = {
        "times": rng.normal() + np.cumsum(at_times(1, np.exp(rng.normal(size=steps)), 2, 10)),
        "change_prior": at_times(
            np.nan, 10 ** rng.uniform(-5, -0.5, steps), *[0] * steps, *[1] * 10
        ),
    }
    if WEIGHTS in model.inputs:
        inputs["weights"] = at_times(1, np.exp(rng.normal(-0.5, 1, steps)), 0, 2)
    return inputs


def random_cases(
    pair: str, steps: int, count: int, seed: int = 0, inputs: bool = False
) -> Iterator[Case]:
    """Random hyperparameters and hazards, with data drawn from them. Two in three have gaps.

    With `inputs` the steps bring every input that the model takes, and not just those it needs.
    """
    for k in range(count):
        rng = generator(pair, seed, steps, k)
        model, hazard = PAIRS[pair](rng), _hazard(rng, k, max(steps / 8, 3))
        given = own_inputs(model, rng, steps, inputs)
        data = from_prior(model, hazard, steps, int(rng.integers(2**31)), **given).data
        if k % 3:
            data[rng.random(data.shape) < 0.1] = np.nan
            first = rng.integers(steps)
            data[first : first + steps // 10] = np.nan
            for values in given.values():
                values[rng.random(values.shape) < 0.03] = np.nan
        given |= common_inputs(model, rng, steps) if inputs else {}
        name = ", ".join([repr(model), repr(hazard), *given])
        yield Case(name, model, hazard, data, given)


def running_on(level: str) -> tuple[AbstractContextManager[None], str]:
    """The context and the `backend` argument that select a SIMD level, or `REFERENCE`."""
    return (nullcontext(), REFERENCE) if level == REFERENCE else (forced(level), "c")


def open_filter(case: Case, level: str, **options: Budget) -> BOCPD:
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
    def of(cls, f: BOCPD, case: Case) -> Self:
        """Step a fresh filter through the case."""
        n = len(case.data)
        change, posterior, evidence = np.empty(n), np.zeros((n, n)), np.empty(n)
        for t in range(n):
            x, inputs = case.part(t)
            change[t], evidence[t] = f.update(x, **inputs), f.log_evidence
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
