"""`track`, and what it returns."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..answers.defaults.sizes import MinSize
from . import answers
from .accepted import Accepted, match_accepted, read_accepted
from .finding.newest import judge
from .finding.suite import explain
from .page import as_page
from .readers import read_history, read_run, row_since
from .summary import as_markdown, as_object, as_text
from .tracked import Tracked


class Report(Tracked):
    """What changed in a benchmark history. docs/tracking.md describes each table's columns.

    Attributes:
        judged: The commit of the run that was judged.
        apart: Whether that is a candidate's run, and not the history's newest.
        suspect: Whether it has more or worse suspects than earlier runs usually had.
        history: What was read.
        min_size: The least change that is listed.
        problems: What could not be read or used, a sentence each.
    """

    def to_json(self) -> str:
        """One object with every table."""
        return as_object(self)

    def to_markdown(self) -> str:
        """A summary for a job or a pull request."""
        return as_markdown(self)

    def to_html(self) -> str:
        """One page that works offline, with a plot for each change."""
        return as_page(self)

    def __repr__(self) -> str:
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
