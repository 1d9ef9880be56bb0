"""A trial segmentation: what it leaves, and the model and hazard that it suggests."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...engine.backends.base import Settings
from ...engine.backends.kernel import KernelBackend
from ...engine.backends.merging import rough_merging
from ...engine.hazard import ConstantHazard
from ...engine.models import CorrelatedNIG, GaussianNIG, KernelModel, LinearTrendNIG, RegressionNIG
from ...engine.models.base import PSEUDOCOUNT, VARIANCE
from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .excursions import brief
from .fits import NO_CUTS, Pieces
from .robust import dot, median, memory, moves_of, ranked, rms, trimmed_size

LEVELS, LINES, SWINGS = "levels", "straight lines", "levels and sizes of the cycle"

_SHORTEST = 30  # a shorter series gets this one's hazard


def default_hazard(steps: float, sensitivity: float = 1.0, changes: float = 0) -> ConstantHazard:
    """One change would be no surprise, and many make more likely."""
    expected = 1 / tuned.ODDS + changes**2 / (changes + 4)
    return ConstantHazard(max(max(steps, _SHORTEST) / expected / sensitivity, 2.0))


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
    def elapsed(self) -> Floats | None:
        return gaps_of(self.positions)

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
        added = max(1e-9 * track.reach, 1e-13 * abs(track.centre)) if self.kind == LINES else 0.0
        return added if track.swing is None else max(added, track.least)

    @property
    def least(self) -> float:
        """The least noise sd to believe in."""
        return max(self.track.least, self._inexact)

    @cached_property
    def noiseless(self) -> bool:
        """Whether it leaves no more than that, in patterns that mean nothing."""
        return rms(self.pieces.residuals) < self._inexact / 4

    @cached_property
    def _innovations(self) -> Floats:
        innovations = self.pieces.innovations(self.phi)
        return np.zeros(len(innovations)) if self.noiseless else innovations

    @cached_property
    def noise(self) -> float:
        """The sd of the innovations in a typical segment."""
        innovations, pieces, least = self._innovations, self.pieces, self.least
        usual = max(trimmed_size(innovations), least)
        if not len(self.cuts):  # the changes to come are no noise
            moves = moves_of(pieces.residuals) if len(innovations) > 1 else innovations
            return max(min(usual, trimmed_size(moves) * math.sqrt((1 + self.phi) / 2)), least)
        logs = np.log(pieces.variances(innovations, 1, usual))
        return max(usual * math.exp(dot(logs, pieces.counts) / len(innovations) / 2), least)

    @cached_property
    def _variances(self) -> Floats:
        """Of each segment's innovations, over the typical one's."""
        return self.pieces.variances(self._innovations, 1, self.noise)

    @property
    def _varied(self) -> float:
        """The sum of their squared logs, beyond chance."""
        return max(float((np.log(self._variances) ** 2 - 2 / self.pieces.counts).sum()), 0)

    @cached_property
    def shocks(self) -> Floats:
        """The innovations, in units of their segment's sd."""
        return self._innovations / (self.noise * np.sqrt(self._variances)).repeat(
            self.pieces.counts
        )

    @cached_property
    def _squares(self) -> Pieces:
        return Pieces.of(self.shocks * self.shocks)

    @cached_property
    def tails(self) -> float:
        """`(kurtosis - 1) / 2`: the steps that are worth one Normal step to a variance."""
        squares = self._squares
        return rms(squares.residuals) ** 2 / max(float(squares.levels[0]) ** 2, 1e-300) / 2

    @cached_property
    def _memories(self) -> tuple[float, float]:
        fitted = len(self.pieces.counts)
        return memory(self.shocks, fitted * self.numbers), memory(self._squares.residuals, fitted)

    @property
    def dependence(self) -> float:
        """The memory that is left, in the shocks or in their sizes."""
        return max(self._memories)

    @property
    def inflation(self) -> float:
        """The factor by which the model overstates the log evidence for a change."""
        return max(self._memories[0], self.tails * self._memories[1], 1.0)

    @property
    def lasting(self) -> float:
        """The steps that are worth one independent Normal step."""
        return (1 + self.phi) / (1 - self.phi) * min(self.inflation, tuned.ROUGH**2)

    def without(self, dropped: NDArray[np.bool_]) -> "Trial":
        """With the same cuts among the values that are left."""
        edges = np.unique(
            np.concatenate([[0], (~dropped).cumsum()])[np.r_[0, self.cuts, len(dropped)]]
        )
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
        return self._varied / len(self.pieces.counts)

    @property
    def only_steps(self) -> bool:
        """Whether it is of lasting levels, all in much the same noise."""
        alike = self.unevenness < 0.1
        lasting = median(self.pieces.counts) >= 2 * tuned.LASTING
        return bool(self.kind == LEVELS and self.settled and alike and lasting)

    def plain_steps(self) -> Indices:
        """The cuts between lasting segments at which the level jumps far: no noise does that."""
        pieces, y = self.pieces, self.track.y
        fitted, lasting = y - pieces.residuals, ~brief(pieces.counts)
        sd = np.sqrt(pieces.variances(pieces.residuals, self.least**2))
        jumps = np.abs(fitted[self.cuts] - fitted[self.cuts - 1]) / np.maximum(sd[:-1], sd[1:])
        return self.cuts[(jumps > tuned.FAR - 1) & lasting[:-1] & lasting[1:]]

    def model(self, expected: int = 0) -> KernelModel:
        """With a prior at the sizes that this trial found, or for so many changes `expected`."""
        track, pieces, k = self.track, self.pieces, expected or len(self.cuts)
        sd = self.noise / math.sqrt(1 - self.phi**2)
        # Until there are many levels, the next may lie as far out as any value, or three sds.
        widest = max(track.reach, 3 * sd) / sd
        seen = rms(np.minimum(np.abs(pieces.levels - track.centre) / sd, widest)) ** 2
        seen = max((rms(pieces.residuals) / sd) ** 2 - 1, seen) if expected else seen
        kappa = max((k + 1) / (widest**2 + k * seen), PSEUDOCOUNT[0])
        alpha = max((k + 1) / (2 + self._varied * (not expected)), 1.0)
        alpha = max(alpha, len(track.y) * self.noiseless)  # or the engine would learn the rounding
        prior = track.centre, kappa, alpha, variance(alpha * sd**2)
        if self.kind == SWINGS:
            assert track.swing is not None
            return RegressionNIG(*prior, 0.0, variance(sd**2))
        slope = None
        if self.kind == LINES:  # as steep as the lines so far, or as one across the whole range
            span = track.positions[-1] - track.positions[0] + 1
            steep = (
                float(dot((pieces.slopes / sd) ** 2, pieces.counts)) / len(track.y)
                + (2 * widest / span) ** 2
            )
            slope = min(max(1 / steep, PSEUDOCOUNT[0]), PSEUDOCOUNT[1])
        if self.phi:
            return CorrelatedNIG(*prior, self.phi, slope)
        return LinearTrendNIG(*prior, slope) if slope else GaussianNIG(*prior)

    def again(
        self, expected: int = 0, inflation: float = 1.0, pinned: Indices = NO_CUTS
    ) -> "Trial":
        """Segment with what this trial found, and measure the memory afresh.

        For the likeliest path, raising the odds against a change to the power `inflation` does
        much as a weight would, at a third of the cost.
        """
        track, model = self.track, self.model(expected)
        length = default_hazard(len(track.y), changes=expected or len(self.cuts)).lambda_
        hazard = ConstantHazard(
            math.exp(min(inflation * math.log(length) + (inflation - 1) * tuned.SURE, 400))
        )
        beside = {"covariates": track.swing} if self.kind == SWINGS else {}
        if model.timed and track.elapsed is not None:
            beside["elapsed"] = track.elapsed
        if len(pinned):
            beside["change_prior"] = pins(pinned, len(track.y))
        cuts, evidence = best_path(track.y, beside, model, hazard)
        found = Trial(track, self.kind, cuts, 0.0, evidence)
        return found.with_memory() if self.kind != SWINGS else found

    def with_memory(self, phi: float | None = None) -> "Trial":
        """By default, that of its residuals."""
        if phi is None:  # rounding has patterns of its own
            phi = self.pieces.phi(self.numbers) * (rms(self.pieces.residuals) > self.least / 4)
        trial = replace(self, phi=phi)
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
