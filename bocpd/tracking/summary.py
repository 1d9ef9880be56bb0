"""A report in words and tables: for a terminal, as Markdown, and as JSON."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import pandas as pd

from ..plumbing.tables import Table, markdown
from ..plumbing.text import one_line
from .tracked import Tracked

MOST_COMMITS, MOST_EACH, MOST_ROWS = 20, 5, 10
"""A summary is read by a person, and GitHub takes 65,536 characters in a comment."""
_LONGEST = 120  # characters of a name
_HASH = re.compile(r"[0-9a-f]{20,}")
_SECONDS = (1e-6, 1e9, "ns"), (1e-3, 1e6, "µs"), (1.0, 1e3, "ms")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def short(name: str) -> str:
    """A hash's first digits. The ends of a long name, as its parameters come last."""
    if _HASH.fullmatch(name):
        return name[:8]
    return name if len(name) <= _LONGEST else f"{name[: _LONGEST // 2]}…{name[-_LONGEST // 2 :]}"


def _amount(value: float, unit: str) -> str:
    if unit in ("s", "seconds"):
        scaled = ((value * by, name) for under, by, name in _SECONDS if 0 < abs(value) < under)
        value, unit = next(scaled, (value, "s"))
    digits = ",.0f" if 1e3 <= abs(value) < 1e12 else ".4g"
    return f"{value:{digits}} {short(unit)}".strip()


def _percent(value: float) -> str:
    return f"{value:+,.1f}%" if math.isfinite(value) else "from 0"


def headline(report: Tracked) -> str:
    size, (rows, columns) = report.min_size, report.history.values.shape
    least = f"{100 * size.size:g}%" if size.relative else f"{size.size:g} in the data's units"
    standing = report.standing
    found = (
        counted(len(standing), "standing regression") if len(standing) else "No standing regression"
    )
    found += f" of at least {least}" * bool(size.size)
    found += f", from {counted(standing['index'].nunique(), 'commit')}" * (len(standing) > 1)
    return f"{found}. Read {counted(columns, 'benchmark')} at {counted(rows, 'commit')}."


def judgement(report: Tracked) -> str:
    run, count = f"The run of {short(report.judged)}", counted(len(report.suspects), "benchmark")
    if report.suspect:
        return f"{run} is suspect, with {count} worse than history explains."
    if len(report.suspects):
        return f"{run} is not suspect. It has {count} unusually bad, as earlier runs often had."
    return f"{run} is not suspect."


def _verdict(report: Tracked) -> str:
    """A candidate's job passes or fails on its own run, whatever stands in the history."""
    return one_line(f"{judgement(report)} " * report.apart + headline(report))


def _state(change: dict[Any, Any]) -> str:
    state = change["status"] or change["verdict"]
    state += f" at {short(change['recovered_at'])}" * (state == "recovered")
    return state + ", gradual" * (change["kind"] == "drift")


def _range(change: dict[Any, Any]) -> str:
    if change["to_bisect"] == 1:
        return "this commit"
    return f"{short(change['good'])}..{short(change['bad'])} ({change['to_bisect']:,})"


def _changes(found: pd.DataFrame) -> Table:
    """Standing regressions come first, and then the largest changes."""
    keys = found.assign(stands=found["status"] == "standing", size=found["severity"].abs())
    shown = keys.sort_values(["stands", "size"], ascending=False)[:MOST_EACH]
    rows = [
        [
            short(change["benchmark"]),
            _percent(change["percent"]),
            *(_amount(change[side], change["unit"]) for side in ("before", "after")),
            f"{change['probability']:.2f}",
            _state(change),
            _range(change),
        ]
        for change in shown.to_dict("records")
    ]
    notes = [
        f"{members:,} benchmarks shifted together: suspect the machine or shared code."
        for members in found["members"][found["kind"] == "everything"]
    ]
    header = "benchmark", "change", "before", "after", "probability", "status", "bisect"
    return Table(header, rows, notes + _more(len(found) - len(rows), "change"), code=[0])


def _more(count: int, noun: str) -> list[str]:
    return [f"And {counted(count, f'more {noun}')}: the JSON and HTML have all."] * (count > 0)


