"""Heavy-tailed data with unknown location and scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from bocpd_kernels import lib

from ...plumbing.checks import Floats, check_number, check_numbers
from ..observations import Support, near
from .base import PSEUDOCOUNT, KernelModel, log_uniform
from .families import NormalGammaPrior, any_real, normal_gamma_columns
from .model import Kernel, Stats, Twin
from .native import split_log
from .scales import Sample, Scales

MAX_GRID = 256
_GRID_COLUMNS = 6  # Normal-Gamma statistics, and the mantissa and exponent of nu's probability


@dataclass(frozen=True)
class StudentTNG(NormalGammaPrior):
    """Student-t data as a scale mixture of Normals, with `GaussianNIG`'s prior.

    This pair is not exactly conjugate. It weights each observation once, by
    `w = (nu + 1) / (nu + (x - mu)^2 alpha / beta)`, so outliers hardly move it.

    Args:
        nu: Degrees of freedom, where 1 is Cauchy; or a sequence of them, to learn among.
        nu_prior: The grid's prior weights, which are normalised. Uniform if `None`.
    """

    nu: float | Sequence[float] = 3.0
    nu_prior: Sequence[float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.nu, str) or not np.iterable(self.nu):
            self._set("nu", check_number("nu", self.nu, *PSEUDOCOUNT))
            if self.nu_prior is not None:
                raise ValueError(f"nu_prior needs a grid, but nu is {self.nu}: give a list for nu")
            return
        if (size := len(self.nu)) > MAX_GRID:
            raise ValueError(f"nu has {size:,} values, over the limit of {MAX_GRID}: thin the grid")
        self._set("nu", check_numbers("nu", self.nu, *PSEUDOCOUNT))
        if self.nu_prior is not None:
            self._set("nu_prior", check_numbers("nu_prior", self.nu_prior, 0, 1e100, size))
            if not any(self.nu_prior):
                raise ValueError("nu_prior is all zeros: give some nu a positive weight")

    @property
    def support(self) -> Support:
        return near((self.mu0,), self.beta0, 1e120)  # further out, w would underflow

    @property
    def is_grid(self) -> bool:
        """Whether `nu` is learnt."""
        return isinstance(self.nu, tuple)

    @classmethod
    def from_data(
        cls,
        data: Any,
        nu: float | Sequence[float] = 3.0,
        nu_prior: Sequence[float] | None = None,
        **inputs: Any,
    ) -> Self:
        """A weak prior at the level, spread and noise of `data`."""
        values = Sample.of(any_real(cls), data, inputs).values
        return cls(*Scales.of(values).normal_gamma(), nu, nu_prior)

    @classmethod
    def makers(cls) -> "dict[str, Callable[[np.random.Generator], KernelModel]]":
        return super().makers() | {"student_t_grid": cls.random_grid}

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        whole = rng.random() < 0.5  # whole values take a path of their own
        nu = float(rng.integers(1, 9)) if whole else log_uniform(rng, 0.5, 50)
        return replace(super().random(rng), nu=nu)

    @classmethod
    def random_grid(cls, rng: "np.random.Generator") -> Self:
        """Like `random`, with a grid."""
        nu = [cls.random(rng).nu for _ in range(rng.integers(2, 5))]
        return replace(cls.random(rng), nu=nu, nu_prior=rng.random(len(nu)).tolist())  # type: ignore[arg-type]

    def _grid(self) -> tuple[Floats, Floats]:
        nu = np.atleast_1d(np.array(self.nu))
        weights = np.array(self.nu_prior or np.ones(len(nu)))
        return nu, weights / weights.sum()

    @property
    def unknowns(self) -> int:
        """A run's first weights follow it for long, like one more parameter."""
        return 3

    @property
    def kernel_name(self) -> str:
        return "student_t_grid" if isinstance(self.nu, tuple) else "student_t_ng"

    def kernel(self) -> Kernel:
        level = normal_gamma_columns(self._prior())
        if not isinstance(self.nu, Sequence):
            return Kernel("student_t_ng", level, [self.nu, 0])
        nu, weights = self._grid()
        wide = zip(*np.frexp(weights), strict=True)
        prior = [
            v for m, e in wide for v in (*level, *((2 * m, e - 1) if m else (1, lib.bocpd_dead)))
        ]
        return Kernel("student_t_grid", prior, [v for each in nu for v in (each, 0)])

    def reference(self) -> Twin:
        from bocpd_reference.pairs import student_t_grid, student_t_ng

        prior = self.mu0, self.kappa0, self.alpha0, self.beta0
        if self.is_grid:
            return student_t_grid.StudentTGrid(*prior, *self._grid())
        return student_t_ng.StudentTNG(*prior, self.nu)

    def decode(self, columns: Any) -> Stats:
        if not self.is_grid:
            return super().decode(columns)
        flat = np.asarray(columns)
        by_nu = np.moveaxis(
            flat.reshape(len(flat) // _GRID_COLUMNS, _GRID_COLUMNS, *flat.shape[1:]), 0, -1
        )
        return super().decode(by_nu) | {"log_weight": np.log(by_nu[4]) + by_nu[5] * np.log(2)}

    def encode(self, stats: Stats) -> list[Any]:
        level = normal_gamma_columns(stats)
        if not self.is_grid:
            return level
        by_nu = np.moveaxis(np.array([*level, *split_log(stats["log_weight"])]), -1, 0)
        return list(by_nu.reshape(len(by_nu) * _GRID_COLUMNS, *by_nu.shape[2:]))

    def estimates(self, stats: Stats) -> Stats:
        mean, scale = super().estimates(stats).values()
        if not self.is_grid:
            return {"mean": mean, "scale": scale}
        weight = np.exp(stats["log_weight"])
        return {
            "mean": np.vecdot(weight, mean),
            "scale": np.vecdot(weight, scale),
            "nu": weight @ self.nu,
        }

    def _hyperparameters(self, stats: Stats) -> dict[str, Any]:
        """On a grid: the statistics averaged over `nu`, and `nu`'s posterior as its new prior."""
        if not self.is_grid:
            return super()._hyperparameters(stats)
        weight = np.exp(stats.pop("log_weight"))
        means = {name: weight @ values for name, values in stats.items()}
        return super()._hyperparameters(means) | {"nu_prior": weight}

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        (level, sd), (nu, weights) = self._draw_level_and_sd(rng), self._grid()
        return level + sd * rng.standard_t(rng.choice(nu, p=weights), length)
