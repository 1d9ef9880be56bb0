"""Calls that are given no model: the default detector, each path of `detect`, and `track`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

import bocpd

from . import cases

STEPS = 400
_T = np.arange(STEPS)
_ON = _T >= 280

Call = Callable[[], object]
Draw = Callable[[np.random.Generator], Any]

SERIES: dict[str, Draw] = {
    "levels": lambda r: r.normal(2 * _ON),
    "trend": lambda r: r.normal(0.05 * _T + 3 * _ON),
    "cycle": lambda r: r.normal(5 * np.sin(2 * np.pi * _T / 24) + 2 * _ON),
    "memory": lambda r: np.convolve(r.normal(size=STEPS), 0.7**_T)[:STEPS] + 5 * _ON,
    "walk": lambda r: r.normal(size=STEPS).cumsum() + 12 * _ON,
    "skewed": lambda r: r.lognormal(_ON, 0.8),
    "two_modes": lambda r: r.normal(8 * (r.random(STEPS) < 0.3) + 3 * _ON),
    "counts": lambda r: r.poisson(2 + 3 * _ON),
    "columns": lambda r: r.normal(2 * _ON, size=(2, STEPS)).T,
}


def detect(draw: Draw) -> Call:
    data = draw(np.random.default_rng(0))
    return lambda: bocpd.detect(data).changes


def detect_with(kind: str) -> Call:
    rng = np.random.default_rng(0)
    sizes, kept = rng.integers(10, 30, STEPS), rng.random(STEPS) < 0.9
    data, given = {
        "trials": (rng.binomial(sizes, 0.2 + 0.2 * _ON), sizes),
        "times": (SERIES["cycle"](rng)[kept], np.datetime64("2020-01-01T00") + _T[kept]),
    }[kind]
    return lambda: bocpd.detect(data, **{kind: given}).changes


def detector_batch(draw: Draw) -> Call:
    data = draw(np.random.default_rng(0))
    return lambda: bocpd.OnlineChangeDetector().batch_update(data)


def detector_update(draw: Draw) -> Call:
    data = draw(np.random.default_rng(0)).tolist()
    return lambda: cases.each(bocpd.OnlineChangeDetector().update, data)


def track(benchmarks: int, noise: float, runner: float) -> Call:
    """Forty commits, of which one slows a third of the benchmarks."""
    rng, slowed = np.random.default_rng(0), np.outer(_T[:40] >= 28, _T[:benchmarks] % 3 == 0)
    logs = rng.normal(0.05 * slowed, noise) + rng.normal(0, runner, (40, 1))
    history = import_module("pandas").DataFrame(np.exp(logs))
    return lambda: bocpd.track(history).changes
