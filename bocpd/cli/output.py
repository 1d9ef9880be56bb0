"""Printing, in which users' text stays text."""

import csv
import io
import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import typer

from ..text import one_line


def tell(kind: str, message: object) -> None:
    """One line on stderr."""
    typer.echo(f"bocpd: {kind}: {one_line(str(message))}", err=True)


def working(label: str) -> AbstractContextManager[Any]:
    """A spinner with the time so far, if stderr is a terminal."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), label, TimeElapsedColumn()
    progress = Progress(*columns, console=Console(stderr=True), transient=True)
    progress.add_task(label, total=None)
    return progress


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON, in which a number that is not finite is null."""
    return json.dumps(_finite(value), allow_nan=False, indent=indent)


def _inert(cell: Any) -> Any:
    """A spreadsheet takes a cell for text if it opens with an apostrophe."""
    if not isinstance(cell, str):
        return _finite(cell)
    text = one_line(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def as_csv(header: Sequence[str], records: Iterable[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    rows = ([_inert(record[name]) for name in header] for record in records)
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue().removesuffix("\n")
