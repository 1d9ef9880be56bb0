"""Files whose cells have types, through the readers of pandas and NumPy."""

import io
import json
import re
from contextlib import suppress
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd

from .cells import Column, column_kind
from .options import Options, show
from .source import check_size, check_width, opening


def frame_columns(frame: Any, lines: np.ndarray, counts: str) -> list[Column]:
    table = []
    for j, (key, cells) in enumerate(frame.items(), 1):
        name = " ".join(map(str, key)).strip() if isinstance(key, tuple) else str(key)
        zone, code = getattr(cells.dtype, "tz", None), cells.dtype.kind
        kind: Any = "missing" if cells.isna().all() else "date" if code == "M" else "number"
        if code == "M" or (code in "iu" and not cells.hasnans):
            cells = (cells.dt.tz_convert(None) if zone else cells).to_numpy()
        elif code in "biufm":
            cells = cells.dt.total_seconds() if code == "m" else cells
            cells = cells.to_numpy(float, na_value=np.nan)
        else:
            cells = np.array([*map(str, cells.astype(object).where(cells.notna(), ""))], object)
            kind = column_kind(cells)
        table.append(Column(check_width(j), name, kind, cells, lines, counts, zone))
    return table


def binary_columns(data: bytes, form: str) -> list[Column]:
    """The columns of Parquet or .npy."""
    with opening(form):
        if form == "parquet":
            from pyarrow.parquet import read_metadata

            about = read_metadata(io.BytesIO(data))
            size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
            check_size(max(size, 8 * about.num_rows * about.num_columns))
            frame = pd.read_parquet(io.BytesIO(data))
            bare = frame.index.names == [None] and frame.index.dtype.kind == "i"  # row numbers
            frame = frame.reset_index(drop=bare, allow_duplicates=True)
        else:
            x = np.load(io.BytesIO(data), allow_pickle=False)
            x = x[0] if x.ndim == 2 and len(x) == 1 else x  # a row vector
            if x.ndim not in (1, 1 if x.dtype.names else 2) or not x.size or x.dtype.kind in "cmS":
                raise ValueError(f"save rows of real numbers, not {x.dtype} of shape {x.shape}")
            frame = pd.DataFrame(x.astype(x.dtype.newbyteorder("="), copy=False))
            frame = frame.rename(columns=lambda j: j if x.dtype.names else f"column {j + 1}")
    return frame_columns(frame, np.arange(len(frame)), "row")


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A nested key is named like a.b, and comes after the plain ones."""
    flat = {(prefix + key).strip(): v for key, v in record.items() if type(v) is not dict}
    for key, v in record.items():
        flat |= _flat(v, f"{prefix}{key}.") if type(v) is dict else {}
    return flat


def _typed(cells: list[Any]) -> tuple[Any, np.ndarray]:
    """The kind and the array of a column of JSON values."""
    types = {*map(type, cells)}
    with suppress(OverflowError):
        if types == {int}:
            return "number", np.array(cells, np.int64)
    with suppress(OverflowError):
        if types <= {int, float, NoneType} or types == {bool}:
            numbers = np.array(cells, float)
            return "missing" if np.isnan(numbers).all() else "number", numbers
    words = np.array(["" if v is None or v != v else str(v) for v in cells], object)
    return column_kind(words), words


def _record_columns(
    records: list[dict[str, Any]], names: list[str], lines: np.ndarray, counts: str
) -> list[Column]:
    """Not by pandas, which takes milliseconds over one line."""
    keys = [*dict.fromkeys(chain.from_iterable(records))]
    nested = dict in {*map(type, chain.from_iterable(map(dict.values, records)))}
    if nested or any(key != key.strip() for key in keys):
        records = [*map(_flat, records)]
        keys = [*dict.fromkeys(chain.from_iterable(records))]
    return [
        Column(check_width(j), name, *_typed([v.get(name) for v in records]), lines, counts)
        for j, name in enumerate(names or keys, 1)
    ]


def json_columns(text: str, first: int, names: list[str]) -> list[Column]:
    """The columns of JSON lines, or those of any `names`."""
    lines = {at: line.strip() for at, line in enumerate(text.split("\n"), first) if line.strip()}
    records = []
    with suppress(ValueError, RecursionError):
        records = json.loads(f"[{','.join(lines.values())}]")
    if len(records) != len(lines) or {*map(type, records)} - {dict}:
        records = []
        for at, line in lines.items():
            with opening(f"line {at} ({show(line)}) as a JSON object"):
                records.append(dict(**json.loads(line)))
    return _record_columns(records, names, np.array([*lines], int), "line")


def list_columns(text: str) -> list[Column]:
    """The columns of one JSON list of objects."""
    try:
        items = json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise ValueError(
            f"cannot read the JSON: it is damaged or cut short at line {line}"
        ) from None
    for k, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise ValueError(f"item {k} of its JSON is {show(item)}: give a list of objects")
    if not any(items):
        raise ValueError("its JSON holds no results")
    return _record_columns(items, [], np.arange(1, len(items) + 1), "item")


def sheet_text(data: bytes, options: Options) -> str:
    """A sheet as text with tabs, in which a title or a total is found as in any other."""
    with opening("excel"), pd.ExcelFile(io.BytesIO(data)) as book:
        names, key = [str(name) for name in book.sheet_names], str(options.sheet).casefold()
        wanted = [name for name in names if options.sheet is None or name.casefold() == key]
        choices = f"choose with --sheet: {', '.join(map(show, names))}"
        for name in wanted or [name for j, name in enumerate(names, 1) if str(j) == key]:
            cells = pd.read_excel(book, name, header=None, dtype=object, na_filter=False)
            text = cells.to_csv(sep="\t", header=False, index=False, lineterminator="\n")
            if not wanted[1:] or re.search(r"(?m)((^|\t)-?\d.*\n.*?){3}", text):
                if wanted[1:]:
                    options.warn(f"read sheet {show(name)};", choices)
                return text
        raise ValueError(f"found no such sheet with numbers; {choices}")
