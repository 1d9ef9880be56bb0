"""A trial segmentation: what it leaves, and the model and hazard that it suggests."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from bocpd_kernels import ffi, lib
from numpy.typing import NDArray

from ...engine.backends.base import Settings
from ...engine.backends.kernel import KernelBackend
from ...engine.backends.merging import rough_merging
from ...engine.hazard import ConstantHazard
from ...engine.models import CorrelatedNIG, GaussianNIG, KernelModel, LinearTrendNIG, RegressionNIG
from ...engine.models.base import PSEUDOCOUNT, VARIANCE
from ...engine.models.native import integers
from ...plumbing.checks import Floats, Indices, distinct
from . import constants as tuned
from .excursions import brief
from .fits import NO_CUTS, Innovations, Pieces
from .robust import dot, median, memory, moves_of, ranked, read, rms

LEVELS, LINES, SWINGS = "levels", "straight lines", "levels and sizes of the cycle"

_SHORTEST = 30  # a shorter series gets this one's hazard
_LONG = 2**21
_SEARCH = ffi.typeof("bocpd_search *")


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
    """

    y: Floats
    positions: Floats
    least: float
    swing: Floats | None = None
    period: float = 0.0

    def regressor(self, kind: str) -> Floats | None:
        return {LEVELS: None, LINES: self.positions, SWINGS: self.swing}[kind]

    def __getitem__(self, kept: Any) -> "Track":
        swing = None if self.swing is None else self.swing[kept]
        return Track(self.y[kept], self.positions[kept], self.least, swing, self.period)

    @cached_property
    def centre(self) -> float:
        return median(self.y)

    @cached_property
    def reach(self) -> float:
        """From the centre, of all but one burst."""
        k = len(self.y) - 1 - min(tuned.LASTING // 2, len(self.y) // 8)
        return ranked(np.abs(self.y - self.centre), k)


@dataclass(frozen=True)
class Trial:
    """A segmentation of a track, with the memory `phi` of what it leaves, and its log evidence."""

    track: Track
    kind: str
    cuts: Indices
    phi: float
    evidence: float = -math.inf
    allowed: float = 1.0
    pinned: Indices = field(default_factory=lambda: NO_CUTS)

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces.of(self.track.y, self.cuts, self.track.regressor(self.kind))

    @property
    def numbers(self) -> int:
        """Fitted to each segment's mean."""
        return 1 if self.kind == LEVELS else 2

    @property
    def _inexact(self) -> float:
        """What a line or a cycle may leave of a noiseless series. Rounding adds up in a line."""
        track = self.track
        added = 0.0
        if self.kind == LINES:
            added = max(tuned.SUMMED * track.reach, tuned.ROUNDED * abs(track.centre))
        return added if track.swing is None else max(added, track.least)

    @property
    def least(self) -> float:
        """The least noise sd to believe in."""
        return max(self.track.least, self._inexact)

    @property
    def noiseless(self) -> bool:
        """Whether it leaves no more than that, in patterns that mean nothing."""
        return self.pieces.misfit < self._inexact / 4

    @cached_property
    def left(self) -> Innovations:
        pieces = self.pieces
        if self.noiseless:
            pieces = pieces._replace(residuals=np.zeros(len(pieces.residuals)))
        return pieces.noise(self.phi, self.least)

    @cached_property
    def noise(self) -> float:
        return self.left.sd

    @property
    def shocks(self) -> Floats:
        return self.left.shocks

    @property
    def tails(self) -> float:
        return self.left.tails

    @cached_property
    def _memories(self) -> tuple[float, float]:
        fitted, squares = len(self.cuts) + 1, self.shocks * self.shocks
        squares -= squares.sum() / len(squares)
        return memory(self.shocks, fitted * self.numbers), memory(squares, fitted)

    @property
    def dependence(self) -> float:
        """The memory that is left, in the shocks or in their sizes."""
        return max(self._memories)

    @property
    def inflation(self) -> float:
        """The factor by which the model overstates the log evidence for a change."""
        return max(self._memories[0], self.tails * self._memories[1], 1.0)

    @cached_property
    def lasting(self) -> float:
        """The steps that are worth one independent Normal step."""
        return (1 + self.phi) / (1 - self.phi) * min(self.inflation, tuned.ROUGH**2)

    def spent(self) -> "Trial":
        """With its `noise` and `lasting` and none of its values, for a result to keep."""
        none = np.empty(0)
        trial = Trial(Track(none, none, self.track.least), self.kind, self.cuts, self.phi)
        vars(trial).update(noise=self.noise, lasting=self.lasting)
        return trial

    def without(self, dropped: NDArray[np.bool_]) -> "Trial":
        """With the same cuts among the values that are left."""
        bounds = np.concatenate([[0], self.cuts, [len(dropped)]])
        edges = distinct(bounds - np.flatnonzero(dropped).searchsorted(bounds))
        return Trial(self.track[~dropped], self.kind, edges[1:-1], self.phi)

    @property
    def settled(self) -> bool:
        """Whether the segments are long against the noise's memory, and typically last."""
        n, counts = len(self.track.y), self.pieces.counts
        if len(counts) <= 3 and not self.phi and self.kind == LEVELS:
            return True
        steps = (1 + self.phi) / (1 - self.phi) * self._memories[0]
        return len(counts) == 1 or n / len(counts) > max(
            tuned.SETTLED * steps * self.numbers, tuned.LASTING
        )

    @property
    def unevenness(self) -> float:
        """The mean squared log of the segments' variances, beyond chance."""
        return self.left.varied / len(self.pieces.counts)

    def plain_steps(self) -> Indices:
        """The cuts between lasting segments at which the level jumps far: no noise does that."""
        return self._plain_steps if len(self.cuts) else self.cuts

    @cached_property
    def _plain_steps(self) -> Indices:
        pieces, y = self.pieces, self.track.y
        fitted, lasting = y - pieces.residuals, ~brief(pieces.counts)
        sd = np.sqrt(pieces.variances(pieces.residuals, self.least**2))
        jumps = np.abs(fitted[self.cuts] - fitted[self.cuts - 1]) / np.maximum(sd[:-1], sd[1:])
        return self.cuts[(jumps > tuned.FAR - 1) & lasting[:-1] & lasting[1:]]

    def _prior(self, expected: int, even: bool = False) -> tuple[float, float, float, float, float]:
        """At the sizes that this trial found, or for so many changes `expected`.

        It is `mu0`, `kappa0`, `alpha0` and `beta0`, and the slope's own `kappa0`, or 0.
        """
        track, pieces, k = self.track, self.pieces, expected or len(self.cuts)
        sd = self.noise / math.sqrt(1 - self.phi**2)
        # Until there are many levels, the next may lie as far out as any value, or three sds.
        widest = max(track.reach, 3 * sd) / sd
        seen = rms(np.minimum(np.abs(pieces.levels - track.centre) / sd, widest)) ** 2 if k else 0
        seen = max((pieces.misfit / sd) ** 2 - 1, seen) if expected else seen
        kappa = max((k + 1) / (widest**2 + k * seen), PSEUDOCOUNT[0])
        alpha = max((k + 1) / (2 + self.left.varied * (not expected)), 1.0)
        alpha = max(alpha, len(track.y) * (even or self.noiseless))  # rounding is no noise to learn
        slope = variance(sd**2) if self.kind == SWINGS else 0.0
        if self.kind == LINES:  # as steep as the lines so far, or as one across the whole range
            span = track.positions[-1] - track.positions[0] + 1
            steep = (
                float(dot((pieces.slopes / sd) ** 2, pieces.counts)) / len(track.y)
                + (2 * widest / span) ** 2
            )
            slope = min(max(1 / steep, PSEUDOCOUNT[0]), PSEUDOCOUNT[1])
        return track.centre, kappa, alpha, variance(alpha * sd**2), slope

    def model(self, even: bool = False) -> KernelModel:
        """If `even`, every segment has the same noise."""
        own = self._prior(0, even)
        prior, slope = own[:4], own[4]
        if self.kind == SWINGS:
            return RegressionNIG(*prior, 0.0, slope)
        if self.phi:
            return CorrelatedNIG(*prior, self.phi, slope or None)
        return LinearTrendNIG(*prior, slope) if slope else GaussianNIG(*prior)

    def again(
        self, expected: int = 0, inflation: float = 1.0, pinned: Indices = NO_CUTS, stride: int = 16
    ) -> "Trial":
        """Segment with what this trial found, and measure the memory afresh.

        For the likeliest path, raising the odds against a change to the power `inflation` does
        much as a weight would. The places tried are at most `stride` apart, on average.
        """
        track, n = self.track, len(self.track.y)
        *prior, slope = self._prior(expected)
        length = _typical_length(n, expected or len(self.cuts))
        stride = int(min(max(min(n / 8, length) / 8, 1), stride))
        # A new variance shows no step to try, and loses much if it is a few places out.
        if stride > 3 and not self.phi and (self.unevenness > 0.5 or self._memories[1] > 1):
            stride = 3
        length = math.exp(min(inflation * math.log(length) + (inflation - 1) * tuned.SURE, 400))
        y, positions, certain = read(track.y), read(track.positions), integers(pinned)
        regressor = positions if self.kind == LINES else ffi.NULL
        if self.kind == SWINGS and track.swing is not None:
            regressor = read(track.swing)
        if n > _LONG:  # these can be worked out again, and several trials are alive at once
            for name in "pieces", "left":
                vars(self).pop(name, None)
        given = y, positions, regressor, n, *prior, self.phi, slope, length
        search = ffi.new(_SEARCH, (*given, certain, len(pinned), stride))
        room = np.empty(n, np.int64)
        cuts = room[n - lib.bocpd_find_cuts(search, integers(room)) :].copy()
        found = Trial(track, self.kind, cuts, 0.0, search.evidence)
        if cuts.tolist() == self.cuts.tolist():  # then much is known already
            same = ["pieces", *("left", "_memories", "_plain_steps") * (not self.phi)]
            vars(found).update({name: vars(self)[name] for name in vars(self).keys() & same})
        return found.with_memory() if self.kind != SWINGS else found

    def with_memory(self, phi: float | None = None) -> "Trial":
        """By default, that of its residuals."""
        if phi is None:  # rounding has patterns of its own
            phi = self.pieces.phi(self.numbers) * (self.pieces.misfit > self.least / 4)
        if phi == self.phi:
            return self
        trial = Trial(self.track, self.kind, self.cuts, phi, self.evidence)
        vars(trial)["pieces"] = self.pieces
        return trial


def best_path(
    y: Floats, beside: dict[str, Any], model: KernelModel, hazard: ConstantHazard
) -> tuple[Indices, float]:
    """The likeliest changepoints, and the log evidence."""
    rule = rough_merging(model, hazard)
    engine = KernelBackend(Settings(model, hazard, rule), model)
    records = engine.intake.layout.join(y, beside) if beside else np.ascontiguousarray(y)
    return engine.best_path(records), engine.log_evidence
