"""Checks someone else's filter against the oracle."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from ...engine.hazard import ConstantHazard, Hazard, check_hazard
from ...engine.models import Model, check_model
from ...engine.models.intake import whole_series
from ...plumbing.checks import Floats, check_integer, check_number
from ..regimes import from_prior
from .cases import Case, own_inputs
from .conventions import Convention, predictives

MOST_STEPS = 3000  # a case takes time and memory as the square
_USUAL = Convention(), Convention(first_at_hazard=True), Convention(adams_mackay=True)
_WANTED = (
    "return the change probability of each step, or the run-length posterior with a row or a "
    "column for each step"
)


@dataclass(frozen=True)
class Departure:
    """One number that is off by more than the tolerance.

    Attributes:
        case: What the series is like.
        step: From 0.
        run_length: Whose probability it is. `None` if the function gives change probabilities.
        data: The series, to run the function on again.
        inputs: What came with it.
    """

    case: str
    step: int
    run_length: int | None
    found: float
    expected: float
    data: Floats = field(repr=False, compare=False)
    inputs: dict[str, Any] = field(repr=False, compare=False)

    def __str__(self) -> str:
        what = "the change probability"
        what = what if self.run_length is None else f"P(run length {self.run_length})"
        return (
            f"step {self.step} of {self.case}: {what} is {self.found:.10g}, "
            f"and should be {self.expected:.10g}"
        )


@dataclass(frozen=True, repr=False)
class Agreement:
    """What `check_against` found. It is true if the function passed, and prints as a report.

    Attributes:
        convention: The one that fits, or else comes closest.
        error: The worst in any probability, under that convention.
        departure: The earliest step at which any case is off by more than `tolerance`, or `None`.
        informative: False if the right answer would be the same for any data.
    """

    convention: Convention
    error: float
    departure: Departure | None
    tolerance: float
    informative: bool
    cases: int
    steps: int

    @property
    def passed(self) -> bool:
        return self.informative and self.departure is None

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        verdict = "Departs from" if self.departure else "Agrees with"
        lines = [
            f"{verdict} the oracle on {self.cases} series of {self.steps:,} steps in all.",
            f"{'Closest convention' if self.departure else 'Convention'}: {self.convention}.",
            f"Worst error: {self.error:.2g}, against a tolerance of {self.tolerance:.2g}.",
            *[f"First departure: {self.departure}."] * bool(self.departure),
        ]
        if not self.informative:
            lines.append(
                "Not passed: under this convention the change probability is the hazard, whatever "
                "the data. Return the whole run-length posterior."
            )
        return "\n".join(lines)


def _drawn(model: Any, hazard: Hazard, steps: int, seed: int) -> Iterator[Case]:
    """Shortest first. Old runs count only where there is no change, so that shows a cap."""
    rng, middle = np.random.default_rng(seed), min(60, steps)
    for k, (n, changes) in enumerate([*[(10, 2)] * 3, *[(middle, 3)] * 2, (steps, 5), (steps, 0)]):
        inputs = own_inputs(model, rng, n, every=False)
        lengths = ConstantHazard(n / changes if changes else 1e15)
        regime = from_prior(model, lengths, n, int(rng.integers(2**31)), **inputs)
        name = f"series {k} ({n:,} steps, changes at {regime.changepoints.tolist() or 'none'})"
        yield Case(name, model, hazard, regime.data, inputs)


def _given(model: Model, hazard: Hazard, data: Any, inputs: dict[str, Any]) -> Case:
    records, model = whole_series(model, data, inputs)
    check_integer("the length of data", len(records), 2, MOST_STEPS)
    return Case("the data", model, hazard, model.layout().values(records), inputs)


def _read(output: Any, n: int) -> Floats:
    """Change probabilities, or a posterior with a row a step. Either may come as logarithms."""
    try:
        rows = [np.asarray(row, dtype=float) for row in getattr(output, "values", output)]
        flat = np.concatenate(rows, axis=None)
        if (flat < -1e-3).any() and not (flat > 1e-9).any():
            rows = list(map(np.exp, rows))
        width = max(map(np.size, rows), default=0)
        table = np.array([np.pad(row, (0, width - len(row))) if row.ndim else row for row in rows])
        table = table.squeeze()
    except (TypeError, ValueError):
        raise TypeError(f"the function returned a {type(output).__name__}: {_WANTED}") from None
    fitting = [t for t in (table, table.T) if 0 < t.ndim < 3 and len(t) in (n, n + 1)]
    if not fitting:
        raise ValueError(f"the function returned the shape {table.shape} for {n} steps: {_WANTED}")
    # Each step's probabilities add up to 1. A first row more is from before the data.
    return min(fitting, key=lambda t: np.abs(np.nansum(t, axis=-1) - 1).mean())[-n:]


@dataclass(frozen=True, eq=False)
class _Run:
    """The function's answer for one case."""

    case: Case
    found: Floats
    predictives: Floats

    @classmethod
    def of(cls, function: Callable[..., Any], case: Case) -> "_Run":
        whole = case.model.support.integral and not np.isnan(case.data).any()
        try:
            inputs = {name: np.array(values) for name, values in case.inputs.items()}
            output = function(case.data.astype(np.int64 if whole else float), **inputs)
        except Exception as error:
            error.add_note(f"check_against was running the function on {case.name}")
            raise
        return cls(case, _read(output, len(case.data)), predictives(case))

    def beside(self, convention: Convention) -> tuple[Floats, Floats]:
        """What it found and what it should have, in one shape with a row a step."""
        true = convention.posterior(self.predictives, self.case.hazard)
        if self.found.ndim == 1:
            if not (convention.adams_mackay or convention.first_at_hazard):
                true[0, 0] = self.found[0] > 0.5  # step 0 is no change, or else it always is
            return self.found[:, None], true[:, :1]
        width = max(self.found.shape[1], true.shape[1])
        found, true = (np.pad(v, [(0, 0), (0, width - v.shape[1])]) for v in (self.found, true))
        return found, true


