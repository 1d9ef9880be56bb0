"""Options that several commands share."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

import typer
from typer import Argument, Option

_reader = partial(Option, rich_help_panel="Reading the input", show_default=False)

Columns = Annotated[
    list[str] | None,
    _reader("--column", help="The values, by name or number from 1. Repeat it for a vector."),
]
Time = Annotated[str | None, _reader(help="The column of time labels.")]
Delimiter = Annotated[str | None, _reader(help="One character, tab or space.")]
Decimal = Annotated[str | None, _reader(help="The decimal mark: . or ,")]
Header = Annotated[
    bool | None, _reader("--header/--no-header", help="Whether the first row names the columns.")
]
Encoding = Annotated[str | None, _reader(help="Such as cp1251.")]
BlankRows = Annotated[str | None, _reader(help="What a blank row means: missing or skip.")]
SkipRows = Annotated[int | None, _reader(help="Lines above the table.")]

MODEL_HELP = "A name such as gaussian, poisson or trend, or 'binomial(n_trials=20)'."
ModelText = Annotated[str | None, Option("--model", help=MODEL_HELP, show_default=False)]
Lambda = Annotated[
    float | None, Option("--lambda", help="The mean segment length, in steps.", show_default=False)
]
Format = Annotated[Literal["table", "json", "csv"], Option(help="How to print the result.")]


def check_target(option: str, path: Path | None, *suffixes: str) -> None:
    """Before the run, which a late refusal would waste."""
    if path and not path.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {path.parent}", param_hint=option)
    if path and suffixes and path.suffix.lower() not in suffixes:
        raise typer.BadParameter(f"end its name in {', '.join(suffixes)}", param_hint=option)


def standard_input(typed: bool) -> BinaryIO:
    """`typed` allows a terminal, where a command would otherwise seem to hang."""
    if sys.stdin is None or (sys.stdin.isatty() and not typed):
        raise ValueError("there is no input: give a file, or pipe one in")
    return sys.stdin.buffer


def _read(
    file: Annotated[
        str | None,
        Argument(help="CSV, TSV, a column of numbers or .npy. By default, or with -, the pipe."),
    ] = None,
    *,
    columns: Columns = None,
    time: Time = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    header: Header = None,
    day_first: Annotated[
        bool | None, _reader("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    encoding: Encoding = None,
    blank_rows: BlankRows = None,
    skip_rows: SkipRows = None,
    skip_footer: Annotated[int | None, _reader(help="Lines below the table.")] = None,
) -> Any:
    options: dict[str, Any] = dict(locals(), columns=columns or ())
    del options["file"]
    source = standard_input(typed=file == "-") if file is None or file == "-" else file
    from ..reading import read_series

    return read_series(source, **options)


def reads_a_file(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command FILE and the reader's options. It gets a function that does the reading."""
    shared = inspect.signature(_read).parameters
    _, *own = inspect.signature(command).parameters.values()

    def run(**options: Any) -> None:
        reading = {name: options.pop(name) for name in shared}
        command(partial(_read, **reading), **options)

    parameters = [*shared.values(), *own]
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run
