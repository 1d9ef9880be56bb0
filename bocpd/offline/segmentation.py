"""The result of `detect`."""

from dataclasses import dataclass, field
from typing import Any

from ..backends import SMOOTHER_TOLERANCE, open_backend
from ..checks import Floats, Indices
from ..hazard import Hazard
from ..models import Model


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Where a series changes, and how sure that is.

    Attributes:
        changepoints: The most probable segmentation: each new segment's first index, ascending.
        probability: For each step, P(a segment starts here | all the data); 0 at step 0.
        any_change: The probability of at least one change.
        log_evidence: The log probability, or density, of `data`.
        model: The observation model.
        hazard: The prior on segment lengths.
        data: The series that was segmented, with NaN for missing steps.
        index: The input's pandas index, or `None`.
    """

    changepoints: Indices
    probability: Floats = field(repr=False)
    any_change: float
    log_evidence: float
    model: Model
    hazard: Hazard
    data: Floats = field(repr=False)
    index: Any = field(repr=False)


def segment(
    values: Floats,
    model: Model,
    hazard: Hazard,
    max_hypotheses: int | None,
    backend: str,
    index: Any,
) -> Segmentation:
    """Smooth and segment one or more checked steps."""
    engine = open_backend(model, hazard, max_hypotheses, backend, SMOOTHER_TOLERANCE)
    engine.settings.check_room(len(values))
    found = engine.smooth(values)
    probability, any_change = (
        found.probability.clip(0, 1, found.probability),
        max(1 - found.no_change, 0.0),
    )
    return Segmentation(
        found.changepoints,
        probability,
        any_change,
        found.log_evidence,
        model,
        hazard,
        values,
        index,
    )
