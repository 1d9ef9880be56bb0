"""Several correlated measurements a step."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ...plumbing.checks import Floats, check_numbers
from ..observations import Support, near
from .base import LOCATION, PSEUDOCOUNT, VARIANCE, log_uniform
from .model import Kernel, Stats, Twin
from .scales import Sample, Scales
from .scatter import check_matrix, inner_root, pack, root_of, unpack
from .vectors import VectorModel


@dataclass(frozen=True)
class MultivariateNIW(VectorModel):
    """`x ~ Normal(m, S)`, `m ~ Normal(mu0, S / kappa0)`, `S ~ InverseWishart(nu0, psi0)`.

    A partly missing row counts as missing. `IndependentNIG` uses the rest of it.

    Args:
        mu0: The expected levels, one for each of at most 64 columns.
        kappa0: How many observations `mu0` is worth.
        nu0: Degrees of freedom, above the number of columns less 1.
        psi0: About `nu0` times the expected covariance: a matrix, its diagonal or one number.
    """

    kappa0: float
    nu0: float
    psi0: Any

    limits: ClassVar = {"kappa0": PSEUDOCOUNT, "nu0": PSEUDOCOUNT}

    @property
    def unknowns(self) -> int:
        return len(self.mu0) * (len(self.mu0) + 3) // 2

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("mu0", check_numbers("mu0", self.mu0, *LOCATION))
        dim = self._dimension(len(self.mu0))
        self._set("psi0", check_matrix("psi0", self.psi0, dim))
        if self.nu0 <= dim - 1:
            raise ValueError(f"nu0 is {self.nu0}: with {dim} columns give a value above {dim - 1}")

    @property
    def support(self) -> Support:
        return near(self.mu0, min(row[i] for i, row in enumerate(self.psi0)))

    @classmethod
    def from_data(cls, data: Any, **inputs: Any) -> Self:
        """A weak prior at each column's level and noise, and at the widest spread."""
        dim = cls._dimension_of(data)
        columns = Sample.of(cls([0] * dim, 1, dim, VARIANCE[1]), data, inputs).values.T
        mu, kappa, _, beta = np.transpose([Scales.of(c).normal_gamma() for c in columns])
        return cls(mu.tolist(), kappa.min(), dim + 1, 2 * beta)

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        dim = int(rng.integers(2, 5))
        root = rng.normal(size=(dim, dim))
        psi = root @ root.T / dim + np.eye(dim) * log_uniform(rng)
        return cls(rng.normal(size=dim).tolist(), log_uniform(rng), dim + log_uniform(rng), psi)

    def kernel(self) -> Kernel:
        prior = {"mu": self.mean, "kappa": self.kappa0, "nu": self.nu0, "root": root_of(self.psi0)}
        return Kernel("multivariate_niw", self.encode(prior))

    def reference(self) -> Twin:
        from bocpd_reference.pairs import multivariate_niw

        return multivariate_niw.MultivariateNIW(
            self.mean, self.kappa0, self.nu0, np.array(self.psi0)
        )

    def encode(self, stats: Stats) -> list[Any]:
        return [stats["nu"] / 2, stats["kappa"], *stats["mu"].T, *pack(stats["root"])]

    def decode(self, columns: Any) -> Stats:
        pivots, unit = unpack(columns, len(self.mu0) + 1)
        return {
            "mu": unit[..., 0, 1:],
            "kappa": pivots[..., 0][()],
            "nu": 2 * columns[0],
            "root": inner_root(pivots, unit, slice(1, None)),
        }

    def estimates(self, stats: Stats) -> Stats:
        df = np.asarray(stats["nu"] - len(self.mu0) + 1)[..., None]
        return {"mean": stats["mu"], "sd": np.linalg.norm(stats["root"], axis=-2) / np.sqrt(df)}

    def _hyperparameters(self, stats: Stats) -> dict[str, Any]:
        root = stats.pop("root")
        return super()._hyperparameters(stats) | {"psi0": root.T @ root}

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        from scipy.stats import invwishart

        root = np.linalg.cholesky(
            np.atleast_2d(invwishart.rvs(self.nu0, self.psi0, random_state=rng))
        )
        level = self.mean + root @ rng.normal(size=len(root)) / np.sqrt(self.kappa0)
        return level + rng.normal(size=(length, len(root))) @ root.T
