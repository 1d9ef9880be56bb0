"""Holds a stream's older values in a byte or two each."""

import struct
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import fields, replace
from typing import Any

import numpy as np

from ...plumbing.checks import Floats
from .schedule import STRIDE
from .window import Stretch

Near = Callable[[Floats, Floats], Any]
"""Says which of the first values may stand for the second."""

_SHARES = np.sin(np.linspace(0, np.pi / 2, 24)) ** 2  # closer in the tails, where values are few
_BYTES = np.arange(256.0)
_HEAD = struct.Struct("HHHH")  # bytes a code, and counts of knots, exact values and codes


def _places(knots: Floats, width: int) -> Any:
    return np.arange(len(knots)) * (256**width // (len(knots) + 1))


def _decoded(codes: Any, knots: Floats) -> Floats:
    places = _places(knots, codes.itemsize)
    if codes.itemsize == 1:  # a table is quicker
        return np.interp(_BYTES, places, knots, right=np.nan).take(codes)
    return np.interp(codes, places, knots, right=np.nan)


def pack(x: Floats, near: Near | None = None) -> bytes:
    """Each value as a place among knots, which are some of their quantiles, or else exactly.

    What `unpack` gives has the same knots, so it packs as tightly again with no `near`.
    """
    missing = x != x
    ordered = np.zeros(1) if missing.all() else np.sort(x[~missing])
    knots = np.unique(ordered[np.rint(_SHARES * (len(ordered) - 1)).astype(int)])
    for width in 1, 2:
        places = np.rint(np.interp(x, knots, _places(knots, width)))
        lost = missing | ~np.isfinite(places)  # the slope between subnormal knots overflows
        codes = np.where(lost, 256**width - 1, places).astype(f"u{width}")
        back = _decoded(codes, knots)
        at = np.flatnonzero(~(missing | (back == x) | (near(back, x) if near else False)))
        if 10 * len(at) < len(x) * (1 if width == 1 else 6):
            parts = knots, x[at], at.astype(np.uint16), codes
            head = _HEAD.pack(width, len(knots), len(at), len(x))
            return b"".join([head, *(part.tobytes() for part in parts)])
    return _HEAD.pack(0, 0, len(x), 0) + x.tobytes()


def unpack(packed: bytes) -> Floats:
    width, k, m, n = _HEAD.unpack_from(packed)
    numbers = np.frombuffer(packed, float, k + m, _HEAD.size)
    if not width:
        return numbers
    x = _decoded(np.frombuffer(packed, f"u{width}", n, len(packed) - width * n), numbers[:k])
    x[np.frombuffer(packed, np.uint16, m, _HEAD.size + numbers.nbytes)] = numbers[k:]
    return x


def _owned(rows: Stretch) -> Stretch:
    """With arrays of its own, in place of views that keep longer ones alive."""
    return Stretch(*(copy(getattr(rows, part.name)) for part in fields(rows)))


class Window:
    """A stream's latest steps. Each whole `STRIDE` of values is packed while it is not in use.

    `copy.copy` gives one that is independent.

    Attributes:
        held: The steps that are at hand: all of them, or those since the packed ones.
    """

    __slots__ = "_beside", "_packed", "first", "held"

    def __init__(self, rows: Stretch) -> None:
        self.held, self.first = rows, rows.first
        self._packed: tuple[bytes, ...] = ()  # stride by stride, and then column by column
        self._beside: Stretch | None = None  # the times and inputs of the steps before `held`
        for end in range(rows.first - rows.first % STRIDE + STRIDE, rows.end + 1, STRIDE):
            self._packed += tuple(map(pack, rows.between(end - STRIDE, end).values.T))

    @property
    def rows(self) -> Stretch:
        """All of them."""
        if (beside := self._beside) is not None:
            columns = self.held.values.shape[1]
            parts = [[*map(unpack, self._packed[j::columns])] for j in range(columns)]
            values = np.stack([np.concatenate(own)[-len(beside) :] for own in parts], axis=1)
            self.held, self._beside = replace(beside, values=values) + self.held, None
        return self.held

    def rest(self) -> None:
        """Let go of what can be unpacked again."""
        rows, split = self.held, self.held.end - self.held.end % STRIDE
        if rows.first < split:
            older = rows.between(rows.first, split)
            self._beside = _owned(replace(older, values=older.values[:, :0]))
            self.held = _owned(rows.between(split, rows.end))

    def cut(self, first: int) -> None:
        """Forget the steps before that one."""
        gone = max(first // STRIDE - self.first // STRIDE, 0)
        self.held = self.rows.between(first, self.held.end)
        self.first, self._packed = self.held.first, self._packed[gone * self.held.values.shape[1] :]

    def close_stride(self, near: Sequence[Near | None]) -> None:
        """Pack the one that has just ended, which rounds each column's values to `near` ones."""
        rows = self.rows
        latest, values = rows.values[-STRIDE:].T, rows.values.copy()
        packed = tuple(map(pack, latest, near))
        values[-STRIDE:] = np.stack([*map(unpack, packed)], axis=1)
        self.held, self._packed = replace(rows, values=values), self._packed + packed
