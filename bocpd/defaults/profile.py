"""The range and the noise of a column, before any segmentation."""

import math
from dataclasses import dataclass

import numpy as np

from ..checks import Floats, Indices

FAR = 5.0
"""Noise sds beyond which a move is not noise."""
MEDIAN_MOVE = 0.954
"""The median of `|x - x'|` for unit Gaussian noise."""
SHORTEST_FLAT = 3
"""If every value lasts this many steps, there is no noise."""
_FLICKER = 3  # the most noise sds in one unit of rounded data


def middle(values: Floats) -> Floats:
    """The lower median along the last axis, at a fraction of `np.median`'s overhead."""
    k = (values.shape[-1] - 1) // 2
    return np.partition(values, k)[..., k]


def typical_move(moves: Floats) -> float:
    """The noise sd that gives differences of this median size, ties aside."""
    sizes = np.abs(moves[moves != 0])
    return float(middle(sizes)) / MEDIAN_MOVE if len(sizes) else 0.0


def root_mean_square(values: Floats) -> float:
    return math.sqrt(values @ values / len(values))


def noise_of(moves: Floats) -> float:
    """The noise sd from successive differences, less the few large ones at changes."""
    unit = typical_move(moves)
    return unit and unit * root_mean_square(moves[np.abs(moves) <= FAR * unit] / unit) / 2**0.5


def holds_of(moves: Floats) -> Indices:
    """The length of each run of equal values, from their successive differences."""
    return np.diff(np.flatnonzero(np.concatenate([[1], moves, [1]])))


def usual_hold(holds: Indices) -> int:
    """The upper quartile, which one flat stretch does not move."""
    return int(np.sort(holds)[3 * (len(holds) - 1) // 4])


@dataclass(frozen=True)
class Profile:
    """The sizes of a column that varies. Only `centre` depends on its sign or its offset.

    Attributes:
        centre: The mean.
        sd: Of the whole column, changes included.
        reach: The largest distance from `centre`.
        noise: The sd about a level.
        line_noise: The sd about a line.
        hold: The upper quartile of the number of steps for which a value repeats.
    """

    centre: float
    sd: float
    reach: float
    noise: float
    line_noise: float
    hold: int

    @classmethod
    def of(cls, x: Floats) -> "Profile":
        centre, moves = float(x.sum()) / len(x), x[1:] - x[:-1]
        away = x - centre
        reach, noise, hold = float(np.abs(away).max()), noise_of(moves), 1
        if not moves.all():
            hold = usual_hold(holds := holds_of(moves))
            least = float(np.abs(moves[moves != 0]).min())
            # A rare flicker by the least move is noise, and must not earn a segment of its own.
            flat = holds.min() >= SHORTEST_FLAT
            noise = min(noise, least / 10) if flat else max(noise, least / _FLICKER)
        # Anything smaller is float64's rounding.
        noise = max(noise, 1e-13 * reach, 2 * math.ulp(abs(centre) + reach))
        # Second differences of noise have variance 6 s^2, whatever the slope.
        line_noise = max(noise_of(moves[1:] - moves[:-1]) / 3**0.5, 1e-3 * noise)
        if hold > 1:  # equal values have no slope to remove
            line_noise = noise
        return cls(centre, reach * root_mean_square(away / reach), reach, noise, line_noise, hold)
