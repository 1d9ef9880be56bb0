"""`bocpd watch`."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from copy import deepcopy
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from time import monotonic
from typing import Annotated, BinaryIO

from typer import Option

from ..reading.cells import Column, column_kind
from ..reading.options import Options
from ..reading.series import read_steps
from ..reading.source import MAGIC
from ..reading.steps import Steps
from ..reading.stream import StreamReader
from ..reading.times import time_order
from .monitor import Monitor, locked
from .options import (
    Lambda,
    MinSizeText,
    ModelText,
    PeriodTexts,
    Reading,
    check_target,
    parse_period,
    reads_a_file,
)
from .output import tell
from .pipes import CHUNK, Pipes
from .watched import Recipe

_AFTER_ALARM = 1.0  # the least seconds between saves that note alarms as delivered


class _Run:
    """Delivers alarms, and saves. An alarm leaves the state only once it is written."""

    def __init__(self, monitor: Monitor, pipes: Pipes, state: Path | None, every: float) -> None:
        self.monitor, self.pipes, self.state, self.every = monitor, pipes, state, every
        self.saved_at, self.rest = monotonic(), 0.0
        self.due: float | None = None  # None while the file is up to date
        self.secured = False  # whether the file holds every alarm of the outbox

    def save(self) -> None:
        if self.state:
            start = monotonic()
            self.monitor.save(self.state)
            self.saved_at, self.due, self.secured = monotonic(), None, True
            self.rest = max(_AFTER_ALARM, 50 * (self.saved_at - start))  # 2% of the time

    def _save_within(self, seconds: float) -> None:
        due = self.saved_at + seconds
        self.due = due if self.due is None else min(self.due, due)

    def idle(self) -> float | None:
        """Save if that is due. Return the seconds until it is."""
        if self.due is not None and monotonic() >= self.due:
            self.save()
        return min(max(self.due - monotonic(), 0), 3600) if self.state and self.due else None

    def feed(self, batch: list[Steps]) -> None:
        self.secured = False
        self._save_within(self.every)
        try:
            self.monitor.feed(batch)
        finally:
            self.deliver()
        self.pipes.size = max(CHUNK, 1024 * len(self.monitor.tracks))  # a call has a fixed cost

    def deliver(self) -> None:
        outbox = self.monitor.outbox
        while outbox:
            self.pipes.write(outbox[0], self._secure)
            outbox.popleft()
            self._save_within(self.rest)

    def _secure(self) -> None:
        if not self.secured:
            with suppress(OSError):  # the output may still take them, and the next save will tell
                self.save()

    def close(self) -> None:
        """Save. If alarms can be neither written nor saved, standard error is all that is left."""
        try:
            self.save()
        except OSError:
            for line in self.monitor.outbox:
                tell("undelivered", line)
            raise

    def batches(self, file: BinaryIO, options: Options) -> Iterator[list[Steps]]:
        """A file that is not plain text in the order of time is read whole, as `detect` would."""
        source, habits = file.fileno(), self.monitor.habits
        start = file.tell() if stat.S_ISREG(os.fstat(source).st_mode) else None
        batches = StreamReader(options, habits).batches(self.pipes.chunks(self.idle))
        if start is None:
            if options.skip_footer:
                raise ValueError("a pipe has no known end: leave out --skip-footer")
            yield from batches
            return
        if not (options.skip_footer or MAGIC.match(os.pread(source, 512, start))):
            known = deepcopy(habits)
            first = next(batches, [])
            if all(_is_sorted(steps, options) for steps in first):
                yield from chain([first], batches)
                return
            habits = self.monitor.habits = known
        os.lseek(source, start, os.SEEK_SET)
        yield read_steps(file, options, habits)


def _is_sorted(steps: Steps, options: Options) -> bool:
    if (labels := steps.labels) is None:
        return True
    kind = column_kind(labels[:1]) if steps.times is None else "number"
    label = Column(1, steps.time_name or "", kind, labels, steps.lines)
    order = time_order(label, steps.times, [slice(None)], options)
    return bool((order[1:] > order[:-1]).all())


def _monitor(state: Path | None, settings: Recipe, options: Options) -> Monitor:
    several = options.each or any(options.by)
    if state is None or not state.exists():
        monitor = Monitor(settings)
    else:
        monitor = Monitor.load(state)
        given = {name: value for name, value in asdict(settings).items() if value is not None}
        other = several == (None in monitor.tracks)
        if not any(track.begun for track in monitor.tracks.values()) and (other or monitor.own):
            monitor = Monitor(replace(monitor.settings, **given))  # as after a mistaken command
        elif other:
            was = "without" if several else "with"
            remedy = "give the same again, or another --state"
            raise ValueError(f"{str(state)!r} was saved {was} --by or --each: {remedy}")
        if replace(monitor.settings, **given) != monitor.settings:
            tell("note", f"resuming {str(state)!r} with its saved settings, not the options given")
    if not several:
        monitor.track(None)
    return monitor


@reads_a_file
def watch(
    given: Reading,
    *,
    model: ModelText = None,
    mean_length: Lambda = None,
    threshold: Annotated[
        float | None, Option(help="The probability of a change that raises an alarm.")
    ] = None,
    period: PeriodTexts = None,
    min_size: MinSizeText = None,
    state: Annotated[
        Path | None, Option(dir_okay=False, help="Resume from this file if it exists; save to it.")
    ] = None,
    save_every: Annotated[float, Option(min=0, help="Seconds between saves of --state.")] = 60,
) -> None:
    """Read one step a line from a pipe, and print each alarm at once as a line of JSON."""
    check_target("--state", state)
    if mean_length is not None and model is None:
        raise ValueError("--lambda needs --model here, as the default detector sets its own")
    settings = Recipe(model, mean_length, threshold, parse_period(period, model), min_size)
    settings.detector()  # a bad setting fails now
    with ExitStack() as stack:
        source = given.source(typed=True)
        file = stack.enter_context(open(source, "rb")) if isinstance(source, str) else source
        if state:
            stack.enter_context(locked(state))
        monitor, pipes = _monitor(state, settings, given.options), Pipes(file.fileno())
        choice = monitor.settings.choice
        labelled = choice.is_labelled if choice else monitor.has_labels
        run = _Run(monitor, pipes, state, save_every)
        stack.enter_context(pipes.catching_signals())
        run.save()  # a path that cannot be written fails before any row is taken
        stack.callback(run.close)
        run.deliver()
        for batch in run.batches(file, replace(given.options, labelled=labelled)):
            run.feed(batch)
        if state is None:
            monitor.finish()
            run.deliver()
