"""A slow swell under quick noise: the rival of a segmentation with many small steps."""

import math
from functools import lru_cache, reduce

import numpy as np

from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .fits import Pieces
from .robust import fast_size, moves_of

_BANDS, _MEMORIES = np.linspace(0, 1, 48), np.linspace(0, 1, 10)[:, None]
_MORE_STEPS, _MOST_GAIN = 3, 50  # in nats, by a step that is not plain
_LONGEST = 2**18  # of a transform: a longer series takes the mean of several
_SHARES = np.geomspace(1e-4, 100, 20)[:, None, None]


class _Whittle:
    """Whittle's likelihood of AR(1) noise plus white noise in `n` values, over bands of the
    periodogram, on a grid of the first one's memory and share."""

    def __init__(self, n: int) -> None:
        self.size = n
        edges = np.append(((n // 2) ** _BANDS).astype(np.int64) - 1, n // 2)
        widths = moves_of(edges)
        self.firsts, widths = edges[:-1][widths > 0], widths[widths > 0]
        cosine = np.cos(2 * np.pi * (self.firsts + (widths + 1) / 2) / n)
        phi = 1 - 0.3 * (min(8 / n, 0.1) / 0.3) ** _MEMORIES
        shapes = 1 + _SHARES * (1 / (1 + phi * phi - 2 * phi * cosine))
        self.inverse = 1 / shapes.reshape(-1, len(widths))
        self.logs = -np.einsum("ij,j", np.log(self.inverse), widths / (n // 2))

    def _bands(self, r: Floats) -> Floats:
        return np.add.reduceat(np.fft.rfft(r, self.size)[1:].view(float) ** 2, 2 * self.firsts)

    def __call__(self, r: Floats) -> tuple[float, float]:
        """The log evidence at the best point, and the memory there in steps."""
        n = len(r)
        bands = reduce(
            np.add, (self._bands(r[at : at + self.size]) for at in range(0, n, self.size))
        )
        bands /= n * (self.size // 2)
        white = np.einsum("ij,j", self.inverse, bands)
        cost = np.log(white + 1e-300) + self.logs
        best = cost.argmin()
        evidence = -n / 2 * (cost[best] + math.log(2 * math.pi) + 1) - 1.5 * math.log(n)
        return float(evidence), float(white[best] / self.inverse[best, 0] / (bands.sum() + 1e-300))


_whittle = lru_cache(32)(_Whittle)


def fit_swell(
    y: Floats, cuts: Indices, candidates: Indices, rival: float
) -> tuple[Indices, float, float]:
    """These cuts and the `candidates` that it needs; its log evidence; and its memory in steps.

    It gives up if the log evidence of its `rival` is out of reach.
    """
    price = math.log(len(y)) + tuned.SURE / 2
    whittle = _whittle(fast_size(min(len(y), _LONGEST)))
    evidence, lasting = whittle(r := Pieces.of(y, cuts).residuals)
    for left in range(_MORE_STEPS, 0, -1):
        if evidence - price * len(cuts) + left * _MOST_GAIN < rival:
            break
        taken = set(cuts.tolist())
        if not len(candidates := candidates[[c not in taken for c in candidates.tolist()]]):
            break
        edges, at = np.concatenate([[0], cuts, [len(y)]]), np.searchsorted(cuts, candidates)
        before, after = candidates - edges[at], edges[at + 1] - candidates
        gain = r.cumsum()[candidates - 1] ** 2 * (1 / before + 1 / after)
        more = np.sort(np.append(cuts, candidates[gain.argmax()]))
        fit = whittle(r := Pieces.of(y, more).residuals)
        if fit[0] < evidence + price:
            break
        cuts, (evidence, lasting) = more, fit
    return cuts, evidence - price * len(cuts), lasting
