"""What the built-in models share."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from ...plumbing.checks import Floats, check_number
from .intake import whole_series
from .model import Compiled, Stats
from .native import NativeModel

# Limits that keep every product in the kernels inside a double's range.
LOCATION = (-1e100, 1e100)
PSEUDOCOUNT = (1e-30, 1e30)
SCALE = (1e-100, 1e100)
VARIANCE = (1e-200, 1e200)


class KernelModel(Compiled):
    """A frozen dataclass of hyperparameters, with a C kernel and a reference twin."""

    limits: ClassVar[Mapping[str, tuple[float, float]]]
    """The range of each hyperparameter that is one number."""
    positive: ClassVar[tuple[str, ...]] = ()
    """The hyperparameters that are several positive numbers."""

    @classmethod
    def makers(cls) -> "dict[str, Callable[[np.random.Generator], KernelModel]]":
        """For each of its kernels, a maker of random models. The first has its module's name."""
        return {cls.__module__.rpartition(".")[2]: cls.random}

    def __post_init__(self) -> None:
        fields = vars(self)
        for name, (low, high) in self.limits.items():
            fields[name] = check_number(name, fields[name], low, high)

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    @property
    def kernel_name(self) -> str:
        """Its key in `PAIRS`."""
        return type(self).__module__.rpartition(".")[2]

    @abstractmethod
    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        """Draw parameters from the prior, and then `length` observations to follow `past`.

        A model with inputs of its own takes those steps' inputs as keywords.
        """

    @classmethod
    @abstractmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        """Random hyperparameters of about unit scale, for cross-checks."""

    def _hyperparameters(self, stats: Stats) -> dict[str, Any]:
        return {f"{name}0": value for name, value in stats.items()}

    def posterior(self, data: Any, **inputs: Any) -> Self:
        """The conjugate update: this model with the hyperparameters that follow `data`."""
        records, model = whole_series(self, data, inputs)
        stats = NativeModel(model).fold(records, np.array([0]), np.array([len(records)]))
        one = {name: column[0] for name, column in stats.items()}
        try:
            return replace(model, **self._hyperparameters(one))  # type: ignore[type-var]
        except ValueError as error:
            raise ValueError(
                "the data is so far from the prior's scale that the posterior leaves the limits "
                f"on hyperparameters: rescale it, or set its outliers to NaN ({error})"
            ) from None


def log_uniform(rng: "np.random.Generator", low: float = 0.1, high: float = 10.0) -> float:
    """A draw whose logarithm is uniform."""
    return float(low * (high / low) ** rng.random())
