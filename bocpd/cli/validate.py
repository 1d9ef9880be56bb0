"""`bocpd validate`."""

from functools import partial
from typing import Annotated, Literal

import typer
from typer import Option

from ..plumbing.progress import tracked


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
    from ..workbench import validation

    progress = partial(tracked, "Validating")
    report = validation.validate(pair, seed=seed, steps=steps, progress=progress)
    typer.echo(report.to_json() if format == "json" else validation.as_text(report))
    if report.breaches:
        raise typer.Exit(1)
