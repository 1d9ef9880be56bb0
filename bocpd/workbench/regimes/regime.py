"""The result of every generator, and the pieces that the generators share."""

import hashlib
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...plumbing.checks import Floats, Indices, check_integer

LARGEST = 1e15  # limit on parameters: counts up to here are exact in float64
SMALLEST_SHAPE = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Regime:
    """A synthetic series with its true changepoints.

    Attributes:
        name: What generated the series.
        data: float64, of shape `(n,)` or `(n, dim)`. NaN is a missing step.
        changepoints: Ascending int64 indices of each new segment's first step; never 0 or `n`.
    """

    name: str
    data: Floats
    changepoints: Indices

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", np.asarray(self.data, dtype=np.float64))
        object.__setattr__(self, "changepoints", np.asarray(self.changepoints, dtype=np.int64))

    @property
    def checksum(self) -> str:
        """Twelve hex digits of the SHA-256 of the little-endian data and changepoints."""
        digest = hashlib.sha256(np.ascontiguousarray(self.data, dtype="<f8").data)
        digest.update(np.ascontiguousarray(self.changepoints, dtype="<i8").data)
        return digest.hexdigest()[:12]

    def __repr__(self) -> str:
        return (
            f"Regime({self.name!r}, shape {self.data.shape}, {len(self.changepoints)} changepoints)"
        )


@dataclass(frozen=True, eq=False)
class Segments:
    """A partition of `n` steps."""

    n: int
    changepoints: Indices

    @classmethod
    def regular(cls, n: int, length: int) -> "Segments":
        """A change every `length` steps."""
        return cls(n, np.arange(length, n, length, dtype=np.int64))

    @classmethod
    def random(cls, rng: np.random.Generator, n: int, mean: int, shortest: int) -> "Segments":
        """Lengths of `shortest` plus a geometric excess, which average `mean`."""
        excess = rng.geometric(1 / (mean - shortest + 1), n // shortest) - 1
        ends = np.cumsum(shortest + excess, dtype=np.int64)
        return cls(n, ends[ends < n])

    def __len__(self) -> int:
        return len(self.changepoints) + 1

    def hold(self, values: NDArray) -> NDArray:
        """One row a step, from one row a segment."""
        return np.repeat(values, np.diff(self.changepoints, prepend=0, append=self.n), axis=0)


def alternate(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Signs that flip along axis 0, from a random first sign."""
    signs = np.empty(shape)
    signs[:] = rng.choice([-1.0, 1.0], shape[1:])
    signs[1::2] *= -1
    return signs


def wander(rng: np.random.Generator, n: int, spacing: int) -> Floats:
    """A continuous path through knots that are uniform on -1 to 1 and `spacing` steps apart."""
    knots = rng.uniform(-1, 1, n // spacing + 2)
    return np.interp(np.arange(n) / spacing, np.arange(len(knots)), knots)


def durations(rng: np.random.Generator, scale: Floats, shape: float) -> Floats:
    """Gamma draws, kept above 0, to which a small shape can underflow."""
    return np.maximum(rng.gamma(shape, scale), np.finfo(np.float64).tiny)


def punch_gaps(rng: np.random.Generator, data: Floats, share: float, length: int) -> None:
    """Set about `share` of `data` to NaN: half as single values, half as runs of about `length`."""
    singles, starts, lengths = rng.spawn(3)
    each = 1 - math.sqrt(1 - share)  # the two kinds overlap: 1 - share = (1 - each)^2
    data[singles.random(data.shape) < each] = np.nan
    first = np.flatnonzero(starts.random(len(data)) < 1 - (1 - each) ** (1 / length))
    for start, size in zip(first, lengths.uniform(0.5, 1.5, len(first)) * length, strict=True):
        data[start : start + round(size)] = np.nan


def seeds(seed: int, count: int) -> list[np.random.SeedSequence]:
    """Independent seeds. With one for each quantity, a short series is a prefix of a long one."""
    check_integer("seed", seed, 0, math.inf)
    return np.random.SeedSequence(seed).spawn(count)


def generators(seed: int, count: int) -> list[np.random.Generator]:
    """One generator for each of `seeds`."""
    return [np.random.default_rng(child) for child in seeds(seed, count)]
