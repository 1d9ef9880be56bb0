"""Places a change by what the engine did not see."""

import numpy as np

from ..checks import Floats, Indices
from ..defaults import constants as tuned
from ..defaults.fits import Pieces
from ..defaults.learner import Ordinary


def _best_kink(y: Floats, at: Floats) -> tuple[int, float]:
    """Where two lines that meet fit best, and their sum of squares."""
    t, n = (at - at.mean()) / (at[-1] - at[0]), len(y)
    r = Pieces.of(y, np.empty(0, np.int64), t).residuals
    count, st, stt, sr, str_ = (v[::-1].cumsum()[::-1] for v in (np.ones(n), t, t * t, r, t * r))
    # The hinge h = max(t - t_k, 0), less what a line explains of it.
    size = (
        stt - 2 * t * st + t * t * count - (st - t * count) ** 2 / n - (stt - t * st) ** 2 / stt[0]
    )
    gain = (str_ - t * sr) ** 2 / np.maximum(size, 1e-12 * n)
    best = 2 + int(gain[2:-2].argmax())
    return best, float(np.sum(r * r) - gain[best])


def at_kinks(values: Floats, positions: Floats, changepoints: Indices, lasting: float) -> Indices:
    """Each changepoint, moved to the kink between its neighbours if no jump is needed there.

    Lines that are free to jump place a kink poorly. `lasting` is the noise's memory, in steps.
    """
    seen, moved = np.flatnonzero(values == values), changepoints.copy()
    edges = np.searchsorted(seen, [0, *changepoints, len(values)]).tolist()
    for j in range(1, len(edges) - 1):
        steps, cut = seen[edges[j - 1] : edges[j + 1]], edges[j] - edges[j - 1]
        if (
            min(cut, len(steps) - cut) > tuned.LASTING
            and positions[steps[-1]] > positions[steps[0]]
        ):
            y, at = values[steps], positions[steps]
            apart = Pieces.of(y, np.array([cut]), at)
            sd = np.sqrt(apart.variances(apart.residuals, 0.0))
            best, joined = _best_kink(y, at)
            free = float(np.sum(apart.residuals**2))
            if sd.max() < 1.5 * sd.min() and joined - free < 3 * tuned.SURE * lasting * free / len(
                y
            ):
                edges[j] = edges[j - 1] + best
                moved[j - 1] = steps[best]
    return moved


def past_outliers(o: Ordinary, changepoints: Indices) -> Indices:
    """Each changepoint, moved back over the outliers before it that lie at the new level."""
    if o.rough or not o.aside.any():
        return changepoints
    kept, moved = np.flatnonzero(~o.aside), changepoints.copy()
    for j, first in enumerate(np.searchsorted(o.steps[kept], changepoints).tolist()):
        if 0 < first < len(kept):
            old, at, new = o.level[kept[first - 1]], kept[first], o.level[kept[first]]
            while o.aside[at - 1] and 2 * abs(o.level[at - 1] - new) < abs(new - old):
                at -= 1
                moved[j] = o.steps[at]
    return moved
