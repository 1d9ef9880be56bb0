"""A whole file: the stages in their order."""

from dataclasses import replace
from typing import Any

import numpy as np

from .cells import Column
from .layout import TextTable
from .options import Options, show
from .source import JSON_LINES, JSON_LIST, decode, read_bytes
from .steps import Converter, Steps


def read_series(source: Any, **options: Any) -> Any:
    """Read CSV, TSV, a column of numbers, JSON, Excel, Parquet or .npy, compressed or not.

    `source` is a path or a binary stream, and docs/files.md lists the `options`. The result holds
    floats in the order of time, with NaN for a missing step: a Series for one column, a DataFrame
    for several, and with `by` or `each` a dict of those by name. A faulty or ambiguous file raises
    `ValueError`, and a line that is left out or in doubt issues a `ReadingWarning`.
    """
    found = {steps.group: to_pandas(steps) for steps in read_steps(source, Options(**options), {})}
    return found.get(None, found)


def to_pandas(steps: Steps) -> Any:
    import pandas as pd

    index: Any = steps.labels
    if index is not None:
        index = [str(label).strip() for label in index] if steps.times is None else steps.times
        index = pd.Index(index, name=steps.time_name)
        index = index.tz_localize("UTC").tz_convert(steps.zone) if steps.zone else index
    if steps.categories is not None and not steps.names[1:]:
        codes = np.nan_to_num(steps.values, nan=-1).astype(int)
        found = pd.Categorical.from_codes(codes, pd.Index(steps.categories))
        used = sorted(found.remove_unused_categories().categories)
        return pd.Series(found.set_categories(used), index, name=steps.names[0])
    if not steps.names[1:]:
        return pd.Series(steps.values, index, name=steps.names[0])
    return pd.DataFrame(steps.values, index, steps.names)


def inputs_of(steps: Steps) -> dict[str, Any]:
    """The keywords that go with `to_pandas`, whose index holds any dates. Numbers that start
    again, as months do, only label the rows."""
    import pandas as pd

    inputs: dict[str, Any] = dict(steps.beside)
    if "covariate" in inputs:
        inputs["covariates"] = pd.DataFrame(inputs.pop("covariate"), columns=steps.covariates)
    if (times := steps.times) is not None and times.dtype.kind != "M":
        known = times[times == times]
        inputs |= {"times": times} if (known[1:] >= known[:-1]).all() else {}
    return inputs


def read_columns(data: bytes, form: str, options: Options) -> tuple[list[Column], str]:
    """The columns of what `read_bytes` gave, and the layout's hint for `Numbers`."""
    from . import formats  # late, as a stream needs no pandas

    hint, footer = ".", options.skip_footer or 0
    if form in ("npy", "parquet"):
        table = formats.binary_columns(data, form)
    else:
        sheet = form == "excel"
        text = formats.sheet_text(data, options) if sheet else decode(data, options.encoding)
        text = ("\n" * bool(footer) + text.rstrip("\n")).rsplit("\n", footer)[0][bool(footer) :]
        if JSON_LIST.match(text):
            table = formats.list_columns(text)
        elif JSON_LINES.match(text):
            table = formats.json_columns(text, 1, [])
        else:
            layout = TextTable(text, replace(options, delimiter="\t") if sheet else options)
            table = layout.columns(layout.body.take(slice(layout.find_end(layout.body, True))))
            hint = "." if sheet else layout.body.delimiter.strip(".,")
    if not (table and len(table[0].cells)):
        raise ValueError("the input has a header but no data rows: check --header/--no-header")
    return table, hint


def read_steps(source: Any, options: Options, habits: dict[str, Any]) -> list[Steps]:
    """Each series of a file, in the order of time. `habits` is that of `Converter`."""
    data, form = read_bytes(source)
    table, hint = read_columns(data, form, options)
    found = Converter(table, options, hint, habits)(table, whole=True)
    totals = form in ("text", "excel") and options.skip_footer is None and not options.labelled
    kept, blank = [], []
    for steps in found:
        if (empty := np.isnan(steps.values).all(axis=0)).any():
            blank.append(show(steps.group or steps.names[empty.argmax()]))
        else:
            _check_rows(steps, options, totals)
            kept.append(steps)
    if not kept:
        raise ValueError(f"{blank[0]} has no values: choose another with --column")
    if blank:
        options.warn(f"left out {blank[0]},", "and any other series that has no values")
    return kept


def _check_rows(steps: Steps, options: Options, totals: bool) -> None:
    """Point out a time that repeats, and a total that no label gives away."""
    if steps.times is not None and (same := steps.times[1:] == steps.times[:-1]).any():
        options.warn(f"line {steps.lines[1 + same.argmax()]}:", "time does not advance")
    x, last = steps.values.reshape(len(steps.lines), -1)[:, 0], steps.lines.argmax()
    above = np.nan_to_num(np.delete(x, last)).clip(-1e200, 1e200)
    large = totals and np.count_nonzero(above) >= 4 and abs(x[last]) > np.abs(above).max()
    if large and np.isclose(above.sum(), x[last], rtol=1e-6, atol=0):
        doubt = "holds the sum of the values above, and is kept: --skip-footer 1 leaves it out"
        options.warn(f"line {steps.lines[last]}", doubt)
