"""The numbers that may come beside each observation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...plumbing.checks import Floats, NotNumericError, UnsuitedError
from ..observations import LARGEST_COUNT, Support, as_floats, shown

Inputs = Mapping[str, Any]
"""By keyword, as the user gave them."""

KEYWORDS = {
    "trials": "BinomialBeta",
    "exposure": "PoissonGamma",
    "covariates": "RegressionNIG",
    "weights": "a built-in model",
    "times": "any model",
    "change_prior": "any model",
}
"""Each keyword, and what takes it."""


@dataclass(frozen=True, eq=False)
class Input:
    """One keyword that a model takes. Where its value is NaN, the step is missing.

    Attributes:
        default: Its value at a step that does not bring it; `None` if every step must.
        width: Numbers a step.
        ceiling: If not 0, the most that the observation may be for each unit of this input.
    """

    name: str
    support: Support
    default: float | None = None
    width: int = 1
    ceiling: float = 0.0

    def column(self, given: Any, steps: int, first: int = 0) -> Floats:
        """What the user gave for `steps` steps, checked, of shape `(steps, width)`.

        One number serves every step. Errors count positions from `first`.
        """
        one_row = steps == 1 < self.width and type(given) in (list, tuple) and len(given) > 1
        try:
            values = as_floats([given] if one_row else given, first)
        except NotNumericError as error:
            raise NotNumericError(f"{self.name}: {error}") from None
        if values.ndim == 0 and (self.width == 1 or np.isnan(values)):
            values = np.full((steps, self.width), values)
        elif values.shape == (steps * self.width,) and (self.width == 1 or steps <= 1):
            values = values.reshape(steps, self.width)
        if values.shape != (steps, self.width):
            each = f"a row of {self.width} values" if self.width > 1 else "one value"
            raise ValueError(
                f"{self.name} has shape {np.shape(given)}, but the data has {steps:,} "
                f"step{'s' * (steps != 1)}: give {each} a step"
                + ", or a coef0 for each column"
                * (self.name == "covariates" and values.ndim == 2)
            )
        self.support.check(values[:, 0] if self.width == 1 else values, self.name, first)
        return values

    def check_ceiling(self, observed: Floats, column: Floats, owner: str, first: int) -> None:
        """Refuse the first observation that is too large for its input."""
        if self.ceiling and (over := observed > self.ceiling * column[:, 0]).any():
            i = int(over.argmax())
            raise UnsuitedError(
                f"{owner} cannot take {shown(observed[i])} at position {first + i}, with "
                f"{self.name}={shown(column[i, 0])}: give larger {self.name}, or NaN for a "
                "missing step; check that the two are not swapped"
            )


def _support(upper: float, remedy: str, integral: bool = False) -> Support:
    return Support("input", 0, upper, integral, remedy)


TRIALS = Input(
    "trials", _support(LARGEST_COUNT, "give whole numbers from 0 to 1e15", True), ceiling=1
)
EXPOSURE = Input("exposure", _support(1e30, "give values from 0 to 1e30"), 1.0, ceiling=1e45)
WEIGHTS = Input("weights", _support(1e9, "give values from 0 to 1e9"), 1.0)
CHANGE_PRIOR = Input(
    "change_prior", _support(1, "give probabilities, or NaN for the hazard's own"), np.nan
)


def present(inputs: Inputs) -> dict[str, Any]:
    """Those that are not `None`. A keyword that no model takes is a mistake."""
    for name in inputs:
        if name not in KEYWORDS:
            raise TypeError(f"unexpected keyword {name!r}: the inputs are {', '.join(KEYWORDS)}")
    return {name: value for name, value in inputs.items() if value is not None}
