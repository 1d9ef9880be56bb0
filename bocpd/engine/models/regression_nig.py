"""Data that depends on other measurements."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
from bocpd_kernels import lib

from ...plumbing.checks import Floats, check_numbers
from ..observations import Support, near
from ..steps import WEIGHTS, Input, Inputs
from .base import LOCATION, VARIANCE, log_uniform
from .families import any_real
from .model import Contrasts, Kernel, Stats, Twin
from .scales import Sample, Scales
from .scatter import Regression, check_matrix, root_of

_BLOCKS = 200  # the most stretches of the data that `from_data` fits


def _count(size: int) -> int:
    if not 1 <= size <= lib.BOCPD_MAX_WIDTH:
        raise ValueError(
            f"RegressionNIG takes 1 to {lib.BOCPD_MAX_WIDTH} covariates, not {size:,}: give a row "
            "a step and a column a covariate"
        )
    return size


@lru_cache(256)  # so that equal models share a layout
def _inputs(support: Support, width: int) -> tuple[Input, ...]:
    return Input("covariates", support, width=width), WEIGHTS


def _local_noise(design: Floats, y: Floats) -> float:
    """The noise sd about fits to short stretches, most of which hold no change."""
    length = min(2 * design.shape[1] + 12, len(y))
    firsts = np.linspace(0, len(y) - length, min(len(y) // length, _BLOCKS)).astype(int)
    rows = firsts[:, None] + np.arange(length)
    basis, target = np.linalg.qr(design[rows], mode="complete").Q, y[rows] - y[rows[:, :1]]
    free = np.einsum("bij,bi->bj", basis[:, :, design.shape[1] :], target)
    return float(np.median(np.sqrt(np.mean(free**2, axis=1)))) if free.size else 0.0


@dataclass(frozen=True)
class RegressionNIG(Regression):
    """`x = level + coef . (covariates - covariate_mean0) + noise`. Each step brings `covariates=`.

    The level and the noise variance `s^2` have `GaussianNIG`'s prior, and
    `coef ~ Normal(coef0, s^2 coef_precision0^-1)`. It needs no column of 1s.

    Args:
        coef0: The expected coefficients, one for each of at most 64 covariates.
        coef_precision0: A number, a diagonal or a matrix.
        covariate_mean0: The covariates at which the level applies.
        names: Of the covariates. By default, those of the first DataFrame that it meets, whose
            columns are from then on taken by name.
    """

    coef0: float | Sequence[float] = 0.0
    coef_precision0: Any = 1.0
    covariate_mean0: float | Sequence[float] = 0.0
    names: Sequence[str] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        parts: Any = self.coef0, self.coef_precision0, self.covariate_mean0, self.names
        size = _count(
            max(len(p) if isinstance(p, Sized) and type(p) is not str else 1 for p in parts)
        )
        self._set("coef0", check_numbers("coef0", self.coef0, *LOCATION, size))
        self._set("coef_precision0", check_matrix("coef_precision0", self.coef_precision0, size))
        centre = check_numbers("covariate_mean0", self.covariate_mean0, *LOCATION, size)
        self._set("covariate_mean0", centre)
        if self.names is not None:
            names = (self.names,) if isinstance(self.names, str) else tuple(map(str, self.names))
            if len(set(names)) != size or len(names) != size:
                raise ValueError(f"names is {list(names)}: give {size} different ones")
            self._set("names", names)

    @property
    def _slopes(self) -> int:
        return len(self.coef0)  # type: ignore[arg-type]

    @property
    def inputs(self) -> tuple[Input, ...]:  # type: ignore[override]
        least = min(row[i] for i, row in enumerate(self.coef_precision0))
        return _inputs(near(self.covariate_mean0, least), self._slopes)

    def adapted(self, data: Any, inputs: Inputs) -> Self:
        covariates = inputs.get("covariates")
        if self.names is not None or not hasattr(covariates, "iloc"):
            return self
        names = _names_in(covariates, self._slopes)
        return replace(self, names=names) if len(set(names)) == self._slopes == len(names) else self

    def numbers(self, data: Any, inputs: Inputs, first: int = 0) -> tuple[Any, Inputs]:
        covariates: Any = inputs.get("covariates")
        if self.names is None or not hasattr(covariates, "iloc"):
            return data, inputs
        if covariates.ndim == self._slopes == 1:  # a Series' own name is often a leftover
            return data, inputs
        found = _names_in(covariates, self._slopes)
        if tuple(found) == self.names:
            return data, inputs
        if sorted(found) != sorted(self.names):
            raise ValueError(f"covariates has the columns {found}: give {list(self.names)}")
        places = [found.index(name) for name in self.names]
        return data, {**inputs, "covariates": covariates.take(places, axis=covariates.ndim - 1)}

    def row_of(self, named: Any) -> Any:
        return named.to_numpy() if tuple(named.index.tolist()) == self.names else None

    @classmethod
    def from_data(cls, data: Any, **inputs: Any) -> Self:
        """A weak prior, under which each covariate may explain all the spread of `data`."""
        covariates: Any = inputs.get("covariates")
        size = _count(np.shape(covariates)[1] if np.ndim(covariates) > 1 else 1)
        like = any_real(cls, [0] * size, VARIANCE[1]).adapted(data, inputs)
        sample = Sample.of(like, data, inputs)
        y, centre = sample.values, sample.input.mean(axis=0)
        away = sample.input - centre
        # A covariate that has not varied yet is taken to vary by its own size.
        sds = np.sqrt(np.mean(away**2, axis=0))
        sds = np.where(sds > 1e-12 * np.abs(centre), sds, np.where(centre, np.abs(centre), 1))
        scales = Scales.of(y)
        noise = _local_noise(np.c_[np.ones(len(y)), away / sds], y) or scales.noise
        spread = max(scales.spread, 3 * noise)
        noise = max(noise, 1e-99, 1e-12 * spread)
        level = Scales(scales.centre, spread, noise).normal_gamma()
        precision = np.clip(level[1] * sds**2, *VARIANCE).tolist()
        return cls(*level, 0.0, precision, centre.tolist(), like.names)

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        size = int(rng.integers(1, 5))
        return replace(
            super().random(rng),
            coef0=rng.normal(size=size).tolist(),
            coef_precision0=log_uniform(rng) * (np.eye(size) + rng.random()),
            covariate_mean0=rng.normal(size=size).tolist(),
        )

    def _slope_prior(self) -> Stats:
        root = root_of(self.coef_precision0)
        return {"centre": self.covariate_mean0, "slopes": self.coef0, "root": root}

    def _slope_hyperparameters(self, centre: Floats, slopes: Floats, precision: Floats) -> Stats:
        return {"coef0": slopes, "coef_precision0": precision, "covariate_mean0": centre}

    def kernel(self) -> Kernel:
        return Kernel("regression_nig", self.encode(self._prior()))

    def reference(self) -> Twin:
        from bocpd_reference.pairs import regression_nig

        return regression_nig.RegressionNIG(self._prior())

    def _coefficients(self, stats: Stats) -> Stats:
        slopes, names = stats["slopes"], self.names or range(self._slopes)
        intercept = stats["mu"] - np.vecdot(slopes, stats["centre"])
        return {"intercept": intercept} | {f"coef_{n}": slopes[..., k] for k, n in enumerate(names)}

    def estimates(self, stats: Stats) -> Stats:
        """`mean` is the run's average, and `sd` is that of the noise."""
        return super().estimates(stats) | self._coefficients(stats)

    def contrasts(self, before: Stats, after: Stats) -> Contrasts:
        """Each coefficient's effect is the share of the gap that a change in it alone explains.

        With `M` the precision of the gap `g` between two fits, a change along `v` explains
        `(v' M g)^2 / v' M v`. Fits are (the level at the earlier centre, the slopes).
        """
        size, moved = self._slopes + 1, before["centre"] - after["centre"]

        def covariance(stats: Stats, away: Floats) -> Floats:
            rows = np.concatenate([away[:, None], np.eye(size - 1) + 0 * away[:, None]], axis=1)
            spread = rows @ np.linalg.inv(stats["root"])
            return spread @ spread.mT + np.multiply.outer(
                1 / stats["kappa"], np.diag(np.eye(size)[0])
            )

        doubt = covariance(before, 0 * moved) + covariance(after, moved)
        level = after["mu"] + np.vecdot(after["slopes"], moved) - before["mu"]
        gap = np.c_[level, after["slopes"] - before["slopes"]]
        along = np.eye(size) + np.zeros_like(doubt)
        along[:, 0, 1:] = before["centre"]
        unit = np.sqrt(np.linalg.diagonal(doubt))
        along, gap = along / unit[:, :, None], gap / unit
        pulled = np.linalg.pinv(doubt / unit[:, :, None] / unit[:, None], hermitian=True) @ along
        explained = np.vecdot(pulled.mT, gap[:, None]) / np.sqrt(np.vecdot(pulled.mT, along.mT))
        old, new = self.estimates(before), self.estimates(after)
        noise = np.hypot(old["sd"], new["sd"]) / np.sqrt(2)
        effects = explained.T * np.sqrt(1 / before["kappa"] + 1 / after["kappa"]) / noise
        found = dict(zip(self._coefficients(before), effects, strict=True))
        found["sd"] = np.sqrt(2) * (new["sd"] - old["sd"]) / noise
        return {name: (old[name], new[name], effect) for name, effect in found.items()}

    def draw_segment(
        self, rng: "np.random.Generator", length: int, past: Floats, covariates: Any = None
    ) -> Floats:
        if covariates is None:
            raise ValueError("RegressionNIG draws data for given covariates: give covariates=")
        level, sd = self._draw_level_and_sd(rng)
        away = np.reshape(covariates, (length, -1)) - self.covariate_mean0
        return rng.normal(level + away @ self._draw_slopes(rng, sd), sd)


def _names_in(covariates: Any, size: int) -> list[str]:
    """A DataFrame's columns; a Series is one covariate, or else one step's row."""
    if covariates.ndim == 2:
        return list(map(str, covariates.columns.tolist()))
    if size > 1:
        return list(map(str, covariates.index.tolist()))
    return [] if covariates.name is None else [str(covariates.name)]
