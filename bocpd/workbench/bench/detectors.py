"""The defaults beside other methods, on series with known changes: speed and accuracy together."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module

import numpy as np

import bocpd

from ...plumbing.checks import Floats
from ..metrics import accuracy, detection_delay
from ..regimes import Regime, mean_shift, variance_shift
from .cases import MEAN_LENGTH
from .throughput import BenchSettings
from .timing import Spread, TimedJob, interleave

MOST_STEPS = 30_000
MARGIN, MAX_DELAY = 5, 100

Method = Callable[[Floats], list[int]]


def _detect(x: Floats) -> list[int]:
    return bocpd.detect(x).changepoints.tolist()


def _pelt(x: Floats) -> list[int]:
    """ruptures' C search for changes of mean, with a penalty of 3 ln n noise variances."""
    noise = np.median(np.abs(np.diff(x))) / 0.954  # the sd, if it is Normal
    search = import_module("ruptures").KernelCPD("linear").fit(x / noise)
    return search.predict(pen=3 * math.log(len(x)))[:-1]


def _stream(x: Floats) -> list[int]:
    update = bocpd.OnlineChangeDetector().update
    return [t for t, value in enumerate(x.tolist()) if update(value)]


def _adwin(x: Floats) -> list[int]:
    window, alarms = import_module("river.drift").ADWIN(), []
    for t, value in enumerate(x.tolist()):
        window.update(value)
        if window.drift_detected:
            alarms.append(t)
    return alarms


OFFLINE: dict[str, Method] = {"detect": _detect, "ruptures' PELT": _pelt}
ONLINE: dict[str, Method] = {"OnlineChangeDetector()": _stream, "river's ADWIN": _adwin}


@dataclass(frozen=True)
class Detection:
    """One method on one series.

    Attributes:
        rate: Observations a second of CPU time.
        found: The changes that it placed within `MARGIN` steps, or alarmed on within `MAX_DELAY`.
        false: Its other changepoints or alarms.
        delay: For a stream, the mean steps to an alarm.
    """

    series: str
    method: str
    rate: Spread
    changes: int
    found: int
    false: int
    delay: float | None


def _series(n: int, seed: int) -> dict[str, Regime]:
    return {
        f"mean moves 2 sd every {MEAN_LENGTH}": mean_shift(
            n, seed=seed, segment_length=MEAN_LENGTH
        ),
        "mean moves 1 sd every 1,000": mean_shift(n, seed=seed, segment_length=1000, size=1),
        "sd moves 3 times every 1,000": variance_shift(n, seed=seed, segment_length=1000),
    }


def _scored(method: str, points: list[int], series: Regime) -> tuple[int, int, float | None]:
    if method in ONLINE:
        paired = detection_delay(points, series.changepoints, max_delay=MAX_DELAY)
        found = len(paired.detected)
        return found, len(points) - found, paired.mean if found else None
    recall = accuracy(points, series.changepoints, margin=MARGIN, include_start=False).recall
    found = round(recall * len(series.changepoints))
    return found, len(points) - found, None


def detections(settings: BenchSettings) -> Iterator[Detection]:
    """Every method on every series. The run that is scored also pays for the imports."""
    n, methods = min(settings.steps, MOST_STEPS), OFFLINE | ONLINE
    for name, series in _series(n, settings.seed).items():
        scores = [_scored(key, method(series.data), series) for key, method in methods.items()]
        jobs = [TimedJob(partial(partial, method, series.data), n) for method in methods.values()]
        times = interleave([job.seconds for job in jobs], settings.repeats)
        for key, samples, score in zip(methods, times, scores, strict=True):
            rate = Spread.of(1 / t for t in samples)
            yield Detection(name, key, rate, len(series.changepoints), *score)
