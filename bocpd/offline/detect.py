"""The offline entry point."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from bocpd_kernels import lib

from ..backends import DEFAULT_BUDGET
from ..checks import Floats, check_number
from ..defaults.choice import choose
from ..defaults.columns import useful_columns
from ..defaults.trials import default_hazard
from ..hazard import Hazard
from ..models import Model, check_model
from ..models.intake import whole_series
from ..observations import REAL, as_floats
from ..steps.order import in_time_order, index_of
from .segmentation import Segmentation, segment

_EMPTY = "the data is empty: give at least one observation"


def _checked(data: Any) -> Floats:
    """`data` as steps that some model can explain."""
    values = as_floats(data)
    if not values.size:
        raise ValueError(_EMPTY)
    if not 1 <= values.ndim <= 2 or values[0].size > lib.BOCPD_MAX_WIDTH:
        raise ValueError(
            f"the data has shape {values.shape}: give (steps,) or (steps, columns), with at most "
            f"{lib.BOCPD_MAX_WIDTH} columns; detect_many treats columns as separate series"
        )
    REAL.check(values, "detect")
    if np.isnan(values).all():
        raise ValueError("every value is missing: give at least one observation")
    return values


def _narrowed(values: Floats, names: Any) -> tuple[Floats, Any, list[str]]:
    """A copy of the useful columns, their names, and a note on each of the others."""
    if values.ndim == 1 or values.shape[1] == 1:
        return values.flatten(), names, []
    kept, left_out = useful_columns(values)
    labels = range(values.shape[1]) if names is None else names
    notes = [f"column {labels[j]} left out ({why})" for j, why in left_out.items()]
    names = [labels[j] for j in kept] if left_out else names
    return np.array(values[:, kept if kept[1:] else kept[0]], order="C"), names, notes


def detect(
    data: Any,
    model: Model | None = None,
    hazard: Hazard | None = None,
    *,
    sensitivity: float = 1.0,
    max_hypotheses: int | None = DEFAULT_BUDGET,
    backend: str = "c",
    **inputs: Any,
) -> Segmentation:
    """Find the changepoints of a whole series.

    Args:
        data: One value or one row a step. NaN, `None` and masked values are missing.
        model: By default it is chosen from the data, and the result's `reason` says how.
        hazard: By default a constant one, low enough to leave the series' own noise alone.
        sensitivity: Multiplies the default hazard. Try 10 for more changes, or 0.1 for fewer.
        max_hypotheses: The most run lengths to hold, or 3 times that while the prior is far from
            the data. `None` is exact.
        backend: `"c"`, or `"reference"` for the slow NumPy twin.
        **inputs: One value or row a step: `trials`, `exposure`, `covariates`, `times`, `weights`
            or `change_prior`. The steps are sorted by `times`, or else by an index of dates.
    """
    sensitivity = check_number("sensitivity", sensitivity, 1e-6, 1e6)
    if hazard is not None and sensitivity != 1:
        raise ValueError(f"sensitivity={sensitivity:g} scales the default hazard: give only one")
    data, given = in_time_order(data, inputs)
    index, names = index_of(data, given), getattr(data, "columns", None)

    def segmented(
        data: Any, model: Model, hazard: Hazard | None, given: dict[str, Any]
    ) -> Segmentation:
        given = {k: deepcopy(v) for k, v in given.items() if k != "times" or model.timed}
        records, model = whole_series(model, data, given)
        if not len(records):
            raise ValueError(_EMPTY)
        hazard = default_hazard(len(records), sensitivity) if hazard is None else hazard
        return segment(records, model, hazard, max_hypotheses, backend, index, names, given)

    if model is not None:
        check_model(model)
        return segmented(data, model, hazard, given)

    values, names, notes = _narrowed(_checked(data), names)
    choice = choose(values, sensitivity, stiffen=hazard is None)
    aside = values[choice.outliers]
    values[choice.outliers] = np.nan
    if count := len(choice.outliers):
        notes.append(f"{count:,} outlier{'s' * (count != 1)} set aside")
        if np.isnan(values[choice.outliers[-1] :]).all():
            notes.append("the last value is an outlier, and may yet prove to be a change")
    hazard = choice.hazard if hazard is None else hazard
    found = segmented(values, choice.model, hazard, given)
    reason = "; ".join([choice.reason, *notes])
    return replace(found, reason=reason, outliers=choice.outliers, outlier_values=aside)
