"""Any detector, as an entry in a study."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...plumbing.checks import Floats, Indices
from ..metrics.inputs import indices, vector


@dataclass(frozen=True)
class Method:
    """A function from the data to its changepoints, to study beside the models.

    The function gets its own copy of the data, as an array. It returns the index of each new
    segment's first step, a result of `detect`, or a detector's alarms. 0 and the data's length,
    with which ruptures ends its list, are dropped. It may raise `UnsuitedError` to be left out.

    Args:
        name: Its name in a list of entries. By default, the function's.
    """

    function: Callable[[Floats], Any]
    name: str = ""

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(
                f"function is {self.function!r}: give a function from the data to its "
                "changepoints, such as bocpd.detect"
            )
        inner = getattr(self.function, "func", self.function)  # a partial
        name = self.name or getattr(inner, "__name__", type(inner).__name__)
        object.__setattr__(self, "name", str(name))

    def __call__(self, data: Any) -> Indices:
        """The changepoints, ascending."""
        found = self.function(np.array(data, dtype=np.float64))
        found = getattr(found, "changepoints", found)
        if isinstance(found, list):
            found = [item.index if hasattr(item, "detected_at") else item for item in found]
        name = f"the result of {self.name}"
        found = vector(name, found, "iuf")
        if len(found) == len(data) > len(np.unique(found)):
            raise ValueError(
                f"{name} has a flag or a label for each step: return the changes' indices, "
                "as np.flatnonzero(flags) does"
            )
        points = indices(name, found, len(data) + 1)
        return points[(points > 0) & (points < len(data))]
