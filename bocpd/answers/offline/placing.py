"""Places a change by what the engine did not see."""

import numpy as np
from bocpd_kernels import doubles, lib

from ...engine.models.scales import typical_size
from ...plumbing.checks import Floats, Indices
from ..defaults import constants as tuned
from ..defaults.excursions import SPIKE, runs_of
from ..defaults.fits import Pieces
from ..defaults.ordinary import Ordinary
from ..defaults.robust import middle, moves_of, read
from .intervals import onward


def _best_kink(y: Floats, at: Floats) -> tuple[int, float]:
    """Where two lines that meet fit best, and their sum of squares."""
    line, gain = Pieces.of(y, regressor=at), np.empty(1)
    best = lib.bocpd_best_kink(
        doubles(line.residuals), read(at), len(y), line.centres[0], doubles(gain)
    )
    return best, len(y) * line.misfit**2 - gain[0]


def _sudden(y: Floats, at: Floats, lines: Pieces) -> bool:
    """Whether neither line explains the move between them. Memory hides that from their misfit."""
    cut = lines.counts[0]
    left = np.abs(y[cut] - y[cut - 1] - lines.slopes * (at[cut] - at[cut - 1])).min()
    return bool(left > (tuned.FAR - 1) * typical_size(moves_of(lines.residuals)))


def at_kinks(values: Floats, positions: Floats, changepoints: Indices, lasting: float) -> Indices:
    """Each changepoint, moved to the kink between its neighbours if no jump is needed there.

    Lines that are free to jump place a kink poorly. `lasting` is the noise's memory, in steps,
    or 0 for the turns of a path, which move only where the lines then fit better.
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
            best, joined = _best_kink(y, at)
            apart = Pieces.of(y, np.array([cut]), at)
            sd = np.sqrt(np.add.reduceat(apart.residuals**2, [0, cut]) / (apart.counts + 2))
            free = len(y) * apart.misfit**2
            allowed = 3 * tuned.SURE * lasting * free / len(y)
            meet = joined - free < allowed and (not lasting or sd.max() < 1.5 * sd.min())
            if meet and not (lasting and _sudden(y, at, apart)):
                edges[j] = edges[j - 1] + best
                moved[j - 1] = steps[best]
    return moved


def once_each(values: Floats, changepoints: Indices, probability: Floats) -> Indices:
    """Less those that only cut off a spike at the edge of a step. The surest there stands."""
    if len(changepoints) < 2 or moves_of(changepoints).min() > SPIKE:
        return changepoints
    kept, bounds = np.ones(len(changepoints), bool), [0, *changepoints.tolist(), len(values)]
    for first, last in zip(*runs_of(moves_of(changepoints) <= SPIKE), strict=True):
        old, new = (values[bounds[j] : bounds[j + 1]] for j in (first, last + 1))
        old, new = old[old == old], new[new == new]
        if min(len(old), len(new)) > SPIKE and abs(new.mean() - old.mean()) > old.std() + new.std():
            kept[first : last + 1] = False
            kept[first + probability[changepoints[first : last + 1]].argmax()] = True
    return changepoints[kept]


def at_steps(o: Ordinary, changepoints: Indices) -> Indices:
    """Each changepoint, moved to a plain step nearby that ranks or outliers hid from the engine."""
    changepoints = onward(changepoints, o.steps)  # a change shows with a fresh reading
    if o.wanders or not (o.rough or o.aside.any()):
        return changepoints
    moved, reach = changepoints.copy(), 2 * tuned.LASTING
    edges = [0, *np.searchsorted(o.steps, changepoints).tolist(), len(o.steps)]
    for j in range(len(changepoints)):
        before, at, after = edges[j : j + 3]
        first, end = max(at - reach, before + 1), min(at + reach, after - 1)
        if first < at < end and (o.rough or o.aside[first:end].any()):
            y = o.level[first:end]
            old, new = middle(y[: at - first]), middle(y[at - first :])
            if abs(new - old) > tuned.FAR * typical_size(np.diff(y)) / 2:
                # What each value gains by the old level; a spike past either gains no more.
                gain = ((old + new) / 2 - y) / (new - old)
                total = np.r_[0, gain.clip(-0.5, 0.5).cumsum()]
                if total[(best := int(total[:-1].argmax()))] > total[at - first] + 0.25:
                    edges[j + 1] = first + best
                    moved[j] = o.steps[first + best]
    return moved
