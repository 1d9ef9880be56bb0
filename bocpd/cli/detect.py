"""`bocpd detect`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from ..hazard import ConstantHazard
from ..progress import progress_bar
from ..tables import Table
from ..text import as_json, one_line
from .models import parse_model
from .options import Format, Lambda, ModelText, check_target, reads_a_file
from .output import as_csv

if TYPE_CHECKING:
    from ..offline import Segmentation


@reads_a_file
def detect(
    read: Callable[[], Any],
    *,
    model: ModelText = None,
    mean_length: Lambda = None,
    sensitivity: Annotated[
        float | None, Option(help="Above 1 finds more changes, and below 1 fewer.")
    ] = None,
    format: Format = "table",
    plot: Annotated[
        Path | None, Option(dir_okay=False, help="Draw the result in this .png, .svg or .pdf file.")
    ] = None,
) -> None:
    """Find the changepoints in a file."""
    from .. import offline

    check_target("--plot", plot, ".png", ".svg", ".pdf")
    choice = None if model is None else parse_model(model)
    settings: dict[str, Any] = {} if sensitivity is None else {"sensitivity": sensitivity}
    if mean_length is not None:
        if settings:
            raise ValueError("--lambda and --sensitivity set the same thing: give only one")
        settings["hazard"] = ConstantHazard(mean_length)
    data = read()
    with progress_bar("Detecting"):
        result = offline.detect(data, model=choice(data) if choice else None, **settings)
        changes = _records(result)
        if plot:
            _draw(result, plot)
    if format == "json":
        summary = {
            "changepoints": changes,
            "columns": [data.name] if data.ndim == 1 else list(data.columns),
            "steps": len(data),
            "any_change": result.any_change,
            "log_evidence": result.log_evidence,
            "model": repr(result.model),
            "lambda": getattr(result.hazard, "lambda_", None),
            "reason": result.reason,
            "outliers": result.outliers.tolist(),
        }
        typer.echo(as_json(summary, indent=2))
    elif format == "csv":
        typer.echo(as_csv(list(result.changes.columns), changes))
    else:
        typer.echo(_table(result, changes))


def _draw(result: "Segmentation", path: Path) -> None:
    from matplotlib import pyplot

    pyplot.switch_backend("agg")  # a file needs no window, and so no display
    figure = result.plot()
    try:
        figure.savefig(path)
    finally:
        pyplot.close(figure)


def _records(result: "Segmentation") -> list[Any]:
    """The changes as plain values. Times are in ISO 8601, as dates alone if all are at midnight."""
    table, index = result.changes, result.index
    labels = table["label"].astype(object)
    if index.dtype.kind == "M":
        known = index.dropna()
        days = index.tz is None and known.equals(known.normalize())
        labels = labels.map(lambda time: time.isoformat()[: 10 if days else None])
    labels = labels.astype(object).where(table["label"].notna(), None)
    return table.assign(label=labels).to_dict("records")


def _table(result: "Segmentation", changes: list[Any]) -> str:
    count, steps = len(changes), len(result.data)
    summary = (
        f"{count or 'No'} changepoint{'s' * (count != 1)} in {steps:,} step{'s' * (steps != 1)}, "
        f"by {type(result.model).__name__}. Probability of any change: {result.any_change:.3f}."
    )
    notes = [summary, *[f"Model: {result.reason}."] * bool(result.reason)]
    if not changes:
        return "\n".join(map(one_line, notes))
    numbered = type(result.index).__name__ == "RangeIndex"
    header = [name for name in changes[0] if not (numbered and name == "label")]
    formats = {"probability": ".3f", "before": ".6g", "after": ".6g", "size": "+.4g"}
    rows = [
        ["" if row[k] is None else format(row[k], formats.get(k, "")) for k in header]
        for row in changes
    ]
    return repr(Table(header, rows, notes))
