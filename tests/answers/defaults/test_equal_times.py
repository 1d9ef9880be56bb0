"""Rows that share a time."""

import numpy as np
import pytest

from bocpd import OnlineChangeDetector, detect


@pytest.mark.parametrize("rows", [2, 10, 50])
@pytest.mark.parametrize("step", [0, 8])
def test_a_climb_measured_several_times_at_once(rows, step):
    times = np.arange(40).repeat(rows)
    result = detect(
        np.random.default_rng(0).normal(100 * times + step * (times >= 22)), times=times
    )
    assert result.changepoints.tolist() == [22 * rows] * bool(step)
    assert not len(result.outliers)


@pytest.mark.parametrize("unit", ["h", "D", "Y"])
@pytest.mark.parametrize("step", [0, 8])
def test_a_climb_whose_times_were_cut_short(unit, step):
    t = np.r_[0:1300, 1900:3500] if unit != "Y" else np.arange(2900)
    times = (np.datetime64("2024-01-02T07:20") + 5 * t).astype(f"datetime64[{unit}]")
    x = np.random.default_rng(1).normal(0.2 * t + step * (np.arange(len(t)) >= 2010))
    assert detect(x, times=times).changepoints.tolist() == [2010] * bool(step)


@pytest.mark.parametrize("rows", [5, 50, 288])
@pytest.mark.parametrize("slope", [0.2, 2])
def test_a_stream_hears_a_step_on_such_a_climb(rows, slope):
    t = np.arange(1200)
    x = np.random.default_rng(0).normal(slope * t + 8 * (t >= 1010))
    alarms = OnlineChangeDetector().batch_update(x, times=t // rows)
    assert [alarm.index for alarm in alarms] == [1010]
    single = OnlineChangeDetector()
    each = [single.update(value, times=time) for value, time in zip(x, t // rows, strict=True)]
    assert [alarm.detected_at for alarm in each if alarm] == [alarms[0].detected_at]
