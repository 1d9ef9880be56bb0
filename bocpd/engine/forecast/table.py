"""The result of `BOCPD.batch_predict`."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...plumbing.checks import Floats, check_numbers
from ..steps import Inputs
from ..steps.order import index_of

if TYPE_CHECKING:
    import pandas as pd


def check_quantiles(quantiles: Any) -> Floats:
    """None, one or several, each once."""
    listed = list(quantiles) if np.iterable(quantiles) and type(quantiles) is not str else quantiles
    if listed is None or (type(listed) is list and not listed):
        return np.empty(0)
    return np.array([*dict.fromkeys(check_numbers("quantiles", listed, 0, 1))])


def by_column(names: list[str], shape: tuple[int, ...], columns: Any) -> list[str]:
    """With vector observations, each name for each column in turn, as `mean_NAME`."""
    if not shape:
        return names
    return [
        f"{name}_{c}" for c in (range(*shape) if columns is None else columns) for name in names
    ]


def forecast_table(
    rows: Floats, quantiles: Floats, shape: tuple[int, ...], data: Any, inputs: Inputs
) -> "pd.DataFrame":
    """From a backend's rows for `data`, whose labels it takes."""
    import pandas as pd

    own = ["mean", *(f"q{q!r}".removesuffix(".0") for q in quantiles.tolist())]
    columns = by_column(own, shape, getattr(data, "columns", None))
    names = ["change_probability", "log_predictive", *columns]
    return pd.DataFrame(rows, index_of(data, inputs), names, copy=False)
