"""Successes in trials, and counts over an exposure, which vary by more than chance alone would."""

from dataclasses import dataclass

import numpy as np
from bocpd_kernels import doubles, lib

from ...plumbing.checks import Floats, Indices
from .robust import middle


@dataclass(frozen=True)
class Dispersion:
    """The variance of a rate is `chance (steady + wobble size unit)`, where `chance = unit / size`.

    `unit` is `p (1 - p)` for trials and the rate for an exposure. `steady` is for events that come
    in clumps, and `wobble` for a true rate that varies from step to step.
    """

    bounded: bool
    steady: float = 1.0
    wobble: float = 0.0

    def unit(self, rate: Floats) -> Floats:
        return rate * (1 - rate) if self.bounded else rate

    def __call__(self, rate: Floats, size: Floats) -> Floats:
        """The variance over that of chance alone."""
        return self.steady + self.wobble * size * self.unit(rate)

    def stabilised(self, rate: Floats) -> Floats:
        """On this scale, chance gives every rate the variance `1 / size`."""
        out = np.array(rate, float, order="C")
        lib.bocpd_stabilise(self.bounded, doubles(out), out.size)
        return out

    def rate(self, stabilised: Floats) -> Floats:
        half = (stabilised / 2).clip(0, np.pi / 2 if self.bounded else None)
        return (np.sin(half) if self.bounded else half) ** 2


def segment_rates(hits: Floats, size: Floats, cuts: Indices, bounded: bool) -> Floats:
    """Each step's segment's, kept off 0 and 1."""
    firsts = np.concatenate([[0], cuts]).astype(np.int64)
    total = np.add.reduceat(size, firsts) + (1 if bounded else 0)
    return ((np.add.reduceat(hits, firsts) + 0.5) / total).repeat(np.diff(firsts, append=len(hits)))


def fit_dispersion(squares: Floats, expected: Floats, bounded: bool) -> Dispersion:
    """By the Normal likelihood of squared Pearson residuals, at these `size unit`s.

    Of two accounts that fit alike it takes the one with more wobble, the safer for larger sizes.
    """
    usual, best, found = max(middle(expected), 1e-300), -np.inf, Dispersion(bounded)
    for share in 0.0, 0.03, 0.1, 0.3, 0.6, 0.9, 0.99:
        shape = 1 - share + share * expected / usual
        factor = max(float(np.mean(squares / shape)), 1 / (1 - share) if share else 1)
        score = share - 0.5 * float(np.sum(np.log(factor * shape) + squares / (factor * shape)))
        if score > best:
            best, found = score, Dispersion(bounded, factor * (1 - share), factor * share / usual)
    return found
