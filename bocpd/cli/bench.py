"""`bocpd bench`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from .options import check_target


def bench(
    peers: Annotated[
        bool, Option("--peers", help="Compare with Fast-BOCPD, changepoint-doctor, PELT and ADWIN.")
    ] = False,
    scaling: Annotated[
        bool, Option("--scaling", help="Add long streams, detect, two cores and import time.")
    ] = False,
    model: Annotated[
        list[str] | None, Option(help="Only this model, such as poisson. Repeat it for more.")
    ] = None,
    steps: Annotated[int, Option(help="Observations in a sample.")] = 100_000,
    peer_steps: Annotated[int, Option(help="The most observations in a peer's sample.")] = 3000,
    repeats: Annotated[int, Option(help="Samples of each figure.")] = 5,
    seed: Annotated[int, Option(help="Seed of the data.")] = 0,
    format: Annotated[
        Literal["text", "markdown", "json"], Option(help="How to print the report.")
    ] = "text",
    output: Annotated[Path | None, Option(dir_okay=False, help="Write it to this file.")] = None,
    chart: Annotated[
        Path | None, Option(dir_okay=False, help="Draw a chart in this .png, .svg or .pdf file.")
    ] = None,
) -> None:
    """Measure observations a second for each model, with its error."""
    from ..workbench.bench import TABLE, BenchReport, BenchSettings, run, tables

    check_target("--output", output)
    check_target("--chart", chart, ".png", ".svg", ".pdf")
    models = tuple(dict.fromkeys(model or TABLE))
    settings = BenchSettings(models, steps, peer_steps, repeats, seed, peers)
    report = run(settings, scaling=scaling, progress=partial(typer.echo, err=True))
    writers = {"text": tables.as_text, "markdown": tables.as_markdown, "json": BenchReport.to_json}
    text = writers[format](report)
    if output:
        output.write_text(text + "\n", encoding="utf-8")
    else:
        typer.echo(text)
    if chart:
        from ..workbench.bench.chart import draw

        draw(report).savefig(chart)
