"""Models of several measurements a step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bocpd_kernels import lib

from ...plumbing.checks import Floats
from ..observations import as_floats
from ..steps import WEIGHTS
from .base import KernelModel


@dataclass(frozen=True)
class VectorModel(KernelModel):
    """Each column has a level, whose prior mean is in `mu0`."""

    mu0: Sequence[float]

    inputs = (WEIGHTS,)

    @classmethod
    def _dimension(cls, dim: int) -> int:
        if not 1 <= dim <= lib.BOCPD_MAX_WIDTH:
            raise ValueError(
                f"{cls.__name__} takes 1 to {lib.BOCPD_MAX_WIDTH} columns, not {dim:,}: time is "
                "axis 0, and detect_many treats columns as separate series"
            )
        return dim

    @classmethod
    def _dimension_of(cls, data: Any) -> int:
        shape = as_floats(data).shape
        return cls._dimension(shape[1] if len(shape) > 1 else 1)

    @property
    def observation_shape(self) -> tuple[int, ...]:
        return (len(self.mu0),)

    @property
    def mean(self) -> Floats:
        """Of the levels."""
        return np.array(self.mu0)

    mode = mean
