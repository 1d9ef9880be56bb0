"""`detect` with nothing given."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import bocpd
from bocpd.metrics import accuracy
from bocpd.regimes import workload

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = 60
UNEVEN = np.array([40, 31, 52, 36, 45, 28, 55, 33, 47, 33])  # so that the steps make no cycle


def ar(rng, n, phi):
    """Of unit variance."""
    return lfilter([np.sqrt(1 - phi**2)], [1, -phi], rng.normal(size=n + 200))[200:]


def halves(before, after, n=300):
    return np.repeat([before, after], n // 2, axis=0)


def spiked(rng, size):
    return rng.normal(size=300) + size * (np.arange(300) == rng.integers(300))


def stairs(rng, count, length):
    """Steps of 4 up or down, in no order that repeats."""
    return rng.choice([-4, 4], count).cumsum().repeat(length)


def cycle(n, period):
    return np.sin(2 * np.pi * np.arange(n) / period)


QUIET = {
    "t(3)": lambda r: r.standard_t(3, 1000),
    "lognormal": lambda r: r.lognormal(size=1000),
    "AR(1), 0.8": lambda r: ar(r, 1000, 0.8),
    "overdispersed counts": lambda r: r.negative_binomial(2, 0.2, 1000),
    "a line": lambda r: r.normal(np.arange(1000) * 10 ** r.uniform(-3, 1)),
    "a 12 sd spike": lambda r: spiked(r, 12),
    "a 1e90 sd spike": lambda r: spiked(r, 1e90),
    "a line in AR(1)": lambda r: ar(r, 1000, 0.7) + np.arange(1000) / 50,
    "coarsely rounded": lambda r: np.round(r.normal(r.random(), 0.3, 1000)) / 10,
    "rare counts": lambda r: r.poisson(0.1, 1000),
    "very rare counts": lambda r: r.poisson(0.01, 1000),
    "rare failures": lambda r: r.random(1000) < 0.99,
    "a rare flicker": lambda r: 21 + np.round(r.normal(0, 0.2, 1000)) / 10,
    "mostly zeros": lambda r: r.exponential(size=1000) * (r.random(1000) < 0.3),
    "a short cycle": lambda r: r.normal(3 * cycle(600, 12)),
    "a long cycle": lambda r: r.normal(2 * cycle(1000, 100)),
    "three columns of t(3)": lambda r: r.standard_t(3, (500, 3)),
}
CHANGING = {
    "mean by 2 sd": (lambda r: r.normal(halves(0, 2)), [150]),
    "sd times 3": (lambda r: r.normal(0, halves(1, 3)), [150]),
    "rate 3 to 8": (lambda r: r.poisson(halves(3, 8)), [150]),
    "p 0.2 to 0.8": (lambda r: r.random(300) < halves(0.2, 0.8), [150]),
    "p 0.02 to 0.98": (lambda r: r.random(300) < halves(0.02, 0.98), [150]),
    "one of three columns": (lambda r: r.normal(halves([0, 0, 0], [0, 3, 0])), [150]),
    "3 sd and 100 sd": (lambda r: r.normal(np.repeat([0, 3, 103], 150)), [150, 300]),
    "in t(3)": (lambda r: r.standard_t(3, 300) + halves(0, 2), [150]),
    "on a line": (lambda r: r.normal(np.arange(300) / 2 + halves(0, 4)), [150]),
    "a slope": (lambda r: r.normal(np.abs(np.arange(300) - 150) / 5), [150]),
    "on a cycle": (lambda r: r.normal(2 * cycle(600, 12) + halves(0, 3, 600)), [300]),
    "rounded": (lambda r: np.round(r.normal(halves(0, 1), 0.3)), [150]),
    "off a ceiling": (lambda r: np.minimum(r.normal(halves(101, 98, 1000)), 100), [500]),
    "30% missing": (lambda r: np.where(r.random(300) < 0.3, np.nan, r.normal(halves(0, 2))), [150]),
    "nine in AR(1)": (lambda r: ar(r, 400, 0.5) + stairs(r, 10, UNEVEN), UNEVEN.cumsum()[:-1]),
    "every 20 steps": (lambda r: r.normal(stairs(r, 30, 20)), range(20, 600, 20)),
}


def exactly(found, truth):
    return len(found) == len(truth) and bool((np.abs(found - np.array(truth)) <= 10).all())


def share_right(draw, truth=(), seeds=SEEDS):
    series = (draw(np.random.default_rng(seed)) for seed in range(seeds))
    return np.mean([exactly(bocpd.detect(x).changepoints, truth) for x in series])


@pytest.mark.parametrize("n", [30, 300, 3000])
def test_gaussian_noise_is_left_alone(n):
    assert share_right(lambda r: r.normal(size=n)) >= 0.95


@pytest.mark.parametrize("name", QUIET)
def test_other_noise_is_left_alone(name):
    assert share_right(QUIET[name]) >= 0.9


@pytest.mark.parametrize("name", CHANGING)
def test_exactly_the_true_changes_are_found(name):
    assert share_right(*CHANGING[name]) >= 0.9


def test_the_gaussian_workload():
    regime = workload("gaussian", 15_000)
    assert accuracy(bocpd.detect(regime.data).changepoints, regime.changepoints).f1 >= 0.97


@pytest.mark.parametrize(("a", "b"), [(1, 1e9), (1e-9, 0), (-1e9, 7), (1e-80, 0), (-1e80, 1e81)])
def test_units_do_not_matter(a, b):
    rng = np.random.default_rng(0)
    names = "sd times 3", "one of three columns", "in t(3)", "a slope", "nine in AR(1)"
    for x in [*(CHANGING[name][0](rng) for name in names), rng.normal(size=400).cumsum()]:
        plain, moved = bocpd.detect(x), bocpd.detect(a * x + b)
        assert_array_equal(moved.changepoints, plain.changepoints)
        assert moved.reason == plain.reason
        assert_allclose(moved.probability, plain.probability, rtol=0, atol=0.01)


@pytest.mark.parametrize(
    ("draw", "model", "words"),
    [
        (CHANGING["mean by 2 sd"][0], bocpd.GaussianNIG, "levels in independent noise"),
        (CHANGING["rate 3 to 8"][0], bocpd.PoissonGamma, "Poisson"),
        (CHANGING["p 0.2 to 0.8"][0], bocpd.BernoulliBeta, "0 or 1"),
        (CHANGING["on a line"][0], bocpd.LinearTrendNIG, "lines"),
        (CHANGING["one of three columns"][0], bocpd.MultivariateNIW, "levels"),
        (QUIET["AR(1), 0.8"], bocpd.CorrelatedNIG, "memory"),
        (lambda r: r.normal(halves(500, 540), 5).round(), bocpd.GaussianNIG, "levels"),
    ],
)
def test_it_says_what_it_chose_and_that_choice_reproduces_it(draw, model, words):
    result = bocpd.detect(draw(np.random.default_rng(1)))
    assert type(result.model) is model
    assert words in result.reason
    again = bocpd.detect(result.data, result.model, result.hazard, **result.inputs)
    assert_array_equal(again.changepoints, result.changepoints)
    assert (again.log_evidence, again.reason) == (result.log_evidence, "")


@pytest.mark.parametrize("n", [300, 30_000])
def test_a_random_walk_gets_a_few_turns_at_any_length_and_no_change(n):
    result = bocpd.detect(np.random.default_rng(0).normal(size=n).cumsum())
    assert 1 <= len(result.changes) <= 15
    assert set(result.changes["kind"]) == {"turn"}
    assert result.changes["probability"].isna().all()
    assert result.any_change < 0.5


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ([3.5], []),
        ([1.5, 2], []),
        ([None, 2, np.nan], []),
        ([0] * 50, []),
        (np.full((20, 3), 1e9), []),
        ([2.5] * 50 + [9] + [2.5] * 50, []),
        (np.arange(100), []),
        (1e9 + np.arange(1000) / 10, []),
        ([0, 0, 0, 1, 1, 1], [3]),
        ([2.5] * 50 + [1e9] * 50, [50]),
        (np.repeat([0, 1, 101, 1], 30), [30, 60, 90]),
    ],
)
def test_series_with_no_noise(data, expected):
    result = bocpd.detect(data)
    assert result.changepoints.tolist() == expected
    assert np.isfinite(result.log_evidence)


@pytest.mark.parametrize(
    ("data", "keywords", "message"),
    [
        ([], {}, "empty"),
        ([], {"model": bocpd.GaussianNIG(0, 1, 1, 1)}, "empty"),
        ([np.nan, None], {}, "every value is missing"),
        ([1, 2], {"period": 1}, "period is 1"),
        ([1, 2], {"period": "soon"}, "a duration such as"),
        ([1, 2], {"period": "1 day"}, "has no dates"),
        ([1, 2], {"period": 7, "model": bocpd.GaussianNIG(0, 1, 1, 1)}, "only one"),
        ([1, 2], {"min_size": "big"}, "text such as '5%'"),
        ([1, 2], {"min_size": -1}, "min_size is -1"),
        ([1, 2], {"trials": [3, 3], "exposure": [1, 1]}, "give one of them"),
        ([1, 5], {"trials": [3, 3]}, "position 1"),
        ([1, np.inf], {}, "inf at position 1"),
        (np.zeros((2, 100)), {}, "at most 64 columns"),
        (3.0, {}, "shape"),
        ([1e-150, 3e-150], {}, "multiply"),
        ([1, 2], {"sensitivity": 0}, "sensitivity is 0"),
        ([1, 2], {"sensitivity": 2, "hazard": bocpd.ConstantHazard(9)}, "only one"),
    ],
)
def test_refusals(data, keywords, message):
    with pytest.raises(ValueError, match=message):
        bocpd.detect(data, **keywords)


def test_an_outlier_is_set_aside_in_a_copy():
    x = np.random.default_rng(0).normal(halves(0, 3))
    x[[0, 70]] = 50
    result = bocpd.detect(x)
    assert result.outliers.tolist() == np.flatnonzero(np.isnan(result.data)).tolist() == [0, 70]
    assert "2 outliers" in result.reason
    assert x[70] == 50
    assert result.outlier_values.tolist() == [50, 50]


@pytest.mark.parametrize("columns", [(), (2,)])
def test_a_change_at_the_very_end(columns):
    def ending(*last, at=()):
        x = np.random.default_rng(0).normal(size=(200, *columns))
        x.reshape(200, -1)[[*at, *range(-len(last), 0)], 0] += [20] * len(at) + [*last]
        return bocpd.detect(x)

    assert ending(20, 20).changepoints.tolist() == [198]
    assert ending(20, -20).outliers.tolist() == [198, 199]
    assert ending(20, 20, at=(50, 51)).changepoints.tolist() == []
    assert "may yet prove to be a change" in ending(20).reason
    assert "may yet" not in ending(20, 0).reason


@pytest.mark.parametrize("labels", [pd.date_range("2020", periods=3), ["a", "b", "c"]])
def test_a_column_of_labels_is_named(labels):
    with pytest.raises(ValueError, match=r"column 'day' is not numeric.*set_index\('day'\)"):
        bocpd.detect(pd.DataFrame({"sales": [1, 2, 3], "day": labels}))


def test_columns_that_add_nothing_are_left_out():
    rng = np.random.default_rng(0)
    x, index = rng.normal(halves(0, 3)), pd.date_range("2020", periods=300)
    columns = {"big": 1e9 * rng.normal(size=300), "small": 1e-9 * x, "same": 4, "copy": 3 - x}
    frame = pd.DataFrame(columns | {"clock": np.arange(300), "blank": np.nan}, index=index)
    result = bocpd.detect(frame)
    assert exactly(result.changepoints, [150])
    assert list(result.columns) == ["big", "small"]
    assert all(f"column {name} left out" in result.reason for name in frame.columns[2:])
    assert result.changes["column"].tolist() == ["small"]
    assert result.index.equals(index)
    assert bocpd.detect(frame[["small"]]).log_evidence == bocpd.detect(1e-9 * x).log_evidence


def test_a_model_or_a_hazard_alone_is_kept():
    rng = np.random.default_rng(0)
    x, hazard = ar(rng, 1000, 0.8) + halves(0, 5, 1000), bocpd.ConstantHazard(200)
    result = bocpd.detect(x, hazard=hazard)
    assert result.hazard is hazard
    assert exactly(result.changepoints, [500])
    model = bocpd.StudentTNG(0, 0.1, 1, 1)
    result = bocpd.detect(rng.normal(halves(0, 3)), model)
    assert result.model is model
    assert exactly(result.changepoints, [150])


@pytest.mark.parametrize("walk", [False, True])
def test_sensitivity_trades_misses_for_false_alarms(walk):
    x = np.random.default_rng(0).normal(np.repeat([0, 1] * 5, 60) * (not walk))
    x = x.cumsum() if walk else x
    counts = [len(bocpd.detect(x, sensitivity=s).changepoints) for s in (0.01, 1, 100)]
    assert counts == sorted(counts)
    assert counts[0] < counts[-1]


def test_the_reference_gives_the_same_answer():
    x = np.random.default_rng(0).normal(halves(0, 3, 80))
    c, reference = bocpd.detect(x), bocpd.detect(x, backend="reference", max_hypotheses=None)
    assert reference.model == c.model
    assert_allclose(c.probability, reference.probability, rtol=0, atol=1e-9)


@pytest.mark.parametrize("steps", [1, 3, 40])
def test_dates_that_never_advance_are_taken(steps):
    dated = pd.Series(np.ones(steps), pd.to_datetime(["2024-03-01 10:30"] * steps))
    assert not len(bocpd.detect(dated).changes)
    assert not bocpd.OnlineChangeDetector().batch_update(dated)
