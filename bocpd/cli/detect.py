"""`bocpd detect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from ..answers.choice import parse_model
from ..answers.defaults.sizes import MinSize
from ..engine.hazard import ConstantHazard
from ..plumbing.parallel import Failure, map_in_order
from ..plumbing.progress import progress_bar
from ..plumbing.tables import Table
from ..plumbing.text import about, as_json, finite, grouped, one_line
from ..reading.series import inputs_of, to_pandas
from ..reading.steps import Steps
from .options import (
    Format,
    Given,
    Lambda,
    MinSizeText,
    ModelText,
    PeriodTexts,
    check_target,
    parse_period,
    reads_a_file,
)
from .output import as_csv, tell

if TYPE_CHECKING:
    from ..answers.offline import Segmentation

MOST_PANELS = 20


@reads_a_file
def detect(
    given: Given,
    *,
    model: ModelText = None,
    mean_length: Lambda = None,
    sensitivity: Annotated[
        float | None, Option(help="Above 1 finds more changes, and below 1 fewer.")
    ] = None,
    period: PeriodTexts = None,
    min_size: MinSizeText = None,
    format: Format = "table",
    plot: Annotated[
        Path | None, Option(dir_okay=False, help="Draw the result in this .png, .svg or .pdf file.")
    ] = None,
) -> None:
    """Find the changepoints in a file."""
    from ..answers import offline

    check_target("--plot", plot, ".png", ".svg", ".pdf")
    choice = None if model is None else parse_model(model)
    settings: dict[str, Any] = {} if sensitivity is None else {"sensitivity": sensitivity}
    if mean_length is not None:
        if settings:
            raise ValueError("--lambda and --sensitivity set the same thing: give only one")
        settings["hazard"] = ConstantHazard(mean_length)
    MinSize.of(min_size)  # a bad one fails before the file is read
    settings |= {"period": parse_period(period, model), "min_size": min_size}

    def run(steps: Steps) -> "Segmentation":
        data, inputs = to_pandas(steps), inputs_of(steps)
        return offline.detect(
            data, choice(data, **inputs) if choice else None, **settings, **inputs
        )

    found, results = given.read(bool(choice and choice.is_labelled)), {}
    with progress_bar("Detecting"):
        for steps, outcome in zip(found, map_in_order(run, found), strict=True):
            if isinstance(outcome, Failure):
                if steps.group is None or not isinstance(outcome.error, ValueError):
                    raise outcome.error
                raise ValueError(about(steps.group, outcome.error)) from outcome.error
            results[steps.group] = outcome
        changes = [grouped(g, row) for g, result in results.items() for row in _records(result)]
        if plot:
            _draw(results, plot)
    if format == "json":
        summaries = [_summary(steps, results[steps.group]) for steps in found]
        summary = summaries[0] if None in results else {"groups": summaries}
        typer.echo(as_json({"changepoints": changes} | summary, indent=2))
    elif format == "csv":
        blank = grouped(found[0].group, dict.fromkeys(results[found[0].group].changes.columns))
        typer.echo(as_csv(_fields([blank, *changes]), changes))
    else:
        typer.echo(_table(results, changes, labelled=found[0].labels is not None))


def _summary(steps: Steps, result: "Segmentation") -> dict[str, Any]:
    summary = {
        "columns": steps.names,
        "steps": len(steps.values),
        "any_change": result.any_change,
        "log_evidence": result.log_evidence,
        "model": repr(result.model),
        "lambda": getattr(result.hazard, "lambda_", None),
        "reason": result.reason,
        "outliers": result.outliers.tolist(),
    }
    return grouped(steps.group, summary)


def _draw(results: dict[Any, "Segmentation"], path: Path) -> None:
    from matplotlib import pyplot

    from ..answers.plots.results import plot_groups

    pyplot.switch_backend("agg")  # a file needs no window, and so no display
    shown = sorted(results, key=lambda group: not len(results[group].changepoints))[:MOST_PANELS]
    if len(shown) < len(results):
        tell("warning", f"--plot draws {len(shown)} of {len(results):,} series, changed ones first")
    panels = {group: result for group, result in results.items() if group in shown}
    figure = results[None].plot() if None in results else plot_groups(panels)
    try:
        figure.savefig(path)
    finally:
        pyplot.close(figure)


def _records(result: "Segmentation") -> list[Any]:
    """The changes as plain values. Times are in ISO 8601, as dates alone if all are at midnight."""
    if not len(result.changepoints):
        return []
    table, index = result.changes, result.index
    labels = table["label"].astype(object)
    if index.dtype.kind == "M":
        known = index.dropna()
        days = index.tz is None and known.equals(known.normalize())
        labels = labels.map(lambda time: time.isoformat()[: 10 if days else None])
    labels = labels.astype(object).where(table["label"].notna(), None)
    return finite(table.assign(label=labels).to_dict("records"))


def _fields(records: list[Any]) -> list[str]:
    """The names in the fullest record, as only a vector's changes have a `column`."""
    fullest = max(records, key=len)
    return list(fullest)


def _counted(count: int, noun: str) -> str:
    return f"{f'{count:,}' if count else 'No'} {noun}{'s' * (count != 1)}"


def _notes(group: str | None, result: "Segmentation") -> list[str]:
    turns = int((result.kinds == "turn").sum())
    found = _counted(len(result.changepoints) - turns, "change" if turns else "changepoint")
    found += f" and {_counted(turns, 'turn')}" * bool(turns)
    by = "" if result.reason else f", by {type(result.model).__name__}"
    summary = (
        f"{found} in {_counted(len(result.data), 'step')}{by}. "
        f"Probability of any change: {result.any_change:.3f}."
    )
    if group is not None:
        return [f"{group}: {summary}"]
    return [summary, *[f"Model: {result.reason}."] * bool(result.reason)]


def _table(results: dict[Any, "Segmentation"], changes: list[Any], labelled: bool) -> str:
    notes = [note for group, result in results.items() for note in _notes(group, result)]
    if not changes:
        return "\n".join(map(one_line, notes))
    if any(change["kind"] == "turn" for change in changes):
        notes.append("A turn describes a wandering path. It is no evidence of a change.")
    header = [name for name in _fields(changes) if labelled or name != "label"]
    formats = {
        "probability": ".3f",
        "before": ".6g",
        "after": ".6g",
        "size": "+.4g",
        "percent": "+.4g",
    }
    rows = [
        ["" if row.get(k) is None else format(row[k], formats.get(k, "")) for k in header]
        for row in changes
    ]
    return repr(Table(header, rows, notes))
