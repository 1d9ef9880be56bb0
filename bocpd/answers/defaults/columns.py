"""Which columns of a table say something, and what they say together."""

from collections.abc import Sequence

import numpy as np

from ...engine.models import IndependentNIG, MultivariateNIW
from ...engine.models.scales import typical_size
from ...plumbing.checks import Floats
from .excursions import SPIKE
from .ordinary import Ordinary
from .robust import middle, rms
from .trials import LEVELS, default_hazard
from .views import View, placed

_COPY = 0.03  # a column that others give to within this share of its noise adds nothing
_MOST_PAIRED = 32  # columns whose every pair is watched, at a cost of their square


def useful_columns(table: Floats, positions: Floats) -> tuple[list[int], dict[int, str]]:
    """At least one column to keep, and why each of the others is left out."""
    left_out, kept = dict[int, str](), list[int]()
    whole = np.count_nonzero(np.isnan(table), axis=0) == 0
    basis = np.empty((table.shape[1], len(table)))
    for j, column in enumerate(table.T):
        x, at = column[seen := column == column], positions[seen]
        if not len(x):
            left_out[j] = "missing"
        elif np.count_nonzero(x != middle(x)) <= SPIKE * (len(x) > 4 * SPIKE):
            left_out[j] = "constant"
        elif len(x) > 4 * SPIKE and np.ptp(
            x - np.interp(at, at[[0, -1]], x[[0, -1]])
        ) < 1e-9 * np.ptp(x):
            left_out[j] = "a straight line"
        elif whole[j] and len(x) > 4 * (len(kept) + 1):
            z, known = (x - x.mean()) / np.ptp(x), basis[: np.count_nonzero(whole[kept])]
            noise = typical_size(np.diff(z))
            z -= known @ z @ known
            if rms(z) < max(_COPY * noise, 1e-12):
                left_out[j] = "given by other columns"
            else:
                basis[len(known)] = z / np.linalg.norm(z)
                kept.append(j)
        else:
            whole[j] = False
            kept.append(j)
    if not kept:
        kept = [min(left_out, key=lambda j: left_out[j])]
        del left_out[kept[0]]
    return kept, left_out


def is_plain(o: Ordinary) -> bool:
    """Whether its view is of levels in independent Normal noise, which can be pooled."""
    return (
        o.trial.kind == LEVELS
        and not (o.trial.phi or o.spread or o.hold > 1 or o.binned)
        and o.trial.inflation < 1.5
    )


def pooled_view(learnt: Sequence[Ordinary], n: int, sensitivity: float) -> View:
    """Changes that the columns share, and changes in their correlation.

    Where gaps are few they take their segment's level, and else each column counts on its own.
    """
    trials, dim = [o.trial for o in learnt], len(learnt)
    table = np.column_stack([placed(o.trial.track.y, o.segmented, n) for o in learnt])
    mu, kappa, *_ = np.transpose([[*vars(t.model()).values()] for t in trials])
    hazard, noise = default_hazard(n, sensitivity), np.array([t.noise for t in trials])
    gaps, empty = np.isnan(table), np.isnan(table).all(axis=1)
    if gaps[~empty].mean(axis=0).max() > 0.05:
        return View(
            table, IndependentNIG(mu.tolist(), kappa.tolist(), 1, (noise**2).tolist()), hazard
        )
    shocks = np.zeros((n, dim))
    for j, o in enumerate(learnt):
        shocks[o.segmented, j] = o.trial.shocks
        level = np.interp(np.arange(n), o.segmented, o.trial.track.y - o.trial.pieces.residuals)
        table[:, j] = np.where(gaps[:, j] & ~empty, level, table[:, j])
    # The ridge keeps a few rows of many columns from looking collinear.
    scatter = shocks.T @ shocks + np.eye(dim) * max(dim**2 / n, 1e-9 * n)
    root = noise / np.sqrt(scatter.diagonal())
    budget = max(2**14 // dim**2, 16)  # with many columns a few runs hold all the probability
    if dim > _MOST_PAIRED:  # a new correlation among many is a new spread along a principal axis
        variances, axes = np.linalg.eigh(scatter * np.outer(root / noise, root / noise))
        along = (table - mu) / noise @ (axes / np.sqrt(variances))
        return View(
            along, IndependentNIG([0.0] * dim, kappa.min(), dim / 2, dim / 2), hazard, budget=budget
        )
    # A covariance has many entries: learning them afresh in each segment would hide a shift.
    worth = max(2, dim**2 / 2)
    psi = scatter * np.outer(root, root) * worth
    model = MultivariateNIW(mu.tolist(), kappa.min(), dim - 1 + worth, psi)
    return View(table, model, hazard, budget=budget)
