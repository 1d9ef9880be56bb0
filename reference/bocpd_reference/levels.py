"""The posterior of a series' level at each step, mixed over weighted segments."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .mixture import Mixture
from .pair import Array, Pair, Stats
from .record import Record


def band(
    pair: Pair,
    shape: tuple[int, ...],
    steps: Sequence[Record],
    segments: tuple[Array, Array, Array],
    tail: float,
    inputs: dict[str, Any],
) -> Array:
    """For each step and column, the mean and two quantiles of

    p(level_t) = sum over segments [s, e) that hold t of P([s, e) | all) p(level_t | x_s..x_{e-1})

    `steps` start with `pair.lags` of history. `inputs` stand in for theirs of the same name.
    """
    (first, end, weight), windows = segments, list(pair.windows(steps))
    times = np.cumsum([step.elapsed for step in windows])

    def asked(stats: Stats, step: Record) -> tuple[Any, Array]:
        past = step.x[:-1] if pair.lags else np.empty(0)
        given = {name: v for name, v in step.given.items() if name != "weight"}
        return pair.level(stats, past, **given | inputs), past

    asked(pair.fresh(), windows[0])  # to fail before the work, if it will
    runs = {}
    for s in np.unique(first).tolist():
        stats, ends = None, set(end[first == s].tolist())
        for e in range(s + 1, max(ends) + 1):
            stats = pair.fold(stats, steps[e - 1 : e + pair.lags])
            if e in ends:  # with its clock wound back to time 0
                runs[s, e] = pair.advance(stats, -times[e - 1] - 1)
    ordered = [runs[key] for key in zip(first.tolist(), end.tolist(), strict=True)]
    every = {name: np.concatenate([run[name] for run in ordered]) for name in ordered[0]}

    out = []
    for t, step in enumerate(windows):
        holds = (first <= t) & (t < end)
        stats = pair.advance({name: v[holds] for name, v in every.items()}, times[t])
        (frozen, past), weights = asked(stats, step), weight[holds]
        if np.ndim(frozen.args[0] if frozen.args else 0) > 1 + len(shape):
            weights = weights[:, None] * pair.components(stats, past)
        mixtures = Mixture.marginals(frozen, weights, shape)
        out.append([[m.mean(), m.quantile(tail), m.quantile(1 - tail)] for m in mixtures])
    return np.array(out)
