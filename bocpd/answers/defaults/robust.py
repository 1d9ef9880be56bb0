"""Statistics that a few changes and spikes hardly move."""

import math
from typing import Any

import numpy as np
from bocpd_kernels import doubles, ffi, lib

from ...engine.models.native import integers
from ...engine.models.scales import MEDIAN_SIZE
from ...plumbing.checks import Floats, Indices
from . import constants as tuned


def read(values: Floats | Indices) -> Any:
    """A C view of any array's values, as floats."""
    return doubles(np.ascontiguousarray(values, float))


def ranked(values: Floats | Indices, k: int) -> float:
    """The value with `k` others below it."""
    if not 0 <= k < len(values):
        raise IndexError(f"none of {len(values)} values has {k} below it")
    return lib.bocpd_select(doubles(values.astype(float)), len(values), k)


def middle(values: Floats | Indices) -> float:
    """The lower median."""
    return ranked(values, (len(values) - 1) // 2)


def median(values: Floats | Indices) -> float:
    if not len(values):
        raise IndexError("there is no median of no values")
    return lib.bocpd_median(doubles(values.astype(float)), len(values))


def upper(values: Floats, share: int) -> float:
    """The greatest value, but for one in so many."""
    return ranked(values, len(values) - 1 - len(values) // share)


def moves_of(values: Any, lag: int = 1) -> Any:
    return values[lag:] - values[:-lag]


def whitened(values: Floats, phi: float) -> Floats:
    """Each less `phi` times the one before. The first stands in for that."""
    return values - phi * np.append(values[0], values[:-1])


def dot(a: Floats | Indices, b: Floats | Indices) -> float:
    """Not by BLAS, whose threads cost more than the sum does."""
    return lib.bocpd_dot(own := read(a), own if a is b else read(b), min(len(a), len(b)))


def rms(values: Floats) -> float:
    return math.sqrt(dot(values, values) / len(values))


def trimmed_size(values: Floats) -> float:
    """The root mean square of those that are not far."""
    return lib.bocpd_trimmed_size(read(values), len(values), tuned.FAR / MEDIAN_SIZE)


def variogram(y: Floats, lag: int) -> float:
    """The variance of moves over `lag` steps, which a slope and a few changes hardly touch."""
    room = doubles(np.empty(n := len(y)))
    return lib.bocpd_variogram(read(y), n, lag, tuned.FAR / MEDIAN_SIZE, room) if n > lag else 0.0


def clipped(values: Any, low: Any, high: Any) -> Any:
    """At a third of the overhead of `np.clip`."""
    return np.minimum(np.maximum(values, low), high)


def tamed(values: Floats, reach: float) -> Floats:
    """Clipped to `reach` typical sizes."""
    out = np.empty(len(values))
    lib.bocpd_tame(read(values), len(out), reach / MEDIAN_SIZE, doubles(out))
    return out


def running_median(x: Floats, reach: int) -> Floats:
    """Of the values within `reach` steps, mirrored at the ends."""
    out, width = np.empty(len(x)), 2 * min(reach, len(x) - 1, 127) + 1
    lib.bocpd_running_median(read(x), len(x), width, doubles(out))
    return out


def normal_scores(x: Floats) -> Floats:
    """Values of a unit Normal in the same order. Ties are ordered at random, with a fixed seed."""
    keys, out = np.empty(n := len(x), np.int64), np.empty(n)
    owners = ffi.from_buffer("int[]", np.empty(n, np.intc))
    lib.bocpd_rank_keys(read(x), n, middle(x), integers(keys), owners)
    keys.sort()
    lib.bocpd_normal_scores(integers(keys), owners, n, doubles(out))
    return out


def fast_size(n: int) -> int:
    """At least `n`, and quick to transform."""
    unit = 1 << max(n.bit_length() - 3, 0)
    return unit * -(-n // unit)


def memory(r: Floats, fitted: int = 1) -> float:
    """`1 + 2 sum_k rho_k`, up to the first lag that chance explains: the steps that are worth one
    independent step to a mean. Each of the `fitted` numbers lowers `rho` by about `1 / n`."""
    return lib.bocpd_memory(doubles(r.astype(float)), len(r), fitted)
