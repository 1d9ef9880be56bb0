"""Which runs a filter merges, from its model, its hazard and `max_hypotheses`."""

import math
from collections.abc import Mapping
from functools import cache, partial
from typing import Any, Final, Literal, NamedTuple

from bocpd_kernels import ffi, lib

from ...plumbing.checks import check_integer
from ..hazard import ConstantHazard, Hazard
from ..models import KernelModel, Model
from .prices import CONSTANTS

AUTO: Final = "auto"
Budget = int | Literal["auto"] | None
"""A value of `max_hypotheses`."""

DEFAULT_BUDGET = 256
"""The steps for which the default is exact. A larger `max_hypotheses` makes merging finer."""
EVIDENCE_ERROR = 2e-4
"""The stated bound, for each step, on what its merges do to the log evidence."""
CEILING = 1024
"""The most runs that the default holds. A hazard that depends on age may need twice as many."""
ROUGH_OPENING = 16
"""The exact steps of a filter whose answers at each step nobody reads."""
TERMS = tuple(name for name, _ in ffi.typeof("bocpd_prices").fields)
"""Of the cost of a merge, in C's order. The reference's `Prices` says what they mean."""
OWN_PRICES = "distance", "far_distance", "heavy", "gap", "lost", "doubt", "sunk", "wariness"
"""The constants that each pair has for itself."""
_ROUGH_TOLERANCE = 15.0
_RAREST = 5  # the bits by which the contract's lowest hazard counts as rare
_SHORT = 5  # log2 of the age from which more parameters begin to cost a run more


Prices = tuple[Any, ...]
"""A value for each of `TERMS`."""


class Merging(NamedTuple):
    """A `bocpd_merging`. After `opening` steps, neighbours in age merge: all that cost at most
    `tolerance`, and enough to fit `budget`."""

    budget: int
    opening: int
    tolerance: float
    prices: Prices


def _terms(constants: Mapping[str, float], pair: str, unknowns: int) -> dict[str, Any]:
    """The prices before the hazard has its say. A pair with none listed pays the highest."""
    own = {
        term: constants.get(f"{pair}.{term}")
        or max(v for name, v in constants.items() if name.endswith(f".{term}"))
        for term in OWN_PRICES
    }
    own["far"] = constants["far"] / own["wariness"]
    # Older runs pool more starts, which makes up for what two parameters cost them.
    own["occam"] = constants["occam"] * max(unknowns - 2, 0)
    return {name: own[name] if name in own else constants[name] for name in TERMS}


_usual_terms = cache(partial(_terms, CONSTANTS))


def prices(model: Model, hazard: Hazard, constants: Mapping[str, float] | None = None) -> Prices:
    """What a merge costs, by default under `CONSTANTS`."""
    kind = model.kernel_name if isinstance(model, KernelModel) else "", model.unknowns
    own = _terms(constants, *kind) if constants else _usual_terms(*kind).copy()
    bits = math.log2(hazard.typical_length)
    own["birth"] = own["birth"] * bits - own["occam"] * _SHORT
    own["rare"] = max(bits - own["rare"], 0)
    own["caution"] *= min(own["rare"], _RAREST)
    own["lasting"] = min(
        own["lasting"], (constants or CONSTANTS)["outlast"] * hazard.typical_length
    )
    own["roughness"] = (
        () if hazard.constant_rate else (*own["roughness"] * hazard.roughness(lib.BOCPD_OCTAVES),)
    )
    return tuple(own.values())


def merging(model: Model, hazard: Hazard, max_hypotheses: Budget) -> Merging | None:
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
    if not isinstance(model, KernelModel):
        # Merging under budget needs a distance that sees every difference between two runs.
        return Merging(opening, opening, -1.0, prices(model, hazard))
    tolerance = min(DEFAULT_BUDGET / opening, 1) ** 2
    return Merging(budget, opening, tolerance, prices(model, hazard))


def rough_merging(model: KernelModel, hazard: ConstantHazard) -> Merging:
    """For a filter that is asked only for its likeliest path and its rough evidence."""
    return Merging(128, ROUGH_OPENING, _ROUGH_TOLERANCE, prices(model, hazard))
