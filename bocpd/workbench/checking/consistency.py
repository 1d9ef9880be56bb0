"""Checks a conjugate pair against the identities that it must satisfy."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bocpd_reference import Pair, Record, Stats
from bocpd_reference.pair import take

from ...engine.backends import open_backend
from ...engine.backends.twin import unpack
from ...engine.hazard import ConstantHazard
from ...engine.models import KernelModel, Model
from ...engine.models.intake import whole_series
from ...plumbing.checks import Floats, check_instance
from ..comparing.evidence import scorable
from .normalisation import total_probability

_STEPS = 12
_RTOL = 1e-7
_MASS_TOLERANCE = 1e-4


class _Mistake(Exception):
    """What a check found."""


@dataclass(frozen=True)
class PairCheck:
    """The checks that a pair passed, and those that do not apply to it, with the reasons."""

    passed: tuple[str, ...]
    skipped: dict[str, str]


def _copy(stats: Stats) -> Stats:
    return {name: np.array(value) for name, value in stats.items()}


def _stack(runs: Iterable[Stats]) -> Stats:
    first, *rest = runs
    return {name: np.concatenate([first[name], *(run[name] for run in rest)]) for name in first}


def _same(a: Any, b: Any, size: Any = 0.0) -> bool:
    return bool(np.allclose(a, b, rtol=_RTOL, atol=_RTOL * size))


class _Checks:
    """Each check raises `_Mistake`, or returns the reason why it does not apply, or `None`."""

    def __init__(self, model: Model, values: Floats) -> None:
        self.model, self.values = model, values
        self.pair: Pair = model.reference()
        usable = np.flatnonzero(scorable(model, values))[:_STEPS]
        head = unpack(model.layout(), values[: usable[-1] + 1])
        self.xs = [step for step in self.pair.windows(head) if self.pair.informs(step)]

    def _history(self, xs: list[Record]) -> list[Stats]:
        """The prior, and the statistics after each of `xs`."""
        runs = [self.pair.fresh()]
        for x in xs:
            runs.append(self.pair.absorb(_copy(runs[-1]), x))
        return runs

    def _logpdf(self, stats: Stats, step: Record) -> Floats:
        return self.pair.predictive_logpdf(_copy(stats), step.x, **step.given)

    def _updated(self, stats: Stats, step: Record) -> Stats:
        return self.pair.update_stats(_copy(stats), step.x, **step.given)

    def _require(self, method: str, given: Stats, found: Any) -> None:
        if not isinstance(found, dict) or found.keys() != given.keys():
            raise _Mistake(f"{method} must return a dict with the keys {list(given)}")
        for name, value in found.items():
            if not isinstance(value, np.ndarray) or value.shape != given[name].shape:
                raise _Mistake(
                    f"{method} gave {name!r} the shape {np.shape(value)}: return an array of "
                    f"shape {given[name].shape}, with one entry for each run"
                )
            if not np.isfinite(value).all():
                raise _Mistake(f"{method} made {name!r} {value}: it must be finite")

    def shapes(self) -> None:
        prior = self.pair.prior_stats()
        if not isinstance(prior, dict) or not prior:
            raise _Mistake(f"prior_stats returned {prior!r}: return a dict of named numbers")
        for count in (1, 5):
            runs = _stack([self.pair.fresh()] * count)
            for x in self.xs:
                scores = {"log density": self._logpdf(runs, x)}
                self._require("predictive_logpdf", {"log density": np.empty(count)}, scores)
                self._require("update_stats", runs, after := self._updated(runs, x))
                runs = after

    def purity(self) -> None:
        for method in (self.pair.update_stats, self.pair.predictive_logpdf):
            runs = _stack(self._history(self.xs))
            for x in self.xs:
                given = _copy(runs)
                first, second = (method(stats, x.x, **x.given) for stats in (given, _copy(runs)))
                if not all(np.array_equal(given.get(name, ()), runs[name]) for name in runs):
                    raise _Mistake(f"{method.__name__} changed its input: return new arrays")
                if not isinstance(first, dict):
                    first, second = {"": first}, {"": second}
                if not all(np.array_equal(first[name], second[name]) for name in first):
                    raise _Mistake(
                        f"{method.__name__} is not repeatable: keep no state in the pair"
                    )

    def independence(self) -> None:
        runs, x = _stack(self._history(self.xs)), self.xs[0]
        scores, after = self._logpdf(runs, x), self._updated(runs, x)
        for i in range(len(scores)):
            one = take(runs, [i])
            alone = self._logpdf(one, x), self._updated(one, x)
            if not _same(scores[i], alone[0], 1) or not all(
                _same(after[name][i], alone[1][name][0], np.abs(runs[name]).max()) for name in runs
            ):
                raise _Mistake(
                    "a run's result depends on the other runs: do not reduce over axis 0"
                )

    def normalisation(self) -> str | None:
        if self.model.observation_shape not in ((), (1,)):
            return "the observations are vectors"
        history, step = self._history(self.xs), self.xs[-1]
        x, given = step.x, {name: v for name, v in step.given.items() if name != "weight"}
        ceilings = [i.ceiling * given[i.name] for i in self.model.layout().own if i.ceiling]
        support = self.model.widest_support
        support = replace(support, upper=min([support.upper, *ceilings]))
        seen = [0, 1, len(self.xs)]
        runs = _stack(history[k] for k in seen)

        def logpdf(y: float) -> Floats:
            return self._logpdf(
                runs, Record(np.append(np.ravel(x)[:-1], y).reshape(np.shape(x))[()], given)
            )

        totals = total_probability(logpdf, support, np.ravel([each.x for each in self.xs]))
        for count, total in zip(seen, totals, strict=True):
            if not abs(total - 1) <= _MASS_TOLERANCE:
                raise _Mistake(
                    f"after {count} observations the predictive totals {total:.6g}, not 1, over "
                    f"the {self.model.support.name} support: include every constant, and set "
                    "`support` to the values that the pair explains"
                )
        return None

    def exchangeability(self) -> str | None:
        if type(self.pair).advance is not Pair.advance:
            return "the pair depends on time"
        totals = []
        for xs in (self.xs, self.xs[::-1], self.xs[1::2] + self.xs[::2]):
            terms = [self._logpdf(*step)[0] for step in zip(self._history(xs), xs, strict=False)]
            totals.append(sum(terms))
        if not _same(totals, totals[0], len(self.xs)):
            raise _Mistake(
                f"the same observations in three orders have log evidences {np.round(totals, 6)}: "
                "update_stats is not Bayes' rule for predictive_logpdf"
            )
        return None

    def merging(self) -> None:
        history = self._history(self.xs)
        a, b = _stack(history[1:]), _stack(history[:-1])
        merged = self.pair.merge(_copy(a), _copy(b), np.zeros(len(self.xs)))
        self._require("merge", a, merged)
        if not _same(self._logpdf(merged, self.xs[0]), self._logpdf(a, self.xs[0]), 1):
            raise _Mistake("merge(a, b, 0) must predict as a does")
        distances = self.pair.distance(a, b), self.pair.distance(a, a)
        if not (distances[0] >= -1e-12).all() or not _same(distances[1], 0, 1):
            raise _Mistake("distance must be 0 between equal runs, and never negative")

    def kernel(self) -> str | None:
        if not isinstance(self.model, KernelModel):
            return "there is no C kernel"
        values = self.values[:200]
        # The backends may break a near tie between merges differently, so those agree loosely.
        for budget, tolerance in ((None, 1e-9), (32, 2e-3)):
            c, twin = (
                open_backend(self.model, ConstantHazard(20), budget, backend)
                for backend in ("c", "reference")
            )
            apart = np.abs(c.run(values) - twin.run(values)).max()
            drift = abs(c.log_evidence - twin.log_evidence) / max(abs(twin.log_evidence), 1)
            if not (apart <= tolerance and drift <= tolerance):
                suspect = "merge and distance" if budget else "observe"
                raise _Mistake(
                    f"with max_hypotheses={budget}, C and NumPy differ by {apart:.1e} in change "
                    f"probability and {drift:.1e} in relative log evidence: check {suspect}"
                )
        return None


def check_pair(model: Model, data: Any, *, conjugate: bool = True, **inputs: Any) -> PairCheck:
    """Test a pair on a few typical observations, and raise `ValueError` with what is wrong.

    It checks that the methods give finite arrays of the right shapes, change nothing and treat
    runs independently; that the predictive sums or integrates to 1; that the order of the data
    does not change its evidence; that merging is sound; and that any C kernel agrees.

    Args:
        data: At least three observations, not all equal.
        conjugate: False for a pair whose update is an approximation, so that order matters.
        **inputs: As for `detect`.
    """
    check_instance("model", model, Model, "an instance of your subclass of CustomPair")
    values, model = whole_series(model, data, inputs)
    usable = model.layout().values(values)[scorable(model, values)]
    if len(usable) < 3 or (usable == usable[0]).all():
        raise ValueError("the data cannot test a pair: give three or more values, not all equal")
    checks = _Checks(model, values)
    names = ["shapes", "purity", "independence", "normalisation", "exchangeability", "merging"]
    passed, skipped, mistakes = [], {}, []
    for name in [*names, "kernel"]:
        check: Callable[[], str | None] = getattr(checks, name)
        try:
            with np.errstate(all="ignore"):
                reason = check() if conjugate or name != "exchangeability" else "not conjugate"
        except _Mistake as mistake:
            mistakes.append(f"- {name}: {mistake}")
            if name == "shapes":  # the other checks rest on it
                break
            continue
        if reason:
            skipped[name] = reason
        else:
            passed.append(name)
    if mistakes:
        raise ValueError("\n".join([f"{type(model).__name__} is not consistent:", *mistakes]))
    return PairCheck(tuple(passed), skipped)
