"""Runs every check."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.metadata import version
from itertools import chain

from bocpd_kernels import COMPILER, LEVELS

from ...engine.backends import DEFAULT_BUDGET
from ...engine.models import PAIRS
from ...plumbing.checks import check_choice, check_integer
from .cases import Case, random_cases
from .contract import ROWS, against_exact, contract_cases
from .exact import against_enumeration, against_reference
from .findings import Finding, Validation
from .routines import ROUTINES, against_mpmath

DEFAULT_STEPS = 3000
MOST_STEPS = 100_000  # the exact filter's time grows as the square

Job = Callable[[], list[Finding]]


def _jobs(pair: str, steps: int, seed: int) -> list[Job]:
    def cases(steps: int) -> Iterable[Case]:
        return chain(*(random_cases(pair, steps, 4, seed, inputs) for inputs in (False, True)))

    return [
        partial(against_reference, pair, cases(150), LEVELS),
        partial(against_enumeration, pair, cases(10), LEVELS),
        *(
            partial(against_exact, row, pair, contract_cases(row, pair, steps, seed), LEVELS)
            for row in ROWS
        ),
    ]


def validate(
    pairs: Sequence[str] | None = None,
    *,
    seed: int = 0,
    steps: int = DEFAULT_STEPS,
    progress: Callable[[Sequence[Job]], Iterable[Job]] = iter,
) -> Validation:
    """Measure every error that has a tolerance, at every SIMD level of this CPU.

    Args:
        pairs: Names from `bocpd.models.PAIRS`. By default all of them.
        seed: Of the hyperparameters, hazards and data.
        steps: The length of the streams on which the default is compared with exact mode.
        progress: Wraps the list of jobs, as `tqdm` or `rich.progress.track` does.
    """
    names = list(dict.fromkeys([pairs] if isinstance(pairs, str) else pairs or PAIRS))
    for name in names:
        check_choice("pair", name, PAIRS)
    seed = check_integer("seed", seed, 0)
    steps = check_integer("steps", steps, 2 * DEFAULT_BUDGET, MOST_STEPS)
    jobs = [job for name in names for job in _jobs(name, steps, seed)]
    jobs += [partial(against_mpmath, name, LEVELS, 2000, seed) for name in ROUTINES]
    findings = tuple(finding for job in progress(jobs) for finding in job())
    return Validation(findings, seed, steps, version("bocpd-workbench"), COMPILER)
