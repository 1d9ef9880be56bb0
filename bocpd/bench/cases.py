"""The models that every benchmark runs, their data, and the calls that are timed.

asv and the gate load this file from the working tree to measure another commit. So the code under
test is reached only through the public names of `bocpd`, and data only through relative imports.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

import bocpd

from ..checks import Floats
from ..regimes.regime import Regime
from ..regimes.streams import stream
from ..regimes.workloads import workload

MEAN_LENGTH = 150
EXACT_STEPS = 450  # also the peers' cap on run lengths

Call = Callable[[], object]


@dataclass(frozen=True)
class Case:
    """A model and its data.

    Attributes:
        label: Its name in tables.
        kind: The class, in this package and in Fast-BOCPD.
        arguments: Its hyperparameters.
        workload: One of `regimes.WORKLOADS`.
        support: One of `regimes.SUPPORTS`.
        published: Online obs/s in Fast-BOCPD's documentation, from another machine.
        dim: Columns of an observation.
    """

    label: str
    kind: str
    arguments: tuple[Any, ...]
    workload: str
    support: str = "real"
    published: int | None = None
    dim: int = 1

    def model(self, library: ModuleType = bocpd) -> Any:
        """The model, from this package or from a peer with the same names."""
        return getattr(library, self.kind)(*self.arguments)

    def filter(self, library: ModuleType = bocpd, **options: Any) -> Any:
        """A fresh filter with the table's hazard."""
        return library.BOCPD(self.model(library), library.ConstantHazard(MEAN_LENGTH), **options)

    def series(self, n: int, regime: str = "table", seed: int = 0) -> Regime:
        """The table's workload, or one of `regimes.STREAMS`."""
        if regime != "table":
            return stream(regime, self.support, n, seed, dim=self.dim)
        first, *others = (workload(self.workload, n, seed + k) for k in range(self.dim))
        if not others:
            return first
        data = np.column_stack([column.data for column in (first, *others)])
        return Regime(first.name, data, first.changepoints)


_UNIT = (0, 1, 1, 1)

CASES = {
    "gaussian": Case("GaussianNIG", "GaussianNIG", _UNIT, "gaussian", "real", 25_063),
    "student_t": Case("StudentTNG, nu = 5", "StudentTNG", (*_UNIT, 5), "student_t", "real", 21_796),
    "student_t_grid": Case(
        "StudentTNG, grid",
        "StudentTNG",
        (*_UNIT, [5, 10, 15, 20, 25]),
        "student_t_grid",
        "real",
        3_471,
    ),
    "poisson": Case("PoissonGamma", "PoissonGamma", (1, 1), "poisson", "count", 21_402),
    "bernoulli": Case("BernoulliBeta", "BernoulliBeta", (1, 1), "bernoulli", "binary", 33_573),
    "binomial": Case("BinomialBeta", "BinomialBeta", (1, 1, 10), "binomial", "trials", 14_599),
    "gamma": Case("GammaGamma", "GammaGamma", (1, 1, 1), "gamma", "positive", 24_290),
    "linear_trend": Case("LinearTrendNIG", "LinearTrendNIG", (*_UNIT, 100), "gaussian"),
    "autoregressive": Case("AutoregressiveNIG", "AutoregressiveNIG", _UNIT, "gaussian"),
    "multivariate": Case(
        "MultivariateNIW", "MultivariateNIW", ([0] * 3, 1, 4, 2), "gaussian", dim=3
    ),
}

TABLE = tuple(name for name, case in CASES.items() if case.published)
"""The seven models that Fast-BOCPD has too."""


def each(update: Callable[[Any], object], data: Floats) -> None:
    """One call an observation."""
    for x in data:
        update(x)


def batch(case: Case, data: Floats, **options: Any) -> Call:
    """`BOCPD.batch_update` on a fresh filter, ready to call once."""
    return partial(case.filter(**options).batch_update, data)


def online(case: Case, data: Floats) -> Call:
    """A Python loop over `OnlineChangeDetector.update`, ready to call once."""
    return partial(each, bocpd.OnlineChangeDetector(case.filter()).update, data)


def exact(case: Case, data: Floats) -> Call:
    """`batch` with nothing merged."""
    return batch(case, data, max_hypotheses=None)


def detect(case: Case, data: Floats) -> Call:
    """`detect` with the model and the hazard given."""
    hazard = bocpd.ConstantHazard(MEAN_LENGTH)
    return partial(bocpd.detect, data, model=case.model(), hazard=hazard)


@dataclass(frozen=True)
class Error:
    """The distance from the exact filter.

    Attributes:
        probability: The largest difference in change probability.
        evidence: The difference in log evidence, a step.
    """

    probability: float
    evidence: float


def error(case: Case, data: Floats, *, against: str, **options: Any) -> Error:
    """The error of a filter with these options, against the exact one of the backend named."""
    ours, truth = case.filter(**options), case.filter(max_hypotheses=None, backend=against)
    gap = np.abs(ours.batch_update(data) - truth.batch_update(data)).max()
    return Error(float(gap), abs(ours.log_evidence - truth.log_evidence) / len(data))
