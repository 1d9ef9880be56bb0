"""Derive the merge rule's constants, check them on other seeds, and write backends/prices.py.

It looks for the fewest runs that keep every error well inside the contract, starting from the
constants in use. Run it from the project's root: `python -m benchmarks.tuning.prices`.

The committed constants are not its plain output. Its 300 seeds are too few to show a breach in one
input of 1,400. So its result was then scaled, on some 900 more seeds, by factors that
most pairs share. The seeds that breached are in `problems.KNOWN`.
"""

import argparse
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from bocpd.engine.backends.merging import OWN_PRICES
from bocpd.engine.backends.prices import CONSTANTS
from bocpd.models import PAIRS
from bocpd.plumbing.checks import Floats
from bocpd.plumbing.tables import Table
from bocpd.workbench.validation.tolerances import FAR_FROM_PRIOR, NEAR_PRIOR, WORKLOAD

from .problems import Constants, Problem, known, problems

TARGET = Path("bocpd/engine/backends/prices.py")
FIRST_OTHER, OTHERS = 9500, 100  # the seeds of the check
FIXED_COST = 22  # of a step, in runs
USUAL_ERROR = 0.15  # of a tolerance: the fourth-power mean that costs 15% of the time
MARGIN, RAISES = 0.85, 3  # the most of a tolerance that an input should use, and tries to get there
TRIES, SAMPLE = 14, 130  # in a generation: sets of constants, and about how many inputs for each

# How much the runs held on a case of a row count.
WORTH = {
    (WORKLOAD, 0): 0.72,
    (NEAR_PRIOR, 0): 0.14,
    (NEAR_PRIOR, 4): 0.07,
    (FAR_FROM_PRIOR, 2): 0.07,
}
# These guard against errors that are rare and huge, and that a sample would miss. They only rise.
GUARDS = "doubt", "lost", "repaid", "onset", "plausible"
# The value at which each term does nothing.
OFF = {"rounding": 0, "birth": 0, "occam": 0, "far": 1e9, "care": 0, "lasting": 0, "light": 1e9}
OFF |= {"lightest": 1e9, "plausible": 0, "repaid": 0, "ease": 0, "young": 1e9, "roughness": 0}
OFF |= {"rare": 1e9, "span": 1e9, "outlast": 1e9, "caution": 0, "onset": 0}
OFF |= {"stake": 0, "alike": 0, "warned": 0, "slack": 1, "reach": 0, "surprise": 1e9}
OWN_OFF = dict.fromkeys(("distance", "far_distance", "heavy", "gap"), 1e-9)
OWN_OFF |= {"lost": 1e9, "doubt": 1, "sunk": 1e9, "wariness": 1}


def _errors(some: Iterable[Problem], constants: Constants) -> Floats:
    return np.array([problem.error(constants) for problem in some])


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


class Sweep:
    """One pair's inputs."""

    def __init__(self, pair: str, numbers: range, constants: Constants) -> None:
        self.pair, self.all = pair, problems(pair, numbers) + known(pair)
        self.typical = {
            kind: [p for p in self.all if p.kind == kind and not p.offline][:3] for kind in WORTH
        }
        self.seen = _errors(self.all, constants)

    def work(self, constants: Constants) -> float:
        """The mean log time of a step."""
        return sum(
            WORTH[kind] * math.log(FIXED_COST + problem.runs(constants)) / len(some)
            for kind, some in self.typical.items()
            for problem in some
        )

    def losses(self, tries: Sequence[Constants], rng: np.random.Generator) -> Floats:
        """Time and error, on a sample that favours the inputs that have been hard. The worst error
        is too rough a function to descend, so this takes a mean of fourth powers."""
        chance = self.seen.clip(0, 1) ** 2 + 0.01
        chance = np.minimum(chance / chance.sum() * SAMPLE, 1)
        drawn = np.flatnonzero(rng.random(len(chance)) < chance)
        errors = np.array([_errors((self.all[i] for i in drawn), own) for own in tries])
        self.seen[drawn] = np.maximum(0.7 * self.seen[drawn], np.quantile(errors, 0.8, axis=0))
        powers = np.minimum(errors**4, 1 + 4 * np.log(errors.clip(1)))
        mean = (powers @ (1 / chance[drawn]) / len(chance)) ** 0.25
        return np.array([*map(self.work, tries)]) + 0.15 * (mean / USUAL_ERROR) ** 2


