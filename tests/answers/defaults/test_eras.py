"""A cycle that starts, stops or takes on another period."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from bocpd import detect

T = np.arange(1200)
SHAPES = {
    "wave": lambda r, turns: r.normal(4 * np.sin(2 * np.pi * turns)),
    "wave on a line": lambda r, turns: r.normal(4 * np.sin(2 * np.pi * turns) + T / 50),
    "clean wave": lambda r, turns: np.sin(2 * np.pi * turns),
    "sawtooth": lambda r, turns: r.normal(20 * (turns % 1), 0.3),
    "counts": lambda r, turns: r.poisson(30 + 20 * np.sin(2 * np.pi * turns)),
}


def draw(shape, seed, periods):
    r = np.random.default_rng(seed)
    return SHAPES[shape](r, r.random() + (1 / periods).cumsum())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("old", "new"), [(24, 36), (40, 20)])
def test_it_is_one_change_of_period(shape, old, new):
    def is_right(seed):
        changes = detect(draw(shape, seed, np.where(T < 530, old, new))).changes
        found = changes[["index", "before", "after"]]
        return changes["quantity"].tolist() == ["period"] and np.allclose(
            found, [530, old, new], rtol=0.025
        )

    assert sum(map(is_right, range(5))) >= 4


def test_it_may_come_back():
    x = draw("wave", 0, np.where(abs(T - 600) < 200, 15, 24))
    result = detect(pd.Series(x, pd.date_range("2024", periods=len(T), freq="h")))
    assert np.abs(result.changepoints - [400, 800]).max() < 8
    assert "1 day, then a cycle of 15 hours, then a cycle of 1 day" in result.reason
    assert (result.curve()["mean"] - x).std() < 1.05
    assert not len(detect(x, min_size=50).changepoints)


@pytest.mark.parametrize("at", [450, 570, 630, 750])
@pytest.mark.parametrize("slope", [0, 0.02])
@pytest.mark.parametrize("starts", [True, False])
def test_a_square_wave_that_starts_or_stops_is_one_change(at, slope, starts):
    wave = np.where(T % 30 < 15, 3, -3) * ((at <= T) == starts)
    changes = detect(np.random.default_rng(0).normal(wave + slope * T)).changes
    assert changes[["index", "quantity"]].values.tolist() == [[at, "amplitude"]]
    assert np.allclose(changes[["before", "after"]], [3 - 3 * starts, 3 * starts], atol=0.7)


@pytest.mark.parametrize("at", [570, 630])
def test_a_fall_in_the_level_goes_before_the_end_of_its_cycle(at):
    x = np.random.default_rng(0).normal(np.where(at > T, 100 + 20 * np.sin(T / 4), 5))
    changes = detect(x).changes
    assert changes[["index", "quantity", "direction"]].values.tolist() == [[at, "mean", "down"]]


def test_it_hides_no_step():
    changes = detect(draw("wave", 0, np.where(T < 500, 24, 36)) + 2 * (T >= 900)).changes
    assert changes["quantity"].tolist() == ["period", "mean"]
    assert abs(changes["index"][1] - 900) < 4


@pytest.mark.parametrize("seed", range(5))
def test_a_wave_that_keeps_no_time_has_no_new_period(seed):
    ringing = [1, -2 * 0.99 * np.cos(2 * np.pi / 24), 0.99**2]
    x = lfilter([1], ringing, np.random.default_rng(seed).normal(size=1500))[300:]
    assert "period" not in detect(x).changes["quantity"].tolist()
