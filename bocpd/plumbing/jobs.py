"""Calls that travel whole to any executor and can be stopped there, and threads to run them."""

import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from functools import lru_cache, partial
from queue import SimpleQueue
from typing import Any

from .stopping import Stopped, stop_if_asked, stopping_when

_GRACE = 0.3  # seconds for stopped threads to end; the engine asks every few tens of ms


class Crew:
    """The jobs of one map, which stop together."""

    def __init__(self, name: str) -> None:
        self.name, self.stopped = name, False

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)


@lru_cache(256)
def _named(name: str) -> Crew:
    """One object in each process, however many pickles carry it there."""
    return Crew(name)


@contextmanager
def new_crew() -> Iterator[Crew]:
    """A crew that stops when the block ends."""
    crew = _named(uuid.uuid4().hex)
    try:
        yield crew
    finally:
        crew.stopped = True


def _dask_worker() -> Any:
    """The Dask worker whose task this thread is running, if any."""
    distributed: Any = sys.modules.get("distributed")
    try:
        return distributed.get_worker()
    except (AttributeError, ValueError):
        return None


def _dropped(worker: Any, key: Any) -> bool:
    task = worker.state.tasks.get(key)
    return worker.status.name in ("closing", "closed") or bool(task and task.state == "cancelled")


class Job:
    """A call that an executor cannot look into.

    Dask rebuilds the lists and tuples among a call's arguments, and runs only one of the calls
    whose arguments hash alike, by a hash that ignores masks and memory order.
    """

    def __init__(self, crew: Crew, function: Callable[..., Any], *arguments: Any) -> None:
        self.crew, self.call, self.key = crew, partial(function, *arguments), uuid.uuid4().hex

    def __dask_tokenize__(self) -> str:
        return self.key

    def run(self) -> Any:
        """The call's result. A Dask worker may be far from the crew, so it goes by its own task."""
        worker = _dask_worker()
        asked = (
            partial(_dropped, worker, worker.get_current_task())
            if worker
            else lambda: self.crew.stopped
        )
        try:
            with stopping_when(asked):
                stop_if_asked()
                return self.call()
        except Stopped:
            # If Dask still wants the task, another worker runs it.
            raise sys.modules["distributed"].Reschedule if worker else CancelledError from None
        except KeyboardInterrupt:  # in a pool's process, which has further jobs in its queue
            self.crew.stopped = True
            raise

    def submit(self, executor: Executor) -> Future[Any]:
        """A job that cannot be pickled gives a failed future, on any executor."""
        try:
            return executor.submit(Job.run, self)
        except TypeError as error:  # Dask pickles it here, and a process pool later
            failed: Future[Any] = Future()
            failed.set_exception(error)
            return failed


class Threads(Executor):
    """Unlike a `ThreadPoolExecutor`'s, they let the process end during work that never asks."""

    def __init__(self, workers: int) -> None:
        self.workers, self.threads = workers, list[threading.Thread]()
        self.queue: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()

    def _serve(self) -> None:
        for future, call in iter(self.queue.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except BaseException as error:
                    future.set_exception(error)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self.queue.put((future, partial(fn, *args, **kwargs)))
        if len(self.threads) < self.workers:
            self.threads.append(threading.Thread(target=self._serve, name="bocpd", daemon=True))
            self.threads[-1].start()  # last, as Ctrl-C may come while it starts
        return future

    def __exit__(self, *error: object) -> None:
        for _ in self.threads:
            self.queue.put(None)
        deadline = time.monotonic() + _GRACE
        for thread in filter(threading.Thread.is_alive, self.threads):
            thread.join(max(deadline - time.monotonic(), 0))
