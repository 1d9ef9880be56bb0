"""`bocpd compare`."""

from operator import methodcaller
from typing import Annotated, Literal

import typer
from typer import Option

from ..answers.choice import parse_model
from ..engine.hazard import ConstantHazard
from ..plumbing.progress import progress_bar
from ..plumbing.tables import Table
from ..plumbing.text import about, as_json, grouped
from ..reading.series import inputs_of, to_pandas
from .options import MODEL_HELP, Given, Lambda, reads_a_file
from .output import as_csv


@reads_a_file
def compare(
    given: Given,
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
    labelled = bool(choices) and all(choice.is_labelled for choice in choices.values())
    hazard = None if mean_length is None else ConstantHazard(mean_length)
    found, rankings, best = given.read(labelled), {}, {}
    with progress_bar("Comparing"):
        for steps in found:
            inputs = inputs_of(steps)
            models = {text: choice.fitted_to(inputs) for text, choice in choices.items()}
            try:
                ranking = workbench.compare(to_pandas(steps), models or None, hazard, **inputs)
                rankings[steps.group], best[steps.group] = ranking, ranking.best.name
            except ValueError as error:
                raise ValueError(about(steps.group, error)) from error
    if format == "json":
        summaries = [
            grouped(group, {"best": best[group], "models": r.records(), "notes": r.notes})
            for group, r in rankings.items()
        ]
        typer.echo(as_json(summaries[0] if None in rankings else {"groups": summaries}, indent=2))
    elif format == "csv":
        records = [grouped(group, row) for group, r in rankings.items() for row in r.records()]
        typer.echo(as_csv(list(records[0]), records))
    else:
        write = methodcaller("__repr__" if format == "table" else f"to_{format}")
        parts = [[Table(["group"], [[g]]), r] if g else [r] for g, r in rankings.items()]
        typer.echo("\n\n".join(write(table) for tables in parts for table in tables))
