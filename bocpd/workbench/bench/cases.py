"""The models that every benchmark runs, their data, and the calls that are timed.

`benchmarks/suites` links to this file and runs it on other commits, so it uses only public names.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

import bocpd

MEAN_LENGTH = 150
EXACT_STEPS = 450  # also the peers' cap on run lengths

Call = Callable[[], object]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class BenchCase:
    """A model and its data.

    Attributes:
        label: Its name in tables.
        kind: The class, in this package and in Fast-BOCPD.
        arguments: Its hyperparameters.
        workload: One of `regimes.WORKLOADS`, or none for the stream `"shifting"`.
        support: One of `regimes.SUPPORTS`.
        published: Online obs/s in Fast-BOCPD's documentation, from another machine.
        dim: Columns of an observation.
        n_trials: For the support `"trials"`, whose values serve as the codes of categories too.
        beside: The inputs that each step brings, by keyword, as functions of the steps.
        pair: If there are no `arguments`, the entry in `PAIRS` that makes the model.
    """

    label: str
    kind: str
    arguments: tuple[Any, ...]
    workload: str
    support: str = "real"
    published: int | None = None
    dim: int = 1
    n_trials: int = 10
    beside: Mapping[str, Callable[[int], Floats]] = field(default_factory=dict)
    pair: str = ""

    def model(self, library: ModuleType = bocpd) -> Any:
        """The model, from this package or from a peer with the same names."""
        if self.pair:
            return library.models.PAIRS[self.pair](np.random.default_rng(0))
        return getattr(library, self.kind)(*self.arguments)

    def filter(self, library: ModuleType = bocpd, **options: Any) -> Any:
        """A fresh filter with the table's hazard."""
        return library.BOCPD(self.model(library), library.ConstantHazard(MEAN_LENGTH), **options)

    def series(self, n: int, regime: str = "table", seed: int = 0) -> bocpd.regimes.Regime:
        """The table's workload, or one of `regimes.STREAMS`."""
        if regime != "table" or not self.workload:
            name = "shifting" if regime == "table" else regime
            sizes = {"dim": self.dim, "n_trials": self.n_trials}
            return bocpd.regimes.stream(name, self.support, n, seed, **sizes)
        first, *others = (
            bocpd.regimes.workload(self.workload, n, seed + k) for k in range(self.dim)
        )
        if not others:
            return first
        data = np.column_stack([column.data for column in (first, *others)])
        return replace(first, data=data)

    def inputs(self, n: int) -> dict[str, Any]:
        """What comes beside `n` steps."""
        return {name: make(n) for name, make in self.beside.items()}


def _covariates(n: int) -> Floats:
    return np.random.default_rng(0).normal(size=(n, 2))


_UNIT = (0, 1, 1, 1)

CASES = {
    "gaussian": BenchCase("GaussianNIG", "GaussianNIG", _UNIT, "gaussian", "real", 25_063),
    "student_t": BenchCase(
        "StudentTNG, nu = 5", "StudentTNG", (*_UNIT, 5), "student_t", "real", 21_796
    ),
    "student_t_grid": BenchCase(
        "StudentTNG, grid",
        "StudentTNG",
        (*_UNIT, [5, 10, 15, 20, 25]),
        "student_t_grid",
        "real",
        3_471,
    ),
    "poisson": BenchCase("PoissonGamma", "PoissonGamma", (1, 1), "poisson", "count", 21_402),
    "bernoulli": BenchCase("BernoulliBeta", "BernoulliBeta", (1, 1), "bernoulli", "binary", 33_573),
    "binomial": BenchCase("BinomialBeta", "BinomialBeta", (1, 1, 10), "binomial", "trials", 14_599),
    "gamma": BenchCase("GammaGamma", "GammaGamma", (1, 1, 1), "gamma", "positive", 24_290),
    "linear_trend": BenchCase("LinearTrendNIG", "LinearTrendNIG", (*_UNIT, 100), "gaussian"),
    "autoregressive": BenchCase("AutoregressiveNIG", "AutoregressiveNIG", _UNIT, "gaussian"),
    "multivariate": BenchCase(
        "MultivariateNIW", "MultivariateNIW", ([0] * 3, 1, 4, 2), "gaussian", dim=3
    ),
    "independent": BenchCase(
        "IndependentNIG", "IndependentNIG", ([0] * 3, 1, 1, 1), "gaussian", dim=3
    ),
    "correlated": BenchCase("CorrelatedNIG", "CorrelatedNIG", (*_UNIT, 0.3), "gaussian"),
    "regression": BenchCase(
        "RegressionNIG",
        "RegressionNIG",
        (*_UNIT, [0, 0]),
        "gaussian",
        beside={"covariates": _covariates},
    ),
    "negative_binomial": BenchCase(
        "NegativeBinomialBeta", "NegativeBinomialBeta", (1, 1, 5), "poisson", "count"
    ),
    "categorical": BenchCase(
        "CategoricalDirichlet", "CategoricalDirichlet", ([0.5] * 4,), "", "trials", n_trials=3
    ),
}


