"""Which runs a filter merges, from its model, its hazard and `max_hypotheses`."""

import math
from collections.abc import Mapping
from typing import Any, Final, Literal

from bocpd_kernels import lib
from bocpd_reference import Merge, Prices

from ..checks import check_integer
from ..hazard import ConstantHazard, Hazard
from ..models import KernelModel, Model
from .prices import CONSTANTS

AUTO: Final = "auto"
Budget = int | Literal["auto"] | None
"""A value of `max_hypotheses`."""

DEFAULT_BUDGET = 256
"""The steps for which the default is exact. A larger `max_hypotheses` makes merging finer."""
CEILING = 1024
"""The most runs that the default holds."""


def prices(
    pair: str, hazard: Hazard, offline: bool, constants: Mapping[str, float] = CONSTANTS
) -> Prices:
    """A pair that the constants do not list pays the highest of their prices."""
    own: dict[str, Any] = {
        term: constants.get(f"{pair}.{term}")
        or max(v for name, v in constants.items() if name.endswith(f".{term}"))
        for term in ("distance", "gap")
    }
    # Later data cannot move probability between the starts of a merged run.
    strictness = constants["offline"] if offline else 1
    own["distance"] *= strictness
    own["rounding"] = constants["rounding"] * strictness
    own["far"] = constants["offline_far" if offline else "far"]
    own["far_gap"] = constants["far_gap"] * offline
    own["birth"] = constants["birth"] * math.log2(hazard.typical_length)
    own["roughness"] = ()
    if not hazard.constant_rate:
        own["roughness"] = tuple(constants["roughness"] * hazard.roughness(lib.BOCPD_OCTAVES))
    return Prices._make(own[name] if name in own else constants[name] for name in Prices._fields)


def merging(model: Model, hazard: Hazard, max_hypotheses: Budget, offline: bool) -> Merge | None:
    """The rule for a user's `max_hypotheses`."""
    if max_hypotheses is None:
        return None
    if isinstance(max_hypotheses, str):
        if max_hypotheses != AUTO:
            raise ValueError(
                f"max_hypotheses is {max_hypotheses!r}: give {AUTO!r}, a whole number or None"
            )
        budget, opening = CEILING, DEFAULT_BUDGET
    else:
        budget = opening = check_integer("max_hypotheses", max_hypotheses, 2, lib.BOCPD_MAX_RUNS)
    rates = None if hazard.constant_rate else hazard.log_rates
    if not isinstance(model, KernelModel):
        # Merging under budget needs a distance that sees every difference between two runs.
        return Merge(opening, opening, -1.0, prices("", hazard, offline), rates)
    tolerance = min(DEFAULT_BUDGET / opening, 1) ** 2
    return Merge(budget, opening, tolerance, prices(model.kernel_name, hazard, offline), rates)


def rough_merging(model: KernelModel, hazard: ConstantHazard) -> Merge:
    """For a filter that is asked only for its likeliest path and its rough evidence."""
    return Merge(128, 16, 10.0, prices(model.kernel_name, hazard, False))
