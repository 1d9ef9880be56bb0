import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

import bocpd

RNG = np.random.default_rng(0)
SERIES = [RNG.normal(size=n) + 8 * (np.arange(n) >= n // 2) for n in (60, 400, 90, 200)]
TABLE = np.column_stack([SERIES[0][10:], SERIES[1][170:220]])
EXPLICIT = {"model": bocpd.GaussianNIG(0, 0.01, 2, 2), "hazard": bocpd.ConstantHazard(100)}


def assert_serial(results, series, **keywords):
    for result, data in zip(results, series, strict=True):
        expected = bocpd.detect(data, **keywords)
        assert_array_equal(result.changepoints, expected.changepoints)
        assert_array_equal(result.probability, expected.probability)
        assert (result.log_evidence, result.model) == (expected.log_evidence, expected.model)


@pytest.mark.parametrize("keywords", [{}, EXPLICIT | {"max_hypotheses": 32}])
def test_series_of_any_lengths_match_a_loop(keywords):
    results = bocpd.detect_many(iter(SERIES), workers=3, **keywords)
    assert [list(r.changepoints) for r in results] == [[30], [200], [45], [100]]
    assert_serial(results, SERIES, **keywords)


def test_columns_of_an_array_keep_their_mask():
    masked = np.ma.masked_array(TABLE, np.arange(100).reshape(50, 2) == 7)
    results = bocpd.detect_many(masked)
    assert_serial(results, masked.filled(np.nan).T)
    assert np.isnan(results[1].data[3])


def test_columns_of_a_frame_keep_their_index_though_names_repeat():
    frame = pd.DataFrame(TABLE, pd.date_range("2024-01-01", periods=50), ["a", "a"])
    results = bocpd.detect_many(frame)
    assert_serial(results, TABLE.T)
    assert results[1].index.equals(frame.index)


def test_a_mapping_gives_a_dict():
    results = bocpd.detect_many({"b": SERIES[0], "a": SERIES[1]})
    assert list(results) == ["b", "a"]
    assert_serial(results.values(), SERIES[:2])
    assert bocpd.detect_many([]) == []


@pytest.mark.parametrize(
    ("series", "name", "good", "bad"),
    [
        ([TABLE[:, 0], [1, np.inf]], "1", 0, 1),
        ({"ok": TABLE[:, 0], "pump": [1, np.inf]}, "'pump'", "ok", "pump"),
        (pd.DataFrame({"ok": TABLE[:, 0], "pump": np.r_[1, np.full(49, np.inf)]}), "'pump'", 0, 1),
    ],
)
def test_a_failure_names_its_series_and_keeps_the_rest(series, name, good, bad):
    with pytest.raises(bocpd.SeriesError, match=f"1 of 2 .* series {name}: .*position 1") as caught:
        bocpd.detect_many(series)
    error = pickle.loads(pickle.dumps(caught.value))
    assert_serial([error.results[good]], [TABLE[:, 0]])
    assert (error.results[bad], list(error.errors)) == (None, [bad])


def test_mistakes_in_the_call():
    with pytest.raises(ValueError, match="call detect"):
        bocpd.detect_many(SERIES[0])
    with pytest.raises(TypeError, match="series is a str"):
        bocpd.detect_many("data.csv")
    with pytest.raises(TypeError, match="modle"):
        bocpd.detect_many(SERIES, modle=None)


def test_columns_of_a_matrix():
    assert_serial(bocpd.detect_many(TABLE.view(np.matrix)), TABLE.T)


def lookalikes():
    """Series that share their bytes, and differ in mask, memory order, type or labels."""
    flags, steps = np.arange(120) // 40 == 1, np.arange(120)
    flat, dates = np.r_[SERIES[0], SERIES[1][170:230]], pd.date_range("2024-01-01", periods=120)
    masks = steps < 0, steps >= 80, steps < 40
    return [
        *(np.ma.masked_array(data, mask) for data in (flags, flat, 5 * flags) for mask in masks),
        *(flat.reshape(60, 2, order=order) for order in "CF"),
        *(np.ma.masked_greater(flat, 9).reshape(60, 2, order=order) for order in "CF"),
        *(flat, flat[::-1], flat[::2], flat.astype(">f8"), flat.tolist(), tuple(flat)),
        [*flat[:70], None, np.ma.masked, pd.NA],
        *(pd.Series(flat, index) for index in (None, dates, dates.tz_localize("UTC"))),
        *(pd.Series(flags, dtype="boolean").mask(mask) for mask in masks),
        *(pd.Series(flat, dtype="Float64").mask(mask) for mask in masks),
        *(pd.DataFrame(flat.reshape(60, 2), columns=list(names)) for names in ("ab", "ba")),
    ]


def check_executor(executor):
    series = lookalikes()
    for result, data in zip(bocpd.detect_many(series, executor=executor), series, strict=True):
        expected = bocpd.detect(data)
        assert_array_equal(result.data, expected.data, strict=True)
        assert_array_equal(result.probability, expected.probability)
        assert repr((result, result.index, result.columns)) == repr(
            (expected, expected.index, expected.columns)
        )
        assert result.changes.equals(expected.changes)
    assert_serial(bocpd.detect_many(SERIES, executor=executor), SERIES)
    with pytest.raises(bocpd.SeriesError, match="series 4: ") as caught:
        bocpd.detect_many([*SERIES, ["x"]], executor=executor, **EXPLICIT)
    assert_serial(caught.value.results[:4], SERIES, **EXPLICIT)


def check_one_unpicklable_series(executor):
    series = [(x for x in []), *[[0.0, 1.0]] * 300]  # enough to travel in pairs
    with pytest.raises(bocpd.SeriesError, match="1 of 301") as caught:
        bocpd.detect_many(series, executor=executor, **EXPLICIT)
    assert_serial(caught.value.results[1:], series[1:], **EXPLICIT)


def test_a_thread_pool():
    with ThreadPoolExecutor(2) as pool:
        check_executor(pool)


def test_a_process_pool():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        check_executor(pool)
        check_one_unpicklable_series(pool)


def test_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=no_dashboard, **loopback
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        check_executor(client.get_executor())
        check_one_unpicklable_series(client.get_executor())


def test_a_long_series_gives_the_same_bits_with_and_without_threads():
    data = bocpd.regimes.workload("poisson", 65_000).data
    chosen = {"model": bocpd.PoissonGamma(1, 1), "hazard": bocpd.DurationHazard(stats.poisson(150))}
    (serial,) = bocpd.detect_many([data], workers=1, **chosen)
    assert np.array_equal(bocpd.detect(data, **chosen).probability, serial.probability)


@pytest.mark.parametrize("step", [0, 9])
def test_tables_are_ordinary_and_share_nothing(step):
    x = np.random.default_rng(0).normal(np.repeat([0, step, 0], 30))
    one, other = (result.changes for result in bocpd.detect_many([x, x], workers=1))
    plain = pd.DataFrame({name: np.array(one[name].tolist()) for name in one})
    pd.testing.assert_frame_equal(one, plain, check_dtype=bool(step))
    one.loc[:, ["kind", "size"]], one.columns.name = ["mine", 0.0], "mine"
    pd.testing.assert_frame_equal(other, plain, check_dtype=bool(step))
    pd.testing.assert_frame_equal(bocpd.detect(x).changes, plain, check_dtype=bool(step))
