"""The parts of the defaults that have one right answer."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from bocpd.defaults.cycles import Cycle, fit_cycle
from bocpd.defaults.scale import Scale, choose_scale
from bocpd.defaults.sizes import MinSize
from bocpd.defaults.timeline import check_period, place


def test_a_cycle_is_interpolated_round_its_end():
    cycle = Cycle(8, np.array([0.0, 1, 2, 5]))
    assert_allclose(cycle(np.array([0, 3, 6, 7, 8, -1.0])), [0, 1.5, 5, 2.5, 0, 2.5])


@pytest.mark.parametrize("period", [24, 30.4])
def test_a_period_is_refined(period):
    t = np.arange(1500.0)
    wave = 5 * np.sin(2 * np.pi * t / period)
    cycle = fit_cycle(np.random.default_rng(0).normal(wave), t, period + 0.1, exact=False)
    assert cycle.period == pytest.approx(period, abs=0.02)
    assert np.std(cycle(t) - wave) < 0.2


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_the_scale_evens_out_the_noise_and_can_be_undone(power):
    level = np.repeat([100.0, 1000, 10_000], 200)
    x = np.random.default_rng(0).normal(level, 5 * (level / 100) ** power)
    assert choose_scale(x, 1).power == power
    scale, values = Scale(power, 0.3), np.array([-40, 0, 0.01, 7e9])
    assert_allclose(scale.inverse(scale(values)), values)


@pytest.mark.parametrize(("size", "share"), [(5, 2), ("5", 2), (" 5 % ", 1)])
def test_a_size_is_in_units_or_of_the_level(size, share):
    assert MinSize.of(size).share(-10, -200) == share


@pytest.mark.parametrize(
    ("spacing", "period", "steps"),
    [("5min", "1 day", 288), ("h", "2 weeks", 336), ("B", "1 week", 5), ("MS", "1 year", 12)],
)
def test_a_duration_is_counted_in_steps_and_named_again(spacing, period, steps):
    positions, timeline = place(pd.date_range("2024", periods=60, freq=spacing), 60)
    assert_allclose(positions, np.arange(60))
    assert timeline.periods(check_period(period)).given == [steps]
    assert timeline.words(steps) == period