def _sections(report: Tracked) -> Iterator[tuple[str, str, Table | None]]:
    """A commit or "", a heading, and the table under it."""
    commits, found = report.commits, report.found
    for commit in commits[:MOST_COMMITS].to_dict("records"):
        parts = [
            counted(commit[f"{k}s"], k) for k in ("regression", "improvement") if commit[f"{k}s"]
        ]
        parts += [f"{commit['standing']:,} standing"] * bool(commit["regressions"])
        yield commit["commit"], ", ".join(parts), _changes(found[found["index"] == commit["index"]])
    for note in _more(len(commits) - MOST_COMMITS, "commit"):
        yield "", note, None

    rows = [
        [
            short(s["benchmark"]),
            _percent(s["percent"]),
            *(_amount(s[k], s["unit"]) for k in ("expected", "value")),
        ]
        for s in report.suspects[:MOST_ROWS].to_dict("records")
    ]
    more = _more(len(report.suspects) - MOST_ROWS, "suspect")
    yield (
        "",
        judgement(report),
        Table(["suspect", "change", "expected", "value"], rows, more, code=[0]) if rows else None,
    )

    crept = report.crept
    rows = [
        [
            short(b["benchmark"]),
            _percent(b["creep"]),
            *(_amount(b[k], b["unit"]) for k in ("best", "now")),
            short(b["best_since"]),
        ]
        for b in crept[:MOST_ROWS].to_dict("records")
    ]
    if rows:
        header = "benchmark", "creep", "best", "now", "best from"
        yield (
            "",
            "Farthest from their best",
            Table(header, rows, _more(len(crept) - MOST_ROWS, "benchmark"), code=[0]),
        )


def as_text(report: Tracked) -> str:
    """The verdict comes last, where a terminal leaves it in sight."""
    parts = []
    for commit, heading, table in _sections(report):
        title = one_line(f"{short(commit)}: {heading}" if commit else heading)
        lines = repr(table).splitlines() if table else []
        parts.append("\n".join([title, *(f"  {line}" for line in lines if line)]))
    return "\n\n".join([*parts, _verdict(report)])


def as_markdown(report: Tracked) -> str:
    parts, url = ["## Benchmarks", f"**{markdown(_verdict(report))}**"], report.history.commit_url
    for commit, heading, table in _sections(report):
        name = markdown(short(commit))
        if commit and url:
            name = f"[{name}]({quote(url, safe=':/%?=&#') + quote(commit, safe='')})"
        title = f"{name}: {markdown(heading)}" if commit else markdown(heading)
        parts += [f"### {title}", table.to_markdown()] if table else [title]
    if problems := report.problems:
        listed = [*problems[:MOST_ROWS], *_more(len(problems) - MOST_ROWS, "problem")]
        parts += ["### Problems", "\n".join(f"- Note: {markdown(line[:500])}" for line in listed)]
    return "\n\n".join(parts)


def plain(table: pd.DataFrame) -> dict[str, list[Any]]:
    """Each column as a list, with `None` for a number that is not finite."""
    finite = table.replace([math.inf, -math.inf], math.nan)
    return {str(k): v.astype(object).where(v.notna(), None).tolist() for k, v in finite.items()}


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    columns = plain(table)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def as_object(report: Tracked) -> str:
    """A row a line, which a diff can show and is quick to write."""
    commits = _records(report.commits)
    for commit in commits:
        commit["range"] = report.to_bisect(commit["earliest"], commit["latest"])
    single = {"standing": len(report.standing), "judged": report.judged, "suspect": report.suspect}
    lists: dict[str, Any] = {
        "changes": _records(report.changes),
        "commits": commits,
        "suspects": _records(report.suspects),
        "benchmarks": _records(report.benchmarks),
        "problems": report.problems,
    }
    members = [f'  "{name}": {json.dumps(value)}' for name, value in single.items()]
    for name, rows in lists.items():
        lines = ",".join(f"\n    {json.dumps(row)}" for row in rows)
        members.append(f'  "{name}": [{lines}' + "\n  " * bool(rows) + "]")
    return "{\n" + ",\n".join(members) + "\n}"
