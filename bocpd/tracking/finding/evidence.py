"""The log Bayes factor for a change at each cell of a window, whatever the noise's shape.

Two tests are averaged. One compares the Normal scores of the ranks, and sees faint steps. The
other counts the values above a line between the levels, and sees clean steps within a few commits.
"""

import math
from dataclasses import dataclass

import numpy as np
from bocpd_kernels import doubles, lib

from ...answers.defaults import constants as tuned
from ...answers.defaults.excursions import Flags
from ...plumbing.checks import Floats, Indices
from .constants import PLAIN, SHIFT
from .noise import Noise
from .panel import Panel, Spans

_SHARES = (0.25, 0.5, 200.0), (0.2, 0.5, 10.0), (0.05, 1.0, 1.0)
"""Weights and Beta shapes for the share of a segment's values that cross a line: none, spikes, or
any. Each stands for its mirror image too."""
_LINES = 0.15, 0.5, 0.85
"""A line lies halfway between these quantiles of the two sides, so that each mode gets one."""
_BORROWED = 5 * tuned.LASTING  # values at most, as noise changes over the years
_NEVER = -1e9
_DECISIVE = 15.0  # nats, to which a second test can add nothing that matters


def _log_gamma(x: Floats) -> Floats:
    """Stirling's series at `x + 2`, within 1e-4."""
    z = x + 2
    return (z - 0.5) * np.log(z) - z + 1 / (12 * z) - np.log(x * (x + 1) / math.sqrt(2 * math.pi))


def _log_shares(above: Floats, n: Floats) -> Floats:
    """The log probability of one order of `n` values, of which so many lie `above`."""
    k = np.array([above.clip(0, n), (n - above).clip(0, n)])
    terms = np.concatenate(
        [
            _log_gamma(a + k)
            + _log_gamma(b + k[::-1])
            - _log_gamma(a + b + n)
            + (math.log(weight) + math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b))
            for weight, a, b in _SHARES
        ]
    )
    top = terms.max(axis=0)
    return top + np.log(np.exp(np.maximum(terms - top, -50)).sum(axis=0))


def by_ranks(panel: Panel, spans: Spans, weights: Floats, lasting: Floats) -> Floats:
    """With `g = n1 n2 / n SHIFT^2`, the factor is `(1 + g)^-1/2 (1 - R^2 g / (1 + g))^-(n-1)/2`."""
    cells, shift = spans.cells, spans.spread(spans.offsets - spans.first)
    shares = (cells + spans.spread(0.5 - spans.first)) / spans.spread(spans.counts)
    ordered, scores = np.empty(len(cells)), np.empty(len(cells))
    lib.bocpd_normal_quantiles(doubles(shares), len(cells), doubles(ordered))
    scores[panel.ascending(spans) + shift] = ordered
    w = weights.take(cells)
    total = spans.sums(w)
    scores -= spans.spread(spans.sums(w * scores) / total)
    weighted = w * scores
    left = spans.before(w)
    harmonic = np.maximum(left * (1 - left / spans.spread(total)), 1e-9)
    power = spans.spread(spans.sums(weighted * scores) + 1e-9)
    # Memory cannot make a side worth less than one value.
    memory = np.minimum(spans.spread(lasting), np.maximum(2 * harmonic, 1))
    g = harmonic / memory * SHIFT**2
    explained = spans.before(weighted) ** 2 / (harmonic * power) * g / (1 + g)
    freedom = spans.spread(np.maximum(total - 1, 0)) / memory
    curve = -0.5 * (np.log(1 + g) + freedom * np.log(1 - np.minimum(explained, 1 - 1e-9)))
    curve[spans.offsets] = _NEVER
    return curve


@dataclass(frozen=True)
class Weighed:
    """The evidence around some cuts, each in its own window.

    Attributes:
        curve: The log Bayes factor at each cell of the windows.
        jumps: The step in level at each cut.
        plain: Whether that is far beyond the noise.
    """

    windows: Spans
    curve: Floats
    jumps: Floats
    plain: Flags


def _by_counts(
    sides: list[Spans], values: list[Floats], weights: list[Floats], memory: Floats, more: Floats
) -> Floats:
    """From each side's ascending values and their weights, and `more` values above and in all."""
    sizes, lines = np.array([*map(Spans.sums, sides, weights)]) + more[1], []
    for share in _LINES:
        line = (sides[0].quantile(values[0], share) + sides[1].quantile(values[1], share)) / 2
        k = [
            s.sums(w * (v > s.spread(line))) for s, v, w in zip(sides, values, weights, strict=True)
        ]
        lines.append([*(k + more[0]), (k + more[0]).sum(axis=0)])
    marginals = _log_shares(np.array(lines) / memory, np.array([*sizes, sum(sizes)]) / memory)
    return np.logaddexp.reduce([1, 1, -1] @ marginals) - math.log(len(_LINES))


