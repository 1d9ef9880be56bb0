"""A series as one array of records, a row a step, which is what the backends take.

Plain records are the observations alone. Full ones go on with the time elapsed, the weight, the
change prior and the model's own inputs, as in `c_kernels/src/api.h`.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from bocpd_kernels import ffi, lib
from numpy.typing import NDArray

from ...plumbing.checks import Floats
from ..observations import PLAIN_NUMBERS, Support
from .inputs import CHANGE_PRIOR, WEIGHTS, Input

ELAPSED = Input("elapsed", Support("input", 0, 1e15, False, "give a larger spacing"), 1.0)

_PLAIN_CODES = "?efd" + np.typecodes["AllInteger"]
_ELAPSED = lib.BOCPD_ELAPSED
_COMMON = {
    _ELAPSED: ELAPSED,
    lib.BOCPD_WEIGHT: WEIGHTS,
    lib.BOCPD_CHANGE_PRIOR: CHANGE_PRIOR,
}


def plain_row(x: Any, size: int) -> list[Any] | None:
    """`x` as a list, if it is `size` plain numbers."""
    if type(x) is np.ndarray:
        return x.tolist() if x.shape == (size,) and x.dtype.char in _PLAIN_CODES else None
    plain = type(x) in (list, tuple) and len(x) == size and PLAIN_NUMBERS.issuperset(map(type, x))
    return list(x) if plain else None


class Layout:
    """Where each part of a model's records lies.

    Attributes:
        own: The model's inputs that are not in every record.
        taken: Every input that a user may give it, by name.
        required: Those that every observed step must bring.
        usual: What follows the observation at a step that brings nothing.
        native: Those numbers and their supports, as C arrays.
    """

    def __init__(self, shape: tuple[int, ...], inputs: tuple[Input, ...]) -> None:
        self.shape, self.dim = shape, math.prod(shape)
        self.own = [each for each in inputs if each is not WEIGHTS]
        self.taken = {each.name: each for each in (CHANGE_PRIOR, *inputs)}
        self.required = [each.name for each in self.own if each.default is None]
        self.places: dict[str, slice] = {}
        self.usual: list[float] = []
        supports = []
        for each in (*map(_COMMON.get, range(lib.BOCPD_INPUTS)), *self.own):
            assert each
            first = self.dim + len(self.usual)
            self.places[each.name] = slice(first, first + each.width)
            self.usual += [math.nan if each.default is None else each.default] * each.width
            supports += [each.support.native()] * each.width
        self.width = self.dim + len(self.usual)
        self.native = ffi.new("double[]", self.usual), ffi.new("bocpd_support[]", supports)

    def is_full(self, records: Floats) -> bool:
        return records.ndim == 2 and records.shape[1] > self.dim

    def join(self, values: Floats, columns: Mapping[str, Floats]) -> Floats:
        """Full records of checked `values` and `columns`. The rest is as usual."""
        records = np.empty((len(values), self.width))
        records[:, : self.dim] = values.reshape(len(values), self.dim)
        records[:, self.dim :] = self.usual
        for name, column in columns.items():
            records[:, self.places[name]] = column.reshape(len(values), -1 if len(values) else 1)
        return records

    def values(self, records: Floats) -> Floats:
        """The observations."""
        return records[:, : self.dim].reshape(-1, *self.shape) if self.is_full(records) else records

    def replaced(self, records: Floats, values: Floats) -> Floats:
        """With other observations."""
        return np.c_[values, records[:, self.dim :]] if self.is_full(records) else values

    def column(self, records: Floats, name: str) -> Floats:
        """One input, of shape `(steps, width)`."""
        place = self.places[name]
        if self.is_full(records):
            return records[:, place]
        usual = self.usual[place.start - self.dim : place.stop - self.dim]
        return np.broadcast_to(usual, (len(records), len(usual)))

    def informs(self, records: Floats, partial: bool = False) -> NDArray[np.bool_]:
        """Whether each step is observed, lags aside."""
        absent: Any = np.isnan(self.values(records))
        if self.shape:
            absent = absent.all(axis=1) if partial else absent.any(axis=1)
        if not self.is_full(records):
            return ~absent
        absent |= np.isnan(records[:, self.dim + lib.BOCPD_INPUTS :]).any(axis=1)
        return ~absent & (self.column(records, "weights")[:, 0] >= lib.bocpd_least_weight)

    def with_history(self, records: Floats, lags: int) -> Floats:
        """`records` after `lags` missing steps, which stand for the time before the series."""
        if not lags:
            return records
        history = np.full((lags, *self.shape), np.nan)
        return np.concatenate(
            [self.join(history, {}) if self.is_full(records) else history, records]
        )

    def quick_row(self, x: Any, inputs: Mapping[str, Any], elapsed: float) -> list[Any] | None:
        """One unchecked record for C to check, if plain numbers make it and none is absent."""
        values = plain_row(x, self.dim) if self.shape else type(x) in PLAIN_NUMBERS and [x]
        if not values:
            return None
        row, lacking, plain = values + self.usual, len(self.required), elapsed == 1
        row[self.dim + _ELAPSED] = elapsed
        for name, value in inputs.items():
            if (each := self.taken.get(name)) is None:
                if name == "times":
                    continue
                return None
            if type(value) in PLAIN_NUMBERS and each.width == 1:
                row[self.places[name].start] = value
            elif numbers := plain_row(value, each.width):
                row[self.places[name]] = numbers
            else:
                return None
            lacking -= each.default is None
            plain = False
        return None if lacking else values if plain else row

    def narrowed(self, records: Floats) -> Floats:
        """Plain records in place of full ones that hold nothing unusual."""
        rest = records[:, self.dim :]
        plain = ((rest == self.usual) | (np.isnan(rest) & np.isnan(self.usual))).all()
        bare = not self.required or np.isnan(self.values(records)).all()
        return np.ascontiguousarray(self.values(records)) if plain and bare else records


layout_of = lru_cache(256)(Layout)
"""Models of one kind share theirs."""
