"""Priors that C holds as a factored scatter matrix: see `c_kernels/src/families/scatter.h`."""

from abc import abstractmethod
from functools import cache
from typing import Any

import numpy as np

from ...plumbing.checks import Floats, Indices, check_numbers
from ..observations import Support, near
from .base import VARIANCE
from .families import NormalGammaPrior, gamma_ratio
from .model import Stats

Matrix = tuple[tuple[float, ...], ...]


def check_matrix(name: str, value: Any, size: int) -> Matrix:
    """A positive definite matrix, given whole, by its diagonal, or by one number for that."""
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


def root_of(matrix: Any) -> Floats:
    """The upper triangular `R` with `R' R = matrix`."""
    return np.linalg.cholesky(np.array(matrix)).T


def pack(root: Floats) -> list[Any]:
    """`R' R = U' D U`, as the rows of the unit triangle `U` with `D` in place of its diagonal.

    Any axis of runs comes first in `root`, and is each entry's only one.
    """
    rows = root.T.swapaxes(0, 1)
    return [v for i, row in enumerate(rows) for v in (row[i] ** 2, *row[i + 1 :] / row[i])]


@cache
def _upper(side: int) -> Indices:
    """The places of the upper triangle in a flat square."""
    return np.flatnonzero(np.tri(side).T)


def unpack(columns: Any, side: int) -> tuple[Floats, Floats]:
    """`D` and `U` from a kernel's columns, with any axis of runs first."""
    triangle = np.asarray(columns[1 : 1 + side * (side + 1) // 2]).T
    runs = triangle.shape[:-1]
    flat = np.zeros((*runs, side * side))
    flat[..., _upper(side)] = triangle
    pivots = flat[..., :: side + 1].copy()
    flat[..., :: side + 1] = 1
    return pivots, flat.reshape(*runs, side, side)


def inner_root(pivots: Floats, unit: Floats, part: slice) -> Floats:
    """`sqrt(D) U` for some of the variables."""
    return np.sqrt(pivots[..., part, None]) * unit[..., part, part]


class Regression(NormalGammaPrior):
    """`x = level + slopes . (regressors - centre) + noise`, with a Normal prior on the slopes."""

    @property
    def unknowns(self) -> int:
        """What is known of a slope in time grows faster, so that counts twice."""
        return self._slopes * (1 + self.timed) + 2

    @abstractmethod
    def _slope_prior(self) -> Stats:
        """`centre`, `slopes` and the `root` of their precision, in units of the noise variance."""

    @abstractmethod
    def _slope_hyperparameters(self, centre: Floats, slopes: Floats, precision: Floats) -> Stats:
        """The fields that state such a prior."""

    @property
    def support(self) -> Support:
        return near((self.mu0,), self.beta0)

    @property
    @abstractmethod
    def _slopes(self) -> int:
        """How many there are."""

    def _prior(self) -> Stats:
        slopes = {name: np.array(v, dtype=float) for name, v in self._slope_prior().items()}
        return super()._prior() | slopes

    def encode(self, stats: Stats) -> list[Any]:
        root, centre = stats["root"], stats["centre"].T
        middle = pack(np.concatenate([root, root @ stats["slopes"][..., None]], axis=-1))
        alpha, squares = stats["alpha"], 2 * stats["beta"]
        return [alpha, stats["kappa"], *centre, stats["mu"], *middle, squares, gamma_ratio(alpha)]

    def decode(self, columns: Any) -> Stats:
        pivots, unit = unpack(columns, self._slopes + 2)
        slopes: Any = unit[..., 1:-1, -1:]
        if self._slopes > 1:  # a smaller unit triangle is the identity
            slopes = np.linalg.solve(unit[..., 1:-1, 1:-1], slopes)
        return {
            "mu": unit[..., 0, -1],
            "kappa": pivots[..., 0],
            "alpha": columns[0],
            "beta": pivots[..., -1] / 2,
            "centre": unit[..., 0, 1:-1],
            "slopes": slopes[..., 0],
            "root": inner_root(pivots, unit, slice(1, -1)),
        }

    def _hyperparameters(self, stats: Stats) -> dict[str, Any]:
        level = {f"{name}0": float(stats[name]) for name in ("mu", "kappa", "alpha", "beta")}
        precision = stats["root"].T @ stats["root"]
        return level | self._slope_hyperparameters(stats["centre"], stats["slopes"], precision)

    def _draw_slopes(self, rng: "np.random.Generator", sd: float) -> Floats:
        prior = self._prior()
        root = prior["root"]
        return prior["slopes"] + sd * np.linalg.solve(root, rng.normal(size=len(root)))
