"""A trial segmentation: what it leaves, and the model and hazard that it suggests."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from bocpd_kernels import doubles, ffi, lib
from numpy.typing import NDArray

from ...engine.backends.base import Settings
from ...engine.backends.kernel import KernelBackend
from ...engine.backends.merging import rough_merging
from ...engine.hazard import ConstantHazard
from ...engine.models import CorrelatedNIG, GaussianNIG, KernelModel, LinearTrendNIG, RegressionNIG
from ...engine.models.base import PSEUDOCOUNT, VARIANCE
from ...engine.models.native import integers
from ...engine.models.scales import MEDIAN_SIZE
from ...plumbing.checks import Floats, Indices, distinct
from . import constants as tuned
from .fits import NO_CUTS, Pieces
from .robust import moves_of, read, rms
from .swell import Swell

LEVELS, LINES, SWINGS = "levels", "straight lines", "levels and sizes of the cycle"
MEMORIES = "levels and memories"
_REGRESSIONS = SWINGS, MEMORIES

_SHORTEST = 30  # a shorter series gets this one's hazard
_TRACK, _MEASURES, _SEARCH = (ffi.typeof(f"bocpd_{s} *") for s in ("track", "measures", "search"))


def _typical_length(steps: float, changes: float, sensitivity: float = 1.0) -> float:
    """One change would be no surprise, and many make more likely."""
    expected = 1 / tuned.ODDS + changes**2 / (changes + 4)
    return max(max(steps, _SHORTEST) / expected / sensitivity, 2.0)


def default_hazard(steps: float, sensitivity: float = 1.0, changes: float = 0) -> ConstantHazard:
    return ConstantHazard(_typical_length(steps, changes, sensitivity))


def pins(steps: Indices, n: int) -> Floats:
    """A `change_prior` that is nearly sure at `steps`, and the hazard's own at the rest of `n`."""
    prior = np.full(n, np.nan)
    prior[steps] = 0.999
    return prior


def variance(value: float) -> float:
    """The nearest value that a model takes."""
    return min(max(value, VARIANCE[0]), VARIANCE[1])


def gaps_of(positions: Floats) -> Floats | None:
    """The time before each step, unless that is always 1."""
    gaps = moves_of(positions)
    return np.concatenate([[1.0], gaps]) if np.count_nonzero(gaps != 1) else None


