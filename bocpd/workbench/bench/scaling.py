"""Costs at scale: long streams, `detect`, several cores, and the import. Times are wall times."""

import copy
import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import bocpd

from . import cases
from .cases import CASES, Call
from .machine import peak_bytes
from .throughput import BenchSettings
from .timing import Spread, TimedJob, interleave

LONGER = 100  # the long stream, as a multiple of `BenchSettings.steps`
_GAUSSIAN = CASES["gaussian"]
_REGIMES = {"table": "changing", "stationary": "stationary"}


@dataclass(frozen=True)
class Cost:
    """A figure."""

    what: str
    value: Spread
    unit: str


def _in_a_fresh_process(work: Callable[..., Any], *arguments: Any) -> Any:
    # A fork server's children start with a low peak; spawned ones inherit their parent's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result()


def _times(settings: BenchSettings, *jobs: TimedJob) -> list[list[float]]:
    samplers = [partial(job.seconds, time.perf_counter) for job in jobs]
    # The first round pays for imports.
    return [samples[1:] for samples in interleave(samplers, settings.repeats + 1)]


def _ratio(settings: BenchSettings, above: Call, below: Call, calls: int = 1) -> Spread:
    jobs = TimedJob(lambda: above, calls=calls), TimedJob(lambda: below, calls=calls)
    return Spread.of_ratios(*_times(settings, *jobs))


def _ageing(regime: str, settings: BenchSettings) -> tuple[Spread, float]:
    """The last piece of a long stream, on its filter and on a fresh one; and the memory gained."""
    old, peaks = _GAUSSIAN.filter(), []
    pieces = (_GAUSSIAN.series(settings.steps, regime, settings.seed + k) for k in range(LONGER))
    last = next(pieces).data
    for piece in pieces:
        old.batch_update(piece.data)
        peaks.append(peak_bytes() / 1e6)
    late = TimedJob(lambda: partial(copy.copy(old).batch_update, last))
    early = TimedJob(partial(cases.batch, _GAUSSIAN, last))
    return Spread.of_ratios(*_times(settings, late, early)), peaks[-1] - peaks[0]


def long_streams(settings: BenchSettings) -> Iterator[Cost]:
    """Time a step, and memory, as a stream grows."""
    span = f"{LONGER * settings.steps:,} steps against {settings.steps:,}"
    for regime, word in _REGIMES.items():
        slowdown, growth = _in_a_fresh_process(_ageing, regime, settings)
        yield Cost(f"time a step at {span}, {word}", slowdown, "x")
        yield Cost(f"memory gained at {span}, {word}", Spread.of([growth]), " MB")


def _detect_peak(n: int, seed: int) -> float:
    cases.detect(_GAUSSIAN, _GAUSSIAN.series(n, seed=seed).data)()
    return peak_bytes() / 1e6


def given_model(settings: BenchSettings) -> Iterator[Cost]:
    """`detect` against one pass of the filter over a stationary stream, and its peak memory."""
    data = {r: _GAUSSIAN.series(settings.steps, r, settings.seed).data for r in _REGIMES}
    one_pass = TimedJob(partial(cases.batch, _GAUSSIAN, data["stationary"]))
    for regime, word in _REGIMES.items():
        times = _times(settings, TimedJob(partial(cases.detect, _GAUSSIAN, data[regime])), one_pass)
        what = f"detect with a model, {word}, against a stationary batch_update"
        yield Cost(what, Spread.of_ratios(*times), "x")
    n = LONGER * settings.steps
    peak = Spread.of([_in_a_fresh_process(_detect_peak, n, settings.seed)])
    yield Cost(f"peak memory of detect with a model, {n:,} points", peak, " MB")


def nothing_given(settings: BenchSettings) -> Iterator[Cost]:
    """What choosing the model and the hazard adds to `detect`."""
    for n, calls in (500, 10), (settings.steps, 1):
        data = _GAUSSIAN.series(n, seed=settings.seed).data
        ratio = _ratio(settings, partial(bocpd.detect, data), cases.detect(_GAUSSIAN, data), calls)
        yield Cost(f"detect with nothing given against a model, {n:,} points", ratio, "x")


def two_cores(settings: BenchSettings) -> Iterator[Cost]:
    """The speed-up of `detect_many` from a second worker."""
    n, count = settings.steps // 5, 16
    series = [_GAUSSIAN.series(n, seed=settings.seed + k).data for k in range(count)]
    given = _GAUSSIAN.filter()
    work = partial(bocpd.detect_many, series, model=given.model, hazard=given.hazard)
    ratio = _ratio(settings, partial(work, workers=1), partial(work, workers=2))
    what = f"detect_many on 2 cores against 1, {count} series of {n:,}"
    yield Cost(what, ratio, "x")


def import_time(settings: BenchSettings) -> Iterator[Cost]:
    """What `import bocpd` adds to `import numpy`."""

    def seconds() -> float:
        code = "import numpy, time; t = time.time(); import bocpd; print(time.time() - t)"
        return float(subprocess.check_output([sys.executable, "-c", code]))

    extra = Spread.of(1000 * seconds() for _ in range(settings.repeats))
    yield Cost("import bocpd after import numpy", extra, " ms")


STUDIES = {
    "long streams": long_streams,
    "detect with a model": given_model,
    "detect with nothing given": nothing_given,
    "two cores": two_cores,
    "import time": import_time,
}
