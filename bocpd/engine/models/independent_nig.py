"""Several measurements a step, any of which may be missing."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ...plumbing.checks import Floats, check_numbers
from .families import NormalGammaPrior, gamma_ratio, normal_gamma_columns, normal_gamma_stats
from .gaussian_nig import GaussianNIG
from .model import Kernel, Stats, Twin
from .scales import Sample, Scales
from .vectors import VectorModel

_COLUMNS = 5  # GaussianNIG's, for each column of the data


@dataclass(frozen=True)
class IndependentNIG(VectorModel):
    """A `GaussianNIG` for each column, all with the same changepoints.

    A partly missing row informs through the columns that it has. The columns' noise is taken to be
    independent: for correlated columns with no gaps, use `MultivariateNIW`.

    Args:
        mu0: The expected levels, one for each of at most 64 columns.
        kappa0: As for `GaussianNIG`: one number, or one for each column.
        alpha0: The same.
        beta0: The same.
    """

    kappa0: float | Sequence[float]
    alpha0: float | Sequence[float]
    beta0: float | Sequence[float]

    limits: ClassVar = {}
    positive = "kappa0", "alpha0", "beta0"
    partial = True

    @property
    def unknowns(self) -> int:
        return 2 * len(self.mu0)

    def __post_init__(self) -> None:
        dim = self._dimension(np.size(self.mu0))
        for name, (low, high) in NormalGammaPrior.limits.items():
            self._set(name, check_numbers(name, getattr(self, name), low, high, dim))

    @classmethod
    def from_data(cls, data: Any, **inputs: Any) -> Self:
        """A weak prior at each column's level, spread and noise."""
        dim = cls._dimension_of(data)
        columns = [c[c == c] for c in Sample.of(cls([0] * dim, 1, 1, 1), data, inputs).values.T]
        for j, column in enumerate(columns):
            if not len(column):
                raise ValueError(f"column {j} has no observed value: leave it out")
        return cls(*np.transpose([Scales.of(c).normal_gamma() for c in columns]).tolist())

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        columns = [astuple(GaussianNIG.random(rng)) for _ in range(rng.integers(2, 5))]
        return cls(*np.transpose(columns).tolist())

    def _each(self) -> list[GaussianNIG]:
        fields: Any = self.mu0, self.kappa0, self.alpha0, self.beta0
        return list(map(GaussianNIG, *fields))

    def kernel(self) -> Kernel:
        return Kernel("independent_nig", [v for each in self._each() for v in each.kernel().prior])

    def reference(self) -> Twin:
        from bocpd_reference.pairs import independent_nig

        return independent_nig.IndependentNIG(*np.array(astuple(self)))

    def decode(self, columns: Any) -> Stats:
        flat = np.asarray(columns)
        return normal_gamma_stats(
            np.moveaxis(flat.reshape(len(self.mu0), _COLUMNS, *flat.shape[1:]), 0, -1)
        )

    def encode(self, stats: Stats) -> list[Any]:
        columns = np.array([*normal_gamma_columns(stats), gamma_ratio(stats["alpha"])])
        each = np.moveaxis(columns, -1, 0)
        return list(each.reshape(len(each) * _COLUMNS, *each.shape[2:]))

    def estimates(self, stats: Stats) -> Stats:
        return {"mean": stats["mu"], "sd": np.sqrt(stats["beta"] / stats["alpha"])}

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        return np.column_stack([each.draw_segment(rng, length, past) for each in self._each()])