def weigh(panel: Panel, noise: Noise, weights: Floats, cuts: Indices, windows: Spans) -> Weighed:
    """A change at each cut, or elsewhere in its window, against none there."""
    owners, sides = panel.owners[cuts], [Spans(windows.first, cuts), Spans(cuts, windows.end)]
    ascending = [panel.ascending(side) for side in sides]
    values, ws = ([*map(v.take, ascending)] for v in (panel.y, weights))
    old, new = map(Spans.midmeans, sides, values)
    left, right = map(Spans.sums, sides, ws)
    # Two lasting sides show their own noise, which may be less than the whole series'.
    ranges = [s.quantile(v, 0.92) - s.quantile(v, 0.08) for s, v in zip(sides, values, strict=True)]
    nearby = np.where(np.minimum(left, right) >= tuned.LASTING, np.maximum(*ranges) / 2.8, np.inf)
    plain = np.abs(new - old) > PLAIN * np.minimum(
        noise.width[owners], np.maximum(nearby, noise.sd[owners] / 3)
    )
    # A step that the series' own bursts reach must outlast them.
    familiar = np.abs(np.abs(new - old) - noise.height[owners]) < noise.height[owners] / 2
    plain &= ~familiar
    lasting = np.maximum(noise.memory[owners], familiar * noise.burst[owners])
    memory = np.where(plain, 1, np.minimum(lasting, np.maximum(np.minimum(left, right), 1)))

    # The line was drawn to fit, so the count is believed only as far as Normal noise would be.
    harmonic, freedom = left * right / (left + right) / memory, panel.series.counts[owners] - 1
    step = np.abs(new - old) / np.minimum(noise.sd[owners], np.where(plain, nearby + 1e-12, np.inf))
    normal = freedom / 2 * np.log1p(step**2 * harmonic / freedom)
    normal -= 0.5 + 0.5 * np.log1p(harmonic * np.maximum(step, SHIFT) ** 2)
    # The series' other segments also show how often its noise crosses halfway to the other side.
    longer, away = (
        np.array([left >= right, left < right]),
        np.where(left >= right, new - old, old - new),
    )
    others = np.minimum(freedom + 1 - windows.counts, _BORROWED) * plain * longer
    crossing = noise.beyond(owners, away / 2)
    more = np.array([others * np.where(away > 0, crossing, 1 - crossing), others])
    counted = np.minimum(_by_counts(sides, values, ws, memory, more), normal)

    curve, ranked = np.empty(len(windows.cells)), np.full(len(cuts), _NEVER)
    if (unsure := ~plain | (counted < _DECISIVE)).any():
        some = windows[unsure]
        curve[windows.spread(unsure)] = found = by_ranks(panel, some, weights, lasting[unsure])
        ranked[unsure] = found[some.offsets + cuts[unsure] - some.first]
    if (sharp := plain | (counted > ranked)).any():
        some = windows[sharp]
        gains = noise.gains(panel.y.take(some.cells), some, owners[sharp], old[sharp], new[sharp])
        placed = some.before(gains * weights.take(some.cells)) / some.spread(memory[sharp])
        placed[some.offsets] = _NEVER
        total = np.logaddexp(counted, ranked)[sharp] - math.log(2)
        curve[windows.spread(sharp)] = placed + some.spread(
            total - np.maximum.reduceat(placed, some.offsets)
        )
    return Weighed(windows, curve, new - old, plain)


def window_of(panel: Panel, noise: Noise, cuts: Indices, whole: Spans) -> Spans:
    """The two segments at each cut, less what a large step has no need of."""
    reach = 3 * tuned.LASTING
    sides = (
        Spans(np.maximum(whole.first, cuts - reach), cuts),
        Spans(cuts, np.minimum(whole.end, cuts + reach)),
    )
    old, new = map(panel.levels, sides)
    owners = panel.owners[cuts]
    # So many values on each side make the step 10 standard errors.
    needed = 200 * noise.memory[owners] / ((new - old) ** 2 / noise.width[owners] ** 2 + 1e-6)
    short = np.minimum(*(side.counts for side in sides)) < np.maximum(needed, tuned.LASTING)
    far = np.maximum(needed * (1 + short), np.where(short, 4 * reach, reach)).astype(np.int64)
    return Spans(np.maximum(whole.first, cuts - far), np.minimum(whole.end, cuts + far))
