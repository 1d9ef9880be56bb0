"""Which runs a filter merges, from its model, its hazard and `max_hypotheses`."""

import math
from collections.abc import Mapping
from typing import Any, Final, Literal

from bocpd_kernels import lib
from bocpd_reference import Merge, Prices

from ...plumbing.checks import check_integer
from ..hazard import ConstantHazard, Hazard
from ..models import KernelModel, Model
from .prices import CONSTANTS

AUTO: Final = "auto"
Budget = int | Literal["auto"] | None
"""A value of `max_hypotheses`."""

DEFAULT_BUDGET = 256
"""The steps for which the default is exact. A larger `max_hypotheses` makes merging finer."""
CEILING = 1024
"""The most runs that the default holds. A hazard that depends on age may need twice as many."""
OWN_PRICES = "distance", "gap", "lost", "wariness", "offline"
"""The constants that each pair has for itself."""
_SHORT = 5  # log2 of the age from which more parameters begin to cost a run more


def prices(
    model: Model, hazard: Hazard, offline: bool, constants: Mapping[str, float] = CONSTANTS
) -> Prices:
    """A pair that the constants do not list pays the highest of their prices."""
    pair = model.kernel_name if isinstance(model, KernelModel) else ""
    own: dict[str, Any] = {
        term: constants.get(f"{pair}.{term}")
        or max(v for name, v in constants.items() if name.endswith(f".{term}"))
        for term in OWN_PRICES
    }
    # Later data cannot move probability between the starts of a merged run.
    strictness = own["offline"] if offline else 1
    own["distance"] *= strictness
    own["rounding"] = constants["rounding"] * strictness
    own |= {term: constants["offline_" * offline + term] for term in ("far", "light")}
    own["far"] /= 1 if offline else own["wariness"]
    own["far_gap"] = constants["far_gap"] * offline
    # Older runs pool more starts, which makes up for what two parameters cost them.
    own["occam"] = constants["occam"] * max(model.unknowns - 2, 0)
    own["birth"] = constants["birth"] * math.log2(hazard.typical_length) - own["occam"] * _SHORT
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
        budget, opening = CEILING * (1 if hazard.constant_rate else 2), DEFAULT_BUDGET
    else:
        budget = opening = check_integer("max_hypotheses", max_hypotheses, 2, lib.BOCPD_MAX_RUNS)
    rates = None if hazard.constant_rate else hazard.log_rates
    if not isinstance(model, KernelModel):
        # Merging under budget needs a distance that sees every difference between two runs.
        return Merge(opening, opening, -1.0, prices(model, hazard, offline), rates)
    tolerance = min(DEFAULT_BUDGET / opening, 1) ** 2
    return Merge(budget, opening, tolerance, prices(model, hazard, offline), rates)


def rough_merging(model: KernelModel, hazard: ConstantHazard) -> Merge:
    """For a filter that is asked only for its likeliest path and its rough evidence."""
    return Merge(128, 16, 10.0, prices(model, hazard, False))
