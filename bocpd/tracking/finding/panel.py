"""Many series end to end, so that one array operation serves them all."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...answers.defaults.excursions import Flags
from ...engine.models.scales import MEDIAN_SIZE
from ...plumbing.checks import Floats, Indices

_BATCH = 120_000
_SORTED = 400  # cells, which sort more quickly than as part of many


@dataclass(frozen=True)
class Spans:
    """Stretches `first <= i < end` of an array, none empty, laid end to end."""

    first: Indices
    end: Indices

    @cached_property
    def counts(self) -> Indices:
        return self.end - self.first

    @cached_property
    def offsets(self) -> Indices:
        """Where each begins, once they are laid out."""
        return self.counts.cumsum() - self.counts

    @cached_property
    def cells(self) -> Indices:
        return np.arange(self.counts.sum()) + self.spread(self.first - self.offsets)

    def __getitem__(self, which: np.ndarray | slice) -> "Spans":
        return Spans(self.first[which], self.end[which])

    def heads(self, size: int) -> Indices:
        """The first of each run of spans that has about `size` cells."""
        return np.flatnonzero(np.diff(self.offsets // size, prepend=-1))

    def batches(self) -> list[slice]:
        """Runs of spans whose cells fit the processor's cache."""
        firsts = self.heads(_BATCH).tolist()
        return [*map(slice, firsts, [*firsts[1:], None])]

    def spread(self, each: np.ndarray) -> np.ndarray:
        return each.repeat(self.counts)

    def sums(self, values: np.ndarray) -> Floats:
        return np.add.reduceat(values, self.offsets, dtype=np.float64)

    def before(self, values: Floats) -> Floats:
        """At each place, the sum of those before it in its span."""
        total = values.cumsum()
        total -= values
        total -= self.spread(total[self.offsets])
        return total

    def best(self, values: np.ndarray) -> Indices:
        """The place of the first greatest value in each."""
        tops = np.flatnonzero(values == self.spread(np.maximum.reduceat(values, self.offsets)))
        return tops[np.searchsorted(tops, self.offsets)]

    def quantile(self, ordered: Floats, share: Floats | float) -> Floats:
        """Of values that ascend in each span."""
        return ordered[self.offsets + (share * self.counts).astype(np.int64)]

    def midmeans(self, ordered: Floats) -> Floats:
        """The mean of the middle half, which spikes miss and two modes do not flip."""
        trim = (self.counts + 1) // 4
        edges = np.stack([self.offsets + trim, self.offsets + self.counts - trim], axis=1).ravel()
        return np.add.reduceat(np.append(ordered, 0), edges)[::2] / (self.counts - 2 * trim)


@dataclass(frozen=True)
class Panel:
    """The observed cells of a matrix, a column after another. A cut is a segment's first cell.

    Attributes:
        y: The values.
        rows: Their rows.
        owners: Their columns.
        series: The cells of each column.
        height: The matrix's rows.
    """

    y: Floats
    rows: Indices
    owners: Indices
    series: Spans
    height: int

    @classmethod
    def of(cls, matrix: Floats) -> "Panel":
        """Every column has a value."""
        seen = (matrix == matrix).T
        owners, rows = np.nonzero(seen)
        ends = (counts := seen.sum(axis=1)).cumsum()
        return cls(
            matrix.T[seen], rows.copy(), owners.copy(), Spans(ends - counts, ends), len(matrix)
        )

    def matrix(self, values: Floats) -> Floats:
        out = np.full((len(self.series.first), self.height), np.nan)
        out[self.owners, self.rows] = values
        return out.T

    def split(self, values: Floats) -> list[Floats]:
        """Each series' part."""
        bounds = zip(self.series.first.tolist(), self.series.end.tolist(), strict=True)
        return [values[first:end] for first, end in bounds]

    def ordered(self, values: Floats) -> Floats:
        """Ascending within each series."""
        values = values.copy()
        for part in self.split(values):
            part.sort()
        return values

    @cached_property
    def moves(self) -> Floats:
        """The size of the move to each cell, or NaN at a series' first."""
        moves = np.abs(np.diff(self.y, prepend=0))
        moves[self.series.first] = np.nan
        return moves

    @cached_property
    def move(self) -> Floats:
        """The sd of each series' moves, from their median size, ties aside."""
        series, moves = self.series, np.nan_to_num(self.moves)
        share = 1 - np.maximum(series.sums(moves > 0) + 1, 2) / 2 / series.counts
        return series.quantile(self.ordered(moves), share) / MEDIAN_SIZE

    @cached_property
    def _ranking(self) -> tuple[Indices, Indices]:
        """The cells by series and value, and the place of each. Ties are ordered at random."""
        n, scale = len(self.y), np.maximum.reduceat(np.abs(self.y), self.series.first) + 1e-200
        keys = self.y + self.series.spread(1e-12 * scale) * np.random.default_rng(0).random(n)
        order = np.concatenate([part.argsort() for part in self.split(keys)])
        order += self.series.spread(self.series.first)
        places = np.empty(n, np.int64)
        places[order] = np.arange(n)
        return order, places

    def ascending(self, spans: Spans) -> Indices:
        """The cells of each span, from its least value up."""
        order, places = self._ranking
        # A key is a span's number and a place, and 32 bits sort twice as fast as 64.
        bases = self.series.first[self.owners[spans.first]]
        ranges = self.series.counts[self.owners[spans.first]]
        lift = spans.spread(ranges.cumsum() - ranges - bases)
        kind = np.int32 if ranges.sum() < 2**31 else np.int64
        keys = np.add(places.take(spans.cells), lift, dtype=kind, casting="unsafe")
        edges = spans.offsets[spans.heads(_SORTED)].tolist()
        for first, end in pairwise([*edges, len(keys)]):
            keys[first:end].sort()
        return order.take(np.subtract(keys, lift, out=lift))

    def levels(self, spans: Spans) -> Floats:
        return spans.midmeans(self.y.take(self.ascending(spans)))

    def segments(self, cuts: Indices) -> Spans:
        first = np.sort(np.concatenate([self.series.first, cuts]), kind="stable")
        return Spans(first, np.append(first[1:], len(self.y)))

    def after(self, cuts: Indices) -> Indices:
        """The number of the segment that each of these ascending cuts opens."""
        return np.arange(len(cuts)) + self.owners[cuts] + 1

    def around(self, cuts: Indices) -> Spans:
        """The two segments that each cut parts."""
        segments, after = self.segments(cuts), self.after(cuts)
        return Spans(segments.first[after - 1], segments.end[after])

    def joined(self, cuts: Indices) -> Flags:
        """Whether each cut but the last is in the same series as the next."""
        return self.owners[cuts[1:]] == self.owners[cuts[:-1]]
