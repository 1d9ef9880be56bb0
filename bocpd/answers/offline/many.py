"""`detect` on many series at once."""

import inspect
from collections.abc import Mapping, Set
from concurrent.futures import Executor
from functools import partial
from typing import Any, overload

import numpy as np

from ...engine.steps.inputs import present
from ...plumbing.parallel import Failure, map_in_order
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
        **keywords: Passed on to `detect`. An input such as `trials` serves all the series, unless
            it is laid out as they are: in a list, in columns, or under the same keys.

    Raises:
        SeriesError: Some series failed. It is raised once all have run, and holds the results.
    """
    # A misspelt keyword fails once, and now.
    inputs = present(inspect.signature(detect).bind(None, **keywords).arguments.get("inputs", {}))
    names, items = _split(series)
    own = {name: _for_each(name, value, series, names, items) for name, value in inputs.items()}
    own = {name: values for name, values in own.items() if values is not None}
    shared = {name: value for name, value in keywords.items() if name not in own}
    tasks = [(item, {name: own[name][i] for name in own}) for i, item in enumerate(items)]
    outcomes = map_in_order(
        partial(_detect, shared), tasks, workers=workers, executor=executor, progress="Detecting"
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


def _detect(shared: dict[str, Any], task: tuple[Any, dict[str, Any]]) -> Segmentation:
    return detect(task[0], **shared, **task[1])


def _for_each(name: str, value: Any, series: Any, names: list[Any], items: list[Any]) -> Any:
    """An input's values for each series, or `None` if it is the same for all."""
    axes = 2 if name == "covariates" else 1  # the most that one series' input has
    if isinstance(value, list | tuple):
        nested = len(value) == len(items) and all(map(np.ndim, value))
        # Rows of covariates are nested too, but are not as long as the series.
        fits = nested and (axes == 1 or len(value[0]) == len(items[0]))
        return value if fits else None
    if not isinstance(value, Mapping) and np.ndim(value) <= axes:
        return None
    keys, values = _split(value)
    named = [isinstance(each, Mapping) or hasattr(each, "columns") for each in (series, value)]
    if all(named) and keys != names:
        found = dict(zip(keys, values, strict=True))
        if lacking := [key for key in names if key not in found]:
            raise ValueError(f"{name} has nothing for series {lacking[0]!r}: give it every name")
        return [found[key] for key in names]
    if len(values) != len(items):
        raise ValueError(
            f"{name} is for {len(values):,} series, but there are {len(items):,}: give a column "
            "for each, or one sequence for all"
        )
    return values


def _split(series: Any) -> tuple[list[Any], list[Any]]:
    """Each series' name, for messages, and its data."""
    if isinstance(series, Mapping):
        return list(series), list(series.values())
    if hasattr(series, "iloc") and series.ndim == 2:
        return series.columns.tolist(), [column for _, column in series.items()]
    if getattr(series, "ndim", 0) >= 2:
        array = np.asanyarray(series)
        items = [array[:, j] for j in range(array.shape[1])]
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
