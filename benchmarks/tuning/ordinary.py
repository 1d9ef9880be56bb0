"""Made-up series of ordinary kinds, with and without a change, and whether the defaults agree."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import lfilter

STEPS = 900
LEARNING = 400
"""Steps in which the stream's alarms are not judged."""
T = np.arange(STEPS)


class Kind(NamedTuple):
    """`draw(rng, on)` gives the values, where `on` is 1 from the change on and 0 before it."""

    draw: Callable[[Generator, NDArray], NDArray]
    margin: int = 10
    lasts: int = STEPS
    """After this many steps the change is undone, which is a second change."""
    streams: bool = True
    """False where a stream cannot know the answer in time."""
    turns: bool = False
    """Whether a wandering series' turns count as changes."""


def _noise(rng: Generator, phi: float = 0.0) -> NDArray:
    """Stationary AR(1), of variance 1."""
    shocks = rng.standard_normal(STEPS)
    shocks[1:] *= np.sqrt(1 - phi**2)
    return lfilter([1], [1, -phi], shocks)


def _cycle(rng: Generator, shortest: float, longest: float) -> NDArray:
    """Three harmonics, within -1 and 1, of a period that is no whole number."""
    angle = 2 * np.pi * T / rng.uniform(shortest, longest)
    return sum(np.cos(k * angle + rng.uniform(0, 2 * np.pi)) / k for k in (1, 2, 3)) * 6 / 11


