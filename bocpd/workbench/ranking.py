"""Ranks models by their evidence on one series."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ..backends import DEFAULT_BUDGET
from ..checks import Floats, check_integer
from ..hazard import DEFAULT_HAZARD, Hazard, check_hazard
from ..metrics import accuracy, cover
from ..metrics.inputs import Truth, annotators
from ..models import Model, check_model
from ..observations import REAL, as_floats
from ..offline import detect
from ..parallel import map_or_raise
from .comparison import Comparison, Row
from .entries import built_in, maker_of, named
from .evidence import Evidence, Scorer, scorable
from .fitting import Fit
from .priors import came_from


def _series(data: Any) -> Floats:
    values = as_floats(data)
    if values.ndim not in (1, 2):
        raise ValueError(f"the data has shape {values.shape}: give (steps,) or (steps, columns)")
    REAL.check(values, "compare")
    if not values.size or not scorable(values, 0).any():
        raise ValueError("the data has no observed step: give at least one")
    return values[:, 0] if values.shape[1:] == (1,) else values


def _suitable(values: Floats) -> list[type[Model]]:
    """The built-in classes, less any whose lags would cost every model half of the data."""
    enough = scorable(values, 0).sum() / 2
    lags = {kind: kind.from_data(values).lags for kind in built_in(values)}  # type: ignore[attr-defined]
    if not lags:
        raise ValueError(f"no built-in model suits data of shape {values.shape}: use fewer columns")
    return [kind for kind in lags if scorable(values, lags[kind]).sum() > enough]


def _entrant(name: str, entry: Any, hazard: Hazard | None, values: Floats) -> Row:
    """A row with its model and no scores yet, or with the reason why it gets none."""
    tuned_hazard = isinstance(entry, Fit) and hazard is None and came_from(entry, values)
    if isinstance(entry, Fit):
        entry, hazard = entry.model, hazard or entry.hazard
    make, row = maker_of(name, entry), Row(name, None, hazard or DEFAULT_HAZARD)
    try:
        model = make(values)
        check_model(model, f"model {name!r}")
        row = replace(row, model=model)
        model.checked(values)
    except ValueError as error:
        return replace(row, excluded=str(error))
    if not scorable(values, model.lags).any():
        return replace(row, excluded=f"no step follows {model.lags} observed ones")
    from_data = tuned_hazard or model is not entry or came_from(model, values)
    return replace(row, prior_from_data=from_data)


def _overlapping(evidences: list[Evidence]) -> list[int]:
    """The models whose error bars meet another's."""
    value, error = np.array([(e.value, e.error) for e in evidences]).T
    meets = np.abs(value[:, None] - value) < error[:, None] + error
    np.fill_diagonal(meets, False)
    return np.flatnonzero(meets.any(axis=1)).tolist()


def _settle(
    scorers: list[Scorer], budget: int | None, limit: int, workers: int | None
) -> list[Evidence]:
    """Double the budgets of the models whose order is in doubt, as far as `limit`."""
    found = map_or_raise(lambda s: s.refined(s.first(budget), limit), scorers, workers=workers)
    while doubtful := [i for i in _overlapping(found) if (found[i].budget or limit) < limit]:
        finer = map_or_raise(
            lambda i: scorers[i].refined(found[i], limit), doubtful, workers=workers
        )
        for i, evidence in zip(doubtful, finer, strict=True):
            found[i] = evidence
    return found


def _detected(row: Row, values: Floats, budget: int | None, truth: Any, margin: int) -> Row:
    began = time.thread_time()
    found = detect(values, model=row.model, hazard=row.hazard, max_hypotheses=budget).changepoints
    row = replace(row, changepoints=tuple(found.tolist()), seconds=time.thread_time() - began)
    if truth is None:
        return row
    scores = asdict(accuracy(found, truth, margin=margin))
    return replace(row, **scores, cover=cover(found, truth, len(values)))


def compare(
    data: Any,
    models: Iterable[Any] | Mapping[str, Any] | None = None,
    hazard: Hazard | None = None,
    truth: Truth | None = None,
    *,
    margin: int = 5,
    max_hypotheses: int | None = DEFAULT_BUDGET,
    hypothesis_limit: int = 4096,
    workers: int | None = None,
) -> Comparison:
    """Rank models by the evidence of `data`, best first.

    Args:
        models: A list, or a mapping from names. Each is a model, a result of `fit`, a class (for
            its `from_data`) or a function from the data to a model. By default, every built-in
            class that suits the data.
        hazard: For all of them. By default a `Fit`'s own, and otherwise `ConstantHazard(250)`.
        truth: True changepoints, from one annotator or several, to score accuracy against.
        margin: How many steps from the truth a changepoint may be.
        max_hypotheses: The budget to start from. It is doubled once to measure the error, and
            again while a model's rank is in doubt. `None` is exact.
        hypothesis_limit: Where doubling stops, and a rank still in doubt is marked unresolved.
        workers: Threads to use, by default one for each core.
    """
    values = _series(data)
    if hazard is not None:
        check_hazard(hazard)
    if max_hypotheses is not None:
        check_integer("max_hypotheses", max_hypotheses, 2)
    check_integer("hypothesis_limit", hypothesis_limit, 2)
    check_integer("margin", margin, 0)
    marks = None if truth is None else annotators(truth, len(values))
    entries = named("models", _suitable(values) if models is None else models)
    rows = [_entrant(name, entry, hazard, values) for name, entry in entries.items()]

    running = [(row, row.model) for row in rows if row.model and not row.excluded]
    excluded = [row for row in rows if row.excluded]
    observed = int(scorable(values, 0).sum())
    if not running:
        return Comparison(tuple(excluded), observed, observed)
    scored = scorable(values, max(model.lags for _, model in running))
    masses = any(model.support.integral for _, model in running)
    scorers = [
        Scorer(model, row.hazard, values, scored, masses and not model.support.integral)
        for row, model in running
    ]
    evidences = _settle(scorers, max_hypotheses, hypothesis_limit, workers)
    doubtful = _overlapping(evidences)
    odds = np.exp([e.value - max(e.value for e in evidences) for e in evidences])
    rows = [
        replace(
            row,
            log_evidence=e.value,
            error=e.error,
            probability=float(odds[i] / odds.sum()),
            resolved=i not in doubtful,
            max_hypotheses=e.budget,
            jittered=scorers[i].jitter,
        )
        for i, ((row, _), e) in enumerate(zip(running, evidences, strict=True))
    ]
    rows = map_or_raise(
        lambda row: _detected(row, values, max_hypotheses, marks, margin), rows, workers=workers
    )
    rows.sort(key=lambda row: -row.log_evidence)
    return Comparison((*rows, *excluded), observed, int(scored.sum()))
