"""What one step holds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

LEAST_WEIGHT = 1e-15
"""Less counts as none."""


@dataclass(frozen=True)
class Record:
    """An observation, and what comes beside it.

    Attributes:
        given: Keywords for the pair's methods: its own inputs, and any `weight` but 1, which is
            the power to which the likelihood is raised.
        elapsed: The time since the step before.
        change_prior: The probability that a segment opens here; NaN leaves it to the hazard.
    """

    x: Any
    given: Mapping[str, Any] = field(default_factory=dict)
    elapsed: float = 1.0
    change_prior: float = math.nan


def as_record(step: Any) -> Record:
    """A bare observation has nothing beside it."""
    return step if isinstance(step, Record) else Record(step)