def _judged(
    runs: Sequence[_Run], convention: Convention, tolerance: float
) -> tuple[float, Agreement]:
    """With the mean error a step, which tells how close the convention comes."""
    worst, departures, varies = [], [], False
    for run in runs:
        found, true = run.beside(convention)
        errors = np.nan_to_num(np.abs(found - true), nan=np.inf, posinf=np.inf)
        worst.append(errors.max(axis=1))
        varies |= bool(np.ptp(true) > tolerance) or not convention.adams_mackay
        for t in np.flatnonzero(worst[-1] > tolerance)[:1].tolist():
            r, case = int(errors[t].argmax()), run.case
            where = case.name, t, r if run.found.ndim > 1 else None
            numbers = float(found[t, r]), float(true[t, r])
            departures.append(Departure(*where, *numbers, case.data, case.inputs))
    each, first = np.concatenate(worst), min(departures, key=lambda d: d.step, default=None)
    verdict = Agreement(
        convention, float(each.max()), first, tolerance, varies, len(runs), len(each)
    )
    return float(each.clip(max=1).mean()), verdict


def _capped(run: _Run, verdict: Agreement) -> Iterator[Convention]:
    """The caps that may explain a departure. One shows as the longest run in a posterior, or just
    before the first step to depart. If old runs weigh little, only its size tells it."""
    usual, n = verdict.convention, len(run.found)
    if run.found.ndim > 1:
        caps = [int(np.flatnonzero(run.found.any(axis=0)).max(initial=0))]
    else:
        (found, true), step = run.beside(usual), verdict.departure.step if verdict.departure else 0

        def too_slight(cap: int) -> bool:
            effect = run.beside(replace(usual, cap=cap))[1] - true
            return bool(np.abs(effect).sum() < np.abs(found - true).sum())

        sized = bisect(range(step), False, key=too_slight)
        caps = [*range(step, step - 4, -1), *range(sized - 3, sized + 3)]
    for cap in dict.fromkeys(caps):
        if 1 < cap < n:
            yield from (replace(usual, cap=cap, cut_after=after) for after in (False, True))


def check_against(
    function: Callable[..., Any],
    model: Model,
    hazard: Hazard,
    *,
    tolerance: float = 1e-8,
    steps: int = 400,
    seed: int = 0,
    data: Any = None,
    **inputs: Any,
) -> Agreement:
    """Run someone else's filter on seeded series, and compare it with the exact posterior.

    Args:
        function: From a series, and as keywords any inputs that the model needs, to the change
            probability of each step. Or to the run-length posterior: a matrix with a row or a
            column a step, or a list of rows. That may be of logarithms, and begin before the data.
        model: The model that `function` is meant to compute, with the same prior.
        hazard: Its hazard.
        tolerance: For each probability. Code in single precision needs about 1e-3.
        steps: The length of the longest series. A cap shows only if it is below this.
        seed: Of the series, which are drawn from the model's prior.
        data: A series of your own, in place of those.
        **inputs: The model's own, such as `trials`, to go with `data`.
    """
    if not callable(function):
        raise TypeError(
            f"function is {function!r}: give one that takes a series; it must {_WANTED}"
        )
    check_model(model)
    check_hazard(hazard)
    tolerance = check_number("tolerance", tolerance, 0, 1)
    steps, seed = check_integer("steps", steps, 10, MOST_STEPS), check_integer("seed", seed, 0)
    own = [each.name for each in model.layout().own if data is not None]
    for name in inputs.keys() - own:
        raise ValueError(f"{name} is given: give only the model's own inputs, and data= with them")
    cases = (
        _drawn(model, hazard, steps, seed)
        if data is None
        else [_given(model, hazard, data, inputs)]
    )
    runs = [_Run.of(function, case) for case in cases]

    tried = [_judged(runs, convention, tolerance) for convention in _USUAL]
    if all(verdict.departure for _, verdict in tried):
        for convention in chain(*(_capped(runs[-1], verdict) for _, verdict in tried)):
            tried.append(_judged(runs, convention, tolerance))
            if not tried[-1][1].departure:
                break
    return min(tried, key=lambda each: (bool(each[1].departure), each[0]))[1]
