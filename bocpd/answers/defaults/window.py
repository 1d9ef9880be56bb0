"""The latest steps of a stream."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from bocpd_kernels import doubles, ffi, lib

from ...plumbing.checks import Floats
from .robust import read

STRIDE: int = lib.BOCPD_GRAINED
_ROWS = ffi.typeof("bocpd_rows *")
_bytes = partial(ffi.from_buffer, ffi.typeof("unsigned char[]"))


class Native(NamedTuple):
    """A C structure, with the arrays that it points to."""

    pointer: Any
    arrays: Any


@dataclass(slots=True)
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

    def between(self, first: int, end: int) -> "Stretch":
        """Those of the stream's steps that it has."""
        if first <= self.first and end >= self.end:
            return self
        a, b = max(first - self.first, 0), max(min(end, self.end) - self.first, 0)
        weights = None if self.weights is None else self.weights[a:b]
        times = None if self.times is None else self.times[a : b + 1]
        own = self.input[a:b] if self.kind else None
        return Stretch(self.first + a, self.values[a:b], times, weights, self.kind, own)

    def holding(self, values: Floats) -> "Stretch":
        """Those in place of its own. The rest is copied, as a view keeps a longer array alive."""
        arrays = self.times, self.weights, self.input
        times, weights, own = [None if array is None else array.copy() for array in arrays]
        return Stretch(self.first, values, times, weights, self.kind, own)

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


class Window:
    """The steps from `first` to before `end`. Between calls it is closed, with its values packed.

    Attributes:
        grains: For each stride and then each column, what the values are rounded to. The last
            stride is not whole yet, and has zeros.
        native: For C, while it is open.
    """

    __slots__ = "_arrays", "_held", "_packed", "columns", "end", "first", "grains", "native"

    def __init__(self, rows: Stretch, grains: Floats | None = None) -> None:
        self.first, self.end, self.columns = rows.first, rows.end, rows.values.shape[1]
        shape = self.end // STRIDE - self.first // STRIDE + 1, self.columns
        self.grains = np.zeros(shape) if grains is None else np.array(grains, float)
        if self.grains.shape != shape or not (self.grains >= 0).all():
            raise ValueError("the saved state's grains are damaged")
        self._hold(rows.holding(rows.values.copy()))

    def _hold(self, rows: Stretch) -> None:
        arrays = rows.values, rows.times, rows.weights, rows.input
        self._arrays = [ffi.NULL if array is None else read(array) for array in arrays]
        views, room = self._arrays[:], doubles(np.empty(lib.BOCPD_ROOM * len(rows)))
        self._arrays.append(room)
        sizes = self.columns, rows.input.shape[1] if rows.kind else 0
        self.native = ffi.new(_ROWS, (rows.first, self.first, self.end, *views, *sizes, room))
        self._held, self._packed = rows, b""

    @property
    def rows(self) -> Stretch:
        """This opens it."""
        if not self.native:
            values, packed = np.empty((self.end - self.first, self.columns)), self._packed
            self._hold(self._held.holding(values))
            lib.bocpd_unpack(self.native, doubles(self.grains), packed)
        return self._held.between(self.first, self.end)

    def close(self) -> None:
        if self.native:
            rows = self.rows
            room = np.empty(9 * rows.values.size, np.uint8)
            size = lib.bocpd_pack(self.native, doubles(self.grains), _bytes(room))
            self._held = rows.holding(np.empty((0, 0)))
            self._packed, self.native, self._arrays = room[:size].tobytes(), None, []

    def expect(self, coming: Stretch) -> None:
        """The steps from its `end` on, which C may then run through."""
        self._hold(self.rows + coming)

    def advance(self, end: int, kept: int, monitors: Sequence[Any]) -> None:
        """Take in expected steps. A whole stride is rounded to suit each column's C monitor, and
        leaves only so many steps `kept`."""
        self.native.end = end
        if (last := end - end % STRIDE) > self.end:
            self.cut((last - kept) // STRIDE * STRIDE)
            ends = range((max(self.end, self.first) // STRIDE + 1) * STRIDE, last + 1, STRIDE)
            own = [
                [lib.bocpd_round_stride(m, self.native, j, at) for j, m in enumerate(monitors)]
                for at in ends
            ]
            self.grains = np.concatenate([self.grains[:-1], own, [[0.0] * self.columns]])
        self.end = end

    def cut(self, first: int) -> None:
        """Forget the steps before that one."""
        if first > self.first:
            self.grains = self.grains[first // STRIDE - self.first // STRIDE :]
            self.first = self.native.first = first
