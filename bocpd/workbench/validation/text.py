"""A report as plain text."""

from collections import defaultdict

from ...plumbing.tables import Table
from .findings import Finding, Validation
from .tolerances import TOLERANCES


def _cell(finding: Finding) -> str:
    return f"{finding.error:7.1e} {'<' if finding.passed else '!'} {finding.tolerance:.0e}"


def _table(check: str, findings: list[Finding]) -> str:
    rows = defaultdict(list)
    for finding in findings:
        rows[finding.subject, finding.level].append(_cell(finding))
    lines = [[*label, *cells] for label, cells in rows.items()]
    return f"{check}\n{Table(['', 'level', *TOLERANCES[check]], lines)}"


def as_text(report: Validation) -> str:
    """One table for each check, then each breach with the case that gave it, then the verdict."""
    header = (
        f"bocpd {report.version}, built with {report.compiler}, seed {report.seed}, "
        f"{report.steps:,} steps\nEach cell is the worst error and its tolerance; ! is a breach."
    )
    tables = [
        _table(check, findings)
        for check in TOLERANCES
        if (findings := [f for f in report.findings if f.check == check])
    ]
    breaches = [
        f"{f.check}\n  {f.subject} on {f.level}, {f.quantity}: {_cell(f)}\n  {f.case}"
        for f in report.breaches
    ]
    total = len(report.findings)
    verdict = (
        f"FAILED: {len(breaches)} of {total} errors are outside their tolerances."
        if breaches
        else f"Passed: all {total} errors are within their tolerances."
    )
    return "\n\n".join([header, *tables, *breaches, verdict])
