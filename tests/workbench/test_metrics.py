import math
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from bocpd import metrics


def slow_matches(marked, predicted, margin):
    unused = set(predicted)
    for point in sorted(marked):
        if close := [(abs(point - x), x) for x in unused if abs(point - x) <= margin]:
            unused.remove(min(close)[1])
    return len(predicted) - len(unused)


def slow_cover(marked, predicted, n):
    a, b = ([set(range(*e)) for e in pairwise([*sorted(s), n])] for s in (marked, predicted))
    return sum(len(x) * max(len(x & y) / len(x | y) for y in b) for x in a) / n


def test_accuracy_and_cover_follow_their_definitions():
    rng = np.random.default_rng(0)
    for _ in range(300):
        n, margin = rng.integers(2, 60), rng.integers(0, 12)
        raw = [rng.integers(1, n, rng.integers(0, 12)) for _ in range(rng.integers(2, 5))]
        found, *marks = ({0, *points.tolist()} for points in raw)
        p = slow_matches(set().union(*marks), found, margin) / len(found)
        r = np.mean([slow_matches(m, found, margin) / len(m) for m in marks])
        score = metrics.accuracy(raw[0], raw[1:], margin=margin)
        assert_allclose([score.precision, score.recall, score.f1], [p, r, 2 / (1 / p + 1 / r)])
        expected = np.mean([slow_cover(m, found, n) for m in marks])
        assert metrics.cover(raw[0], raw[1:], n) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    "truth", [[10, 50], (50.0, 10.0), {10, 50}, np.array([[10, 50]]), {"a": [10, 50, 50]}]
)
def test_forms_of_the_truth_agree(truth):
    assert metrics.accuracy([15, 56], truth, include_start=False) == metrics.Accuracy(0.5, 0.5, 0.5)
    assert metrics.accuracy([15, 56], truth).recall == 2 / 3


@pytest.mark.parametrize(
    ("predicted", "truth", "expected"),
    [([], [], (1, 1, 1)), ([], [9], (1, 0, 0)), ([9], [], (0, 1, 0)), ([0, 90], [3], (0, 0, 0))],
)
def test_no_free_match_without_the_start(predicted, truth, expected):
    assert metrics.accuracy(predicted, truth, include_start=False) == metrics.Accuracy(*expected)


def test_a_hundred_thousand_changepoints_need_no_hashing(monkeypatch):
    for name in "unique", "union1d", "setdiff1d":  # their time a value grows with the table
        monkeypatch.delattr(np, name)
    truth = np.arange(1, 100_001) * 10
    assert metrics.accuracy(truth + 2, truth, margin=10**7).f1 == 1
    assert metrics.cover(truth + 2, truth, 1_000_010) == pytest.approx(8 / 12, abs=1e-4)
    assert metrics.detection_delay(truth + 2, truth).mean == 2


def test_each_change_takes_its_first_alarm():
    alarms, changes = [5, 10, 12, 30, 58], [10, 20, 30, 40, 70]
    result = metrics.detection_delay(alarms, changes)
    assert {name: values.tolist() for name, values in vars(result).items()} == {
        "detected": [10, 30, 40],
        "delays": [0, 0, 18],
        "missed": [20, 70],
        "false_alarms": [5, 12],
    }
    assert result.mean == 6
    assert metrics.steps_between_false_alarms(alarms, changes, 90, max_delay=18) == 45
    assert metrics.steps_between_false_alarms(alarms, changes, 90, max_delay=17) == 30


def test_no_alarms_or_no_changes():
    assert math.isnan(metrics.detection_delay([], [5]).mean)
    assert metrics.steps_between_false_alarms([], [5], 10) == math.inf
    assert metrics.steps_between_false_alarms([1, 2], [], 10) == 5


def test_log_score():
    score = metrics.log_score([0, 0.5, 0.2, 1], metrics.indicator([1, 3], 4))
    assert score == pytest.approx(math.log(0.5 * 0.8) / 4, rel=1e-12)
    assert metrics.log_score([0, 0.5], [1, 1]) == -math.inf


def test_reliability_table():
    table = metrics.calibration([0, 0.05, 0.3, 1, 0.9, 0.95], [0, 0, 1, 1, 0, 1], level=0.9)
    assert table.left.tolist() == [0, 0.3, 0.9]
    assert table.count.tolist() == [2, 1, 3]
    assert_allclose(table.predicted, [0.025, 0.3, 0.95], rtol=1e-12)
    assert table.error == pytest.approx((0.05 + 0.7 + 0.85) / 6, rel=1e-12)
    wilson = [
        stats.binomtest(k, n).proportion_ci(0.9, "wilson") for k, n in [(0, 2), (1, 1), (2, 3)]
    ]
    assert_allclose(np.c_[table.lower, table.upper], wilson, atol=1e-12)


def test_calibration_error_tells_honest_forecasts_from_biased_ones():
    p, u = np.random.default_rng(0).random((2, 50_000))
    assert metrics.calibration(p, u < p).error < 0.01
    biased = metrics.calibration(p**2, u < p, bins=[0, 0.01, 0.5, 1])
    assert biased.error == pytest.approx(1 / 2 - 1 / 3, abs=0.01)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: metrics.accuracy([1, 2.5], [1]), ValueError, r"predicted\[1\] is 2.5"),
        (lambda: metrics.accuracy([1], {"a": [3, -1]}), ValueError, r"truth\['a'\]\[1\] is -1"),
        (lambda: metrics.accuracy([1], [np.nan]), ValueError, r"truth\[0\] is nan"),
        (lambda: metrics.accuracy([1, "2"], [1]), TypeError, r"predicted\[1\] is '2'"),
        (lambda: metrics.accuracy([False, True], [1]), TypeError, r"predicted\[0\] is False"),
        (lambda: metrics.accuracy([1], 7), TypeError, "truth must be a sequence"),
        (lambda: metrics.accuracy([1], [1, [2]]), ValueError, "flat sequence"),
        (lambda: metrics.accuracy([1], {}), ValueError, "no annotators"),
        (lambda: metrics.accuracy([1], [1], margin=-1), ValueError, "margin is -1"),
        (lambda: metrics.cover([10], [1], 10), ValueError, "from 0 to 9"),
        (lambda: metrics.detection_delay([[1]], [1]), ValueError, r"shape \(1, 1\)"),
        (lambda: metrics.log_score([0.1, 0.2], [1]), ValueError, "indicator"),
        (lambda: metrics.log_score([1.5], [1]), ValueError, r"probability\[0\] is 1.5"),
        (lambda: metrics.log_score([0.5], [2]), ValueError, r"outcomes\[0\] is 2"),
        (lambda: metrics.log_score(np.ma.array([0.5], mask=True), [1]), ValueError, "masked"),
        (lambda: metrics.calibration([0.5], [1], bins=[0, 0.4]), ValueError, "rise from 0 to 1"),
        (lambda: metrics.calibration([0.5], [1], level=95), ValueError, "level is 95"),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()
