"""Trial segmentations, which measure the noise.

Noise with memory or heavy tails multiplies a Gaussian model's log evidence for a change by a
factor that the residuals reveal. So the log odds against a change are multiplied by it too.
"""

import math
from dataclasses import dataclass
from typing import cast

from ..backends import open_backend
from ..backends.kernel import KernelBackend
from ..checks import Floats, Indices
from ..hazard import ConstantHazard
from ..models import Model
from .priors import Family
from .residuals import Residuals, residuals_of

ODDS = 3
"""The prior expects a segment to last this many times as long as the series."""
SETTLED = 8
"""The independent observations that a segment needs for each number fitted to it."""
_SHORTEST = 30  # a shorter series gets this one's hazard
_FIRST_LAMBDA = 250  # the first trial errs toward too many changes
_LEAST_LAMBDA = 10
_BUDGET = 32  # run lengths; a trial needs only its likeliest path
_MOST_NATS = 400.0  # `lambda_` is at most 1e200


def default_hazard(steps: float, sensitivity: float = 1.0) -> ConstantHazard:
    """For a series in which one change in `steps` would be no surprise."""
    return ConstantHazard(max(ODDS * max(steps, _SHORTEST) / sensitivity, 2.0))


def stiffened(hazard: ConstantHazard, inflation: float) -> ConstantHazard:
    """With its log odds multiplied by `inflation`, as far as a hazard goes."""
    return ConstantHazard(hazard.lambda_ ** min(inflation, _MOST_NATS / math.log(hazard.lambda_)))


def inflated(
    family: Family, noise: Residuals, hazard: ConstantHazard, inflation: float, stiffen: bool = True
) -> tuple[Model, ConstantHazard]:
    """Multiply the log odds against a change. What the hazard does not carry, the prior does."""
    stiff = stiffened(hazard, inflation) if stiffen else hazard
    toll = max(inflation * math.log(hazard.lambda_) - math.log(stiff.lambda_), 0.0)
    return family.model(noise.scale if noise.memory > 1 else 1.0, toll), stiff


@dataclass(frozen=True)
class Trial:
    """The best family's number of changes and its residuals, under the inflation `allowed`."""

    family: Family
    changes: int
    noise: Residuals
    allowed: float

    @property
    def settled(self) -> bool:
        """Whether segments are long against the noise's memory. Levels in white noise are."""
        if not self.changes or (self.noise.memory == 1 and not self.family.lines):
            return True
        needed = SETTLED * self.noise.memory * (1 + self.family.lines)
        return self.family.columns.shape[1] > (self.changes + 1) * needed

    @property
    def cost(self) -> float:
        """Nats to describe the residuals, and each segment's start and fitted numbers."""
        (dim, n), segments = self.family.columns.shape, self.changes + 1
        each = 1 + math.log(n / segments) * (1 + dim * (1 + self.family.lines) / 2)
        return self.noise.surprise + n * math.log(self.family.noise) + segments * each


def _best_path(values: Floats, model: Model, hazard: ConstantHazard) -> tuple[Indices, float]:
    """The likeliest changepoints, and the log evidence."""
    engine = cast(KernelBackend, open_backend(model, hazard, _BUDGET, "c"))
    return engine.best_path(values), engine.log_evidence


def _trial(
    values: Floats, times: Indices, families: list[Family], noise: Residuals, hazard: ConstantHazard
) -> Trial:
    """Segment with each family, simplest first, allowing for the `noise` of an earlier trial."""
    # Surplus changes absorb some of the memory, so allow for more than was found.
    allowed = max(noise.memory * min(math.sqrt(noise.memory), 2), noise.tails)
    fits = []
    for family in families:
        prior = inflated(family, noise, hazard, allowed)
        changepoints, log_evidence = _best_path(values, *prior)
        # A small step looks much like a slope, and is the likelier of the two.
        handicap = family.lines * allowed * math.log(len(times)) / 2
        fits.append((log_evidence - handicap, family, changepoints))
        if not len(changepoints):
            break
    _, family, changepoints = max(fits, key=lambda fit: fit[0])
    left = residuals_of(family.columns, times, changepoints, family.lines)
    return Trial(family, len(changepoints), left, allowed)


def best_trial(values: Floats, times: Indices, families: list[Family], sensitivity: float) -> Trial:
    """Tighten up to twice, until a trial has allowed for the memory that it leaves."""
    hazard = default_hazard(len(values))
    loose = min(_FIRST_LAMBDA, hazard.lambda_)
    trial = _trial(values, times, families, Residuals(), ConstantHazard(loose))
    if sensitivity > 1 and trial.noise.memory > 1 and not trial.family.lines:
        # What passed for memory may be steps too small for that hazard.
        looser = ConstantHazard(max(loose / sensitivity, _LEAST_LAMBDA))
        eager = _trial(values, times, families[:1], Residuals(), looser)
        if eager.noise.memory == 1:
            return eager
    for first in (True, False):
        if not trial.changes or trial.noise.memory <= trial.allowed or not (first or trial.settled):
            break
        stricter = _trial(values, times, families, trial.noise, hazard)
        # A real step that is missed looks like more memory, which would hide the next one.
        if trial.settled and not trial.family.lines and stricter.cost > trial.cost:
            break
        trial = stricter
    return trial