def _bursts(rng: Generator, apart: int, shortest: int, longest: int) -> NDArray:
    """1 during each burst. They start at random, `apart` steps from each other on average."""
    inside = np.zeros(STEPS)
    for start in rng.integers(STEPS, size=STEPS // apart):
        inside[start : start + rng.integers(shortest, longest + 1)] = 1
    return inside


def _held(rng: Generator, values: NDArray) -> NDArray:
    return values[T - T % rng.integers(3, 9)]


def _teeth(rng: Generator) -> NDArray:
    """A steady climb that falls back to 0 at uneven times."""
    resets = np.append(0, rng.integers(25, 50, STEPS // 25).cumsum())
    return (T - resets[resets.searchsorted(T, "right") - 1]) / 2


def _peaks(rng: Generator) -> NDArray:
    """A cycle whose turns differ in height."""
    return rng.normal(20, 3, STEPS)[T // 30] * np.sin(np.pi * T / 30) ** 2


KINDS = {
    "small step": Kind(lambda r, on: _noise(r) + 0.6 * on, 40),
    "wider noise": Kind(lambda r, on: _noise(r) * (1 + 0.7 * on), 30),
    "heavy tails": Kind(lambda r, on: r.standard_t(2.5, STEPS) + 1.3 * on, 20),
    "skewed": Kind(lambda r, on: r.lognormal(0.9 * on, 0.9), 20),
    "counts": Kind(lambda r, on: r.poisson(2 + 1.5 * on), 20),
    "clumped counts": Kind(lambda r, on: r.poisson(r.gamma(2, 4 + 12 * on)), 20),
    "short memory": Kind(lambda r, on: _noise(r, 0.6) + 1.7 * on, 20),
    "long memory": Kind(lambda r, on: _noise(r, 0.92) + 3 * on),
    "random walk": Kind(lambda r, on: _noise(r).cumsum() + 7 * on),
    "short cycle": Kind(lambda r, on: 8 * _cycle(r, 7, 30) + _noise(r) + 1.5 * on, 15),
    "long cycle": Kind(lambda r, on: 6 * _cycle(r, 50, 80) + _noise(r) + 1.5 * on, 15),
    "cycle of counts": Kind(lambda r, on: r.poisson((40 + 30 * _cycle(r, 12, 40)) * (1 + on / 2))),
    "spikes": Kind(
        lambda r, on: _noise(r) + r.uniform(8, 40, STEPS) * _bursts(r, 40, 1, 1) + 2 * on
    ),
    "more spikes": Kind(lambda r, on: _noise(r) + 25 * (r.random(STEPS) < 0.02 + 0.25 * on), 40),
    "bursts": Kind(lambda r, on: _noise(r) + 9 * _bursts(r, 70, 3, 8) - 3 * on),
    "ramp": Kind(lambda r, on: r.uniform(0.005, 0.05) * T + _noise(r) + 2 * on),
    "growth": Kind(lambda r, on: np.exp(T / 200 + 0.04 * _noise(r) + 0.25 * on)),
    "few turns": Kind(lambda r, on: 4 * _cycle(r, 130, 200) + _noise(r) + 2 * on, streams=False),
    "outage": Kind(lambda r, on: _noise(r) - 6 * on, 3, lasts=20),
    "hopping": Kind(
        lambda r, on: 8 * ((r.random(STEPS) < 0.15).cumsum() % 2) + _noise(r) + 12 * on
    ),
    "bend": Kind(
        lambda r, on: (1 + 0.2 * _noise(r, 0.8) - on).cumsum(), 25, streams=False, turns=True
    ),
    "swell": Kind(lambda r, on: _noise(r, 0.97) + 0.25 * _noise(r) + 6 * on),
    "held readings": Kind(lambda r, on: _held(r, _noise(r) + 4 * on), 15),
    "interpolated": Kind(lambda r, on: np.interp(T, T[::5], (_noise(r) + 5 * on)[::5]), 15),
    "rounded gauge": Kind(lambda r, on: np.round(1.5 * _noise(r, 0.995) + 6 * on)),
    "two modes": Kind(lambda r, on: _noise(r) + 20 * (r.random(STEPS) < 0.3) + 4 * on),
    "large shocks": Kind(lambda r, on: lfilter([1], [1, -0.7], r.standard_t(4, STEPS)) + 9 * on),
    "noisy walk": Kind(lambda r, on: 0.3 * _noise(r).cumsum() + _noise(r) + 8 * on),
    "curve": Kind(lambda r, on: 40 * np.exp(-T / r.uniform(200, 500)) + _noise(r) + 5 * on),
    "sawtooth": Kind(lambda r, on: _teeth(r) + 0.2 * _noise(r) + 40 * on),
    "uneven peaks": Kind(lambda r, on: _peaks(r) + _noise(r) + 6 * on),
    "clock change": Kind(lambda r, on: 6 * np.sin((T - 5 * on) / 4) + _noise(r), 15),
    "new period": Kind(lambda r, on: 4 * np.sin(np.cumsum(0.25 + 0.12 * on)) + _noise(r), 20),
    "shared by columns": Kind(
        lambda r, on: r.standard_normal((STEPS, 6)) + 0.35 * on[:, None], 30, streams=False
    ),
    "new memory": Kind(lambda r, on: np.where(on, _noise(r, 0.8), _noise(r)), 30, streams=False),
}


WAYS = "detect", "stream"


def find(way: str, x: NDArray, turns: bool) -> list[int]:
    """The steps at which the defaults place a change."""
    import bocpd  # afresh, as a number in it may have been moved

    if way == "stream":
        alarms = bocpd.OnlineChangeDetector().batch_update(x)
        return [alarm.index for alarm in alarms if alarm.detected_at >= LEARNING]
    changes = bocpd.detect(x).changes
    return list(changes["index"][(changes["kind"] != "turn") | turns])


def draw(name: str, seed: int, changed: bool) -> tuple[NDArray, list[int]]:
    """A series of that kind, and its changes."""
    kind, rng = KINDS[name], np.random.default_rng([seed, changed, *name.encode()])
    at = int(rng.integers(LEARNING + 100, STEPS - 150))
    on = changed * (at <= T) * (at + kind.lasts > T)
    return kind.draw(rng, on).astype(float), (1 + np.flatnonzero(np.diff(on))).tolist()


def is_right(found: list[int], truth: list[int], margin: int) -> bool:
    """Each change is found once, and nothing else is."""
    return len(found) == len(truth) and all(
        abs(a - b) <= margin for a, b in zip(found, truth, strict=True)
    )


def answers(kinds: Sequence[str], seeds: int) -> pd.Series:
    """1 for each right answer and 0 for each wrong one, by way, kind, changed and seed."""
    right = {}
    for name, changed, seed in product(kinds, (False, True), range(seeds)):
        kind, (x, truth) = KINDS[name], draw(name, seed, changed)
        for way in WAYS if kind.streams else WAYS[:1]:
            right[way, name, changed, seed] = is_right(find(way, x, kind.turns), truth, kind.margin)
    return pd.Series(right, dtype=int).rename_axis(["way", "kind", "changed", "seed"])
