"""`bocpd watch`."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from ..answers.watching.delivery import Delivery
from ..answers.watching.state import locked, resume
from ..answers.watching.watched import Recipe
from ..reading.batches import read_batches
from .options import (
    Given,
    Lambda,
    MinSizeText,
    ModelText,
    PeriodTexts,
    check_target,
    parse_period,
    reads_a_file,
)
from .output import tell
from .pipes import Pipes


@reads_a_file
def watch(
    given: Given,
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
        several = given.options.each or any(given.options.by)
        watcher = resume(state, settings, several, partial(tell, "note"))
        options, pipes = replace(given.options, labelled=watcher.is_labelled), Pipes(file.fileno())
        run = Delivery(watcher, pipes.write, state, save_every)
        stack.enter_context(pipes.catching_signals())
        run.save()  # a path that cannot be written fails before any row is taken
        stack.callback(run.close, partial(tell, "undelivered"))
        run.deliver()
        for batch in read_batches(file, pipes.chunks(run.idle), options, watcher.habits):
            run.feed(batch)
            pipes.gather_for(len(watcher.tracks))
        if state is None:
            watcher.finish()
            run.deliver()
