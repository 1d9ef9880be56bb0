"""The offline entry point."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

from ...engine.backends import AUTO, Budget
from ...engine.hazard import Hazard, check_hazard
from ...engine.models import Model, check_model
from ...engine.models.intake import whole_series
from ...engine.steps.order import labelled
from ...plumbing.checks import check_number
from ..defaults.sizes import MinSize
from ..defaults.timeline import check_period
from ..defaults.trials import default_hazard
from .segmentation import Segmentation, segment
from .unaided import EMPTY, Unaided


def detect(
    data: Any,
    model: Model | None = None,
    hazard: Hazard | None = None,
    *,
    sensitivity: float = 1.0,
    period: Any = None,
    min_size: float | str | None = None,
    max_hypotheses: Budget = AUTO,
    backend: str = "c",
    **inputs: Any,
) -> Segmentation:
    """Find the changepoints of a whole series.

    Args:
        data: One value or one row a step. NaN, `None` and masked values are missing.
        model: By default it is chosen from the data, and the result's `reason` says how.
        hazard: By default a constant one, low enough to leave the series' own noise alone.
        sensitivity: Multiplies the default hazard. Try 10 for more changes, or 0.1 for fewer.
        period: Of a cycle, in steps or as a duration such as `"1 day"`, or a list of those. By
            default any is found. `False` is for none.
        min_size: The least change to report, in the data's units or as text such as `"5%"`.
        max_hypotheses: As for `BOCPD`.
        backend: `"c"`, or `"reference"` for the slow NumPy twin.
        **inputs: One value or row a step: `trials`, `exposure`, `covariates`, `times`, `weights`
            or `change_prior`. The steps are sorted by `times`, or else by an index of dates.
    """
    sensitivity = check_number("sensitivity", sensitivity, 1e-6, 1e6)
    if hazard is not None and sensitivity != 1:
        raise ValueError(f"sensitivity={sensitivity:g} scales the default hazard: give only one")
    data, given, index = labelled(data, inputs)
    names = getattr(data, "columns", None)
    least, period = MinSize.of(min_size), check_period(period)
    if model is None:
        if hazard is not None:
            check_hazard(hazard)
        unaided = Unaided(hazard, sensitivity, period, max_hypotheses, backend, index, names, given)
        return unaided(data).at_least(least)

    check_model(model)
    if period:
        raise ValueError(
            "period is for the defaults, and a model sees the data as it is: give only one"
        )
    given = {k: deepcopy(v) for k, v in given.items() if k != "times" or model.timed}
    records, model = whole_series(model, data, given)
    if not len(records):
        raise ValueError(EMPTY)
    hazard = default_hazard(len(records), sensitivity) if hazard is None else hazard
    found = segment(records, model, hazard, max_hypotheses, backend, index, names, given)
    return replace(found, data=found.data.copy()).at_least(least)
