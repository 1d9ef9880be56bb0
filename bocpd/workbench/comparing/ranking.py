"""Ranks models by their evidence on one series."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...answers.offline import detect
from ...engine.backends import DEFAULT_BUDGET
from ...engine.hazard import DEFAULT_HAZARD, Hazard, check_hazard
from ...engine.models import CLASSES, Model
from ...engine.models.intake import whole_series
from ...engine.models.labels import is_labelled
from ...engine.observations import REAL, as_floats
from ...engine.steps import Inputs, in_time_order
from ...engine.steps.inputs import KEYWORDS
from ...plumbing.checks import Floats, UnsuitedError, check_integer
from ...plumbing.parallel import map_or_raise
from ..metrics import accuracy, cover
from ..metrics.inputs import Truth, annotators
from .comparison import Comparison, Row
from .entries import built_in, model_for, named
from .evidence import Evidence, Scorer, scorable
from .fitting import Fit
from .priors import came_from, digest


def _series(data: Any) -> Any:
    """Checked numbers, or labels as they are."""
    if is_labelled(data):
        return data
    values = as_floats(data)
    if values.ndim not in (1, 2):
        raise ValueError(f"the data has shape {values.shape}: give (steps,) or (steps, columns)")
    REAL.check(values, "compare")
    if np.isnan(values).all():
        raise ValueError("the data has no observed step: give at least one")
    return values[:, 0] if values.shape[1:] == (1,) else values


def _suitable(data: Any, inputs: Inputs) -> list[type[Model]]:
    """The built-in classes, less any whose lags or gaps would cost every model half of the data."""
    steps = {
        type(m): scorable(m, whole_series(m, data, inputs)[0]).sum() for m in built_in(data, inputs)
    }
    if not steps:
        for kind in CLASSES.values():  # the class that takes these inputs knows what is wrong
            if kind.__name__ in map(KEYWORDS.get, inputs):
                kind.from_data(data, **inputs)
        raise ValueError(
            f"no built-in model suits data of shape {np.shape(data)}: use fewer columns"
        )
    return [kind for kind in steps if steps[kind] > max(steps.values()) / 2]


def _entrant(
    name: str, entry: Any, hazard: Hazard | None, data: Any, inputs: Inputs
) -> tuple[Row, Floats]:
    """A row with its model and no scores yet, and its records; or with why it gets no scores.

    A model that does not take every input gets none: its density would be given less than the
    others' are.
    """
    fit = entry if isinstance(entry, Fit) else None
    entry = fit.model if fit else entry
    row = Row(name, None, hazard or (fit.hazard if fit else DEFAULT_HAZARD))
    try:
        model, records = model_for(name, entry, data, inputs)
    except UnsuitedError as error:
        given = entry if isinstance(entry, Model) else None
        return replace(row, model=given, excluded=str(error)), np.empty(0)
    except Exception as error:
        error.add_note(f"In the comparison of {name!r}.")
        raise
    row = replace(row, model=model, converged=not fit or fit.converged)
    if fit and fit.degenerate:
        why = "its fit is degenerate, as repeated values let the evidence grow without limit"
        return replace(row, excluded=why), records
    if not scorable(model, records).any():
        why = f"no step follows {model.lags} observed ones" if model.lags else "no step is whole"
        return replace(row, excluded=why), records
    tuned = fit and fit.checksum == digest(records) and (hazard is None or fit.moved_the_model)
    from_data = bool(tuned) or model is not entry or came_from(model, data, records, inputs)
    return replace(row, prior_from_data=from_data), records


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


def _detected(
    row: Row, values: Any, inputs: Inputs, budget: int | None, truth: Any, rules: dict[str, Any]
) -> Row:
    began = time.thread_time()
    found = detect(values, row.model, row.hazard, max_hypotheses=budget, **inputs).changepoints
    row = replace(row, changepoints=tuple(found.tolist()), seconds=time.thread_time() - began)
    if truth is None:
        return row
    scores = asdict(accuracy(found, truth, **rules))
    return replace(row, **scores, cover=cover(found, truth, len(values)))


def compare(
    data: Any,
    models: Iterable[Any] | Mapping[str, Any] | None = None,
    hazard: Hazard | None = None,
    truth: Truth | None = None,
    *,
    margin: int = 5,
    include_start: bool = False,
    max_hypotheses: int | None = DEFAULT_BUDGET,
    hypothesis_limit: int = 4096,
    workers: int | None = None,
    **inputs: Any,
) -> Comparison:
    """Rank models by the evidence of `data`, best first.

    Args:
        models: A list, or a mapping from names. Each is a model, a result of `fit`, a class (for
            its `from_data`) or a function from the data to a model. By default, every built-in
            class that suits the data.
        hazard: For all of them. By default a `Fit`'s own, and otherwise `ConstantHazard(250)`.
        truth: True changepoints, from one annotator or several, to score accuracy against.
        margin: How many steps from the truth a changepoint may be.
        include_start: Count index 0 as a match, as the Turing study's published scores do.
        max_hypotheses: The budget to start from. It is doubled once to measure the error, and
            again while a model's rank is in doubt. `None` is exact.
        hypothesis_limit: Where doubling stops, and a rank still in doubt is marked unresolved.
        workers: Threads to use, by default one for each core.
        **inputs: As for `detect`. A model that does not take them all is excluded.
    """
    data, inputs = in_time_order(data, inputs)
    values = _series(data)
    if hazard is not None:
        check_hazard(hazard)
    if max_hypotheses is not None:
        check_integer("max_hypotheses", max_hypotheses, 2)
    check_integer("hypothesis_limit", hypothesis_limit, 2)
    check_integer("margin", margin, 0)
    marks = None if truth is None else annotators(truth, len(values))
    entries = named("models", _suitable(values, inputs) if models is None else models)
    entrants = [_entrant(name, entry, hazard, values, inputs) for name, entry in entries.items()]

    running = [
        (row, row.model, records) for row, records in entrants if row.model and not row.excluded
    ]
    excluded = [row for row, _ in entrants if row.excluded]
    if not running:
        return Comparison(tuple(excluded), 0, 0)
    observed = max(int(m.layout().informs(records, m.partial).sum()) for _, m, records in running)
    scored = np.all([scorable(model, records) for _, model, records in running], axis=0)
    masses = any(model.support.integral for _, model, _ in running)
    scorers = [
        Scorer(model, row.hazard, records, scored, masses and not model.support.integral)
        for row, model, records in running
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
        for i, ((row, *_), e) in enumerate(zip(running, evidences, strict=True))
    ]
    rules = {"margin": margin, "include_start": include_start}
    rows = map_or_raise(
        lambda row: _detected(row, values, inputs, max_hypotheses, marks, rules),
        rows,
        workers=workers,
    )
    rows.sort(key=lambda row: -row.log_evidence)
    return Comparison((*rows, *excluded), observed, int(scored.sum()))
