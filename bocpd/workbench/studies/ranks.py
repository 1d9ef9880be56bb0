"""Compares methods across data sets, by ranks (Demšar 2006)."""

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ...plumbing.checks import Floats, check_choice
from ...plumbing.tables import Table
from .measures import Metric

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Test = Literal["wilcoxon", "nemenyi"]
_TESTS = {"wilcoxon": "Wilcoxon's test with Holm's correction", "nemenyi": "Nemenyi's test"}
_MOST_EXACT = 200  # differences; beyond that the normal approximation is as good


@dataclass(frozen=True, eq=False, repr=False)
class Ranks:
    """The outcome of `Study.ranks`.

    Attributes:
        scores: A row for each series that every model scored, and a column a model, best first.
        mean_ranks: By model, best first. The best on a series has rank 1, and ties share ranks.
        statistic: Friedman's chi-square, corrected for ties.
        p_value: Its probability if no model is better than another.
        pairs: For each two models, the `better` and the `worse` by mean rank, the better's `wins`,
            `ties` and `losses`, a `p_value` that is corrected for the number of pairs, and whether
            it is `significant`.
        critical_difference: The least gap in mean rank that Nemenyi's test calls significant.
        left_out: The series on which some model has no score.
    """

    scores: "pd.DataFrame"
    mean_ranks: "pd.Series"
    statistic: float
    p_value: float
    pairs: "pd.DataFrame"
    critical_difference: float
    left_out: tuple[str, ...]
    metric: str
    test: Test
    level: float

    @property
    def rule(self) -> str:
        """The pairwise test, in words."""
        return f"{_TESTS[self.test]} at {100 * (1 - self.level):.3g}%"

    @property
    def groups(self) -> list[list[str]]:
        """The longest stretches of neighbours in rank, of which no two differ significantly."""
        names, found, reached = list(self.mean_ranks.index), [], 0
        apart = {
            *self.pairs[self.pairs["significant"]][["better", "worse"]].itertuples(False, None)
        }
        for first in range(len(names)):
            end = max(reached, first + 1)
            while end < len(names) and not any((a, names[end]) in apart for a in names[first:end]):
                end += 1
            if end > max(reached, first + 1):
                found.append(names[first:end])
            reached = end
        return found

    def table(self, digits: int = 3) -> Table:
        """Each model's mean score and rank, and how it fares against the one that ranks first."""
        means, first = self.scores.mean().to_dict(), self.mean_ranks.index[0]
        against = self.pairs[self.pairs["better"] == first].set_index("worse").to_dict("index")
        rows = []
        for name, mean_rank in self.mean_ranks.items():
            pair: Any = against.get(name)
            record = f"{pair['losses']}/{pair['ties']}/{pair['wins']}" if pair else ""
            p = f"{pair['p_value']:.2g}" if pair else ""
            rows.append([str(name), f"{means[name]:z.{digits}f}", f"{mean_rank:.2f}", record, p])
        notes = [
            f"Over {len(self.scores)} series, Friedman's test gives p = {self.p_value:.2g}.",
            f"The last two columns are against {first}; p is from {_TESTS[self.test]}, over all "
            f"{len(self.pairs)} pairs.",
        ]
        if self.left_out:
            notes.append(f"Left out, as some model has no score there: {', '.join(self.left_out)}.")
        header = ["method", f"mean {self.metric}", "mean rank", "wins/ties/losses", "p"]
        leaders = np.flatnonzero(self.mean_ranks == self.mean_ranks.iloc[0])
        return Table(header, rows, notes, {(int(i), 2) for i in leaders})

    def plot(self, *, math: bool = False, ax: "Axes | None" = None) -> "Figure":
        """The critical-difference diagram: mean ranks, with a bar for each of `groups`."""
        from .figures import plot_ranks

        ruler = self.critical_difference if self.test == "nemenyi" else None
        label = f"mean rank by {self.metric}, over {len(self.scores)} series"
        return plot_ranks(self.mean_ranks, self.groups, ruler, label, self.rule, math, ax)

    def __repr__(self) -> str:
        return repr(self.table())


def _friedman(ranks: Floats) -> tuple[float, float]:
    """(k - 1) sum_j (R_j - n m)^2 / sum_ij (r_ij - m)^2, for rank sums R and mean rank m."""
    from scipy.stats import chi2

    k = ranks.shape[1]
    centred = ranks - (k + 1) / 2
    statistic = (k - 1) * (centred.sum(axis=0) ** 2).sum() / ((centred**2).sum() or 1)
    return float(statistic), float(chi2.sf(statistic, k - 1))


def _wilcoxon(differences: Floats) -> float:
    """The two-sided p-value of the signed ranks, less any zeros.

    It is exact given the ties, which scores such as F1 are full of. SciPy's is not, beyond 13.
    """
    from scipy import stats

    differences = differences[differences != 0]
    if len(differences) > _MOST_EXACT:
        return float(stats.wilcoxon(differences).pvalue)
    doubled = (2 * stats.rankdata(np.abs(differences))).astype(int)
    mass = np.ones(1)
    for step in doubled:  # each rank counts toward the sum with probability 1/2
        mass = (np.r_[mass, np.zeros(step)] + np.r_[np.zeros(step), mass]) / 2
    smaller = min(doubled[differences > 0].sum(), doubled[differences < 0].sum())
    return min(2 * float(mass[: smaller + 1].sum()), 1.0)


def _holm(p: Floats) -> Floats:
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return adjusted


def rank(means: "pd.DataFrame", metric: Metric, level: float, test: Test) -> Ranks:
    """From a score for each series, in rows, and each model."""
    import pandas as pd
    from scipy.stats import studentized_range

    check_choice("test", test, _TESTS)
    scores = means.dropna()
    n, k = scores.shape
    if n < 2 or k < 2:
        lacking = ", ".join(means.columns[means.isna().any()])
        raise ValueError(
            f"ranks need 2 models and 2 series that they all score, not {k} and {n}: add more"
            + (f", or leave out {lacking}" if lacking else "")
        )
    # Scores that are equal but for rounding must tie, and so must their differences.
    sizes = np.abs(scores.to_numpy())
    unit = 2.0 ** (np.frexp(sizes[np.isfinite(sizes)].max(initial=0))[1])
    merit = scores / (unit if metric.best == "high" else -unit)
    ranks = merit.round(12).rank(axis=1, ascending=False)
    mean_ranks = ranks.mean().sort_values(kind="stable").rename("mean rank")
    couples = list(combinations(mean_ranks.index, 2))
    gaps = np.array([(merit[a] - merit[b]).round(12).fillna(0) for a, b in couples])
    error = np.sqrt(k * (k + 1) / (12 * n))  # of one mean rank, on the studentised range's scale
    if test == "wilcoxon":
        p = _holm(np.array([_wilcoxon(gap) for gap in gaps]))
    else:
        apart = np.array([mean_ranks[b] - mean_ranks[a] for a, b in couples])
        p = studentized_range.sf(apart / error, k, np.inf)
    pairs = pd.DataFrame(couples, columns=["better", "worse"]).assign(
        wins=(gaps > 0).sum(axis=1),
        ties=(gaps == 0).sum(axis=1),
        losses=(gaps < 0).sum(axis=1),
        p_value=p,
        significant=p < 1 - level,
    )
    critical = float(studentized_range.ppf(level, k, np.inf) * error)
    left_out = tuple(means.index.difference(scores.index, sort=False))
    tests = *_friedman(ranks.to_numpy()), pairs, critical
    return Ranks(scores[mean_ranks.index], mean_ranks, *tests, left_out, metric.label, test, level)
