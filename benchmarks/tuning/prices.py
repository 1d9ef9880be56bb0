"""Derive the merge rule's constants, check them on other seeds, and write backends/prices.py.

It looks for the fewest runs that keep every error well inside the contract, starting from the
constants in use. Run it from the project's root: `python -m benchmarks.tuning.prices`.
"""

import argparse
import math
import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from bocpd_kernels import lib

from bocpd.engine.backends import AUTO, open_backend
from bocpd.engine.backends.base import Settings
from bocpd.engine.backends.foresight import PASSES, Passes
from bocpd.engine.backends.kernel import KernelBackend
from bocpd.engine.backends.merging import OWN_PRICES, Prices, merging, prices
from bocpd.engine.backends.prices import CONSTANTS
from bocpd.engine.backends.replay import Replay
from bocpd.engine.hazard import Hazard
from bocpd.models import PAIRS, KernelModel
from bocpd.plumbing.checks import Floats
from bocpd.plumbing.tables import Table
from bocpd.workbench.validation.contract import ROWS, Course, contract_cases, smoothing_error
from bocpd.workbench.validation.tolerances import (
    DURATION_HAZARD,
    FAR_FROM_PRIOR,
    NEAR_PRIOR,
    SMOOTHED_SUMS,
    TOLERANCES,
    WORKLOAD,
)

STEPS = 3000
MARGIN = 0.95  # of a tolerance: the most that an input of the search should use
RAISES = 5  # of a pair's prices, at most, to get there
LEAST_WORTH = 2  # of a raise: the excess that it removes, over the share of time that it adds
HARDEST = 18  # inputs of each pair that a sweep tries its moves on
FIRST_OTHER, OTHERS = 7000, 100  # the seeds of the check
FIXED_COST = 25  # of a step, in runs
TARGET, CACHE = Path("bocpd/engine/backends/prices.py"), Path("build/prices")

# The cases whose errors have the longest tails. One seed in `WHOLE` has all the others too.
TOUCHY, WHOLE = ((WORKLOAD, 1), (FAR_FROM_PRIOR, 2), (FAR_FROM_PRIOR, 3)), 13
# How much the runs held on a case of a row count. Smoothing counts a quarter as much.
WORTH = {(WORKLOAD, 0): 4, (NEAR_PRIOR, 0): 2, (NEAR_PRIOR, 4): 1, (DURATION_HAZARD, 0): 1}
# The value at which each term does nothing.
OFF = {"rounding": 0, "birth": 0, "occam": 0, "far": 1e9, "care": 0, "lasting": 0, "light": 1e9}
OFF |= {"lightest": 1e9, "plausible": 0, "repaid": 0, "ease": 0, "young": 1e9, "roughness": 0}
OFF |= {"stake": 0, "rough": 1, "careful": 1, "reach": 0, "surprise": 1e9}
OWN_OFF = {"distance": 1e-9, "gap": 1e-9, "lost": 1e9, "doubt": 1, "sunk": 1e9, "wariness": 1}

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
        passes = Passes(*map(constants.__getitem__, Passes._fields)) if self.offline else None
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


@cache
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
    """The `whole` contract's inputs, or only the touchy ones. Every fourth seed is smoothed too."""
    for row in ROWS[1:] if whole else dict(TOUCHY):
        for k, case in enumerate(contract_cases(row, pair, STEPS, seed)):
            if not whole and (row, k) not in TOUCHY:
                continue
            exact, again = (open_backend(case.model, case.hazard, None, "c") for _ in range(2))
            assert isinstance(exact, KernelBackend)
            records, _ = exact.intake.read(case.data, case.inputs, 0)
            true = Course.of(exact, records)
            problem = Problem(pair, (row, k), exact.native.model, case.hazard, records, true)
            yield problem
            if seed % 4 == 0:
                yield replace(problem, true=again.hindsight(records).smoothed().probability)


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


def _errors(some: Iterable[Problem], constants: Constants) -> Floats:
    return np.array([problem.error(constants) for problem in some])


