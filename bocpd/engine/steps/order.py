"""A whole series in time order."""

from operator import length_hint
from typing import Any

import numpy as np

from ...plumbing.checks import Indices
from .inputs import Inputs, present
from .stamps import stamps_of


def _order(times: Any, steps: int) -> Indices | None:
    """`None` if they are in order. A row with no time stays behind the row before it."""
    if getattr(times, "is_monotonic_increasing", False) and len(times) == steps:
        return None
    at = stamps_of(times).at
    if len(at) != steps:
        raise ValueError(
            f"times has {len(at):,} values, but the data has {steps:,}: give one a step"
        )
    if not len(known := np.flatnonzero(at == at)):
        return None
    at = at[known[np.maximum(np.searchsorted(known, np.arange(steps), "right") - 1, 0)]]
    gaps = np.diff(at)
    if (gaps >= 0).all():
        return None
    return np.arange(steps)[::-1] if (gaps <= 0).all() else np.argsort(at, kind="stable")


def _taken(rows: Any, order: Indices) -> Any:
    """What has the wrong length is left for the checks to name."""
    many = bool(np.iterable(rows)) and not isinstance(rows, str)
    if not many or length_hint(rows) != len(order):
        return rows
    if hasattr(rows, "iloc"):
        return rows.iloc[order]
    return rows[order] if hasattr(rows, "dtype") else [rows[i] for i in order]


def _check_aligned(index: Any, inputs: Inputs) -> None:
    """Inputs go with the data row by row, which would pair the wrong ones here."""
    for name, value in inputs.items():
        other = value.index if hasattr(value, "iloc") else index
        if len(other) == len(index) and not other.equals(index) and other.isin(index).all():
            raise ValueError(
                f"{name} has the data's index in another order: give {name}.reindex(data.index)"
            )


def in_time_order(data: Any, inputs: Inputs) -> tuple[Any, dict[str, Any]]:
    """`data` and the inputs that are given, sorted by `times` or else by an index of dates."""
    given = present(inputs)
    if hasattr(data, "iloc"):
        _check_aligned(data.index, given)
        if data.index.dtype.kind in "mM" or hasattr(data.index, "to_timestamp"):
            given.setdefault("times", data.index)
    if "times" not in given or not hasattr(data, "__len__"):
        return data, given
    if (order := _order(given["times"], len(data))) is None:
        return data, given
    return _taken(data, order), {name: _taken(rows, order) for name, rows in given.items()}


def index_of(data: Any, inputs: Inputs) -> Any:
    """The steps' labels: the data's own pandas index, or else its times, or `None`."""
    index = data.index if hasattr(data, "iloc") else None
    if "times" not in inputs or (index is not None and index.dtype.kind not in "iu"):
        return index
    import pandas as pd

    return pd.Index(inputs["times"], copy=True)
