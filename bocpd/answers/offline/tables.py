"""A segmentation as pandas tables."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...engine.models import Stats
from ...plumbing.checks import Floats, Indices
from .estimates import Differences

if TYPE_CHECKING:
    import pandas as pd


def _labels(index: Any, positions: Indices) -> Any:
    return positions if index is None else index.take(positions).to_flat_index()


def changes(
    at: Indices,
    probability: Floats,
    intervals: Indices,
    most: Differences,
    kinds: np.ndarray,
    index: Any,
    columns: Any,
    vectors: bool,
) -> "pd.DataFrame":
    """One row a changepoint."""
    import pandas as pd

    size = most.after - most.before
    table = {
        "index": at,
        "label": _labels(index, at),
        "probability": probability,
        "earliest": intervals[:, 0],
        "latest": intervals[:, 1],
    }
    if vectors:
        table["column"] = _labels(None if columns is None else pd.Index(columns), most.column)
    table |= {
        "quantity": most.quantity,
        "before": most.before,
        "after": most.after,
        "size": size,
        "direction": np.where(size > 0, "up", np.where(size < 0, "down", "none")),
        "percent": 100 * size / np.where(most.before, np.abs(most.before), np.nan),
        "kind": kinds,
    }
    return pd.DataFrame(table)


def segments(bounds: Indices, estimates: Stats, index: Any, columns: Any) -> "pd.DataFrame":
    """One row a segment. An estimate with several entries takes a column for each."""
    import pandas as pd

    start, end = bounds[:-1], bounds[1:]
    table = {"start": start, "end": end, "length": end - start}
    if index is not None:
        table |= {"start_label": _labels(index, start), "end_label": _labels(index, end - 1)}
    parts = [pd.DataFrame(table)]
    for name, values in estimates.items():
        flat = values.reshape(len(start), -1)
        named = columns is not None and values.shape[1:] == (len(columns),)
        entries = [f"{name}_{entry}" for entry in (columns if named else range(flat.shape[1]))]
        parts.append(pd.DataFrame(flat, columns=entries if values.ndim > 1 else [name]))
    return pd.concat(parts, axis=1)
