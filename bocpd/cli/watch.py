"""`bocpd watch`."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..alarms import OnlineChangeDetector
from ..hazard import DEFAULT_HAZARD, ConstantHazard
from ..saving import load
from ..text import as_json
from . import options
from .models import parse_model
from .monitor import SAMPLE, Monitor
from .output import tell


class _Input:
    """Bytes as they arrive. A signal ends the run at the next read, when every alarm is out and
    the state is whole. A second one ends it at once."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor, self.waiting, self.signal = descriptor, False, 0

    def _stop(self, number: int, frame: Any) -> None:
        repeated, self.signal = self.signal, number
        if self.waiting or repeated:
            raise SystemExit(128 + number)

    def read(self, size: int) -> bytes:
        self.waiting = True
        try:
            if self.signal:
                raise SystemExit(128 + self.signal)
            return os.read(self.descriptor, size)
        finally:
            self.waiting = False

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        usual = {n: signal.signal(n, self._stop) for n in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)


def _resume(state: Path | None, overridden: bool) -> OnlineChangeDetector | None:
    if state is None or not state.exists():
        return None
    detector = load(state)
    if not isinstance(detector, OnlineChangeDetector):
        raise ValueError(f"{str(state)!r} holds a filter: save an OnlineChangeDetector instead")
    if overridden:
        tell("note", f"resuming {str(state)!r} with its saved settings, not the options given")
    return detector


def watch(
    file: Annotated[str, Argument(help="By default, or with -, standard input.")] = "-",
    *,
    model: options.ModelText = None,
    mean_length: options.Lambda = None,
    threshold: Annotated[
        float | None, Option(help="The probability of a change that raises an alarm.")
    ] = None,
    state: Annotated[
        Path | None, Option(dir_okay=False, help="Resume from this file if it exists; save to it.")
    ] = None,
    save_every: Annotated[float, Option(min=0, help="Seconds between saves of --state.")] = 60,
    columns: options.Columns = None,
    time: options.Time = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    header: options.Header = None,
    encoding: options.Encoding = None,
    blank_rows: options.BlankRows = None,
    skip_rows: options.SkipRows = None,
) -> None:
    """Read one step a line from a pipe, and print each alarm at once as a line of JSON."""
    from ..reading.options import Options
    from ..reading.stream import StreamReader

    options.check_target("--state", state)
    if mean_length is not None and model is None:
        raise ValueError("--lambda needs --model here, as the default detector sets its own")
    if columns and columns[1:] and model is None and not (state and state.exists()):
        raise ValueError("the default detector takes one --column: give --model multivariate")
    settings = {} if threshold is None else {"threshold": threshold}
    choice = None if model is None else parse_model(model)
    hazard = DEFAULT_HAZARD if mean_length is None else ConstantHazard(mean_length)
    layout = Options(delimiter, decimal, header, None, encoding, blank_rows, skip_rows, None)
    monitor = Monitor(_resume(state, bool(settings or choice)), choice, hazard, settings)

    def save() -> float:
        if state and monitor.detector is not None:
            monitor.detector.save(state)
        return monotonic() + save_every

    with options.standard_input(typed=True) if file == "-" else open(file, "rb") as stream:
        source, due = _Input(stream.fileno()), save()  # a path that cannot be written fails now
        with source.catching_signals():
            try:
                for batch in StreamReader(columns or (), time, layout).batches(source.read):
                    _print(monitor.feed(batch))
                    due = save() if monotonic() >= due else due
                if state is None:
                    _print(monitor.finish())
            finally:
                save()
                if state and monitor.detector is None:
                    tell("warning", f"nothing is saved, as --model needs {SAMPLE} observed steps")


def _print(records: Iterator[dict[str, Any]]) -> None:
    for record in records:
        typer.echo(as_json(record))  # which flushes
