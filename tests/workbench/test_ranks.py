"""Comparisons across data sets."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from bocpd.workbench import Study


def study_of(scores, metric="f1"):
    rows = [(f"s{i}", "abcdefgh"[k], 0, metric, value) for (i, k), value in np.ndenumerate(scores)]
    keys = ["regime", "model", "seed"]
    return Study(pd.DataFrame(rows, columns=[*keys, "metric", "value"]), pd.DataFrame(columns=keys))


SCORES = 0.4 * np.random.default_rng(1).random((14, 4)) + [0.4, 0.35, 0.15, 0]


@pytest.mark.parametrize("scores", [SCORES, SCORES.round(1)])
def test_ranks_and_friedman_match_scipy(scores):
    ranks = study_of(scores).ranks()
    expected = stats.rankdata(-scores, axis=1).mean(axis=0)
    assert ranks.mean_ranks.sort_index().tolist() == pytest.approx(expected)
    assert ranks.mean_ranks.is_monotonic_increasing
    assert (ranks.statistic, ranks.p_value) == pytest.approx(stats.friedmanchisquare(*scores.T))


def test_pairs_are_wilcoxon_with_holms_correction():
    ranks = study_of(SCORES).ranks()
    pairs = ranks.pairs.sort_values("p_value")
    raw = sorted(
        stats.wilcoxon(ranks.scores[a], ranks.scores[b]).pvalue for a, b in pairs.to_numpy()[:, :2]
    )
    expected = [min(max(p * (6 - j) for j, p in enumerate(raw[: i + 1])), 1) for i in range(6)]
    assert pairs["p_value"].tolist() == pytest.approx(expected)
    assert 0 < pairs["significant"].sum() < 6


def test_ties_get_the_exact_p_value_whatever_their_rounding():
    tenths = np.array([1, 1, 1, -1, 2, 2, 3, 3, -3, 0, 4])
    base = np.arange(11) / 20
    pair = study_of(np.c_[base + tenths / 10, base]).ranks().pairs.iloc[0]
    ranks = stats.rankdata(abs(kept := tenths[tenths != 0]))
    sums = np.array(list(product([-1, 1], repeat=10))) @ ranks
    assert pair.p_value == pytest.approx(np.mean(abs(sums) >= abs(np.sign(kept) @ ranks)))
    assert (pair.wins, pair.ties, pair.losses) == (8, 1, 2)


def test_nemenyis_difference_is_the_tabulated_one():
    ranks = study_of(SCORES).ranks(test="nemenyi")
    assert ranks.critical_difference == pytest.approx(2.569 * np.sqrt(20 / 84), abs=1e-3)
    for pair in ranks.pairs.itertuples():
        gap = ranks.mean_ranks[pair.worse] - ranks.mean_ranks[pair.better]
        assert pair.significant == (gap > ranks.critical_difference)


def test_the_diagram_joins_what_the_test_does_not_separate():
    ranks = study_of(np.tile([4, 3, 2, 1], (10, 1)) / 4).ranks(test="nemenyi")
    assert ranks.groups == [["a", "b"], ["b", "c"], ["c", "d"]]
    ranks.plot(ax=(ax := Figure().subplots()))
    bars = [list(line.get_xdata()) for line in ax.lines if line.get_linewidth() == 3]
    assert bars == [[1, 2], [2, 3], [3, 4]]
    assert study_of(np.tile([4, 3, 2, 1], (10, 1)) / 4).ranks().groups == []


def test_equal_methods_are_not_separated():
    ranks = study_of(np.ones((5, 3))).ranks()
    assert (ranks.p_value, ranks.groups) == (1, [["a", "b", "c"]])


def test_a_series_without_every_score_is_left_out_and_named():
    ranks = study_of(np.r_[SCORES, [[1, np.nan, 1, 1]]]).ranks()
    assert (len(ranks.scores), ranks.left_out) == (14, ("s14",))
    assert "s14" in str(ranks)


def test_a_metric_of_your_own_needs_its_direction():
    found = study_of(SCORES, "delay")
    with pytest.raises(ValueError, match="give best="):
        found.ranks("delay")
    assert found.ranks("delay", best="low").mean_ranks.index[0] == "d"
    with pytest.raises(ValueError, match="not 4 and 1"):
        study_of(SCORES[:1]).ranks()
