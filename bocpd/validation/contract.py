"""The default, bounded filter against the exact one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import stats

from ..backends import DEFAULT_BUDGET
from ..bench.cases import CASES, MEAN_LENGTH
from ..checks import Floats
from ..filter import BOCPD
from ..hazard import ConstantHazard, DurationHazard, Hazard
from ..regimes import from_prior
from .cases import Case, common_inputs, generator, open_filter, own_inputs, random_cases
from .findings import Errors, Finding, absolute, relative, worst
from .tolerances import (
    FAR_FROM_PRIOR,
    NEAR_PRIOR,
    PEAKED_HAZARD,
    RUN_LENGTH_SHARE,
    WITH_INPUTS,
    WITHIN_BUDGET,
    WORKLOAD,
)

LAMBDAS = (20, 300, 5000)
"""The ends of the contract's range, and its middle."""
_READINGS = 1000  # of the mean run length: the fewest that resolve 99.9%
_STREAMS = {
    NEAR_PRIOR: ("stationary", "drifting", "heavy_tailed", "subtle"),
    FAR_FROM_PRIOR: ("far_shifting", "far_drifting"),
}
ROWS = (WITHIN_BUDGET, WORKLOAD, *_STREAMS, PEAKED_HAZARD, WITH_INPUTS)
"""The kinds of input, each with tolerances of its own."""


@dataclass(frozen=True, eq=False)
class _Course:
    """A filter's results over a long stream."""

    change_probability: Floats
    log_evidence: float
    mean_run_length: Floats

    @classmethod
    def of(cls, f: BOCPD, case: Case) -> Self:
        """The case is checked once, and not again for each of its many pieces."""
        change, means, backend = [], [], f._backend
        records, _ = backend.intake.read(case.data, case.inputs, 0)
        for piece in np.array_split(records, min(len(records), _READINGS)):
            change.append(backend.run(piece))
            means.append(np.dot(*backend.posterior()))
        return cls(np.concatenate(change), f.log_evidence, np.array(means))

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


def contract_cases(row: str, pair: str, steps: int, seed: int = 0) -> Iterator[Case]:
    """The inputs of one row. Any three seeds in a row give each stream all of `LAMBDAS`.

    The model is the benchmarks' own.
    """
    table = next(case for case in CASES.values() if case.model().kernel().name == pair)
    model = table.model()

    def case(name: str, hazard: Hazard) -> Case:
        data = table.series(steps, "table" if name == "workload" else name, seed).data
        return Case(f"{name}, {model!r}, {hazard!r}", model, hazard, data, table.inputs(steps))

    if row == WITHIN_BUDGET:
        yield from random_cases(pair, DEFAULT_BUDGET, 2, seed)
    elif row == WORKLOAD:
        for lambda_ in MEAN_LENGTH, LAMBDAS[seed % len(LAMBDAS)]:
            yield case("workload", ConstantHazard(lambda_))
    elif row == WITH_INPUTS:
        rng, hazard = generator(pair, seed), ConstantHazard(LAMBDAS[seed % len(LAMBDAS)])
        given = own_inputs(model, rng, steps, every=True)
        drawn = (
            from_prior(model, ConstantHazard(MEAN_LENGTH), steps, seed, **given) if given else None
        )
        data = (drawn or table.series(steps, "shifting", seed)).data
        given |= common_inputs(model, rng, steps)
        yield Case(", ".join([repr(model), repr(hazard), *given]), model, hazard, data, given)
    elif row == PEAKED_HAZARD:
        # Both peaks lie beyond the budget, so that runs near them must merge.
        yield case("workload", DurationHazard(stats.poisson(2 * MEAN_LENGTH)))
        yield case("stationary", DurationHazard(stats.binom(40, 0.5, loc=580)))
    else:
        for k, name in enumerate(_STREAMS[row], start=seed):
            yield case(name, ConstantHazard(LAMBDAS[k % len(LAMBDAS)]))


def against_exact(
    row: str, subject: str, cases: Iterable[Case], levels: Sequence[str]
) -> list[Finding]:
    """Each level's default filter against the last level's exact one."""
    errors: dict[str, list[tuple[str, Errors]]] = {level: [] for level in levels}
    for case in cases:
        true = _Course.of(open_filter(case, levels[-1], max_hypotheses=None), case)
        for level in levels:
            found = _Course.of(open_filter(case, level), case)
            errors[level].append((case.name, found.errors(true)))
    return [f for level in levels for f in worst(row, subject, level, errors[level])]
