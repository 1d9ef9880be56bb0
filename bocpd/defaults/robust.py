"""Statistics that a few changes and spikes hardly move."""

import math

import numpy as np
from bocpd_kernels import doubles, lib

from ..checks import Floats, Indices
from . import constants as tuned

MEDIAN_SIZE = 0.6745
"""Of unit Normal noise."""


def middle(values: Floats) -> float:
    """The lower median, at a fraction of `np.median`'s overhead."""
    k = (len(values) - 1) // 2
    return float(np.partition(values, k)[k])


def dot(a: Floats | Indices, b: Floats | Indices) -> float:
    """Not by BLAS, whose threads cost more than the sum does."""
    return float(np.einsum("i,i", a, b))


def rms(values: Floats) -> float:
    return math.sqrt(dot(values, values) / len(values))


def typical_size(values: Floats) -> float:
    """The sd of Normal noise with this median size, zeros aside."""
    sizes = np.abs(values)
    sizes = sizes[sizes > 0]
    return middle(sizes) / MEDIAN_SIZE if len(sizes) else 0.0


def trimmed_size(values: Floats) -> float:
    """The root mean square of those that are not far."""
    unit = typical_size(values)
    return unit and unit * rms(values[np.abs(values) <= tuned.FAR * unit] / unit)


def tamed(values: Floats, reach: float) -> Floats:
    """Clipped to `reach` typical sizes."""
    most = reach * typical_size(values)
    return values.clip(-most, most)


def running_median(x: Floats, reach: int) -> Floats:
    """Of the values within `reach` steps, mirrored at the ends."""
    out, width = np.empty(len(x)), 2 * min(reach, len(x) - 1, 127) + 1
    lib.bocpd_running_median(doubles(np.ascontiguousarray(x)), len(x), width, doubles(out))
    return out


def normal_scores(x: Floats) -> Floats:
    """Values of a unit Normal in the same order. Ties are ordered at random, with a fixed seed."""
    shuffle = np.random.default_rng(0).permutation(len(x))
    ranks, out = np.empty(len(x)), np.empty(len(x))
    ranks[shuffle[np.argsort(x[shuffle], kind="stable")]] = (np.arange(len(x)) + 0.5) / len(x)
    lib.bocpd_normal_scores(doubles(ranks), len(x), doubles(out))
    return out


def memory(r: Floats, fitted: int = 1) -> float:
    """`1 + 2 sum_k rho_k`, up to the first lag that chance explains: the steps that are worth one
    independent step to a mean. Each of the `fitted` numbers lowers `rho` by about `1 / n`."""
    n, power = len(r), dot(r, r)
    bias, chance = fitted / n, 1 / math.sqrt(n)
    if n < 4 or dot(r[1:], r[:-1]) <= (2.5 * chance - bias) * power or not power:
        return 1.0
    size = 1 << (n + n // 2).bit_length()
    spectrum = np.fft.rfft(r, size)
    rho = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[1 : n // 2 + 2] / power + bias
    rho[-1] = 0
    return 1 + 2 * float(rho[: max(int(np.argmax(rho <= chance)), 1)].sum())
