"""The gate's result as data, to keep."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from ..suites.calls import BENCHMARKS
from .builds import ROOT
from .measure import COUNTED_LEVEL
from .tools import CC, git, output
from .verdict import INSTRUCTION_LIMIT, TIME_LIMIT, Outcome


def environment() -> str:
    """What moves a count of instructions, besides the project's own code."""
    compiler = output("run the C compiler", *CC, "--version").partition("\n")[0]
    libraries = (f"{name} {version(name)}" for name in ("numpy", "pandas", "scipy"))
    return ", ".join([COUNTED_LEVEL, f"Python {platform.python_version()}", *libraries, compiler])


def as_data(rows: Sequence[Outcome], baseline: str) -> dict[str, Any]:
    commit, date = git(ROOT, "show", "--no-patch", "--format=%H %cI", "HEAD").split()
    return {
        "commit": commit,
        "date": date,
        "uncommitted": bool(git(ROOT, "status", "--porcelain")),
        "baseline": baseline,
        "environment": environment(),
        "limits": {"instructions": INSTRUCTION_LIMIT, "time": TIME_LIMIT},
        "passed": not any(row.failed for row in rows),
        "benchmarks": [
            {
                "name": row.name,
                "version": BENCHMARKS[row.name].version,
                "before": row.before,
                "after": row.after,
                "time": row.time,
                "verdict": row.verdict,
                "reason": row.reason,
            }
            for row in rows
        ],
    }
