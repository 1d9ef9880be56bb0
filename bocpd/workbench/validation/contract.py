"""The default, bounded filter against the exact one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from bocpd_kernels import lib
from scipy import stats

from ...engine.backends import AUTO, DEFAULT_BUDGET, Budget
from ...engine.hazard import ConstantHazard, DurationHazard, Hazard
from ...engine.models import PAIRS, CategoricalDirichlet, KernelModel
from ...engine.models.base import log_uniform
from ...plumbing.checks import Floats
from ..bench.cases import CASES, MEAN_LENGTH
from ..regimes import from_prior
from .cases import Case, common_inputs, generator, open_filter, own_inputs, random_cases
from .findings import Errors, Finding, absolute, relative, worst
from .tolerances import (
    DURATION_HAZARD,
    FAR_FROM_PRIOR,
    NEAR_PRIOR,
    RUN_LENGTH_SHARE,
    WITH_INPUTS,
    WITHIN_BUDGET,
    WORKLOAD,
)

LAMBDAS = (20, 300, 5000)
"""The ends of the contract's range, and its middle."""
ROWS = (WITHIN_BUDGET, WORKLOAD, NEAR_PRIOR, FAR_FROM_PRIOR, DURATION_HAZARD, WITH_INPUTS)
"""The kinds of input, each with tolerances of its own."""


@dataclass(frozen=True, eq=False)
class Course:
    """A filter's results at each step of a long stream, and the runs that it held."""

    change_probability: Floats
    mean_run_length: Floats
    held: Floats
    log_evidence: float

    @classmethod
    def of(cls, backend: Any, records: Floats) -> Self:
        """From a fresh C backend."""
        rows = np.empty((len(records), 3))
        backend.advance(records, rows, lib.bocpd_run_lengths)
        return cls(rows[:, 0], rows[:, 1], rows[:, 2], backend.log_evidence)

    def errors(self, true: Self) -> Errors:
        # A merged run is listed at a whole step, so means below 1 are held to 5% of a step.
        gaps = np.abs(self.mean_run_length - true.mean_run_length) / true.mean_run_length.clip(1)
        steps = len(true.change_probability)
        return {
            "change probability": absolute(self.change_probability, true.change_probability),
            "relative evidence": relative(self.log_evidence, true.log_evidence),
            "evidence a step": absolute(self.log_evidence, true.log_evidence) / steps,
            "mean run length": float(np.quantile(gaps, RUN_LENGTH_SHARE, method="inverted_cdf")),
        }


def smoothing_error(found: Floats, true: Floats) -> float:
    """The largest error in a sum of `detect`'s probabilities over 11 steps."""
    return float(np.abs(np.convolve(found - true, np.ones(11))).max())


def _moved(model: Any, far: float) -> KernelModel:
    """With a prior that lies about `far` from the streams: in sds, or as a factor in a rate."""
    if hasattr(model, "mu0"):
        return replace(model, mu0=np.add(model.mu0, far))
    if hasattr(model, "beta0"):
        return replace(model, beta0=model.beta0 * far)
    if isinstance(model, CategoricalDirichlet):
        return replace(model, alpha0=[model.alpha0[0] * far, *model.alpha0[1:]])
    return model


def contract_cases(row: str, pair: str, steps: int, seed: int = 0) -> Iterator[Case]:
    """The inputs of one row. Any three seeds in a row give each stream all of `LAMBDAS`.

    The model is the benchmarks' own, but where the case moves its prior or draws one.
    """
    table = next(case for case in CASES.values() if case.model().kernel().name == pair)
    model, rng = table.model(), generator(pair, seed)
    constant = [ConstantHazard(LAMBDAS[(seed + k) % len(LAMBDAS)]) for k in range(4)]

    def case(name: str, hazard: Hazard, model: KernelModel = model) -> Case:
        data = table.series(steps, "table" if name == "workload" else name, seed).data
        return Case(f"{name}, {model!r}, {hazard!r}", model, hazard, data, table.inputs(steps))

    def drawn(model: KernelModel, mean_length: float, given: dict[str, Floats]) -> Floats:
        return from_prior(model, ConstantHazard(mean_length), steps, seed, **given).data

    if row == WITHIN_BUDGET:
        yield from random_cases(pair, DEFAULT_BUDGET, 2, seed)
    elif row == WORKLOAD:
        yield from (case("workload", h) for h in (ConstantHazard(MEAN_LENGTH), constant[0]))
    elif row == NEAR_PRIOR:
        yield from map(case, ("stationary", "drifting", "heavy_tailed", "subtle"), constant)
        other = PAIRS[pair](rng)
        given = own_inputs(other, rng, steps, every=False)
        data = drawn(other, log_uniform(rng, 20, 2000), given)
        yield Case(f"its own prior, {other!r}, {constant[1]!r}", other, constant[1], data, given)
    elif row == FAR_FROM_PRIOR:
        yield from map(case, ("far_shifting", "far_drifting"), constant)
        # So far off, the exact filter may see no change at all. Nearer, runs sink and revive.
        yield case("shifting", constant[2], _moved(model, log_uniform(rng, 3, 20)))
        yield case("drifting", constant[0], _moved(model, log_uniform(rng, 3, 60)))
    elif row == WITH_INPUTS:
        given = own_inputs(model, rng, steps, every=True)
        data = drawn(model, MEAN_LENGTH, given) if given else case("shifting", constant[0]).data
        given |= common_inputs(model, rng, steps)
        name = ", ".join([repr(model), repr(constant[0]), *given])
        yield Case(name, model, constant[0], data, given)
    else:
        smooth = stats.nbinom(5, 5 / log_uniform(rng, 50, 1000), loc=1)
        yield case("workload", DurationHazard(smooth))
        yield case("workload", DurationHazard(stats.poisson((1 + seed % 2) * MEAN_LENGTH)))
        yield case("stationary", DurationHazard(stats.binom(40, 0.5, loc=580)))
        yield case("shifting", DurationHazard(stats.poisson(1000)))  # which the data contradicts
        yield case("stationary", DurationHazard(stats.randint(1, 1000)))  # with a hard edge


def against_exact(
    row: str, subject: str, cases: Iterable[Case], levels: Sequence[str], budget: Budget = AUTO
) -> list[Finding]:
    """Each level's default filter, or that of a `budget`, against the last level's exact one."""
    errors: dict[str, list[tuple[str, Errors]]] = {level: [] for level in levels}
    for case in cases:
        exact = open_filter(case, levels[-1], max_hypotheses=None)._backend
        records, _ = exact.intake.read(case.data, case.inputs, 0)
        true = Course.of(exact, records)
        for level in levels:
            found = Course.of(open_filter(case, level, max_hypotheses=budget)._backend, records)
            errors[level].append((case.name, found.errors(true)))
    return [f for level in levels for f in worst(row, subject, level, errors[level])]
