"""What the checks return."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...plumbing.text import as_json
from .tolerances import TOLERANCES

Errors = Mapping[str, float]
"""One case's error in each quantity."""


@dataclass(frozen=True)
class Finding:
    """The worst error in one quantity.

    Attributes:
        check: What was compared with what.
        subject: The pair, or the math routine.
        level: The SIMD level, or `"reference"`.
        quantity: What was compared.
        error: The worst over all cases.
        tolerance: The most that it may be.
        case: The case that gave it.
    """

    check: str
    subject: str
    level: str
    quantity: str
    error: float
    tolerance: float
    case: str

    @property
    def passed(self) -> bool:
        """False for NaN too."""
        return self.error <= self.tolerance


@dataclass(frozen=True)
class Validation:
    """All the findings of a validation, with the seed and the build that gave them."""

    findings: tuple[Finding, ...]
    seed: int
    steps: int
    version: str
    compiler: str

    @property
    def breaches(self) -> list[Finding]:
        """The findings outside their tolerance."""
        return [finding for finding in self.findings if not finding.passed]

    def to_json(self) -> str:
        """Strict JSON, in which an error that is not finite is `null`."""
        findings = [asdict(f) | {"passed": f.passed} for f in self.findings]
        whole = {"passed": not self.breaches} | vars(self) | {"findings": findings}
        return as_json(whole, indent=2)


def worst(
    check: str, subject: str, level: str, cases: Iterable[tuple[str, Errors]]
) -> list[Finding]:
    """For each of the check's quantities, the largest error among the named cases."""
    names, errors = zip(*cases, strict=True)
    findings = []
    for quantity, tolerance in TOLERANCES[check].items():
        column = [float(each[quantity]) for each in errors]
        i = int(np.argmax(column))  # which picks a NaN, if there is one
        findings.append(Finding(check, subject, level, quantity, column[i], tolerance, names[i]))
    return findings


def absolute(found: ArrayLike, true: ArrayLike) -> float:
    """The largest difference; NaN if either has one, and infinite if their shapes differ."""
    if np.shape(found) != np.shape(true):
        return math.inf
    return float(np.max(np.abs(np.subtract(found, true))))


def relative(found: ArrayLike, true: ArrayLike) -> float:
    """For logarithms, which may be near 0: the difference over the larger of 1 and the truth."""
    size = np.maximum(np.abs(true), 1)
    return absolute(np.divide(found, size), np.divide(true, size))
