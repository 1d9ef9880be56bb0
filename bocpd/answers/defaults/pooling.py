"""What the columns of a table say together."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...engine.models import IndependentNIG, MultivariateNIW
from ...plumbing.checks import Floats
from . import constants as tuned
from .ordinary import Ordinary
from .trials import LEVELS, default_hazard
from .views import View, placed

_MOST_PAIRED = 32  # columns whose whole covariance is filtered, at a cost of their square
_FEW_GAPS = 0.05  # the share of rows that may be left out for having a gap
_BLOCKS = 12  # into which the rows are cut, to look for pairs whose correlation changes


def is_plain(o: Ordinary) -> bool:
    """Whether its view is of levels in independent Normal noise, which can be pooled."""
    return (
        o.trial.kind == LEVELS
        and not (o.trial.phi or o.spread or o.hold > 1 or o.binned)
        and o.trial.inflation < 1.5
    )


def _shocks(learnt: Sequence[Ordinary], n: int) -> Floats:
    """With 0 in the gaps."""
    shocks = np.zeros((n, len(learnt)))
    for j, o in enumerate(learnt):
        shocks[o.segmented, j] = o.trial.shocks
    return shocks


def _changing_pairs(learnt: Sequence[Ordinary], n: int) -> Iterator[tuple[Ordinary, Ordinary]]:
    """Those whose correlation in some stretch is surely not that in the rest. None share a column.

    Fisher's `atanh r` from `m` rows has a variance of about `1 / (m - 3)`.
    """
    if (k := min(n // tuned.LASTING, _BLOCKS)) < 2:
        return
    blocks = _shocks(learnt, n)[n % k :].reshape(k, n // k, -1)
    scatters = blocks.swapaxes(1, 2) @ blocks
    sums = np.concatenate([0 * scatters[:1], scatters.cumsum(axis=0)])
    (first, end), (a, b) = np.triu_indices(k, 1), np.triu_indices(len(learnt), 1)
    inside, rows = sums[end] - sums[first], (end - first)[:, None] * (n // k)
    z = [
        np.arctanh(0.999 * s[:, a, b] / np.sqrt(s[:, a, a] * s[:, b, b] + 1e-300))
        for s in (inside, sums[-1] - inside)
    ]
    evidence = ((z[0] - z[1]) ** 2 / (1 / (rows - 3) + 1 / (n - rows - 3))).max(axis=0) / 2
    while evidence[best := evidence.argmax()] > math.log(k * len(a)) + tuned.SURE / 2:
        yield learnt[a[best]], learnt[b[best]]
        evidence[np.isin(a, [a[best], b[best]]) | np.isin(b, [a[best], b[best]])] = 0


def joint_views(learnt: Sequence[Ordinary], n: int, sensitivity: float) -> list[View]:
    """Among the many numbers of a covariance, a small shift or one new correlation is lost."""
    seen = np.bincount(np.concatenate([o.segmented for o in learnt]))
    gappy = np.mean(seen[seen > 0] < len(learnt)) > _FEW_GAPS
    views = [] if gappy else [_covariance_view(learnt, n, sensitivity)]
    if gappy or len(learnt) > 4:
        views.append(_summed_view(learnt, n, sensitivity))
    if gappy or len(learnt) > 2:
        each = sensitivity / math.comb(len(learnt), 2)
        views += (_covariance_view(pair, n, each) for pair in _changing_pairs(learnt, n))
    return views


def _tabled(learnt: Sequence[Ordinary], n: int) -> tuple[Floats, Floats, Floats, Floats]:
    """The columns side by side, with the `mu0`, `kappa0` and noise sd of each."""
    table = np.column_stack([placed(o.trial.track.y, o.segmented, n) for o in learnt])
    mu, kappa, *_ = np.transpose([[*vars(o.trial.model()).values()] for o in learnt])
    return table, mu, kappa, np.array([o.trial.noise for o in learnt])


def _summed_view(learnt: Sequence[Ordinary], n: int, sensitivity: float) -> View:
    """Shared changes, whatever the gaps. Columns that move together count as one.

    A column is worth `1 / sum r^2`, of its correlations with them all.
    """
    table, mu, kappa, noise = _tabled(learnt, n)
    shocks, seen = _shocks(learnt, n), (table == table).astype(float)
    products, sizes = shocks.T @ shocks, (shocks**2).T @ seen
    squares = products**2 / (sizes * sizes.T + 1e-300) - 1 / np.maximum(seen.T @ seen, 1)
    weights = np.full(n, 1 / max(squares.sum() / len(learnt), 1))
    # A column that shows no step by itself can have moved only a little. But `mu` is the rows'
    # own centre, so it must count for far less than they do.
    tight = np.maximum(kappa, min(len(learnt) / 4, n / 100))
    kappa = np.where([len(o.trial.cuts) for o in learnt], kappa, tight)
    worth = len(learnt) / 2  # learning every variance afresh in each segment would hide a shift
    model = IndependentNIG(mu.tolist(), kappa.tolist(), worth, (worth * noise**2).tolist())
    return View(table, model, default_hazard(n, sensitivity), {"weights": weights})


def _covariance_view(learnt: Sequence[Ordinary], n: int, sensitivity: float) -> View:
    """Shared changes and changes of correlation, from the rows that have no gaps."""
    table, mu, kappa, noise = _tabled(learnt, n)
    hazard, dim, shocks = default_hazard(n, sensitivity), len(learnt), _shocks(learnt, n)
    gaps = np.isnan(table).any(axis=1)
    table[gaps], shocks[gaps] = np.nan, 0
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
