"""Options that several commands share."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

import typer
from typer import Argument, Option

from ..answers.defaults.timeline import Period, check_period
from ..reading.options import Options
from ..reading.series import read_steps
from ..reading.steps import Steps

reader = partial(Option, rich_help_panel="Reading the input", show_default=False)

MODEL_HELP = "A name such as gaussian, poisson or trend, or 'binomial(n_trials=20)'."
ModelText = Annotated[str | None, Option("--model", help=MODEL_HELP, show_default=False)]
Lambda = Annotated[
    float | None, Option("--lambda", help="The mean segment length, in steps.", show_default=False)
]
Format = Annotated[Literal["table", "json", "csv"], Option(help="How to print the result.")]
PERIOD_HELP = "Of a cycle: steps, a duration such as '1 day', or none. Repeat it for more."
PeriodTexts = Annotated[list[str] | None, Option(help=PERIOD_HELP, show_default=False)]
MinSizeText = Annotated[
    str | None, Option(help="The least change to report: a number in the data's units, or 5%.")
]

Time = Annotated[str | None, reader(help="The column of times, or '' for none.")]
By = Annotated[
    list[str] | None, reader(help="The column that names each row's series, or '' for none.")
]
Sheet = Annotated[str | None, reader(help="A workbook's sheet, by name or number.")]
Delimiter = Annotated[str | None, reader(help="One character, tab or space.")]
Decimal = Annotated[str | None, reader(help="The decimal mark: . or ,")]
Header = Annotated[
    bool | None, reader("--header/--no-header", help="Whether the first row holds names.")
]
DayFirst = Annotated[
    bool | None, reader("--day-first/--month-first", help="How to read 01/02/2024.")
]
Encoding = Annotated[str | None, reader(help="Such as cp1251.")]
SkipRows = Annotated[int | None, reader(help="Lines above the table.")]
SkipFooter = Annotated[int | None, reader(help="Lines below the table.")]


def _steps_or_duration(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def parse_period(texts: list[str] | None, model: str | None) -> Period:
    """The library's `period`, checked."""
    if not texts:
        return None
    if [text.strip().lower() for text in texts] == ["none"]:
        return False
    if model is not None:
        raise ValueError("--period is for the defaults, and --model sees the data as it is")
    return check_period([*map(_steps_or_duration, texts)])


def check_target(option: str, path: Path | None, *suffixes: str) -> None:
    """Before the run, which a late refusal would waste."""
    if path and not path.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {path.parent}", param_hint=option)
    if path and suffixes and path.suffix.lower() not in suffixes:
        raise typer.BadParameter(f"end its name in {', '.join(suffixes)}", param_hint=option)


@dataclass(frozen=True)
class Given:
    """FILE, and how to read it."""

    file: str | None
    options: Options

    def source(self, typed: bool = False) -> str | BinaryIO:
        """`typed` allows a terminal, where a command would otherwise seem to hang."""
        if self.file is not None and self.file != "-":
            return self.file
        if sys.stdin is None or (sys.stdin.isatty() and not (typed or self.file)):
            raise ValueError("there is no input: give a file, or pipe one in")
        return sys.stdin.buffer

    def read(self, labelled: bool) -> list[Steps]:
        return read_steps(self.source(), replace(self.options, labelled=labelled), {})


def _input(
    file: Annotated[
        str | None,
        Argument(help="Text, Excel, Parquet, JSON lines or .npy. By default, or with -, the pipe."),
    ] = None,
    *,
    columns: Annotated[
        list[str] | None,
        reader("--column", help="The values, by name or number from 1. Repeat it for a vector."),
    ] = None,
    trials: Annotated[str | None, reader(help="The column of trials, for successes.")] = None,
    exposure: Annotated[str | None, reader(help="The column of exposures, for counts.")] = None,
    covariate: Annotated[
        list[str] | None, reader(help="A column that the values depend on. Repeat it for more.")
    ] = None,
    time: Time = None,
    by: By = None,
    each: Annotated[bool, reader("--each", help="Take each column as its own series.")] = False,
    sheet: Sheet = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    header: Header = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    blank_rows: Annotated[str | None, reader(help="What a blank row is: missing or skip.")] = None,
    skip_rows: SkipRows = None,
    skip_footer: SkipFooter = None,
) -> Given:
    beside: Any = {"trials": [trials], "exposure": [exposure], "covariate": covariate or []}
    given = dict(locals())
    for name in "file", *beside:
        del given[name]
    return Given(file, Options(**given))


def reads_a_file(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command FILE and the reader's options. It gets them as a `Given`."""
    shared = inspect.signature(_input).parameters
    _, *own = inspect.signature(command).parameters.values()

    def run(**options: Any) -> None:
        reading = {name: options.pop(name) for name in shared}
        command(_input(**reading), **options)

    parameters = [*shared.values(), *own]
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run
