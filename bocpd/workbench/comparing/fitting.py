"""Hyperparameters and hazard by maximum evidence."""

import copy
import math
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ...engine.backends import AUTO, Budget, open_backend
from ...engine.hazard import DEFAULT_HAZARD, ConstantHazard, Hazard, check_hazard
from ...engine.models import Model, check_model
from ...engine.models.intake import whole_series
from ...engine.models.scales import Scales
from ...engine.steps import Inputs, in_time_order
from ...plumbing.checks import Floats, check_integer
from .coordinates import Coordinates
from .evidence import scorable
from .priors import digest, note_fitted, weak_twin
from .summit import Summit

# A gradient takes a pass for each coordinate, so many of those are searched with few hypotheses.
_MANY, _COARSE = 8, 32
_DEGENERATE = (
    "fit found no maximum, and kept its start: the evidence grows without limit as the prior "
    "narrows, which exactly repeated values allow. Set those to NaN, use a model of counts, or "
    "fit only the hazard"
)


@dataclass(frozen=True)
class Fit:
    """The best model and hazard that `fit` found.

    Attributes:
        log_evidence: Of the data under them. They were tuned to it, so it is optimistic.
        start_log_evidence: Under the model and hazard that were given. It is never higher.
        evaluations: Passes of the filter over the data.
        converged: False if the search stopped at `max_evaluations`, or is `degenerate`.
        degenerate: Whether the evidence has no maximum, as when repeated values let a variance
            shrink to nothing. The model and hazard are then those at which the search began.
        free: The names that were fitted.
        checksum: Of the data, by which `compare` knows whether it scores the same.
    """

    model: Model
    hazard: Hazard
    log_evidence: float
    start_log_evidence: float
    evaluations: int
    converged: bool
    degenerate: bool = False
    free: tuple[str, ...] = ()
    checksum: str = field(default="", repr=False)

    @property
    def moved_the_model(self) -> bool:
        """Whether more than the hazard was fitted."""
        return any(hasattr(self.model, name) for name in self.free)


def _starts(space: Coordinates, values: Floats, inputs: Inputs) -> list[tuple[Model, Hazard]]:
    """Other places to climb from. A prior of the wrong scale sits on a plateau with no changes."""
    models, hazards = [space.model], [space.hazard]
    if space.of_model and (twin := weak_twin(space.model, values, inputs)):
        # The data may not show every category that the model has.
        weak = {
            k.name: value
            for k in space.of_model
            if (value := getattr(twin, k.name)) is not None and np.shape(value) == np.shape(k.start)
        }
        if (other := replace(space.model, **weak)) != space.model:  # type: ignore[type-var]
            models.append(other)
    if space.of_hazard and space.hazard.constant_rate:
        hazards += map(ConstantHazard, np.geomspace(10, max(len(values), 20), 3))
    return [(model, hazard) for model in models for hazard in hazards]


def fit(
    data: Any,
    model: Model,
    hazard: Hazard = DEFAULT_HAZARD,
    *,
    free: Collection[str] | None = None,
    max_hypotheses: Budget = AUTO,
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

    given = Coordinates(model, hazard, free)
    if free is None and not given.of_hazard:
        warnings.warn(
            f"fit leaves the hazard as it is, as {hazard!r} has no number that it can move: keep "
            "each argument of its __init__ in an attribute of the same name, or pass free=",
            stacklevel=2,
        )
    size = len(given.positive)
    stretches = np.array_split(records, min(len(records), max(32, 3 * size)))
    coarse = _COARSE if max_hypotheses == AUTO and size > _MANY else max_hypotheses

    def running_evidence(model: Model, hazard: Hazard, budget: Budget) -> Floats:
        f, totals = open_backend(model, hazard, budget, "c"), [0.0]
        f.check_room(len(records))
        model.widest_support.check(values, type(model).__name__)  # which moves with the prior
        for stretch in stretches:
            f.run(stretch)
            totals.append(f.log_evidence)
        return np.array(totals)

    def terms(space: Coordinates, z: Floats) -> Floats:
        with suppress(ValueError, OverflowError), np.errstate(all="ignore"):
            if np.isfinite(each := np.diff(running_evidence(*space.at(z), coarse))).all():
                return each
        return np.full(len(stretches), -math.inf)

    start = float(running_evidence(model, hazard, max_hypotheses)[-1])
    spaces = [Coordinates(*s, free) for s in _starts(given, values, inputs)]
    space = max(spaces, key=lambda s: terms(s, np.zeros(len(s.positive))).sum())
    spread = Scales.of(values[~np.isnan(values)]).spread
    units = np.where(space.positive, 1.0, spread) / 4
    summit = Summit(
        partial(terms, space), space.positive, units, space.strides, max_evaluations, workers
    )
    if summit.unbounded:
        warnings.warn(_DEGENERATE, stacklevel=2)
    best = (space.model, space.hazard) if summit.unbounded else space.at(summit.point)
    height = float(running_evidence(*best, max_hypotheses)[-1])
    if height > start:
        model, hazard = best
    if space.of_model:
        note_fitted(model := copy.copy(model), records)
    passes = 2 + len(spaces) + summit.evaluations
    names = tuple(k.name for k in space.of_model + space.of_hazard if not summit.unbounded)
    outcome = summit.converged, summit.unbounded, names, digest(records)
    return Fit(model, hazard, max(height, start), start, passes, *outcome)
