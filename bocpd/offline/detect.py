"""The offline entry point."""

from typing import Any

from ..backends import DEFAULT_BUDGET
from ..hazard import Hazard
from ..models import Model
from .segmentation import Segmentation, segment


def detect(
    data: Any,
    *,
    model: Model,
    hazard: Hazard,
    max_hypotheses: int | None = DEFAULT_BUDGET,
    backend: str = "c",
) -> Segmentation:
    """Find the changepoints of a whole series."""
    values = model.checked(data).copy()
    if not len(values):
        raise ValueError("the data is empty: give at least one observation")
    index = data.index if hasattr(data, "iloc") else None
    return segment(values, model, hazard, max_hypotheses, backend, index)