@dataclass(frozen=True)
class Track:
    """Observed values to segment.

    Attributes:
        positions: Their times, in steps.
        least: The least noise sd to believe in.
        swing: The cycle that has been taken out of them, if its size may change.
        period: That cycle's.
        grain: What it moves by, if it is a slow signal that has been rounded; else 0.
    """

    y: Floats
    positions: Floats
    least: float
    swing: Floats | None = None
    period: float = 0.0
    grain: float = 0.0

    def regressor(self, kind: str) -> Floats | None:
        if kind == MEMORIES:
            return self._lagged
        return {LEVELS: None, LINES: self.positions, SWINGS: self.swing}[kind]

    @cached_property
    def _lagged(self) -> Floats:
        """The value before each, about their centre."""
        return np.concatenate([self.y[:1], self.y[:-1]]) - self.native(LEVELS).centre

    def __getitem__(self, kept: Any) -> "Track":
        swing = None if self.swing is None else self.swing[kept]
        return Track(self.y[kept], self.positions[kept], self.least, swing, self.period, self.grain)

    @cached_property
    def _natives(self) -> dict[str, tuple[Any, Any]]:
        """Each kind's structure, with the arrays that it points to."""
        own = read(self.y), read(self.positions), ffi.NULL, len(self.y)
        levels = ffi.new(_TRACK, (*own, 0, 0, self.least, 0, tuned.FAR / MEDIAN_SIZE))
        burst = min(tuned.LASTING // 2, len(self.y) // 8)
        lib.bocpd_centre(levels, burst, doubles(np.empty(len(self.y))))
        levels.inexact = 0 if self.swing is None else self.least
        return {LEVELS: (levels, own)}

    def native(self, kind: str) -> Any:
        """For C, while this lasts.

        Its `reach` from its `centre` is that of all but one burst. A line or a cycle may leave
        as much as is `inexact` of a noiseless series, and rounding adds up along a line.
        """
        if kind not in (natives := self._natives):
            levels, arrays = natives[LEVELS]
            own, regressor = ffi.new(_TRACK, levels[0]), self.regressor(kind)
            own.regressor = view = arrays[1] if kind == LINES else read(cast(Floats, regressor))
            if kind == LINES:
                added = max(tuned.SUMMED * own.reach, tuned.ROUNDED * abs(own.centre))
                own.inexact, own.least = max(own.inexact, added), max(own.least, added)
            natives[kind] = own, view
        return natives[kind][0]


class Trial:
    """A segmentation of a track, and what it leaves.

    Attributes:
        phi: The noise's memory: by default, that of the residuals.
        evidence: The log evidence, from the search that found it.
        allowed: The inflation that the search allowed for.
        pinned: The cuts that it was given.
        swell: One that explains the rest of the noise, and did away with more cuts.
        contested: Whether it only just did better than several steps between levels.
        misfit: The residuals' root mean square.
        noiseless: Whether it leaves no more than rounding, in patterns that mean nothing.
        noise: The sd of an innovation. `tails` and `skew` are as `Innovations` has them.
        unevenness: The mean squared log of the segments' variances, beyond chance.
        dependence: The memory that is left, in the shocks or in their sizes.
        inflation: The factor by which the model overstates the log evidence for a change.
        shortest: The count of its shortest segment.
    """

    allowed = 1.0
    pinned = NO_CUTS
    swell: Swell | None = None
    contested = False

    def __init__(
        self,
        track: Track,
        kind: str,
        cuts: Indices,
        phi: float = math.nan,
        evidence: float = -math.inf,
    ) -> None:
        self.track, self.kind, self.cuts, self.evidence = track, kind, cuts, evidence
        m, k = ffi.new(_MEASURES), len(cuts) + 1
        room, places = np.empty(2 * len(track.y) + 4 * k), np.ascontiguousarray(cuts, np.int64)
        if not lib.bocpd_measure(track.native(kind), integers(places), k, phi, doubles(room), m):
            raise ValueError(f"cuts at {cuts} do not divide {len(track.y)} values")
        left, self._measures = m.noise, m
        self.phi: float = m.phi
        self.misfit: float = m.misfit
        self.noiseless: bool = m.noiseless
        self.noise: float = left.sd
        self.tails: float = left.tails
        self.skew: float = left.skew
        self.unevenness: float = left.varied / k
        self.dependence: float = max(m.memory, m.size_memory)
        self.inflation: float = max(m.memory, left.tails * m.size_memory, 1.0)
        self.shortest: int = m.shortest

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces.of(self.track.y, self.cuts, self.track.regressor(self.kind))

    @property
    def numbers(self) -> int:
        """Fitted to each segment's mean."""
        return 1 if self.kind == LEVELS else 2

    @cached_property
    def shocks(self) -> Floats:
        if self.noiseless:
            return np.zeros(len(self.track.y))
        return self.pieces.noise(self.phi, self.track.native(self.kind).least).shocks

    @property
    def lasting(self) -> float:
        """The steps that are worth one independent Normal step."""
        return (1 + self.phi) / (1 - self.phi) * min(self.inflation, tuned.ROUGH**2)

    def spent(self) -> "Trial":
        """With its measures and none of its values, for a result to keep."""
        trial, none = Trial.__new__(Trial), np.empty(0)
        trial.track = Track(none, none, self.track.least)
        for name in "kind", "cuts", "phi", "noise", "inflation", "pinned", "swell":
            setattr(trial, name, getattr(self, name))
        return trial

    def without(self, dropped: NDArray[np.bool_]) -> "Trial":
        """With the same cuts among the values that are left."""
        bounds = np.concatenate([[0], self.cuts, [len(dropped)]])
        edges = distinct(bounds - np.flatnonzero(dropped).searchsorted(bounds))
        return Trial(self.track[~dropped], self.kind, edges[1:-1], self.phi)

    def with_memory(self, phi: float) -> "Trial":
        if phi == self.phi:
            return self
        return Trial(self.track, self.kind, self.cuts, phi, self.evidence)

    @property
    def settled(self) -> bool:
        """Whether the segments are long against the noise's memory, and typically last."""
        n, k = len(self.track.y), len(self.cuts) + 1
        if k == 1 or (k <= 3 and not self.phi and self.kind == LEVELS):
            return True
        steps = (1 + self.phi) / (1 - self.phi) * self._measures.memory
        return bool(n / k > max(tuned.SETTLED * steps * self.numbers, tuned.LASTING))

    def plain_steps(self) -> Indices:
        """The cuts between lasting segments at which the level jumps far: no noise does that."""
        if not len(self.cuts):
            return self.cuts
        pieces, out = self.pieces, np.empty(len(self.cuts), np.int64)
        own = self.track.native(self.kind), doubles(pieces.residuals), integers(pieces.counts)
        least = 2 * tuned.LASTING // 3 + 1, tuned.FAR - 1
        return out[: lib.bocpd_plain_steps(*own, len(out) + 1, *least, integers(out))]

    def _prior(self, expected: int, even: bool = False) -> tuple[float, float, float, float]:
        """At the sizes that this trial found, or for so many changes `expected`.

        It is `kappa0`, `alpha0` and `beta0`, and the slope's own `kappa0`, or 0.
        """
        track, m, k = self.track, self._measures, expected or len(self.cuts)
        square = self.noise**2 / (1 - self.phi**2)
        seen = max(self.misfit**2 / square - 1, m.levels) if expected else m.levels
        kappa = max((k + 1) / (m.widest**2 + k * seen), PSEUDOCOUNT[0])
        alpha = max((k + 1) / (2 + m.noise.varied * (not expected)), 1.0)
        if even or track.grain or self.noiseless:  # rounding is no noise to learn
            alpha = max(alpha, len(track.y))
        slope = variance(square) if self.kind in _REGRESSIONS else 0.0
        if self.kind == LINES:  # as steep as the lines so far, or as one across the whole range
            steep = m.slopes + (2 * m.widest / (track.positions[-1] - track.positions[0] + 1)) ** 2
            slope = min(max(1 / steep, PSEUDOCOUNT[0]), PSEUDOCOUNT[1])
        return kappa, alpha, variance(alpha * square), slope

    @property
    def needless(self) -> float:
        """The nats that each cut pays for freedom that it does not use: a noise of its own, and a
        level anywhere in the prior's range, where its own follow the last, or take turns."""
        anywhere = self.noise / math.sqrt((1 - self.phi**2) * self._prior(0)[0])
        levels = self.pieces.levels
        near = min(rms(np.append(moves_of(levels, lag) / anywhere, 1)) for lag in (1, 2))
        return 0.5 - min(math.log(near), 0)

    def model(self, even: bool = False) -> KernelModel:
        """If `even`, every segment has the same noise."""
        kappa, alpha, beta, slope = self._prior(0, even)
        prior = self.track.native(self.kind).centre, kappa, alpha, beta
        if self.kind in _REGRESSIONS:
            return RegressionNIG(*prior, 0.0, slope)
        if self.phi:
            return CorrelatedNIG(*prior, self.phi, slope or None)
        return LinearTrendNIG(*prior, slope) if slope else GaussianNIG(*prior)

    def again(
        self,
        expected: int = 0,
        inflation: float = 1.0,
        pinned: Indices = NO_CUTS,
        stride: int = lib.BOCPD_STRIDE,
    ) -> "Trial":
        """Segment with what this trial found, and measure the memory afresh.

        For the likeliest path, raising the odds against a change to the power `inflation` does
        much as a weight would. The places tried are at most `stride` apart, on average.
        """
        track, kind, n = self.track, self.kind, len(self.track.y)
        kappa, alpha, beta, slope = self._prior(expected)
        length = _typical_length(n, expected or len(self.cuts))
        stride = int(min(n / 64, length / 8, stride)) or 1
        # A new variance shows no step to try, and loses much if it is a few places out.
        if (
            stride > 3
            and not self.phi
            and (self.unevenness > 0.5 or self._measures.size_memory > 1)
        ):
            stride = 3
        if inflation != 1:
            length = math.exp(min(inflation * math.log(length) + (inflation - 1) * tuned.SURE, 400))
        given = track.native(kind), kappa, alpha, beta, self.phi, slope, length
        search = ffi.new(_SEARCH, (*given, certain := integers(pinned), len(certain), stride))
        cuts = np.empty(n, np.int64)
        count = lib.bocpd_find_cuts(search, doubles(np.empty(2 * n + 2)), integers(cuts))
        phi = 0.0 if kind in _REGRESSIONS else math.nan
        return Trial(track, kind, cuts[:count].copy(), phi, search.evidence)

    def held_to(self, inflation: float, pinned: Indices) -> "Trial":
        """`again`, with a note of what it allowed for."""
        trial = self.again(0, inflation, pinned)
        trial.allowed, trial.pinned = inflation, pinned
        return trial


def best_path(
    y: Floats, beside: dict[str, Any], model: KernelModel, hazard: ConstantHazard
) -> tuple[Indices, float]:
    """The likeliest changepoints, and the log evidence."""
    rule = rough_merging(model, hazard)
    engine = KernelBackend(Settings(model, hazard, rule), model)
    records = engine.intake.layout.join(y, beside) if beside else np.ascontiguousarray(y)
    return engine.best_path(records), engine.log_evidence
