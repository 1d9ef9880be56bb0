"""`bocpd compare`."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer
from typer import Option

from ..hazard import ConstantHazard
from ..progress import progress_bar
from ..text import as_json
from .models import parse_model
from .options import MODEL_HELP, Lambda, reads_a_file
from .output import as_csv


@reads_a_file
def compare(
    read: Callable[[], Any],
    *,
    model: Annotated[
        list[str] | None, Option(help=f"{MODEL_HELP} Repeat it. By default, all that suit.")
    ] = None,
    mean_length: Lambda = None,
    format: Annotated[
        Literal["table", "json", "csv", "markdown", "latex"], Option(help="How to print the table.")
    ] = "table",
) -> None:
    """Rank models by their evidence on a file."""
    from .. import workbench

    choices = {text: parse_model(text) for text in model or ()}
    models = {text: c(None) if c.is_complete else c for text, c in choices.items()}
    hazard = None if mean_length is None else ConstantHazard(mean_length)
    data = read()
    with progress_bar("Comparing"):
        ranking = workbench.compare(data, models or None, hazard)
    records = ranking.records()
    summary = {"best": ranking.best.name, "models": records, "notes": ranking.notes}
    writers: dict[str, Callable[[], str]] = {
        "table": ranking.__repr__,
        "json": lambda: as_json(summary, indent=2),
        "csv": lambda: as_csv(list(records[0]), records),
        "markdown": ranking.to_markdown,
        "latex": ranking.to_latex,
    }
    typer.echo(writers[format]())
