"""Read benchmark results into a `History`. docs/histories.md describes the formats."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..history import History
from . import files, frames
from .align import align
from .assemble import assemble
from .order import find_repository, sorted_by_name
from .runs import Reading
from .since import row_since
from .units import Patterns, directions

__all__ = ["read_history", "read_run", "row_since"]


def read_history(
    source: Any,
    *,
    repository: str | os.PathLike[str] | None = None,
    higher_is_better: Patterns = (),
    lower_is_better: Patterns = (),
    **options: Any,
) -> History:
    """Read a history from a file, a folder, a list of those, or a DataFrame.

    Args:
        source: results of asv, pytest-benchmark or Google Benchmark, a `data.js`, or a table.
        repository: the git repository that orders the commits. For files, the default is the one
            that holds them or the current folder, if it has their commits.
        higher_is_better: names of benchmarks, with * for any text, whatever their units say.
        lower_is_better: the same, and it wins where both match.
        **options: `commit`, which is a table's column of commits, and those of `read_series`.
    """
    given = None if repository is None else Path(repository)
    history = source
    if not isinstance(source, History):
        history = _with_doubt_of_order(_read(source, given, options, True))
    if higher_is_better or lower_is_better:
        patterns = higher_is_better, lower_is_better
        higher = directions(history.benchmarks, history.higher_is_better, *patterns)
        history = replace(history, higher_is_better=higher)
    return history


def read_run(source: Any, history: History, **options: Any) -> History:
    """The newest run in `source`, as a history of one row with the columns of `history`.

    Besides what `read_history` takes, `source` may map the names of benchmarks to values.
    """
    if isinstance(source, dict | pd.Series):
        source = pd.DataFrame([dict(source)], index=["run"])
    run = source if isinstance(source, History) else _read(source, None, options, False)
    return align(run, history)


def _with_doubt_of_order(history: History) -> History:
    if history.repository or not np.isnat(history.dates).all():
        return history
    doubt = (
        "the commits are in alphabetical order, so the changes may be false:"
        " put the oldest first, add a column of dates, or give --repository"
    )
    return replace(history, problems=history.problems + (doubt,) * sorted_by_name(history.commits))


def _read(source: Any, repository: Path | None, options: dict[str, Any], search: bool) -> History:
    options = {key: value for key, value in options.items() if value not in (None, (), [])}
    near: list[Path] = []
    if isinstance(source, pd.DataFrame | pd.Series | np.ndarray):
        frame = source if isinstance(source, pd.DataFrame) else pd.DataFrame(source)
        if not frame.size:
            raise ValueError("the history is empty: give a row a commit and a column a benchmark")
        if not (options or repository) and (history := frames.as_it_stands(frame)):
            return history
        runs = frames.read(frame, reading := Reading(**options))
    else:
        paths = source if isinstance(source, list | tuple) else [source]
        if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
            raise TypeError(f"give a path, a list of paths or a DataFrame, not {source!r:.60}")
        paths = [Path(path) for path in paths]
        runs = files.read(paths, reading := Reading(**options))
        near = [paths[0] if paths[0].is_dir() else paths[0].parent, Path()] * search
    return assemble(runs, find_repository(runs, repository, near), reading)
