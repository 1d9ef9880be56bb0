"""Printing, in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import typer

from ..plumbing.text import finite, one_line


def tell(kind: str, message: object) -> None:
    """One line on stderr."""
    typer.echo(f"bocpd: {kind}: {one_line(str(message))}", err=True)


def _inert(cell: Any) -> Any:
    """A spreadsheet takes a cell for text if it opens with an apostrophe."""
    if not isinstance(cell, str):
        return finite(cell)
    text = one_line(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def as_csv(header: Sequence[str], records: Iterable[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    rows = ([_inert(record.get(name)) for name in header] for record in records)
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue().removesuffix("\n")


def grouped(group: str | None, record: Mapping[str, Any]) -> dict[str, Any]:
    """The record, led by the name of its series if the input has several."""
    return dict(record) if group is None else {"group": group, **record}


def about(group: str | None, message: object) -> str:
    return str(message) if group is None else f"series {group!r}: {message}"
