"""What `track` found, as tables."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ..answers.defaults.sizes import MinSize
from . import answers
from .finding.suite import Suite
from .history import History

_INNER = ["column", "severity", "members"]


@dataclass(frozen=True, eq=False, repr=False)
class Tracked:
    """The tables of a `Report`, which its writers read."""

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
        return self._levels[(now != best) & self.min_size.separates(best, now)]

    @property
    def standing(self) -> pd.DataFrame:
        """The regressions that are sure, and neither recovered, accepted nor retired."""
        return self.changes[self.changes["status"] == "standing"]

    def to_bisect(self, earliest: int, latest: int) -> list[str]:
        """Every commit of a change's range, measured or not, oldest first."""
        history, rows = self.history, range(earliest, latest + 1)
        return [name for row in rows for name in (*history.unmeasured[row], history.commits[row])]
