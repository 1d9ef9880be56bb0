"""A segmentation as pandas tables."""

from contextlib import suppress
from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from ...engine.models import Stats
from ...plumbing.checks import Floats, Indices
from .estimates import Differences

if TYPE_CHECKING:
    import pandas as pd

_FEW = 64  # rows
_DIRECTIONS = np.array(["none", "up", "down"])


@cache
def _from_blocks() -> Any:
    """The quick constructor of pandas 3, or `None`."""
    with suppress(ImportError):
        return import_module("pandas.api.internals").create_dataframe_from_blocks
    return None


@lru_cache(256)
def _text(*words: str) -> Any:
    import pandas as pd

    return pd.Index(words, dtype=pd.StringDtype(na_value=np.nan))


def _frame(table: dict[str, Any]) -> "pd.DataFrame":
    """The usual constructor would take as long as `detect` does on a short series."""
    import pandas as pd

    rows = len(table["index"])
    if rows > _FEW or not _from_blocks() or {*map(type, table.values())} != {np.ndarray}:
        return pd.DataFrame(table)
    columns = [*table.values()]
    kinds = [column.dtype.kind for column in columns]
    blocks = [
        (_text(*column.tolist()).array.copy(), np.array([j]))
        for j, column in enumerate(columns)
        if kinds[j] == "U"
    ]
    for kind in {*kinds} - {"U"}:
        places = [j for j, own in enumerate(kinds) if own == kind]
        blocks.append((np.array([columns[j] for j in places]), np.array(places)))
    return _from_blocks()(blocks, pd.RangeIndex(rows), _text(*table).view())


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
        "direction": _DIRECTIONS[(size > 0) + 2 * (size < 0)],
        "percent": 100 * size / np.where(most.before, np.abs(most.before), np.nan),
        "kind": kinds,
    }
    return _frame(table)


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
