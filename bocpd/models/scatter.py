"""Priors that C holds as a factored scatter matrix: see `c_kernels/src/families/scatter.h`."""

from abc import abstractmethod
from typing import Any

import numpy as np
from bocpd_reference import Stats

from ..checks import Floats, check_numbers
from ..observations import LARGEST_VALUE, Support
from .base import VARIANCE
from .families import NormalGammaPrior

Matrix = tuple[tuple[float, ...], ...]


def check_matrix(name: str, value: Any, size: int) -> Matrix:
    """A positive definite matrix, given whole, as its diagonal, or as a multiple of the identity."""
    if isinstance(value, str) or not np.iterable(value) or not any(map(np.iterable, value)):
        matrix = np.diag(check_numbers(name, value, *VARIANCE, size))
    else:
        rows = [
            check_numbers(f"{name}[{i}]", row, -VARIANCE[1], VARIANCE[1], size)
            for i, row in enumerate(value)
        ]
        if len(rows) != size:
            raise ValueError(f"{name} has {len(rows)} rows: give {size}")
        matrix = np.array(rows)
    root = np.sqrt(check_numbers(f"the diagonal of {name}", matrix.diagonal(), *VARIANCE))
    with np.errstate(over="ignore"):
        scaled = np.clip(matrix / np.outer(root, root), -2, 2)
    if (
        not np.allclose(scaled, scaled.T, rtol=0, atol=1e-9)
        or np.linalg.eigvalsh(scaled)[0] < 1e-14
    ):
        raise ValueError(f"{name} is {matrix.tolist()}: give a symmetric positive definite matrix")
    return tuple(map(tuple, ((matrix + matrix.T) / 2).tolist()))


def near(centres: Any, variance: float) -> Support:
    """Values close enough to the prior that no regression coefficient can overflow."""
    reach = 1e50 * variance**0.5
    low, high = max(min(centres) - reach, -LARGEST_VALUE), min(max(centres) + reach, LARGEST_VALUE)
    remedy = f"values must be from {low:g} to {high:g}; use a prior of the data's scale"
    return Support("real", low, high, False, f"{remedy}, or NaN for a missing step")


def factor(matrix: Any) -> Floats:
    """`matrix = U' D U`, as the unit upper triangle `U` with `D` on its diagonal."""
    root = np.linalg.cholesky(np.array(matrix)).T
    packed = root / root.diagonal()[:, None]
    np.fill_diagonal(packed, root.diagonal() ** 2)
    return packed


def unpack(columns: Any, side: int) -> tuple[Floats, Floats]:
    """`D` and `U` from a kernel's columns, with any axis of runs first."""
    triangle = np.moveaxis(np.asarray(columns[1 : 1 + side * (side + 1) // 2]), 0, -1)
    unit, diagonal = np.zeros((*triangle.shape[:-1], side, side)), np.arange(side)
    unit[..., diagonal[:, None] <= diagonal] = triangle
    pivots = unit[..., diagonal, diagonal]
    unit[..., diagonal, diagonal] = 1
    return pivots, unit


def multiply(pivots: Floats, unit: Floats) -> Floats:
    """`U' D U`."""
    return unit.mT @ (pivots[..., None] * unit)


class Regression(NormalGammaPrior):
    """`x = level + slopes . (regressors - centre) + noise`, with a Normal prior on the slopes."""

    @abstractmethod
    def _slope_prior(self) -> Stats:
        """`centre`, `slopes` and their `precision`, in units of the noise variance."""

    def _prior(self) -> Stats:
        level = super().decode(super()._columns())
        return level | {name: np.array(v, dtype=float) for name, v in self._slope_prior().items()}

    def _columns(self) -> list[float]:
        prior = self._prior()
        rows = factor(prior["precision"])
        rows = np.c_[rows, prior["slopes"] + np.triu(rows, 1) @ prior["slopes"]]
        middle = [value for i, row in enumerate(rows) for value in row[i:]]
        return [self.alpha0, self.kappa0, *prior["centre"], self.mu0, *middle, 2 * self.beta0, 0]

    def decode(self, columns: Any) -> Stats:
        pivots, unit = unpack(columns, max(self.lags, 1) + 2)
        inner = unit[..., 1:-1, 1:-1]
        return {
            "mu": unit[..., 0, -1],
            "kappa": pivots[..., 0],
            "alpha": columns[0],
            "beta": pivots[..., -1] / 2,
            "centre": unit[..., 0, 1:-1],
            "slopes": np.linalg.solve(inner, unit[..., 1:-1, -1:])[..., 0],
            "precision": multiply(pivots[..., 1:-1], inner),
        }

    def _level_hyperparameters(self, stats: Stats) -> dict[str, Any]:
        return {f"{name}0": float(stats[name]) for name in ("mu", "kappa", "alpha", "beta")}

    def _draw_slopes(self, rng: np.random.Generator, sd: float) -> Floats:
        prior = self._prior()
        root = np.linalg.cholesky(prior["precision"]).T
        return prior["slopes"] + sd * np.linalg.solve(root, rng.normal(size=len(root)))
