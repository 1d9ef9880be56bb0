"""Read benchmark results into a `History`. docs/histories.md describes the formats."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..history import History
from .frames import from_frame
from .since import row_since
from .units import Patterns, directions

__all__ = ["read_history", "read_run", "row_since"]


def read_history(
    source: Any,
    *,
    repository: str | Path | None = None,
    higher_is_better: Patterns = (),
    lower_is_better: Patterns = (),
) -> History:
    """Read a history from a DataFrame.

    `repository` is the git repository that orders the commits. The patterns, in which * stands
    for any text, override the direction that a benchmark's unit gives.
    """
    history = source if isinstance(source, History) else from_frame(source)
    if repository is not None:
        history = replace(history, repository=Path(repository))
    if higher_is_better or lower_is_better:
        patterns = higher_is_better, lower_is_better
        higher = directions(history.benchmarks, history.higher_is_better, *patterns)
        history = replace(history, higher_is_better=higher)
    return history


def read_run(source: Any, history: History) -> History:
    """The newest run in `source`, as a history of one row with the columns of `history`."""
    run = read_history(source)
    place = {name: j for j, name in enumerate(run.benchmarks)}
    at = np.array([place.get(name, -1) for name in history.benchmarks])
    return replace(
        history,
        values=np.where(at >= 0, run.values[-1:, at], np.nan),
        errors=np.where(at >= 0, run.errors[-1:, at], np.nan),
        commits=run.commits[-1:],
        dates=run.dates[-1:],
        unmeasured=((),),
        problems=run.problems,
    )
