"""The latest steps of a stream."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from bocpd_kernels import ffi

from ...plumbing.checks import Floats
from .robust import read

_ROWS = ffi.typeof("bocpd_rows *")


class Native(NamedTuple):
    """A C structure, with the arrays that it points to."""

    pointer: Any
    arrays: Any


@dataclass(frozen=True)
class Stretch:
    """Consecutive steps, from the stream's step `first`.

    Attributes:
        values: A column for each of the stream's.
        times: Each step's position, after that of the step before them all; `None` if those have
            always been the steps' own numbers.
        kind: `"trials"`, `"exposure"` or `"covariates"`, for what `input` holds, or empty.
    """

    first: int
    values: Floats
    times: Floats | None = None
    weights: Floats | None = None
    kind: str = ""
    input: Any = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def end(self) -> int:
        return self.first + len(self.values)

    @property
    def observed(self) -> int:
        """How many have a value."""
        return int(np.count_nonzero(~np.isnan(self.values).all(axis=1)))

    def _times(self) -> Floats:
        return np.arange(self.first - 1.0, self.end) if self.times is None else self.times

    @property
    def positions(self) -> Floats:
        return np.arange(float(self.first), self.end) if self.times is None else self.times[1:]

    @cached_property
    def _native(self) -> Native:
        arrays = self.values, self.times, self.weights, self.input
        views = [ffi.NULL if array is None else read(array) for array in arrays]
        sizes = self.values.shape[1], self.input.shape[1] if self.kind else 0
        return Native(ffi.new(_ROWS, (self.first, *views, *sizes)), views)

    @property
    def native(self) -> Any:
        """For C, while this lasts."""
        return self._native.pointer

    def between(self, first: int, end: int) -> "Stretch":
        """Those of the stream's steps that it has."""
        a, b = max(first - self.first, 0), max(min(end, self.end) - self.first, 0)
        weights, own = (None if v is None else v[a:b] for v in (self.weights, self.input))
        times = None if self.times is None else self.times[a : b + 1]
        return Stretch(self.first + a, self.values[a:b], times, weights, self.kind, own)

    def following(
        self, values: Floats, elapsed: Floats | None, weights: Floats | None, own: Any
    ) -> "Stretch":
        """The rows that come next."""
        times = None
        if elapsed is not None or self.times is not None:
            steps = np.ones(len(values)) if elapsed is None else elapsed
            times = np.concatenate([self._times()[-1:], steps]).cumsum()
        return Stretch(self.end, values, times, weights, self.kind, own)

    def __add__(self, later: "Stretch") -> "Stretch":
        times = weights = own = None
        if self.times is not None or later.times is not None:
            times = np.concatenate([self._times(), later.positions])
        if self.weights is not None or later.weights is not None:
            parts = [np.ones(len(r)) if r.weights is None else r.weights for r in (self, later)]
            weights = np.concatenate(parts)
        if self.kind:
            own = np.concatenate([self.input, later.input])
        values = np.concatenate([self.values, later.values])
        return Stretch(self.first, values, times, weights, self.kind, own)
