"""From a file to a pandas object: the steps in their order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from .cells import CLOCK, SAMPLE, Kind, column_kind, names_time
from .choosing import choose
from .column import Column
from .layout import find_table, settle_blank_rows
from .options import Options, warn
from .rows import split_rows
from .source import NPY_MAGIC, Source, decode, load_array, read_bytes
from .values import decimal_shown, parse_values

if TYPE_CHECKING:
    import pandas as pd


def read_series(
    source: Source,
    *,
    columns: Sequence[str | int] | str | int = (),
    time: str | int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
    blank_rows: str | None = None,
    skip_rows: int | None = None,
    skip_footer: int | None = None,
) -> "pd.Series | pd.DataFrame":
    """Read CSV, TSV, a bare column of numbers or .npy. Position i is data row i of the file.

    Args:
        source: A path or a binary stream, of at most 512 MiB.
        columns: The value columns, by name or by number from 1. By default, the only one possible.
        time: The column of time labels. By default, a column of dates, years, steps or names.
        delimiter: One character, "tab", or "space" for any run of white space.
        decimal: "." or ",". The other one may then part thousands.
        header: Whether the table's first row names its columns.
        day_first: Whether 01/02/2024 is in February.
        encoding: A Python codec name.
        blank_rows: "missing" makes each blank row a missing step, and "skip" leaves it out.
        skip_rows: The number of lines above the table.
        skip_footer: The number of lines below the table.

    Returns:
        Floats, with NaN for a missing step: a Series for one column and a DataFrame for several.

    Raises:
        ValueError: The file is faulty or ambiguous. The message names the option that settles it.

    Warns:
        ReadingWarning: A line was left out, or its meaning is in doubt.
    """
    import pandas as pd  # late, as a stream needs none

    from .labels import parse_labels

    options = Options(
        delimiter, decimal, header, day_first, encoding, blank_rows, skip_rows, skip_footer
    )
    data = read_bytes(source)
    if data.startswith(NPY_MAGIC):
        table, hint = _array_columns(data), None
    else:
        table, hint = _text_columns(decode(data, encoding), options)
    chosen, label = choose(table, [columns] if isinstance(columns, str | int) else columns, time)
    values = [parse_values(column, decimal, hint) for column in chosen]
    index: pd.Index = pd.RangeIndex(len(values[0]))
    if label is not None:
        index = parse_labels(_with_clock(label, table), decimal, hint, day_first)
    if skip_footer is None and chosen[0].is_text:
        _check_total(chosen[0], values[0])
    names = [column.name or str(column) for column in chosen]
    if len(chosen) == 1:
        return pd.Series(values[0], index=index, name=names[0])
    return pd.DataFrame(np.column_stack(values), index=index, columns=names)


def _array_columns(data: bytes) -> list[Column]:
    kinds: dict[str, Kind] = {"M": "date", "U": "text"}
    return [
        Column(j, name, kinds.get(cells.dtype.kind, "number"), _native(cells), None)
        for j, (name, cells) in enumerate(load_array(data).items(), 1)
    ]


def _native(cells: np.ndarray) -> np.ndarray:
    """The array in a type that a pandas index accepts."""
    types = {"U": object, "f": float}
    return cells.astype(types.get(cells.dtype.kind, cells.dtype.newbyteorder("=")), copy=False)


def _text_columns(text: str, options: Options) -> tuple[list[Column], str | None]:
    """Return the columns, and what the table suggests about its decimal mark."""
    names, width, body = find_table(split_rows(text, options), options)
    top = body.take(slice(SAMPLE))
    labelled = width > 1 and (
        bool(names and names_time(names[0]))
        or any(column_kind(top.column(j)) in ("date", "text") for j in range(width))
    )
    body = settle_blank_rows(body, labelled, width, options)
    table = []
    for j in range(width):
        cells = body.column(j)
        name = names[j] if names else f"column {j + 1}"
        table.append(Column(j + 1, name, column_kind(cells), cells, body.lines))
    return table, decimal_shown(table) or (";" if body.delimiter == ";" else None)


def _with_clock(label: Column, table: list[Column]) -> Column:
    """Join a column of days to a column of times of day right after it."""
    after = table[label.number : label.number + 1]
    if not (after and label.is_text and label.kind == "date") or ":" in label.cells[0]:
        return label
    if not all(map(CLOCK.fullmatch, after[0].cells)) or not all(label.cells):
        return label
    return replace(label, cells=label.cells + " " + after[0].cells)


def _check_total(column: Column, values: np.ndarray) -> None:
    """Point out a total that no label gives away."""
    above = values[:-1][~np.isnan(values[:-1])]
    if np.count_nonzero(above) < 4 or abs(values[-1]) <= np.abs(above).max():
        return
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isclose(above.sum(), values[-1], rtol=1e-6, atol=0):
            warn(
                f"{column.describe(len(values) - 1)} is the sum of the values above it; the row "
                "is kept: give --skip-footer 1 if it is a total"
            )
