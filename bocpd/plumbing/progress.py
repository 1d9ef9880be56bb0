"""Progress on stderr, if that is a terminal."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def progress_bar(label: str | None, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number of items just finished.

    With no `total` it shows a spinner and the time so far, and with no `label` nothing.
    """
    if label is None or not (sys.stderr and sys.stderr.isatty()):
        yield lambda count: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), "{task.description}", TimeElapsedColumn()) if total is None else ()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda count: bar.advance(task, count)


def tracked(label: str, items: Sequence[Item]) -> Iterator[Item]:
    """`items`, under a bar."""
    with progress_bar(label, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
