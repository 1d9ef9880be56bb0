"""A whole series in time order."""

from itertools import islice
from operator import length_hint
from typing import Any

import numpy as np

from ...plumbing.checks import Floats, Indices
from .inputs import Inputs, present
from .stamps import stamps_of


def _over_clock_change(times: Any, at: Floats, known: Indices) -> tuple[Indices, Any] | None:
    """For dates with no zone that pass the repeated hour in autumn: their order, and in it the same
    dates, standing still while that hour comes again. `at` has seconds in place of any missing."""
    import pandas as pd

    from ...reading.times import held_over_clock_change, order_over_clock_change

    first = next(islice(times, known[0], None))
    if pd.Timestamp(first.to_timestamp() if isinstance(first, pd.Period) else first).tz:
        return None
    dates = np.round(at * 1e6).astype("M8[us]")
    if (order := order_over_clock_change(dates)) is None:
        return None
    held = held_over_clock_change(dates[order], dates[order[0]])
    return order, np.where(np.isin(order, known), held, np.datetime64("NaT", "us"))


def _order(times: Any, steps: int) -> tuple[Indices, Any] | None:
    """`None` if they are in order. Otherwise that order, and any times to use in place of their
    own. A row with no time stays behind the row before it."""
    if getattr(times, "is_monotonic_increasing", False) and len(times) == steps:
        return None
    at = (stamps := stamps_of(times)).at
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
    if stamps.local is not None and (found := _over_clock_change(times, at, known)):
        return found
    return np.arange(steps)[::-1] if (gaps <= 0).all() else np.argsort(at, kind="stable"), None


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


def _sorted(data: Any, inputs: Inputs) -> tuple[Any, dict[str, Any], dict[str, Any]]:
    """The data, the inputs as they were written, and what replaces any of those."""
    given = present(inputs)
    if hasattr(data, "iloc"):
        _check_aligned(data.index, given)
        if data.index.dtype.kind in "mM" or hasattr(data.index, "to_timestamp"):
            given.setdefault("times", data.index)
    if "times" not in given or not hasattr(data, "__len__"):
        return data, given, {}
    if (found := _order(given["times"], len(data))) is None:
        return data, given, {}
    order, held = found
    given = {name: _taken(rows, order) for name, rows in given.items()}
    return _taken(data, order), given, {} if held is None else {"times": held}


def in_time_order(data: Any, inputs: Inputs) -> tuple[Any, dict[str, Any]]:
    """`data` and the inputs that are given, sorted by `times` or else by an index of dates."""
    data, written, held = _sorted(data, inputs)
    return data, written | held


def labelled(data: Any, inputs: Inputs) -> tuple[Any, dict[str, Any], Any]:
    """`in_time_order`, and the steps' labels."""
    data, written, held = _sorted(data, inputs)
    return data, written | held, index_of(data, written)


def index_of(data: Any, inputs: Inputs) -> Any:
    """The steps' labels: the data's own pandas index, or else its times, or `None`."""
    index = data.index if hasattr(data, "iloc") else None
    if "times" not in inputs or (index is not None and index.dtype.kind not in "iu"):
        return index
    import pandas as pd

    return pd.Index(inputs["times"], copy=True)
