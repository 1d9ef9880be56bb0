"""A report as one HTML file. Its data is JSON, which the script shows only as text."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from ...plumbing.checks import Floats
from ..finding.scales import middles
from ..summary import headline, judgement, plain
from ..tracked import Tracked

_GAP = 2**16 - 1


def _packed(y: Floats, levels: Floats, sign: float = 1.0, knee: float = 0.0) -> dict[str, Any]:
    """A series in two bytes a value, and the first row and height of each level."""
    y, seen = sign * y, np.flatnonzero(levels == levels)
    low, high = float(np.nanmin(y)), float(np.nanmax(y))
    step = (high - low) / (_GAP - 1)
    codes = np.nan_to_num(np.rint((y - low) / (step or 1)), nan=_GAP).astype("<u2")
    heights = np.rint(
        (sign * levels[seen] - low) / (100 * step or 1)
    )  # a drift needs no finer stairs
    opens = seen[np.diff(heights, prepend=np.nan) != 0]
    return {
        "codes": b64encode(codes.tobytes()).decode(),
        "low": low,
        "step": step,
        "knee": knee,
        "opens": opens.tolist(),
        "levels": (sign * levels[opens]).tolist(),
    }


def _series(report: Tracked, column: int) -> dict[str, Any]:
    """A negative column is a machine, whose series is its median benchmark."""
    suite = report.suite
    y, levels = suite.y, suite.fit.levels
    if column >= 0:
        return _packed(
            y[:, column], levels[:, column], suite.scales.sign[column], suite.scales.knee[column]
        )
    columns = suite.machines[-1 - column].columns
    first = levels[(levels[:, columns] == levels[:, columns]).argmax(axis=0), columns]
    return _packed(middles((y[:, columns] - first).T), middles((levels[:, columns] - first).T))


def as_page(report: Tracked) -> str:
    history = report.history
    shown = {"changes": report.found, "suspects": report.flagged, "benchmarks": report.crept}
    columns = sorted({column for table in shown.values() for column in table["column"].tolist()})
    data: dict[str, Any] = {name: plain(table) for name, table in shown.items()}
    data |= {
        "order": report.commits["index"].tolist(),
        "series": {column: _series(report, column) for column in columns},
        "commits": history.commits,
        "dates": np.datetime_as_string(history.dates, "D").tolist(),
        "unmeasured": {row: names for row, names in enumerate(history.unmeasured) if names},
        "url": history.commit_url,
        "headline": headline(report),
        "judgement": judgement(report),
        "judged": report.judged,
        "apart": report.apart,
        "failing": len(report.standing) > 0,
        "adjusted": any(machine.runner for machine in report.suite.machines),
        "problems": report.problems,
    }
    page, style, script = (
        (files(__name__) / f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    )
    return Template(page).substitute(
        style=style,
        script=script,
        digest=b64encode(sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
    )
