"""Hyperparameters and hazard by maximum evidence."""

import copy
import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..backends import DEFAULT_BUDGET, open_backend
from ..checks import Floats, check_integer
from ..hazard import DEFAULT_HAZARD, ConstantHazard, Hazard, check_hazard
from ..models import Model, check_model
from ..models.intake import whole_series
from ..models.scales import Scales
from ..steps import Inputs, in_time_order
from .ascent import Ascent
from .coordinates import REACH, Coordinates
from .evidence import scorable
from .priors import mark_fitted, weak_twin


@dataclass(frozen=True)
class Fit:
    """The best model and hazard that `fit` found.

    Attributes:
        log_evidence: Of the data under them. They were tuned to it, so it is optimistic.
        start_log_evidence: Under the model and hazard that were given. It is never higher.
        evaluations: Passes of the filter over the data.
        converged: False if the search stopped at `max_evaluations`.
    """

    model: Model
    hazard: Hazard
    log_evidence: float
    start_log_evidence: float
    evaluations: int
    converged: bool


def _starts(space: Coordinates, values: Floats, inputs: Inputs) -> list[tuple[Model, Hazard]]:
    """Other places to climb from. A prior of the wrong scale sits on a plateau with no changes."""
    models, hazards = [space.model], [space.hazard]
    if space.of_model and (twin := weak_twin(space.model, values, inputs)):
        weak = {k.name: v for k in space.of_model if (v := getattr(twin, k.name)) is not None}
        models.append(replace(space.model, **weak))  # type: ignore[type-var]
    if space.of_hazard and space.hazard.constant_rate:
        hazards += map(ConstantHazard, np.geomspace(10, max(len(values), 20), 3))
    return [(model, hazard) for model in models for hazard in hazards]


def fit(
    data: Any,
    model: Model,
    hazard: Hazard = DEFAULT_HAZARD,
    *,
    free: Collection[str] | None = None,
    max_hypotheses: int | None = DEFAULT_BUDGET,
    max_evaluations: int = 2000,
    workers: int | None = None,
    **inputs: Any,
) -> Fit:
    """Maximise the log evidence of `data` over the prior's hyperparameters and the hazard.

    The search is local. It starts from the best of what is given, `from_data(data)` and a few
    values of `lambda_`.

    Args:
        free: The names to fit, such as `["lambda_"]` or `["beta0", "nu"]`. By default, those of
            the hazard and the prior; constants of the likelihood (`nu`, `shape`) then stay.
        max_evaluations: The most passes of the filter to spend on the climb.
        workers: Threads to use, by default one for each core. The result does not depend on it.
        **inputs: As for `detect`.
    """
    check_model(model)
    check_hazard(hazard)
    check_integer("max_evaluations", max_evaluations)
    free = [free] if isinstance(free, str) else free
    data, inputs = in_time_order(data, inputs)
    records, model = whole_series(model, data, inputs)
    values = model.layout().values(records)
    if not scorable(model, records).any():
        raise ValueError("the data has no step that the model can score: give observed values")

    def evidence(model: Model, hazard: Hazard) -> float:
        f = open_backend(model, hazard, max_hypotheses, "c")
        f.check_room(len(records))
        model.widest_support.check(values, type(model).__name__)  # which moves with the prior
        f.run(records)
        return f.log_evidence

    def height(space: Coordinates, z: Floats) -> float:
        try:
            with np.errstate(all="ignore"):
                return evidence(*space.at(z))
        except ValueError:
            return -math.inf

    def height_of_start(space: Coordinates) -> float:
        return height(space, np.zeros(len(space.positive)))

    start = evidence(model, hazard)
    spaces = [
        Coordinates(*s, free) for s in _starts(Coordinates(model, hazard, free), values, inputs)
    ]
    space = max(spaces, key=height_of_start)
    reach = np.where(space.positive, REACH, np.inf)
    ascent = Ascent(lambda z: height(space, z), reach, max_evaluations, workers)
    spread = Scales.of(values[~np.isnan(values)]).spread
    converged = ascent.climb(np.where(space.positive, 1.0, spread))
    if ascent.top > start:
        model, hazard = space.at(ascent.best)
    if space.of_model:
        mark_fitted(model := copy.copy(model), records)
    passes = 1 + len(spaces) + ascent.evaluations
    result = Fit(model, hazard, max(ascent.top, start), start, passes, converged)
    mark_fitted(result, records)
    return result
