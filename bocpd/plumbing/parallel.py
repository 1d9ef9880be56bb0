"""Maps a function over items, on the local cores or on any executor."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from .checks import check_instance, check_integer
from .jobs import Job, Threads, new_crew
from .progress import progress_bar
from .stopping import stop_if_asked

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 4096
_BATCHES = 256  # enough to balance the load, and few enough that scheduling costs little
_WAKE = 0.05  # seconds that a waiting thread sleeps before it asks whether to stop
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


def _run_batch(function: Callable[[Any], Any], batch: Sequence[Any]) -> list[Any]:
    results, outside = [], _MAPPING.set(True)
    try:
        for item in batch:
            stop_if_asked()
            try:
                results.append(function(item))
            except Exception as error:
                results.append(Failure(error))
    finally:
        _MAPPING.reset(outside)
    return results


def _next(queue: SimpleQueue[Item]) -> Item:
    while True:
        stop_if_asked()
        with suppress(Empty):
            return queue.get(timeout=_WAKE)


def _gather(
    executor: Executor,
    function: Callable[[Any], Any],
    tasks: list[Any],
    batches: list[slice],
    advance: Callable[[int], None],
) -> list[Any]:
    results: list[Any] = [None] * len(tasks)
    pending: dict[Future[list[Any]], slice] = {}
    done: SimpleQueue[Future[list[Any]]] = SimpleQueue()

    def start(batch: slice) -> None:
        future = Job(crew, _run_batch, function, tasks[batch]).submit(executor)
        pending[future] = batch
        future.add_done_callback(done.put)

    try:
        with new_crew() as crew:
            for batch in batches:
                start(batch)
            while pending:
                batch = pending.pop(future := _next(done))
                places = range(len(tasks))[batch]
                try:
                    results[batch] = future.result()
                except Exception as error:  # something could not be pickled, or a worker died
                    if places[1:] and not isinstance(error, BrokenExecutor | CancelledError):
                        for i in places:  # so that one item does not fail its neighbours
                            start(slice(i, i + 1))
                        continue
                    results[batch] = [Failure(error)] * len(places)
                advance(len(places))
    finally:
        for future in reversed(pending):  # or Dask would start the next as each one stops
            future.cancel()
    return results


def map_in_order(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: str | None = None,
) -> list[Result | Failure]:
    """`function(item)` for each item, or a `Failure` where that raised an exception.

    Ctrl-C returns at once, stops the work that has begun and drops the rest.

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
    batches = [slice(i, i + size) for i in range(0, len(tasks), size)]

    with progress_bar(progress, len(tasks)) as advance:
        if executor is not None:
            return _gather(executor, function, tasks, batches, advance)
        if min(workers, len(batches)) > 1:
            with Threads(workers) as pool:
                return _gather(pool, function, tasks, batches, advance)
        results = []
        for batch in batches:
            results += _run_batch(function, tasks[batch])
            advance(len(tasks[batch]))
        return results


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
    with Threads(workers) as pool, new_crew() as crew:
        pending: deque[SimpleQueue[Future[Result]]] = deque()
        for item in items:
            pending.append(SimpleQueue())
            Job(crew, function, item).submit(pool).add_done_callback(pending[-1].put)
            if len(pending) > workers:
                yield _next(pending.popleft()).result()
        while pending:
            yield _next(pending.popleft()).result()
