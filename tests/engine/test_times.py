"""`times=`: what counts as evenly spaced, what a gap does, and the order of a whole series."""

import copy
import pickle
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bocpd
from bocpd.engine.steps import Clock
from bocpd.engine.steps.stamps import stamps_of
from bocpd.reading import read_series

N = 90
HAZARD = bocpd.ConstantHazard(100)
LINE = bocpd.LinearTrendNIG(0, 0.01, 1, 1, 4)
Y = np.random.default_rng(0).normal(size=N) + 0.3 * np.abs(np.arange(N) - 50)


def dates(start, freq, **options):
    return pd.date_range(start, periods=N, freq=freq, **options)


PARIS = dates("2024-03-01", "D", tz="Europe/Paris")
EVEN = {
    "whole numbers": 7 * np.arange(N) - 100,
    "a range": range(N),
    "tenths": 0.1 * np.arange(N),
    "through zero": np.linspace(-3.3, 1.7, N),
    "sums": np.full(N, 1 / 3).cumsum(),
    "years in twelfths": 1990 + np.arange(N) / 12,
    "tiny": 1e-90 * np.arange(N),
    "Unix seconds": 1.7e9 + 0.01 * np.arange(N),
    "Unix nanoseconds": 1_700_000_000_000_000_001 + 10**6 * np.arange(N),
    **{
        freq: dates("2023-11-29", freq)
        for freq in ("10us", "ms", "15min", "h", "D", "W", "28D", "B", "MS", "ME", "BMS", "BME")
    },
    **{freq: dates("1896", freq) for freq in ("QS", "QE", "BQE", "YS", "YE", "BYE")},
    "business days from a Friday": dates("2024-01-05", "B"),
    "business days before 1970": dates("1969-10-03", "B"),
    "days from a Saturday": dates("2024-01-06", "D"),
    "months from February": dates("2023-02-01", "MS"),
    "the 15th at noon": dates("2023-01-01", "MS") + pd.Timedelta("14 days 12:00:00"),
    "days across a clock change": PARIS,
    "hours across a clock change": dates("2024-10-26", "h", tz="Europe/Paris"),
    "months across clock changes": dates("2020", "MS", tz="America/New_York"),
    "business days across one": dates("2024-03-01 09:30", "B", tz="America/New_York"),
    "a Series": pd.Series(PARIS),
    "text with offsets": [time.isoformat() for time in PARIS],
    "fixed offsets": [datetime.fromisoformat(time.isoformat()) for time in PARIS],
    "text of months": pd.Series(dates("2020", "MS").strftime("%Y-%m")),
    "date objects": [date(2024, 1, 1) + timedelta(k) for k in range(N)],
    "NumPy months": np.arange("2020-01", N, dtype="M8[M]"),
    "periods": pd.period_range("2000", periods=N, freq="Q"),
    "durations": pd.timedelta_range(0, periods=N, freq="250ms"),
    "NumPy durations": np.arange(N, dtype="m8[h]"),
    "nullable numbers": pd.Series([0, 2, None, *range(6, 2 * N, 2)], dtype="Int64"),
    "a missing date": dates("2024", "D").where(np.arange(N) % 9 != 4),
}


def elapsed(times, spacing=None):
    return Clock.of(spacing).read(stamps_of(times), 0)[0].tolist()


@pytest.mark.parametrize("kind", EVEN)
def test_even_times_give_the_bits_of_none(kind):
    times, expected = EVEN[kind], bocpd.BOCPD(LINE, HAZARD).batch_update(Y)
    whole, single = bocpd.BOCPD(LINE, HAZARD), bocpd.BOCPD(LINE, HAZARD)
    assert_array_equal(whole.batch_update(Y, times=times), expected)
    assert_array_equal([single.update(x, times=t) for x, t in zip(Y, times, strict=True)], expected)
    assert single.__getstate__()["clock"] == whole.__getstate__()["clock"]
    assert bocpd.LinearTrendNIG.from_data(Y, times=times) == bocpd.LinearTrendNIG.from_data(Y)
    found = bocpd.detect(Y, LINE, HAZARD, times=times)
    assert_array_equal(found.probability, bocpd.detect(Y, LINE, HAZARD).probability)


