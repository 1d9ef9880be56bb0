"""Maps a function over items, on the local cores or on any executor."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from .checks import check_instance, check_integer
from .progress import progress_bar

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 4096
_BATCHES = 256  # enough to balance the load, and few enough that scheduling costs little
_MAPPING = ContextVar("mapping", default=False)


@dataclass(frozen=True)
class Failure:
    """Stands in for the result of an item whose function raised `error`."""

    error: Exception


def available_cores() -> int:
    """The cores on which this process may run."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _run_batch(
    function: Callable[[Any], Any], batch: Sequence[Any], stop: threading.Event | None = None
) -> list[Any]:
    results, outside = [], _MAPPING.set(True)
    try:
        for item in batch:
            if stop and stop.is_set():
                break
            try:
                results.append(function(item))
            except Exception as error:
                results.append(Failure(error))
    finally:
        _MAPPING.reset(outside)
    return results


def _gather(
    submit: Callable[[Sequence[Any]], Future[list[Any]]],
    batches: list[Sequence[Any]],
    advance: Callable[[int], None],
) -> list[Any]:
    futures: dict[Future[list[Any]], int] = {}
    results: list[list[Any]] = [[] for _ in batches]
    try:
        for i, batch in enumerate(batches):
            futures[submit(batch)] = i
        for future in as_completed(futures):
            i = futures[future]
            try:
                results[i] = future.result()
            except Exception as error:  # the batch could not be pickled, or its worker died
                results[i] = [Failure(error)] * len(batches[i])
            advance(len(batches[i]))
    finally:
        for future in futures:
            future.cancel()
    return [result for batch in results for result in batch]


def map_in_order(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: str | None = None,
) -> list[Result | Failure]:
    """`function(item)` for each item, or a `Failure` where that raised an exception.

    Ctrl-C returns at once, and drops the work that has not begun.

    Args:
        workers: Threads to use, by default one for each core. The C engine releases the GIL.
        executor: Runs the work instead, and is left open: a `ProcessPoolExecutor`, say, or Dask's
            `client.get_executor()`. Those need `function` and the items to be picklable.
        progress: The label of a progress bar, which is shown only if stderr is a terminal.
    """
    if executor is not None:
        check_instance("executor", executor, Executor, "Dask's client.get_executor()")
        if workers is not None:
            raise ValueError(f"workers is {workers}, but the executor has its own: give only one")
    workers = available_cores() if workers is None else workers
    check_integer("workers", workers, 1, MAX_WORKERS)
    tasks = list(items)
    size = math.ceil(len(tasks) / max(_BATCHES, 4 * workers)) or 1
    batches: list[Sequence[Item]] = [tasks[i : i + size] for i in range(0, len(tasks), size)]

    with progress_bar(progress, len(tasks)) as advance:
        if executor is not None:
            return _gather(lambda b: executor.submit(_run_batch, function, b), batches, advance)
        if min(workers, len(batches)) <= 1:
            results = []
            for batch in batches:
                results += _run_batch(function, batch)
                advance(len(batch))
            return results
        pool, stop = ThreadPoolExecutor(workers, "bocpd"), threading.Event()
        try:
            return _gather(lambda b: pool.submit(_run_batch, function, b, stop), batches, advance)
        finally:
            stop.set()
            pool.shutdown(wait=False)


def map_or_raise(
    function: Callable[[Item], Result], items: Iterable[Item], *, workers: int | None = None
) -> list[Result]:
    """`map_in_order` on threads, for work that is of no use if any item fails."""
    results = []
    for result in map_in_order(function, items, workers=workers):
        if isinstance(result, Failure):
            raise result.error
        results.append(result)
    return results


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], most: int
) -> Iterator[Result]:
    """Like `map`, with threads working up to `most` items ahead of the caller.

    Inside `map_in_order` the cores are taken already, so it starts no thread.
    """
    workers = 1 if _MAPPING.get() else min(available_cores(), most)
    if workers <= 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(workers, "bocpd") as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