class Sweep:
    """One pair's inputs."""

    def __init__(self, pair: str, numbers: range) -> None:
        self.pair, self.all = pair, problems(pair, numbers)
        self.typical = {
            (*p.kind, p.offline): p
            for p in self.all
            if p.kind in WORTH or (p.kind[1] == 2 and not p.offline)
        }
        self.seen = np.zeros(len(self.all))

    def refresh(self, constants: Constants) -> float:
        """The worst error of all. The inputs that have been hardest so far become `hard`."""
        errors = _errors(self.all, constants)
        self.seen = np.maximum(errors, 0.8 * self.seen)
        order = [self.all[i] for i in np.argsort(-self.seen)]
        self.hard = [
            [p for p in order if p.offline or not p.hazard.constant_rate][: HARDEST // 3],
            [p for p in order if not p.offline and p.hazard.constant_rate][:HARDEST],
        ]
        return float(errors.max())

    def work(self, constants: Constants) -> float:
        """The mean log time of a step."""
        logs = [math.log(FIXED_COST + p.runs(constants)) for p in self.typical.values()]
        worth = [WORTH.get(p.kind, 0.1) / (1 + 3 * p.offline) for p in self.typical.values()]
        return float(np.average(logs, weights=worth))

    def loss(self, constants: Constants) -> float:
        """Errors are rough functions of the constants, so this takes a soft maximum of them."""
        special, usual = (np.linalg.norm(_errors(some, constants), 4) for some in self.hard)
        return self.work(constants) + 0.3 * math.log1p(usual**2) + 0.1 * math.log1p(special**2)


def _scaled(value: float, factor: float) -> float:
    return float(f"{value * factor:.2g}")


def _descend(constants: Constants, name: str, studies: Sequence[Sweep], factor: float) -> None:
    """Move one constant by a factor, to two digits, if that lowers the loss."""
    best = sum(study.loss(constants) for study in studies)
    for move in 1 / factor, factor:
        tried = constants | {name: _scaled(constants[name], move)}
        if sum(study.loss(tried) for study in studies) < best - 0.002 * len(studies):
            constants[name] = tried[name]
            return


def _tighten(constants: Constants, names: Sequence[str], study: Sweep) -> None:
    """While inputs are over the margin, raise the price that helps them most for its time."""
    for _ in range(RAISES):
        over = [problem for problem in study.all if problem.error(constants) > MARGIN]
        excess, work = (_errors(over, constants) - MARGIN).sum(), study.work(constants)
        worth = {}
        for name, factor in product(names, (1.3, 2)):
            tried = constants | {name: _scaled(constants[name], factor)}
            gain = excess - (_errors(over, tried) - MARGIN).clip(0).sum()
            worth[name, tried[name]] = gain / (max(study.work(tried) - work, 0) + 0.01)
        name, value = max(worth, key=worth.__getitem__)
        if worth[name, value] < LEAST_WORTH:
            return
        constants[name] = value


def derive(studies: Sequence[Sweep], factors: Sequence[float], shared: float) -> Constants:
    """Coordinate descent, on each pair's prices and then on the shared ones. Last, a pair's prices
    rise until it is within the margin."""
    constants = dict(CONSTANTS)
    own = {s: [f"{s.pair}.{term}" for term in OWN_PRICES] for s in studies}
    for factor in factors:
        for study in studies:
            for name in own[study]:
                constants.setdefault(
                    name, max(v for k, v in CONSTANTS.items() if k.endswith(name[-4:]))
                )
            study.refresh(constants)
            for name in own[study]:
                _descend(constants, name, [study], factor)
        print(f"after a sweep by {factor}: {constants}", flush=True)
    for name in OFF if shared != 1 else ():
        _descend(constants, name, studies, shared)
    print(f"after the shared constants: {constants}", flush=True)
    for study in studies:
        _tighten(constants, own[study], study)
        print(f"{study.pair}: worst {study.refresh(constants):.2f}", flush=True)
    return constants


def ablation(studies: Sequence[Sweep], constants: Constants) -> Table:
    """Each term must save time or error."""
    rows, usual = [], np.mean([study.work(constants) for study in studies])
    for name in "", *OWN_OFF, *OFF:
        off = (OFF | OWN_OFF).get(name, 0)
        tried = constants | {key: off for key in constants if key.rpartition(".")[2] == name}
        errors = _errors((p for study in studies for some in study.hard for p in some), tried)
        time = math.exp(np.mean([study.work(tried) for study in studies]) - usual)
        rows.append(
            [name or "nothing", f"{errors.max():.2f}", str(np.sum(errors > 1)), f"{time:.2f}"]
        )
    return Table(["without", "worst share of a tolerance", "breaches", "relative time"], rows)


def check(seeds: int = OTHERS, constants: Constants = CONSTANTS) -> Table:
    """The errors on seeds that the search does not use, as shares of their bounds."""
    errors: dict[bool, list[float]] = {False: [], True: []}
    for pair in PAIRS:
        for problem in problems(pair, range(FIRST_OTHER, FIRST_OTHER + seeds)):
            errors[problem.offline].append(problem.error(constants))
        _outcome.cache_clear()
    rows = [
        [
            name,
            f"{len(shares):,}",
            f"{np.quantile(shares, 0.99):.2f}",
            str(sum(not share <= 1 for share in shares)),
            f"{np.max(shares):.2f}",
        ]
        for name, shares in zip(("the filter", "`detect`"), errors.values(), strict=True)
    ]
    return Table(["of", "inputs", "99% are within", "past a bound", "worst"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200, help="of each pair, for the search")
    parser.add_argument("--others", type=int, default=OTHERS, help="of each pair, for the check")
    parser.add_argument("--sweeps", type=float, nargs="*", default=[1.4, 1.2], help="their factors")
    parser.add_argument("--shared", type=float, default=1.3, help="the shared constants' factor")
    parser.add_argument("--check", action="store_true", help="only check the constants in use")
    arguments, constants = parser.parse_args(), dict(CONSTANTS)
    if not arguments.check:
        studies = [Sweep(pair, range(arguments.seeds)) for pair in PAIRS]
        constants = derive(studies, arguments.sweeps, arguments.shared)
        lines = "".join(f'    "{name}": {value},\n' for name, value in constants.items())
        title = '"""The constants of merging, from `python -m benchmarks.tuning.prices`."""'
        TARGET.write_text(f"{title}\n\nCONSTANTS: dict[str, float] = {{\n{lines}}}\n")
        print(ablation(studies, constants), flush=True)
    print(check(arguments.others, constants))


if __name__ == "__main__":
    main()