@pytest.mark.parametrize(
    ("times", "spacing", "steps"),
    [
        ([10, 12, 13, 13, 19], None, [1, 1, 0.5, 0, 3]),
        ([10, 12, 13], 0.5, [1, 4, 2]),
        ([5, 5, 7, 11], None, [1, 0, 1, 2]),
        ([0, None, 6, 8, None, 14], None, [1, 1, 1, 1, 1, 2]),
        ([0, 1, None, None, 2], None, [1, 1, 1, 1, 0]),
        (["2024-01-04", "2024-01-05", "2024-01-09"], None, [1, 1, 2]),
        (["2024-01-04", "2024-01-05", "2024-01-09"], "1 days", [1, 1, 4]),
        (["2024-01-05", "2024-01-06", "2024-01-12", "2024-01-15"], None, [1, 1, 6, 3]),
        (["2024-01-05", "2024-01-10"], "business day", [1, 3]),
        (["2023-12-31", "2024-01-31", "2024-04-30", "2025-02-28"], None, [1, 1, 3, 10]),
        (["1900-01-31", "1900-02-28", "2000-02-29", "2100-02-28"], None, [1, 1, 1200, 1200]),
        (["2023-01-01", "2023-03-01", "2023-04-01"], "30D", [1, 2, 1]),
        (["2024-01-01", "2024-04-01", "2024-05-01"], None, [1, 1, 1 / 3]),
        (["2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00"], "30min", [1, 2]),
    ],
)
def test_the_steps_that_elapse(times, spacing, steps):
    assert elapsed(times, spacing) == steps


@pytest.mark.parametrize("spacing", ["5", "1MS", "1 month", "-1D", 0, [1]])
def test_a_doubtful_spacing_is_refused(spacing):
    with pytest.raises(ValueError, match="spacing is"):
        bocpd.LinearTrendNIG(0, 1, 1, 1, spacing=spacing)


def test_business_days_are_counted_as_numpy_counts_them():
    days = np.sort(np.random.default_rng(0).integers(-40_000, 40_000, 500)).astype("M8[D]")
    days = np.busday_offset(days, 0, "forward")
    assert_array_equal(elapsed(days, "business day")[1:], np.busday_count(days[:-1], days[1:]))


def test_a_gap_in_time_moves_a_line_as_missing_steps_do(backend):
    kept, never = np.r_[:30, 55:N], bocpd.ConstantHazard(1e200)
    for model in LINE, bocpd.CorrelatedNIG(0, 0.01, 1, 1, 0.95, 4):
        timed, padded = (bocpd.BOCPD(model, never, backend=backend) for _ in range(2))
        timed.batch_update(Y[kept], times=dates("2024", "h")[kept])
        padded.batch_update(np.where(np.isin(range(N), kept), Y, np.nan))
        assert timed.log_evidence == pytest.approx(padded.log_evidence, rel=1e-12)
        later = timed.predict(times=dates("2024", "h")[-1] + pd.Timedelta("4h"))
        padded.batch_update([None] * 3)
        assert later.quantile(0.9) == pytest.approx(padded.predict().quantile(0.9), rel=1e-9)


def line_with_a_gap():
    days = np.r_[:150, 250:400]
    y = 0.5 * days + np.random.default_rng(0).normal(size=300)
    return pd.Series(y, pd.Timestamp("2024") + pd.to_timedelta(days, "D"))


def test_a_line_with_a_gap_in_its_dates_has_no_change():
    series = line_with_a_gap()
    model = bocpd.LinearTrendNIG.from_data(series)
    found = bocpd.detect(series, model)
    assert (model.spacing, found.changepoints.tolist()) == ("1 days", [])
    assert found.segments["slope"][0] == pytest.approx(0.5, abs=0.002)
    assert_allclose(found.drawn()[1][[149, 150], 0], [74.5, 125], rtol=0, atol=0.3)
    assert bocpd.detect(series.to_numpy(), model).changepoints.tolist() == [150]
    detector = bocpd.OnlineChangeDetector(bocpd.BOCPD(model, HAZARD))
    assert not copy.copy(detector).batch_update(series, times=series.index)
    assert [alarm.index for alarm in detector.batch_update(series)] == [150]


