"""A benchmark history, whatever tool measured it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..plumbing.checks import Floats


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """A row is a commit, oldest first. A column is one version of a benchmark in one environment.

    Attributes:
        values: (rows, columns), with NaN for a gap. Zeros and negative values are kept.
        errors: the standard error of each value, from repeated samples, or NaN where unknown.
        commits: each row's name.
        dates: each row's time in UTC, or NaT.
        unmeasured: for each row, the commits between the row above and it, oldest first.
        benchmarks: each column's benchmark.
        environments: each column's machine and environment, or "". Columns that share one were
            measured in the same runs.
        units: each column's unit, or "".
        higher_is_better: each column's direction.
        superseded: whether the benchmark was edited later, and goes on in another column.
        versions: what tells the columns of an edited benchmark apart, if the source has it.
        problems: what could not be read, a sentence each.
        commit_url: the address that a commit's name completes, if known.
        repository: the git repository that ordered the rows, if any.
    """

    values: Floats
    errors: Floats
    commits: tuple[str, ...]
    dates: NDArray[np.datetime64]
    unmeasured: tuple[tuple[str, ...], ...]
    benchmarks: tuple[str, ...]
    environments: tuple[str, ...]
    units: tuple[str, ...]
    higher_is_better: NDArray[np.bool_]
    superseded: NDArray[np.bool_]
    versions: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    commit_url: str | None = None
    repository: Path | None = None

    @cached_property
    def names(self) -> tuple[str, ...]:
        """What to call each column: its benchmark, and its environment if it has several.

        The versions of an edited benchmark share a name.
        """
        pairs = list(zip(self.benchmarks, self.environments, strict=True))
        places = Counter(name for name, _ in set(pairs))
        return tuple(f"{name} [{at}]" if at and places[name] > 1 else name for name, at in pairs)

    def __repr__(self) -> str:
        rows, columns = self.values.shape
        return f"History({rows} commits, {columns} series, {len(self.problems)} problems)"
