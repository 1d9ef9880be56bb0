"""Runs every model and method on every series and seed."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from ...engine.hazard import DEFAULT_HAZARD, Hazard, check_hazard
from ...plumbing.checks import UnsuitedError, check_choice, check_integer
from ...plumbing.parallel import Failure, map_in_order
from ..comparing.entries import maker_of, model_for, named
from ..comparing.fitting import Fit
from ..regimes import REGIMES, Regime
from .datasets import Labelled
from .measures import offline_scores
from .methods import Method
from .outcome import Study, frames
from .provenance import environment

MAX_RUNS = 10**7
Series = Regime | Labelled
Measure = Callable[[Any, Hazard, Any], Mapping[str, float]]


def _with_hazard(name: str, entry: Any, hazard: Hazard | None) -> tuple[Any, Hazard]:
    """A checked entry, and the hazard that it runs under."""
    if isinstance(entry, Fit):
        return entry.model, hazard or entry.hazard
    if isinstance(entry, tuple) and len(entry) == 2:
        entry, hazard = entry
        check_hazard(hazard)
    maker_of(name, entry)
    return entry, hazard or DEFAULT_HAZARD


def _draw(name: str, generate: Callable[..., Any], n: int, seed: int) -> Series:
    if not isinstance(series := generate(n, seed=seed), Series):
        raise TypeError(
            f"regime {name!r} gave a {type(series).__name__}: return a Regime(name, data, "
            "changepoints)"
        )
    return series


def _source(name: str, entry: Any, n: int, seeds: Sequence[int]) -> Series | Callable[..., Any]:
    """A fixed series, or a generator. One that ignores its seed gives a fixed series."""
    if isinstance(entry, Series):
        return entry
    if isinstance(entry, tuple) and len(entry) == 2:
        return Labelled(name, *entry)
    if isinstance(entry, str):
        check_choice("regime", entry, REGIMES)
        return REGIMES[entry]
    if not callable(entry):
        raise TypeError(
            f"regime {name!r} is a {type(entry).__name__}: give a name, a function of n and seed, "
            "or a series with its changepoints, as (data, truth)"
        )
    first = _draw(name, entry, n, seeds[0])
    others = (_draw(name, entry, n, seed).checksum for seed in seeds[1:])
    return first if seeds[1:] and all(map(first.checksum.__eq__, others)) else entry


def _run(n: int, measure: Measure, task: tuple[Any, ...]) -> dict[str, float] | str:
    """The metrics, or the reason why the entry refuses the series."""
    regime, name, seed, source, entry, hazard = task
    # A copy, as every entry shares a fixed series, and a user's code may write to it.
    series = deepcopy(source) if seed is None else _draw(regime, source, n, seed)
    try:
        if not isinstance(entry, Method):
            entry, _ = model_for(name, entry, series.data.copy(), {})
        return {metric: float(value) for metric, value in measure(entry, hazard, series).items()}
    except UnsuitedError as error:
        return str(error)


def _seeds(seeds: int | Iterable[int], cells: int) -> list[int]:
    chosen = list(seeds) if isinstance(seeds, Iterable) else range(check_integer("seeds", seeds))
    if not 1 <= (runs := cells * len(chosen)) <= MAX_RUNS:
        raise ValueError(f"the study has {runs:,} runs: give seeds for 1 to {MAX_RUNS:,}")
    checked = [check_integer("seed", seed, 0, np.inf) for seed in chosen]
    if len(set(checked)) < len(checked):
        raise ValueError("a seed is repeated, which would narrow the intervals: give each once")
    return checked


def study(
    models: Iterable[Any] | Mapping[str, Any],
    regimes: Iterable[Any] | Mapping[str, Any] = REGIMES,
    seeds: int | Iterable[int] = 20,
    *,
    hazard: Hazard | None = None,
    n: int = 1000,
    measure: Measure = offline_scores,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Study:
    """Run each model or method on each series. For one regime and seed, all see the same one.

    Args:
        models: A list, or a mapping from names. Each is a `Method`, a result of `fit`, a model, a
            class (for its `from_data`), a function from the data to a model, or one of the last
            three with a hazard of its own, as `(model, hazard)`.
        regimes: Likewise. Each is a name in `regimes.REGIMES`, a function called as
            `f(n, seed=seed)`, or a fixed series: a `Labelled`, a `Regime` or `(data, truth)`.
        seeds: How many, or which. A fixed series is run once.
        hazard: By default a `Fit`'s own, and otherwise `ConstantHazard(250)`.
        measure: A function from a model or `Method`, the hazard and a series to numbers by name.
        workers: Threads to use, by default one for each core, or just one if there is a `Method`,
            whose code may not be safe on several.
        executor: Runs the work instead, such as Dask's `client.get_executor()`.
        progress: Show a bar, if stderr is a terminal.
    """
    if hazard is not None:
        check_hazard(hazard)
    check_integer("n", n)
    entries = {k: _with_hazard(k, entry, hazard) for k, entry in named("models", models).items()}
    given = named("regimes", regimes)
    chosen = _seeds(seeds, len(entries) * len(given))
    sources = {name: _source(name, entry, n, chosen) for name, entry in given.items()}
    if workers is None and executor is None:
        workers = 1 if any(isinstance(entry, Method) for entry, _ in entries.values()) else None

    tasks = [
        (regime, name, seed, source, *entry)
        for regime, source in sources.items()
        for name, entry in entries.items()
        for seed in ([None] if isinstance(source, Series) else chosen)
    ]
    work, label = partial(_run, n, measure), "study" if progress else None
    outcomes = map_in_order(work, tasks, workers=workers, executor=executor, progress=label)
    results, excluded = [], []
    for (regime, name, seed, *_), outcome in zip(tasks, outcomes, strict=True):
        if isinstance(outcome, Failure):
            drawn = "" if seed is None else f", with seed {seed}"
            outcome.error.add_note(f"In the study of {name!r} on {regime!r}{drawn}.")
            raise outcome.error
        if isinstance(outcome, str):
            excluded.append((regime, name, seed, outcome))
        else:
            results += [(regime, name, seed, *item) for item in outcome.items()]
    protocol = {
        "models": {
            name: _described(entry if isinstance(entry, Method) else (entry, own))
            for name, (entry, own) in entries.items()
        },
        "regimes": {name: _described(source) for name, source in sources.items()},
        "checksums": {k: s.checksum for k, s in sources.items() if isinstance(s, Series)},
        "seeds": chosen if any(map(callable, sources.values())) else [],
        "n": n,
        "measure": _described(measure),
    }
    return Study(*frames(results, excluded), protocol | environment())


def _described(thing: object) -> str:
    """Its repr, less the addresses, which differ from run to run."""
    return re.sub(r" at 0x[0-9a-f]+", "", repr(thing))
