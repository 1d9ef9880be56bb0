"""Hazards: the probability h(d) that a segment which has reached d steps ends there."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..plumbing.checks import Floats, Indices, check_instance, check_number
from ..plumbing.stopping import stop_if_asked

LONGEST_TABLE = 2**21
"""`DurationHazard` holds its hazard constant beyond this age."""
_FIRST_TABLE = 1024
_LEAST_LOG_RATE = -30  # below it, the shape of a hazard is left out of its roughness


class Hazard(ABC):
    """A prior on segment lengths."""

    @abstractmethod
    def log_rates(self, lengths: Indices) -> tuple[Floats, Floats]:
        """`log h(d)` and `log(1 - h(d))` for each `d` in `lengths`."""

    @abstractmethod
    def draw_length(self, rng: "np.random.Generator") -> int:
        """One segment's length."""

    @property
    def constant_rate(self) -> float:
        """`h` if it does not depend on age, and otherwise 0."""
        return 0.0

    @property
    def typical_length(self) -> float:
        """About the mean length of a segment."""
        return 1 / self.constant_rate if self.constant_rate else self._outline[0]

    def roughness(self, octaves: int) -> Floats:
        """Entry `k` is the largest change in `h` from one length to the next, from `2^k` on.

        A steep rise in a small `h` counts too, as data can end a segment there.
        """
        changes = self._outline[1]
        return changes[np.minimum(np.arange(octaves), len(changes) - 1)]

    @cached_property
    def _outline(self) -> tuple[float, Floats]:
        """The mean length and the roughness, over the lengths that segments reach."""
        rows = _FIRST_TABLE
        while True:
            log_end, log_survive = self.log_rates(np.arange(1, rows + 1))
            reach = np.exp(np.cumsum(log_survive))
            if rows >= LONGEST_TABLE or reach[-1] < (1e-6 if rows < 2**16 else 0.01):
                break
            rows *= 2
        rises = np.diff(np.where(log_end > _LEAST_LOG_RATE, log_end, np.nan)) ** 2 / 8
        changes = np.fmax(np.abs(np.diff(np.exp(log_end))), rises)
        changes = np.maximum.accumulate(changes[::-1])[::-1]
        return 1 + float(reach.sum()), changes[2 ** np.arange(rows.bit_length() - 1) - 1]


def check_hazard(hazard: object) -> None:
    """Refuse anything but a `Hazard`."""
    check_instance("hazard", hazard, Hazard, "ConstantHazard(250)")


@dataclass(frozen=True)
class ConstantHazard(Hazard):
    """`h = 1 / lambda_`: geometric segment lengths with mean `lambda_`, which must exceed 1."""

    lambda_: float

    def __post_init__(self) -> None:
        mean = check_number("lambda_", self.lambda_, -math.inf, math.inf)
        if not 1 < mean <= 1e200:
            raise ValueError(
                f"lambda_ is {self.lambda_}: it is the mean segment length, not a probability, "
                "so give a value above 1 and at most 1e200"
            )
        object.__setattr__(self, "lambda_", mean)

    @property
    def constant_rate(self) -> float:
        return 1 / self.lambda_

    def log_rates(self, lengths: Indices) -> tuple[Floats, Floats]:
        stop_if_asked()  # the NumPy backend comes here at every step
        h, n = self.constant_rate, len(lengths)
        return np.full(n, math.log(h)), np.full(n, math.log1p(-h))

    def draw_length(self, rng: "np.random.Generator") -> int:
        return int(rng.geometric(self.constant_rate))


DEFAULT_HAZARD = ConstantHazard(250)
"""For a model that is given with no hazard, outside `detect`."""


@dataclass(frozen=True, repr=False)
class DurationHazard(Hazard):
    """`h(d) = P(D = d) / P(D >= d)`, for segment lengths `D` from a SciPy discrete distribution.

    Any mass below 1 is left out. The hazard is 1 where `P(D >= d)` is 0.

    Args:
        distribution: Such as `scipy.stats.nbinom(5, 0.05)` or `rv_discrete(values=...)`.
    """

    distribution: Any
    _cache: dict[str, Floats] = field(default_factory=dict, init=False, compare=False)

    def __post_init__(self) -> None:
        from scipy.stats import rv_discrete

        family = getattr(self.distribution, "dist", self.distribution)
        frozen = family is not self.distribution
        if not isinstance(family, rv_discrete) or not (
            frozen or hasattr(family, "xk") or not family.shapes
        ):
            raise TypeError(
                f"distribution is {self.distribution!r}: give a discrete SciPy distribution "
                "with its parameters, such as scipy.stats.poisson(100)"
            )
        low = self.distribution.support()[0]
        if np.ndim(low) or not self.distribution.sf(0) > 0 or (np.isfinite(low) and low % 1):
            raise ValueError(
                f"{self!r} gives no probability to whole lengths of 1 or more: check its parameters"
            )
        if np.any(np.mod(getattr(family, "xk", 0), 1)):
            raise ValueError(f"distribution has the values {family.xk}: give whole lengths")
        if self.distribution.sf(LONGEST_TABLE) > 0.5:
            raise ValueError(
                f"most segments of {self!r} are longer than the limit of {LONGEST_TABLE:,} steps: "
                "use ConstantHazard, or coarser steps"
            )

    def __repr__(self) -> str:
        d = self.distribution
        parts = [
            *map(str, getattr(d, "args", ())),
            *(f"{k}={v}" for k, v in getattr(d, "kwds", {}).items()),
        ]
        return f"DurationHazard({getattr(d, 'dist', d).name}({', '.join(parts)}))"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.distribution,)

    def _piece(self, low: int, high: int) -> Floats:
        """Both log rates for `low < d <= high`. Summing the mass from the far end keeps
        `P(D >= d)` accurate long after SciPy's `sf` has underflowed or become rounding noise."""
        with np.errstate(all="ignore"):
            log_mass = self.distribution.logpmf(np.arange(low + 1, 2 * high + 1))
            tail = float(self.distribution.logsf(2 * high))
            if math.isnan(tail) or (tail < -27 and log_mass[-1] < log_mass[high - low] - 40):
                tail = -math.inf
            reach = np.logaddexp.accumulate(np.append(log_mass, tail)[::-1])[::-1]
            n = high - low
            rates = np.stack([log_mass[:n], reach[1 : n + 1]], axis=1) - reach[:n, None]
        rates[reach[:n] == -math.inf] = 0.0, -math.inf
        return rates

    def _table(self, rows: int) -> Floats:
        """At least `rows` rows. It doubles in fixed pieces, so no value depends on who asked."""
        table = self._cache.get("table", np.empty((0, 2)))
        while len(table) < rows:
            piece = self._piece(len(table), max(2 * len(table), _FIRST_TABLE))
            table = self._cache["table"] = np.concatenate([table, piece])
        return table

    def log_rates(self, lengths: Indices) -> tuple[Floats, Floats]:
        stop_if_asked()
        lengths = np.minimum(lengths, LONGEST_TABLE)
        rates = self._table(int(lengths.max()))[lengths - 1]
        return rates[:, 0], rates[:, 1]

    def draw_length(self, rng: "np.random.Generator") -> int:
        above = (1 - rng.random()) * self.distribution.sf(0)  # given a length of 1 or more
        return max(int(self.distribution.isf(above)), 1)
