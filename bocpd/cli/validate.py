"""`bocpd validate`."""

import sys
from functools import partial
from typing import Annotated, Literal

import typer
from typer import Option


def validate(
    pair: Annotated[
        list[str] | None, Option(help="Only this pair, such as poisson_gamma. Repeat it for more.")
    ] = None,
    seed: Annotated[int, Option(help="Seed of the hyperparameters, hazards and data.")] = 0,
    steps: Annotated[
        int, Option(help="Length of the streams that compare the default with exact mode.")
    ] = 3000,
    format: Annotated[Literal["text", "json"], Option(help="How to print the report.")] = "text",
) -> None:
    """Measure each model's errors against their tolerances. Exits with 1 on a breach."""
    from rich.console import Console
    from rich.progress import track

    from .. import validation

    bar = partial(track, description="Validating", console=Console(stderr=True), transient=True)
    progress = partial(bar, disable=not sys.stderr.isatty())
    report = validation.validate(pair, seed=seed, steps=steps, progress=progress)
    typer.echo(report.to_json() if format == "json" else validation.as_text(report))
    if report.breaches:
        raise typer.Exit(1)
