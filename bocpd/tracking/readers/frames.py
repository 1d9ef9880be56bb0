"""A DataFrame with a row a commit and a column a benchmark."""

from typing import Any

import numpy as np

from ..history import History
from .units import is_rate, unit_in


def from_frame(frame: Any) -> History:
    values = frame.to_numpy(float, na_value=np.nan)
    values = np.where(np.isfinite(values), values, np.nan)
    names = tuple(map(str, frame.columns.tolist()))
    units = tuple(map(unit_in, names))
    rows, columns = values.shape
    if not values.size:
        raise ValueError("the history is empty: give a row a commit and a column a benchmark")
    dated = frame.index.dtype.kind == "M"
    return History(
        values=values,
        errors=np.broadcast_to(np.nan, values.shape),
        commits=tuple(map(str, frame.index.tolist())),
        dates=frame.index.values.astype("M8[ms]") if dated else np.full(rows, "NaT", "M8[ms]"),
        unmeasured=((),) * rows,
        benchmarks=names,
        environments=("",) * columns,
        units=units,
        higher_is_better=np.fromiter(map(is_rate, units), bool, columns),
        superseded=np.zeros(columns, bool),
    )
