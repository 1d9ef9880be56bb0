"""`bocpd track`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from ..answers.defaults.sizes import MinSize
from .options import (
    By,
    DayFirst,
    Decimal,
    Delimiter,
    Encoding,
    Header,
    Sheet,
    SkipFooter,
    SkipRows,
    Time,
    check_target,
    reader,
)
from .output import tell

_SUFFIXES = {".txt": "table", ".json": "json", ".md": "markdown", ".html": "html", ".htm": "html"}
_PATTERN = "A benchmark's name, with * for any text. Repeat it for more."


def track(
    paths: Annotated[
        list[Path],
        Argument(
            help="Results of asv, pytest-benchmark, Google Benchmark or github-action-benchmark, "
            "or a table: files or folders.",
            show_default=False,
        ),
    ],
    *,
    min_size: Annotated[str, Option(help="The least change to report, such as 5%.")] = "2%",
    since: Annotated[
        str | None, Option(metavar="COMMIT", help="Ignore changes before this commit.")
    ] = None,
    accepted: Annotated[
        Path | None,
        Option(
            dir_okay=False, help="A file of accepted regressions: a commit and benchmark a line."
        ),
    ] = None,
    candidate: Annotated[
        Path | None, Option(help="Judge this run, such as a pull request's, and not the newest.")
    ] = None,
    fail_on: Annotated[
        Literal["regression", "suspect", "either", "never"],
        Option(help="What exits with 1: a standing regression, or a suspect run."),
    ] = "regression",
    format: Annotated[
        Literal["table", "json", "markdown", "html"], Option(help="How to print the result.")
    ] = "table",
    output: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            dir_okay=False,
            help="Write this .html, .json, .md or .txt file. Repeat it for more.",
        ),
    ] = None,
    repository: Annotated[
        Path | None, reader(help="The git repository that orders the commits.")
    ] = None,
    higher_is_better: Annotated[list[str] | None, reader(metavar="PATTERN", help=_PATTERN)] = None,
    lower_is_better: Annotated[list[str] | None, reader(metavar="PATTERN", help=_PATTERN)] = None,
    commit: Annotated[str | None, reader(help="A table's column of commits.")] = None,
    columns: Annotated[
        list[str] | None, reader("--column", help="A table's column of values. Repeat it for more.")
    ] = None,
    time: Time = None,
    by: By = None,
    sheet: Sheet = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    header: Header = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    skip_rows: SkipRows = None,
    skip_footer: SkipFooter = None,
) -> int:
    """Find the commits that slowed a benchmark. Exits with 1 if a regression still stands."""
    given: dict[str, Any] = {name: value for name, value in locals().items() if value is not None}
    for name in "paths", "fail_on", "format", "output":
        given.pop(name, None)
    from .. import tracking

    targets = {path: _SUFFIXES.get(path.suffix.lower(), format) for path in output or ()}
    inputs = {path.resolve() for path in (*paths, accepted, candidate) if path}
    for path in targets:
        check_target("--output", path)
        if path.resolve() in inputs:
            raise typer.BadParameter(f"{path} is an input: name another", param_hint="--output")
    if (least := MinSize.of(min_size)).size and not least.relative:
        tell("note", f"--min-size {min_size} is in the data's units: {min_size}% is a percentage")

    report = tracking.track(paths if paths[1:] else paths[0], **given)
    for problem in report.problems:
        tell("warning", problem)
    writers = {"json": report.to_json, "markdown": report.to_markdown, "html": report.to_html}
    for path, kind in targets.items():
        text = writers.get(kind, report.__repr__)() + "\n"
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
    printed = "table" if format in targets.values() else format
    typer.echo(writers.get(printed, report.__repr__)())
    failed = {"regression": len(report.standing) > 0, "suspect": report.suspect, "never": False}
    return int(failed.get(fail_on, any(failed.values())))
