"""The kernels' vector math against mpmath."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from bocpd_kernels import forced, vector_math
from mpmath import mp

from ...plumbing.checks import Floats
from .cases import generator
from .findings import Finding, worst
from .marginals import Big
from .tolerances import ELEMENTARY, GAMMA

_DIGITS = 120  # loggamma(1e45) has 47 digits before the point
_TINY, _HUGE = sys.float_info.min, sys.float_info.max
_SEAMS = (0.5, 2 / 3, 0.5**0.5, 0.75, 1, 4 / 3, 2**0.5, 1.5, 2, 3)  # of range reduction


@dataclass(frozen=True)
class Argument:
    """An argument's range, and the points in it where a routine changes course."""

    low: float
    high: float
    special: Sequence[float] = ()
    whole: bool = False

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        """Half over the whole range, by magnitude if it is positive; and half of ordinary size."""
        if self.low > 0:
            wide = np.exp(rng.uniform(np.log(self.low), np.log(self.high), n))
            ordinary = np.exp(rng.uniform(-3, 4, n))
        else:
            wide, ordinary = rng.uniform(self.low, self.high, n), rng.normal(0, 3, n)
        values = np.where(rng.random(n) < 0.5, wide, ordinary).clip(self.low, self.high)
        return np.round(values) if self.whole else values

    def edges(self) -> Floats:
        """The ends and the special points, with the doubles on either side."""
        points = np.array([self.low, self.high, *self.special], dtype=float)
        if not self.whole:
            points = np.r_[points, np.nextafter(points, self.low), np.nextafter(points, self.high)]
        return np.unique(points)


_UNUSED = Argument(0, 0)


@dataclass(frozen=True)
class Routine:
    """A true value and its domain. Errors are relative to the larger of that and `floor(b)`."""

    true: Callable[[Big, Big], Big]
    a: Argument
    b: Argument = _UNUSED
    floor: Callable[[Big], Big] = lambda b: _TINY


def _stirling_error(a: Big, _: Big) -> Big:
    return (mp.loggamma(a) - mp.log(2 * mp.pi / a) / 2 - a * (mp.log(a) - 1)) / mp.ln2


def _rising_excess(a: Big, k: Big) -> Big:
    return (mp.loggamma(a + k) - mp.loggamma(a) - k * mp.log(a)) / mp.ln2


_SHAPE = Argument(1e-31, 1e45, (0.5, 1, 9.5, 10, 20))
_POSITIVE = Argument(1e-300, 1e300, _SEAMS)

_ELEMENTARY = {
    "exp2": Routine(lambda a, _: 2**a, Argument(-1022, 600, (-1.5, -0.5, 0, 1e-300, 0.5, 1))),
    "log2": Routine(lambda a, _: mp.log(a, 2), Argument(_TINY, _HUGE / 4, _SEAMS)),
    "log2_growth": Routine(lambda a, b: mp.log1p(b / a) / mp.ln2, _POSITIVE, _POSITIVE),
    "log2_1p": Routine(lambda a, b: mp.log1p(b / a) / mp.ln2, _POSITIVE, _POSITIVE),
    "log2_ratio": Routine(lambda a, b: mp.log(a / b, 2), _POSITIVE, _POSITIVE),
}
_GAMMA = {
    # These three are added to log weights, so their absolute error is what counts.
    "stirling_error": Routine(_stirling_error, _SHAPE, floor=lambda _: 1),
    "log2_rising_excess": Routine(
        _rising_excess, _SHAPE, Argument(1e-15, 1e15, (0.5, 1)), floor=lambda k: max(k, 1)
    ),
    "log2_rise": Routine(_rising_excess, _SHAPE, Argument(1e-15, 3, (0.5, 1, 2)), lambda _: 1),
    "half_step_squared": Routine(
        lambda a, _: mp.exp(2 * (mp.loggamma(a + 0.5) - mp.loggamma(a))), _SHAPE
    ),
    "rising": Routine(
        lambda a, n: mp.fprod(a + j for j in range(int(n))),
        Argument(1e-30, 1e6, (1,)),
        Argument(0, 40, (1, 2, 3, 39), whole=True),
    ),
}
ROUTINES = _ELEMENTARY | _GAMMA


def _errors(name: str, a: Floats, b: Floats, levels: Sequence[str]) -> dict[str, Floats]:
    routine, errors = ROUTINES[name], {}
    with mp.workdps(_DIGITS):
        true = [routine.true(mp.mpf(x), mp.mpf(y)) for x, y in zip(a, b, strict=True)]
        sizes = [max(abs(value), routine.floor(y)) for value, y in zip(true, b, strict=True)]
        for level in levels:
            with forced(level):
                found = vector_math(name, a, b).tolist()
            points = zip(found, true, sizes, strict=True)
            errors[level] = np.array([float(abs(x - y) / size) for x, y, size in points])
    return errors


def against_mpmath(name: str, levels: Sequence[str], points: int, seed: int = 0) -> list[Finding]:
    """One routine at random points, and at every combination of its arguments' edges."""
    routine, rng = ROUTINES[name], generator(name, seed)
    samples = {
        "whole range": (routine.a.draw(rng, points), routine.b.draw(rng, points)),
        "edges": tuple(np.transpose(list(product(routine.a.edges(), routine.b.edges())))),
    }
    cases: dict[str, list[tuple[str, dict[str, float]]]] = {level: [] for level in levels}
    for quantity, (a, b) in samples.items():
        for level, errors in _errors(name, a, b, levels).items():
            i = np.argmax(errors)
            only = dict.fromkeys(samples, 0.0) | {quantity: errors[i]}
            cases[level].append((f"a={a[i]}, b={b[i]}", only))
    check = GAMMA if name in _GAMMA else ELEMENTARY
    return [f for level in levels for f in worst(check, name, level, cases[level])]