def evolve(
    start: Constants, names: Sequence[str], studies: Sequence[Sweep], generations: int
) -> Constants:
    """An evolution strategy on the logarithms of these constants."""
    rng, centre = np.random.default_rng(0), np.log([start[name] for name in names])
    floor = np.where([name.endswith(GUARDS) for name in names], centre, -np.inf)
    weights = np.log((TRIES / 2 + 0.5) / np.arange(1, TRIES // 2 + 1))

    def at(point: Floats) -> Constants:
        values = np.exp(np.maximum(point, floor))
        return start | {name: _rounded(v) for name, v in zip(names, values, strict=True)}

    for generation in range(generations):
        moves = 0.35 * 0.93**generation * rng.normal(size=(TRIES // 2, len(names)))
        moves = np.r_[moves, -moves]
        tries = [at(centre + move) for move in moves]
        best = np.argsort(np.sum([study.losses(tries, rng) for study in studies], axis=0))
        centre = np.maximum(centre + np.average(moves[best[: TRIES // 2]], 0, weights), floor)
    return at(centre)


def tighten(constants: Constants, names: Sequence[str], study: Sweep) -> Constants:
    """While inputs are over the margin, raise the price that helps them most for its time."""
    for _ in range(RAISES):
        errors = _errors(study.all, constants)
        if errors.max() <= MARGIN:
            break
        near = [study.all[i] for i in np.argsort(-errors)[:20]]
        tries = [constants | {n: _rounded(constants[n] * by)} for n in names for by in (1.2, 1.5)]
        excess = np.array([(_errors(near, own) - 0.6).clip(0).sum() for own in [constants, *tries]])
        times = np.array([*map(study.work, tries)]) - study.work(constants)
        constants = tries[np.argmax((excess[0] - excess[1:]) / (times.clip(0) + 0.02))]
    return constants


def ablation(studies: Sequence[Sweep], constants: Constants) -> Table:
    """Each term must save time or error, on the hardest inputs."""
    hard = [study.all[i] for study in studies for i in np.argsort(-study.seen)[:20]]
    hard += [
        p for study in studies for p in study.all if p.offline and p.kind[0] == FAR_FROM_PRIOR
    ][::8]
    rows, usual = [], np.mean([study.work(constants) for study in studies])
    for name in "", *OWN_OFF, *OFF:
        off = (OFF | OWN_OFF).get(name, 0)
        tried = constants | {key: off for key in constants if key.rpartition(".")[2] == name}
        errors = _errors(hard, tried)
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


def _write(constants: Constants) -> None:
    lines = "".join(f'    "{name}": {value:g},\n' for name, value in constants.items())
    title = '"""The constants of merging, as `benchmarks/tuning/prices.py` explains."""'
    TARGET.write_text(f"{title}\n\nCONSTANTS: dict[str, float] = {{\n{lines}}}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", nargs="*", default=[*PAIRS], help="those to search")
    parser.add_argument("--seeds", type=int, default=300, help="of each pair, for the search")
    parser.add_argument("--generations", type=int, default=12, help="for each pair's constants")
    parser.add_argument("--shared", nargs="*", default=[], help="shared constants to search too")
    parser.add_argument("--ablate", action="store_true", help="print what each term is worth")
    parser.add_argument("--others", type=int, default=OTHERS, help="of each pair, for the check")
    arguments, constants, studies = parser.parse_args(), dict(CONSTANTS), []
    for pair in arguments.pairs:
        names = [f"{pair}.{term}" for term in OWN_PRICES]
        for name, term in zip(names, OWN_PRICES, strict=True):
            constants.setdefault(
                name, max(v for k, v in CONSTANTS.items() if k.endswith(f".{term}"))
            )
        studies.append(study := Sweep(pair, range(arguments.seeds), constants))
        constants = evolve(constants, names, [study], arguments.generations)
        _write(constants := tighten(constants, names, study))
        worst = np.sort(_errors(study.all, constants))[:-4:-1].round(2)
        time = math.exp(study.work(constants) - study.work(CONSTANTS))
        print(f"{pair}: worst of {len(study.all)} {worst}, relative time {time:.2f}", flush=True)
    if arguments.shared:
        _write(constants := evolve(constants, arguments.shared, studies, arguments.generations))
    if arguments.ablate:
        print(ablation(studies, constants), flush=True)
    if arguments.others:
        print(check(arguments.others, constants))


if __name__ == "__main__":
    main()
