"""`detect` on many series at once."""

import inspect
from collections.abc import Mapping, Set
from concurrent.futures import Executor
from functools import partial
from typing import Any, overload

import numpy as np

from ..parallel import Failure, map_in_order
from .detect import detect
from .segmentation import Segmentation

_NAMED_FAILURES = 3


class SeriesError(ValueError):
    """Some series failed in `detect_many`. The others' results are kept.

    Attributes:
        results: What `detect_many` would have returned, with `None` for each failure.
        errors: Each failure's exception, under its position or key in `results`.
    """

    results: Any
    errors: dict[Any, Exception]


@overload
def detect_many(
    series: Mapping[Any, Any],
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    **keywords: Any,
) -> dict[Any, Segmentation]: ...
@overload
def detect_many(
    series: Any, *, executor: Executor | None = None, workers: int | None = None, **keywords: Any
) -> list[Segmentation]: ...
def detect_many(
    series: Any, *, executor: Executor | None = None, workers: int | None = None, **keywords: Any
) -> list[Segmentation] | dict[Any, Segmentation]:
    """`detect` for each series, on all cores. The results equal those of a plain loop.

    Args:
        series: A list of series of any lengths, or an array or DataFrame with one in each column,
            for a list of results; or a mapping, for a dict of results under the same keys.
        executor: Any `concurrent.futures.Executor`, such as Dask's `client.get_executor()`.
        workers: With no executor, the number of threads. By default, one for each core.
        **keywords: Passed on to `detect`.

    Raises:
        SeriesError: Some series failed. It is raised once all have run, and holds the results.
    """
    inspect.signature(detect).bind(None, **keywords)  # a misspelt keyword fails once, and now
    names, items = _split(series)
    outcomes = map_in_order(
        partial(detect, **keywords), items, workers=workers, executor=executor, progress="Detecting"
    )
    keyed = isinstance(series, Mapping)
    keys = names if keyed else range(len(items))
    found = [None if isinstance(outcome, Failure) else outcome for outcome in outcomes]
    results: Any = dict(zip(keys, found, strict=True)) if keyed else found
    failures = {i: o.error for i, o in enumerate(outcomes) if isinstance(o, Failure)}
    if not failures:
        return results
    shown = [f"series {names[i]!r}: {failures[i]}" for i in list(failures)[:_NAMED_FAILURES]]
    error = SeriesError(
        f"{len(failures):,} of {len(items):,} series failed (see this error's .results and "
        f".errors); {'; '.join(shown)}"
    )
    error.results, error.errors = results, {keys[i]: cause for i, cause in failures.items()}
    raise error from next(iter(failures.values()))


def _split(series: Any) -> tuple[list[Any], list[Any]]:
    """Each series' name, for messages, and its data."""
    if isinstance(series, Mapping):
        return list(series), list(series.values())
    if hasattr(series, "iloc") and series.ndim == 2:
        return series.columns.tolist(), [column for _, column in series.items()]
    if getattr(series, "ndim", 0) >= 2:
        items = list(np.asanyarray(series).swapaxes(0, 1))
    elif np.iterable(series) and not isinstance(series, str | bytes | Set):
        items = list(series)
    else:
        raise TypeError(
            f"series is a {type(series).__name__}: give a list or a mapping of series, "
            "or an array or DataFrame with one in each column"
        )
    if items and not any(map(np.iterable, items)):
        raise ValueError("series holds single values, so it is one series: call detect instead")
    names = [getattr(item, "name", None) for item in items]
    return [i if name is None else name for i, name in enumerate(names)], items
