"""The kinds of segment that the defaults choose among, with priors at a series' own scale."""

import math
from abc import ABC, abstractmethod

import numpy as np

from ..checks import Floats
from ..models import GaussianNIG, LinearTrendNIG, Model, MultivariateNIW, StudentTNG
from ..models.base import PSEUDOCOUNT, VARIANCE
from .profile import FAR, Profile

LEAST_NOISE = 1e-99
_MOST_KAPPA = 0.1  # levels range over at least three noise sds
_COARSE_KAPPA = 0.01
_SLOPE = 100  # a line may move in ten steps as far as levels range


def variance(value: float) -> float:
    """The nearest value that a model takes."""
    return min(max(value, VARIANCE[0]), VARIANCE[1])


class Family(ABC):
    """One kind of segment, for one series.

    Attributes:
        name: What the segments are, in words.
        lines: Whether they have slopes.
        columns: The observed values, one column a row, in units of their noise.
        noise: That unit, where families differ in it.
    """

    name = "levels"
    lines = False
    columns: Floats
    noise = 1.0

    def __init__(self, profiles: list[Profile]) -> None:
        if (least := min(p.noise for p in profiles)) < LEAST_NOISE:
            raise ValueError(
                f"the data varies by about {least:.0e}, under the limit of {LEAST_NOISE:g}: "
                "multiply it by a constant"
            )
        # In rounded data, m equal values gain about m^2 / (8 alpha) nats by passing for quieter.
        self.alpha = float(max(p.hold for p in profiles) ** 2)

    @abstractmethod
    def model(self, scale: float = 1.0, toll: float = 0.0) -> Model:
        """For `scale` times the noise, with a floor on it that costs a segment `toll` nats."""

    @abstractmethod
    def coarse(self, share: float) -> Model:
        """Adds this share of the whole series' sum of squares to each segment's `beta`."""


def _kappa(noise_over_reach: float) -> float:
    return min(max(noise_over_reach**2, PSEUDOCOUNT[0]), _MOST_KAPPA)


class Levels(Family):
    """One column, whose mean and variance change."""

    def __init__(self, x: Floats, profile: Profile) -> None:
        super().__init__([profile])
        self.profile, self.noise = profile, profile.line_noise if self.lines else profile.noise
        self.columns = (x[None] - profile.centre) / self.noise

    def _prior(self, scale: float, toll: float) -> tuple[float, float, float, float]:
        noise, p = self.noise * scale, self.profile
        beta = variance((self.alpha + toll) * noise**2)
        return p.centre, _kappa(noise / p.reach), self.alpha, beta

    def model(self, scale: float = 1.0, toll: float = 0.0) -> Model:
        return GaussianNIG(*self._prior(scale, toll))

    def robust(self) -> Model:
        """The same with Student-t noise."""
        return StudentTNG(*self._prior(1.0, 0.0))

    def coarse(self, share: float) -> Model:
        beta = variance(share * self.columns.size * self.profile.sd**2)
        return LinearTrendNIG(self.profile.centre, _COARSE_KAPPA, 1, beta, _COARSE_KAPPA * _SLOPE)


class Lines(Levels):
    """One column, whose slope changes too."""

    name = "straight lines"
    lines = True

    def model(self, scale: float = 1.0, toll: float = 0.0) -> Model:
        prior = self._prior(scale, toll)
        return LinearTrendNIG(*prior, prior[1] * _SLOPE)


class Vectors(Family):
    """Several columns, whose means and covariance change."""

    def __init__(self, table: Floats, profiles: list[Profile]) -> None:
        super().__init__(profiles)
        sizes = np.array([(p.centre, p.noise, p.sd, p.reach) for p in profiles]).T
        self.centre, self.noises, self.sds, reaches = sizes
        self.kappa = _kappa((self.noises / reaches).min())
        scaled, dim = (table - self.centre) / self.noises, len(profiles)
        moves = np.diff(scaled, axis=0)
        calm = moves[(np.abs(moves) <= FAR * math.sqrt(2 * self.alpha)).all(axis=1)]
        # The ridge keeps a few rows of many columns from looking collinear.
        scatter = calm.T @ calm + np.eye(dim) * max(dim**2 / len(table), 1e-9 * len(table))
        root = np.sqrt(scatter.diagonal())
        self.correlation = scatter / np.outer(root, root)
        self.columns = np.linalg.solve(np.linalg.cholesky(self.correlation), scaled.T)

    def model(self, scale: float = 1.0, toll: float = 0.0) -> Model:
        """Columns have no common `scale`, so it is ignored."""
        # A covariance has many entries: learning them afresh in each segment would hide a shift.
        dim = len(self.centre)
        worth = max(2 * self.alpha, dim**2 / 2)
        psi = self.correlation * np.outer(self.noises, self.noises) * (worth + 2 * toll / dim)
        return MultivariateNIW(self.centre.tolist(), self.kappa, dim - 1 + worth, psi)

    def coarse(self, share: float) -> Model:
        dim, steps = self.columns.shape
        psi = [variance(2 * share * steps * sd**2) for sd in self.sds.tolist()]
        return MultivariateNIW(self.centre.tolist(), _COARSE_KAPPA, dim + 1, psi)
