"""`track`, and what it returns."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..answers.defaults.sizes import MinSize
from . import answers
from .accepted import Accepted, match_accepted, read_accepted
from .finding.newest import judge
from .finding.suite import Suite, explain
from .history import History
from .readers import read_history, read_run, row_since

_INNER = ["column", "severity", "members"]


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What changed in a benchmark history. docs/tracking.md describes each table's columns.

    Attributes:
        judged: The commit of the run that was judged.
        apart: Whether that is a candidate's run, and not the history's newest.
        suspect: Whether it has more or worse suspects than earlier runs usually had.
        history: What was read.
        min_size: The least change that is listed.
        problems: What could not be read or used, a sentence each.
    """

    judged: str
    apart: bool
    suspect: bool
    history: History
    min_size: MinSize
    problems: tuple[str, ...]
    # For the writers: the fit, and the tables with the `column` that each row is about.
    suite: Suite
    found: pd.DataFrame
    flagged: pd.DataFrame

    @cached_property
    def changes(self) -> pd.DataFrame:
        """One row for each change in each benchmark, worst first."""
        return self.found.drop(columns=_INNER)

    @cached_property
    def commits(self) -> pd.DataFrame:
        """One row for each commit with a change, worst first."""
        return answers.commits(self.found)

    @cached_property
    def benchmarks(self) -> pd.DataFrame:
        """How far each benchmark has crept from its best level, worst first."""
        return self._levels.drop(columns="column")

    @cached_property
    def suspects(self) -> pd.DataFrame:
        """The benchmarks whose value in the judged run is worse than their history explains."""
        return self.flagged.drop(columns="column")

    @cached_property
    def _levels(self) -> pd.DataFrame:
        return answers.benchmarks(self.history, self.suite)

    @property
    def crept(self) -> pd.DataFrame:
        """Those of `benchmarks` that are `min_size` from their best, with their `column`."""
        best, now = self._levels["best"], self._levels["now"]
        return self._levels[(now != best) & answers.reaches(self.min_size, best, now)]

    @property
    def standing(self) -> pd.DataFrame:
        """The regressions that are sure, and neither recovered, accepted nor retired."""
        return self.changes[self.changes["status"] == "standing"]

    def to_bisect(self, earliest: int, latest: int) -> list[str]:
        """Every commit of a change's range, measured or not, oldest first."""
        history, rows = self.history, range(earliest, latest + 1)
        return [name for row in rows for name in (*history.unmeasured[row], history.commits[row])]

    def to_json(self) -> str:
        """One object with every table."""
        from .summary import as_object

        return as_object(self)

    def to_markdown(self) -> str:
        """A summary for a job or a pull request."""
        from .summary import as_markdown

        return as_markdown(self)

    def to_html(self) -> str:
        """One page that works offline, with a plot for each change."""
        from .page import as_page

        return as_page(self)

    def __repr__(self) -> str:
        from .summary import as_text

        return as_text(self)

    _repr_markdown_ = to_markdown


def _numbered(names: Any) -> np.ndarray:
    return pd.factorize(np.array(names, dtype=object))[0]


def track(
    history: Any,
    min_size: float | str | None = "2%",
    *,
    since: str | None = None,
    accepted: Accepted = (),
    candidate: Any = None,
    repository: str | Path | None = None,
    **reading: Any,
) -> Report:
    """Find the commits that changed a suite of benchmarks.

    Args:
        history: A path to results, or a DataFrame with a row a commit, oldest first, and a column
            a benchmark.
        min_size: The least change to list: text such as `"5%"`, or a number in the data's units.
        since: Leave out the changes before this commit. Older runs still show what is ordinary.
        accepted: A file of accepted regressions, or its lines.
        candidate: A run to judge in place of the newest, such as a pull request's. It is read as
            `history` is, and does not join it.
        repository: The git repository that orders the commits.
        **reading: `higher_is_better` and `lower_is_better`, as patterns, and the options of tables.
    """
    least, lines = MinSize.of(min_size), read_accepted(accepted)
    read = read_history(history, repository=repository, **reading)
    if not np.isfinite(read.values).any():
        raise ValueError("the history holds no measurement: give results of at least one run")
    first = 0 if since is None else row_since(read, str(since))
    options = {name: value for name, value in reading.items() if not name.endswith("_is_better")}
    run = read if candidate is None else read_run(candidate, read, **options)

    machines, units = _numbered(read.environments), _numbered(read.units)
    suite = explain(read.values, read.errors, read.higher_is_better, machines, units)
    found = answers.changes(read, suite, least)
    covered, excused, ignored = match_accepted(lines, found, read, run)
    found.loc[covered & found["status"].isin(["standing", "unconfirmed"]), "status"] = "accepted"
    found = found[found["index"] >= first].reset_index(drop=True)

    judged = judge(suite, run.values[-1], run.errors[-1], len(read.values) - (run is read))
    suspects, suspect = answers.suspects(read, suite, judged, run.values[-1], least, excused)
    problems = *read.problems, *(() if run is read else run.problems), *ignored
    verdict = run.commits[-1], run is not read, suspect
    return Report(*verdict, read, least, problems, suite, found, suspects)