def _unlisted() -> dict[str, BenchCase]:
    """A case for each other pair of the build: a random model, on a stream of its support."""
    listed, cases = {case.kind for case in CASES.values()}, {}
    for pair, make in bocpd.models.PAIRS.items():
        model: Any = make(np.random.default_rng(0))
        if (kind := type(model).__name__) not in listed:
            support, dim = model.support, int(np.prod(model.observation_shape))
            sizes: dict[str, Any] = {"dim": dim, "n_trials": int(min(support.upper, 1e6))}
            cases[pair] = BenchCase(kind, kind, (), "", support.name, **sizes, pair=pair)
    return cases


CASES |= _unlisted()

TABLE = tuple(name for name, case in CASES.items() if case.published)
"""The seven models that Fast-BOCPD has too."""


def each(
    update: Callable[..., object], data: Floats, rows: list[dict[str, Any]] | None = None
) -> None:
    """One call an observation, with its row of inputs if there are any."""
    if rows:
        for x, inputs in zip(data, rows, strict=True):
            update(x, **inputs)
    else:
        for x in data:
            update(x)


def batch(case: BenchCase, data: Floats, **options: Any) -> Call:
    """`BOCPD.batch_update` on a fresh filter, ready to call once."""
    return partial(case.filter(**options).batch_update, data, **case.inputs(len(data)))


def online(case: BenchCase, data: Floats) -> Call:
    """A Python loop over `OnlineChangeDetector.update`, ready to call once."""
    inputs = case.inputs(len(data))
    rows = [dict(zip(inputs, row, strict=True)) for row in zip(*inputs.values(), strict=True)]
    return partial(each, bocpd.OnlineChangeDetector(case.filter()).update, data, rows)


def exact(case: BenchCase, data: Floats) -> Call:
    """`batch` with nothing merged."""
    return batch(case, data, max_hypotheses=None)


def detect(case: BenchCase, data: Floats) -> Call:
    """`detect` with the model and the hazard given."""
    hazard = bocpd.ConstantHazard(MEAN_LENGTH)
    return partial(bocpd.detect, data, model=case.model(), hazard=hazard, **case.inputs(len(data)))


@dataclass(frozen=True)
class Error:
    """The distance from the exact filter.

    Attributes:
        probability: The largest difference in change probability.
        evidence: The difference in log evidence, a step.
    """

    probability: float
    evidence: float


def error(case: BenchCase, data: Floats, *, against: str, **options: Any) -> Error:
    """The error of a filter with these options, against the exact one of the backend named."""
    ours, truth = case.filter(**options), case.filter(max_hypotheses=None, backend=against)
    inputs = case.inputs(len(data))
    gap = np.abs(ours.batch_update(data, **inputs) - truth.batch_update(data, **inputs)).max()
    return Error(float(gap), abs(ours.log_evidence - truth.log_evidence) / len(data))
