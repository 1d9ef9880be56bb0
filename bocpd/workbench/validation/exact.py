"""Checks of exact mode: C against the reference, and both against enumeration."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...answers.offline import detect
from .cases import REFERENCE, Case, Filtered, open_filter, running_on
from .enumeration import Enumerated, enumerate_segmentations
from .findings import Errors, Finding, worst
from .tolerances import AGAINST_REFERENCE, FILTERING, SMOOTHING


def _filtered(case: Case, level: str) -> Filtered:
    return Filtered.of(open_filter(case, level, max_hypotheses=None), case)


def _offline_errors(case: Case, level: str, true: Enumerated) -> Errors:
    context, backend = running_on(level)
    with context:
        options: dict[str, Any] = {"max_hypotheses": None, "backend": backend}
        found = detect(case.data, case.model, case.hazard, **options, **case.inputs)
        counts = found.change_counts
    best = found.changepoints.tolist()
    return true.offline_errors(found.probability, best, found.any_change, counts)


def against_reference(subject: str, cases: Iterable[Case], levels: Sequence[str]) -> list[Finding]:
    """The change probability, the whole posterior and the evidence, after every step."""
    solved = [(case, _filtered(case, REFERENCE)) for case in cases]
    findings = []
    for level in levels:
        errors = [(case.name, _filtered(case, level).errors(true)) for case, true in solved]
        findings += worst(AGAINST_REFERENCE, subject, level, errors)
    return findings


def against_enumeration(
    subject: str, cases: Iterable[Case], levels: Sequence[str], digits: int = 50
) -> list[Finding]:
    """The same, and the offline results, for the reference and for each level."""
    solved = [(case, enumerate_segmentations(case, digits)) for case in cases]
    findings = []
    for level in (REFERENCE, *levels):
        online = [(c.name, _filtered(c, level).errors(true.filtered)) for c, true in solved]
        offline = [(c.name, _offline_errors(c, level, true)) for c, true in solved]
        findings += worst(FILTERING, subject, level, online)
        findings += worst(SMOOTHING, subject, level, offline)
    return findings
