"""The hypotheses that a filter holds."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from .pair import Array, Stats, take

DEAD = -1e300
"""The log of a zero weight. Unlike -inf, it can be subtracted from itself."""


@dataclass(frozen=True)
class Runs:
    """One entry for each run, oldest first."""

    log_weight: Array
    start: Array
    """The step at which the run began; the weighted mean if merged."""
    log_peak: Array
    """The share of the weight on its best start, or offline on its best segmentation."""
    origin: Array
    """That start."""
    stats: Stats

    def __len__(self) -> int:
        return len(self.start)

    def columns(self) -> Stats:
        """Everything but the pair's statistics."""
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "stats"}

    def __getitem__(self, index: Array | slice | list[int]) -> Self:
        return type(self)(**take(self.columns(), index), stats=take(self.stats, index))

    def __add__(self, other: Self) -> Self:
        def join(a: Stats, b: Stats) -> Stats:
            return {name: np.concatenate([a[name], b[name]]) for name in a}

        own = join(self.columns(), other.columns())
        return type(self)(**own, stats=join(self.stats, other.stats))

    def likeliest(self) -> int:
        """The entry with the most weight on one start."""
        return int(np.argmax(self.log_weight + self.log_peak))


def log_sum(log_values: Array) -> float:
    """`log(sum(exp(log_values)))`."""
    top = log_values.max()
    return float(top + np.log(np.exp(log_values - top).sum()))


def nearest(start: Array) -> Array:
    """The whole step that stands for a merged start."""
    return np.floor(start + 0.5).astype(np.int64)
