"""The inputs on which the merge rule is tuned and checked, with their exact answers."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from bocpd_kernels import lib

from bocpd.engine.backends import AUTO, open_backend
from bocpd.engine.backends.base import Settings
from bocpd.engine.backends.foresight import PASSES, Passes
from bocpd.engine.backends.kernel import KernelBackend
from bocpd.engine.backends.merging import Prices, merging, prices
from bocpd.engine.backends.replay import Replay
from bocpd.engine.hazard import Hazard
from bocpd.models import PAIRS, KernelModel
from bocpd.plumbing.checks import Floats
from bocpd.workbench.validation.contract import ROWS, Course, contract_cases, smoothing_error
from bocpd.workbench.validation.tolerances import (
    FAR_FROM_PRIOR,
    SMOOTHED_SUMS,
    TOLERANCES,
    WORKLOAD,
)

STEPS = 3000
CACHE = Path("build/problems")
# The cases whose errors have the longest tails. One seed in `WHOLE` has all the others too.
TOUCHY, WHOLE = ((WORKLOAD, 1), (FAR_FROM_PRIOR, 2), (FAR_FROM_PRIOR, 3)), 10
KNOWN = {  # seeds
    "autoregressive_nig": (19_233, 19_866),
    "bernoulli_beta": (29_639,),
    "binomial_beta": (39_237,),
    "correlated_nig": (59_012,),
    "gaussian_nig": (79_205, 79_275),
    "independent_nig": (89_091,),
    "linear_trend_nig": (99_053, 99_105, 99_158, 99_201, 99_214, 99_216),
    "poisson_gamma": (53, 160, 129_233, 129_266, 129_376),
    "student_t_grid": (159_164, 159_170),
}

Constants = dict[str, float]


@dataclass(frozen=True, eq=False)
class Problem:
    """One input, and what the exact filter, or offline the exact smoother, makes of it."""

    pair: str
    kind: tuple[str, int]
    model: KernelModel
    hazard: Hazard
    records: Floats
    true: Course | Floats

    @property
    def offline(self) -> bool:
        return not isinstance(self.true, Course)

    def _rule(self, constants: Constants) -> tuple[Prices, Passes | None]:
        passes = Passes.of(constants) if self.offline else None
        return prices(self.model, self.hazard, constants), passes

    def error(self, constants: Constants) -> float:
        """The largest share of a tolerance."""
        return _outcome(self, *self._rule(constants))[0]

    def runs(self, constants: Constants) -> float:
        """Held on average, after the exact opening, or offline over all the passes together."""
        return _outcome(self, *self._rule(constants))[1]


class _Counting(KernelBackend):
    cells = 0

    def look_back(self, xs: Floats, settings: Settings) -> Replay:
        result = super().look_back(xs, settings)
        self.cells += lib.bocpd_traced(result.opening.handle)
        return result


@lru_cache(2**14)
def _outcome(p: Problem, own: Prices, passes: Passes | None) -> tuple[float, float]:
    rule = merging(p.model, p.hazard, AUTO)
    engine = _Counting(Settings(p.model, p.hazard, rule and rule._replace(prices=own)), p.model)
    if isinstance(p.true, Course):
        course = Course.of(engine, p.records)
        errors = course.errors(p.true)
        shares = (errors[name] / most for name, most in TOLERANCES[p.kind[0]].items())
        return max(shares), float(course.held[400:].mean())
    found = engine.hindsight(p.records, passes or PASSES).smoothed().probability
    return smoothing_error(found, p.true) / SMOOTHED_SUMS, engine.cells / len(found)


def _solved(pair: str, seed: int, whole: bool) -> Iterator[Problem]:
    """The `whole` contract's inputs, or only the touchy ones. Some seeds are smoothed too."""
    for row in ROWS[1:] if whole else dict(TOUCHY):
        for k, case in enumerate(contract_cases(row, pair, STEPS, seed)):
            if not whole and (row, k) not in TOUCHY:
                continue
            exact = open_backend(case.model, case.hazard, None, "c")
            assert isinstance(exact, KernelBackend)
            records, _ = exact.intake.read(case.data, case.inputs, 0)
            true = Course.of(exact, records)
            problem = Problem(pair, (row, k), exact.native.model, case.hazard, records, true)
            yield problem
            if seed % (2 * WHOLE) == 0:
                yield replace(problem, true=exact.twin().smooth(records).probability)


def known(pair: str) -> list[Problem]:
    """Inputs that have breached the contract, and that the tests hold the filter to."""
    return [p for seed in KNOWN.get(pair, ()) for p in _solved(pair, seed, seed % WHOLE == 0)]


def problems(pair: str, numbers: range) -> list[Problem]:
    """No two pairs share a seed. Exact answers take most of the time, so they are kept."""
    found = []
    for number in numbers:
        seed = 10_000 * (1 + list(PAIRS).index(pair)) + number
        if not (path := CACHE / f"{pair}-{seed}.pickle").exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pickle.dumps(list(_solved(pair, seed, number % WHOLE == 0))))
        found += pickle.loads(path.read_bytes())
    return found
