"""Printing, in which users' text stays text."""

import csv
import io
import re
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


def in_its_own_words(message: str) -> str:
    """An error of the library, with its keywords as options."""
    message = re.sub(r"\b(period|min_size)(?= is | must )", r"--\1", message)
    message = message.replace("--min_size", "--min-size").replace("', or False", "', or none")
    message = message.replace("times= or an index of dates", "--time a column of dates")
    message = re.sub(
        r"give trials=$", "give --trials, or --model 'binomial(n_trials=...)'", message
    )
    return re.sub(r"(give|not take) (trials|exposure|covariate)s?=?(?=$|:)", r"\1 --\2", message)
