"""Passes Ctrl-C on to working threads, which Python does not do.

Long work asks whether to stop. An exception thrown into a thread from outside could strike while
it holds a lock, such as the import lock, and hang the others.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_ASKED: ContextVar[Callable[[], bool] | None] = ContextVar("asked", default=None)


class Stopped(BaseException):
    """Like `KeyboardInterrupt`, it passes through `except Exception`."""


def stop_if_asked() -> None:
    """Raise `Stopped` if nobody waits for this thread's work any more."""
    if (asked := _ASKED.get()) and asked():
        raise Stopped


@contextmanager
def stopping_when(asked: Callable[[], bool]) -> Iterator[None]:
    """Set the condition of `stop_if_asked` within the block."""
    outside = _ASKED.set(asked)
    try:
        yield
    finally:
        _ASKED.reset(outside)
