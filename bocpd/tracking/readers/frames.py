"""A DataFrame of results."""

from typing import Any

import numpy as np

from ...reading.formats import frame_columns
from ..history import History
from . import tables
from .headings import role_of
from .runs import Reading, Run
from .units import is_rate, unit_in

_LABELS = {"commit", "date", "name", "machine", "unit", "error", "edition"}


def as_it_stands(frame: Any) -> History | None:
    """The history, if the frame already has a row a commit and a column a benchmark."""
    index, names = frame.index, frame.columns.tolist()
    dated = index.dtype.kind == "M"
    plain = index.nlevels == frame.columns.nlevels == 1 and index.is_unique
    names = tuple(map(str, names))
    if not plain or len({*names}) < len(names) or (dated and not index.is_monotonic_increasing):
        return None
    if not _LABELS.isdisjoint(map(role_of, names)) or role_of(str(index.name)) == "name":
        return None
    if (values := frame.to_numpy()).dtype.kind not in "fiu":
        return None
    values = values.astype(float)
    values[np.isinf(values)] = np.nan
    (rows, columns), units = values.shape, tuple(map(unit_in, names))
    return History(
        values=values,
        errors=np.broadcast_to(np.nan, values.shape),
        commits=tuple(index.astype(str) if dated else map(str, index.tolist())),
        dates=index.values.astype("M8[ms]") if dated else np.full(rows, "NaT", "M8[ms]"),
        unmeasured=((),) * rows,
        benchmarks=names,
        environments=("",) * columns,
        units=units,
        higher_is_better=np.fromiter(map(is_rate, units), bool, columns),
        superseded=np.zeros(columns, bool),
    )


def read(frame: Any, reading: Reading) -> list[Run]:
    """Any other frame, as a table whose first columns are the index."""
    index, roles = frame.index, {role_of(str(name)) for name in frame.columns}
    numbered = index.names == [None] and index.dtype.kind == "i"
    worded = any(kind.kind not in "fium" for kind in frame.dtypes)
    labelled = worded or roles & {"commit", "date"}
    columns = frame_columns(frame, lines := np.arange(len(frame)), "row")
    if not (numbered and labelled):
        labels = index.to_frame(index=False)
        if index.nlevels == 1 and not (role_of(str(index.name)) or index.dtype.kind == "M"):
            labels.columns = ["commit" if "commit" not in roles else "release"]
        columns = [*frame_columns(labels, lines, "row"), *columns]
    return tables.read(columns, ".", reading)
