"""`bocpd validate`."""

from enum import StrEnum
from functools import partial
from typing import Annotated

import typer
from typer import Option


class Format(StrEnum):
    """How to print the report."""

    text = "text"
    json = "json"


def validate(
    pair: Annotated[
        list[str] | None, Option(help="Only this pair, such as poisson_gamma. Repeat it for more.")
    ] = None,
    seed: Annotated[int, Option(help="Seed of the hyperparameters, hazards and data.")] = 0,
    steps: Annotated[
        int, Option(help="Length of the streams that compare the default with exact mode.")
    ] = 3000,
    format: Annotated[Format, Option(help="How to print the report.")] = Format.text,
) -> None:
    """Measure each model's errors against their tolerances. Exits with 1 on a breach."""
    from rich.console import Console
    from rich.progress import track

    from .. import validation

    console = Console(stderr=True)
    progress = partial(
        track,
        description="Validating",
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    report = validation.validate(pair, seed=seed, steps=steps, progress=progress)
    typer.echo(report.to_json() if format == "json" else validation.as_text(report))
    if report.breaches:
        raise typer.Exit(1)
