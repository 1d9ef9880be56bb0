"""Every check's quantities, and the most error that each may show."""

from ...engine.backends.merging import EVIDENCE_ERROR

AGAINST_REFERENCE = "C against the reference, in exact mode"
FILTERING = "Filtering against enumeration"
SMOOTHING = "Offline results against enumeration"
WITHIN_BUDGET = "Default against exact: the first 256 steps"
WORKLOAD = "Default against exact: benchmark workloads"
NEAR_PRIOR = "Default against exact: stationary, drifting, heavy-tailed, subtle"
FAR_FROM_PRIOR = "Default against exact: far from the prior"
DURATION_HAZARD = "Default against exact: DurationHazard"
WITH_INPUTS = "Default against exact: with inputs"
ELEMENTARY = "Vector exp2 and log2 against mpmath"
GAMMA = "Vector gamma functions against mpmath"

_EXACT = {"change probability": 1e-10, "posterior": 1e-10, "relative evidence": 1e-10}


def _bounded(probability: float, evidence: float) -> dict[str, float]:
    return {"change probability": probability, "evidence a step": evidence, "mean run length": 0.05}


TOLERANCES: dict[str, dict[str, float]] = {
    AGAINST_REFERENCE: _EXACT,
    FILTERING: _EXACT,
    SMOOTHING: dict.fromkeys(
        ("probability", "any change", "best segmentation", "change counts"), 1e-10
    ),
    WITHIN_BUDGET: {"change probability": 1e-9, "relative evidence": 1e-9},
    WORKLOAD: _bounded(2e-3, EVIDENCE_ERROR),
    NEAR_PRIOR: _bounded(5e-3, EVIDENCE_ERROR),
    WITH_INPUTS: _bounded(5e-3, EVIDENCE_ERROR),
    FAR_FROM_PRIOR: _bounded(5e-3, 2e-3),
    DURATION_HAZARD: _bounded(1e-2, 2e-3),
    ELEMENTARY: {"whole range": 1e-15, "edges": 1e-15},
    # These add up logarithms as large as 150, whose last place is 3e-14.
    GAMMA: {"whole range": 1e-13, "edges": 1e-13},
}

SMOOTHED_SUMS = 0.05
"""The most error in a sum of `detect`'s probabilities over 11 steps."""

RUN_LENGTH_SHARE = 0.999
"""The share of steps at which the mean run length must be within its tolerance."""
