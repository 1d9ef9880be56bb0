"""The offline entry point."""

from typing import Any

from ..backends import DEFAULT_BUDGET
from ..hazard import ConstantHazard, Hazard
from ..models import GaussianNIG, Model, MultivariateNIW
from ..observations import as_floats
from .segmentation import Segmentation, segment


def detect(
    data: Any,
    model: Model | None = None,
    hazard: Hazard | None = None,
    *,
    sensitivity: float = 1.0,
    max_hypotheses: int | None = DEFAULT_BUDGET,
    backend: str = "c",
) -> Segmentation:
    """Find the changepoints of a whole series."""
    values = as_floats(data)
    if not values.size:
        raise ValueError("the data is empty: give at least one observation")
    if model is None:
        if values.shape[1:] == (1,):
            values = values[:, 0]
        model = (MultivariateNIW if values.ndim == 2 else GaussianNIG).from_data(values)
    values = model.checked(values).copy()
    hazard = hazard or ConstantHazard(1 + max(len(values), 100) / sensitivity)
    index = data.index if hasattr(data, "iloc") else None
    return segment(values, model, hazard, max_hypotheses, backend, index)