@pytest.mark.parametrize("order", [np.arange(300)[::-1], np.random.default_rng(0).permutation(300)])
def test_a_whole_series_is_sorted_with_its_inputs(order):
    series = line_with_a_gap() + 9 * (np.arange(300) >= 70)
    weights = np.random.default_rng(1).uniform(0.5, 1, 300)
    model = bocpd.LinearTrendNIG.from_data(series)
    true = bocpd.detect(series, model, weights=weights)
    assert true.changes["label"].tolist() == [series.index[70]]
    mixed = series.iloc[order]
    for data, times in (mixed, {}), (mixed.tolist(), {"times": mixed.index}):
        inputs = times | {"weights": weights[order]}
        found = bocpd.detect(data, model, **inputs)
        assert_array_equal(found.probability, true.probability)
        assert found.changes.equals(true.changes)
        assert bocpd.LinearTrendNIG.from_data(data, **times) == model
        assert model.posterior(data, **times) == model.posterior(series)
        assert bocpd.compare(data, [model], **inputs).best.changepoints == (70,)
        start = bocpd.fit(data, model, true.hazard, max_evaluations=1, **inputs).start_log_evidence
        assert start == pytest.approx(true.log_evidence, abs=0.01)


@pytest.mark.parametrize(
    ("times", "spacing"),
    [
        ([0, 3, 4, 5, 6, 7], 1.0),
        (dates("2024-01-01", "B").delete([1, 20]), "business day"),
        (dates("2024-01-01", "15min").delete(1), "0 days 00:15:00"),
    ],
)
def test_from_data_takes_the_usual_gap_as_its_spacing(times, spacing):
    assert bocpd.LinearTrendNIG.from_data(Y[: len(times)], times=times).spacing == spacing


@pytest.mark.parametrize("freq", ["MS", "ME", "QS", "YS"])
def test_a_missing_month_leaves_the_others_even(freq):
    times = dates("1950", freq).delete(1)
    spacing = bocpd.LinearTrendNIG.from_data(Y[1:], times=times).spacing
    assert elapsed(times, spacing) == [1, 2] + [1] * (N - 3)


def test_the_clock_is_saved_and_reset(tmp_path):
    times = pd.DatetimeIndex(["2024-01-04", "2024-01-05", "2024-01-09"])
    f = bocpd.BOCPD(LINE, HAZARD)
    f.batch_update(Y[:2], times=times[:2])
    f.save(tmp_path / "f")
    twins = [bocpd.load(tmp_path / "f"), pickle.loads(pickle.dumps(f)), copy.deepcopy(f)]
    detector = bocpd.OnlineChangeDetector(f)
    for each in *twins, detector:
        with pytest.raises(
            ValueError, match="backward at position 2, from 2024-01-05 to 2024-01-04"
        ):
            each.update(0, times=times[0])
    assert {twin.update(1, times=times[2]) for twin in twins} == {f.update(1, times=times[2])}
    for each in f, detector:
        each.reset()
        each.update(0, times=0)
        assert each.steps == 1


def test_every_spelling_of_one_moment_is_the_same_time():
    moment = datetime(2024, 5, 1, 12, 0, 0, 250_000)
    east = moment.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=9)))
    spellings = moment, east, pd.Timestamp(east), np.datetime64(moment, "ns"), east.isoformat()
    assert {stamps_of(time).at[0] for time in spellings} == {1714564800.25}


LOCAL = pd.date_range("2024-10-26 20:00", periods=N, freq="10min", tz="Europe/Berlin")
LOCAL, AGAIN = LOCAL.tz_localize(None), 42  # the step at which 02:00 comes again
STEPPED = np.random.default_rng(0).normal(size=N) + 20 * (np.arange(N) >= AGAIN)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("model", [None, LINE])
def test_the_order_of_rows_tells_the_repeated_hour_apart(model, way, tmp_path):
    series = pd.Series(STEPPED, LOCAL, name="x").rename_axis("time")[::way]
    series.to_csv(tmp_path / "x.csv")
    for found in (
        bocpd.detect(series, model),
        bocpd.detect(series.to_numpy(), model, times=series.index.to_numpy()),
        bocpd.detect(read_series(tmp_path / "x.csv"), model),
    ):
        assert found.changepoints.tolist() == [AGAIN]
        assert_array_equal(found.index, LOCAL)
        assert_allclose(found.data, STEPPED)


@pytest.mark.parametrize("times", [LOCAL.tz_localize(UTC), LOCAL + pd.Timedelta("10D")])
def test_an_hour_that_no_clock_repeats_is_sorted(times):
    assert bocpd.detect(pd.Series(STEPPED, times), LINE).index.is_monotonic_increasing
