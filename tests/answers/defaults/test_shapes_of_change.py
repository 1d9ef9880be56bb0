"""Shifted cycles, smooth decays, noise with several modes, and changes of variance alone."""

import numpy as np
import pandas as pd
import pytest

from bocpd import detect, regimes
from bocpd.metrics import accuracy

pytestmark = pytest.mark.filterwarnings("error")
N, AT = 1500, 1010
T = np.arange(N)


def generators(count=10):
    return map(np.random.default_rng, range(count))


def changes(x, **options):
    table = detect(x, **options).changes
    return table[table["kind"] == "change"]


def wave(t, period):
    return np.sin(2 * np.pi * t / period)


CYCLES = {
    "a wave": lambda r, t: r.normal(10 * wave(t, 24)),
    "a period that is not whole": lambda r, t: r.normal(12 * wave(t, 31.7)),
    "a saw on a line": lambda r, t: r.normal(t % 30 + T / 50),
    "counts": lambda r, t: r.poisson(200 + 150 * wave(t, 24)),
    "a day and a week": lambda r, t: r.normal(9 * wave(t, 12) - 4 * (t % 84 >= 60)),
}


@pytest.mark.parametrize("later", [1, -1, 5])
@pytest.mark.parametrize("kind", CYCLES)
def test_a_shift_of_phase_is_one_change(kind, later):
    def right(r):
        found = changes(CYCLES[kind](r, T - later * (T >= AT)))
        named = found[["quantity", "size"]].to_numpy().tolist() == [["phase", later]]
        return named and abs(found["index"].item() - AT) <= 30  # a turn

    assert np.mean([*map(right, generators())]) >= 0.9


def test_a_shift_on_a_random_walk_is_sure():
    for r in generators():
        found = changes(r.normal(size=N).cumsum() + 30 * wave(T - 2 * (T >= AT), 12))
        assert found["quantity"].tolist() == ["phase"]
        assert found["probability"].item() > 0.95


def test_the_clocks_change_twice_a_year_beside_a_step():
    hours = pd.date_range("2025", periods=8760, freq="h", tz="Europe/Paris")
    level = 10 * wave(hours.hour.to_numpy(), 24) + 4 * (hours.month >= 7)
    x = pd.Series(np.random.default_rng(0).normal(level), hours)
    result = detect(x)
    found, truth = result.changes, np.array([2114, 4343, 7154])
    assert found["quantity"].tolist() == ["phase", "mean", "phase"]
    assert found["size"].tolist() == pytest.approx([-1, 4, 1], abs=0.1)
    assert ((found["earliest"] <= truth) & (truth <= found["latest"])).all()
    assert np.std(result.drawn()[1][:, 0] - level) < 0.15
    assert np.std(result.curve()["mean"] - level) < 0.15
    assert result.change_counts.argmax() == 3
    # An hour moves a value by 1.85, in root mean square.
    assert [len(changes(x, min_size=size)) for size in (1.7, 2)] == [3, 1]


@pytest.mark.parametrize(
    "lag", [lambda r: r.normal(0, 0.1, N).cumsum(), lambda r: r.normal(0, 0.5, N)[T // 24]]
)
def test_a_phase_that_wanders_or_jitters_has_not_shifted(lag):
    found = [changes(r.normal(10 * wave(T + lag(r), 24))) for r in generators(20)]
    assert sum("phase" in each["quantity"].tolist() for each in found) <= 1


def test_a_wave_among_steps_is_not_taken_for_a_multiple_of_its_period():
    x = regimes.mean_shift(9000, segment_length=700, seed=13).data + 5 * np.sin(np.arange(9000) / 4)
    assert all("a cycle of 25.13 steps" in detect(x[:n]).reason for n in (3500, 5000, 9000))


@pytest.mark.parametrize("length", [20, 45])
def test_levels_that_alternate_on_a_loose_schedule_are_no_cycle(length):
    for r in generators():
        lengths = r.integers(0.7 * length, 1.3 * length + 1, 50)
        found = detect(r.normal(np.resize([0, 3], 50).repeat(lengths)))
        assert accuracy(found.changepoints, lengths.cumsum()[:-1]).f1 > 0.9


def test_steps_on_a_line_are_not_cut_into_stairs():
    def right(r):
        cuts = [250, 500, 750, 1000, 1250]
        level = T / 150 + np.repeat([0, 4, 0, 4, 0, 4], 250)
        return changes(r.normal(level))["index"].tolist() == pytest.approx(cuts, abs=5)

    assert np.mean([*map(right, generators())]) >= 0.9


def test_a_long_series_of_outcomes_has_no_slope():
    for r in generators(20):
        assert "outcomes" in detect(r.random(6000) < np.repeat([0.2, 0.8], 3000)).reason


@pytest.mark.parametrize("n", [570, 1327, 1812])
def test_a_strong_wave_keeps_its_own_period(n):
    x = np.random.default_rng([0, 5]).normal(300 * wave(np.arange(n), 61.7))
    assert " of 61.7 steps" in detect(x).reason


DECAYS = {
    "from hundreds": 200 * np.exp(-T / 450),
    "from tens": 20 * np.exp(-T / 600),
    "to nothing": 50 * np.exp(-T / 300),
    "to a floor": 10 + 100 * np.exp(-T / 200),
    "by a power": 5000 / (T + 30),
}


@pytest.mark.parametrize("kind", DECAYS)
def test_counts_that_decay_smoothly_change_only_at_a_step(kind):
    for factor, truth in (1, []), (2, [300]):
        rate = DECAYS[kind] * np.where(T < 300, 1, factor)
        found = [changes(r.poisson(rate))["index"].tolist() for r in generators()]
        assert np.mean([each == pytest.approx(truth, abs=5) for each in found]) >= 0.9


def test_shares_that_touch_0_and_1_are_no_counts():
    x = np.random.default_rng(0).lognormal(np.repeat([-6, -2, -1.7], 500), 0.05)
    x[100:104], x[300:304] = 0, 1
    assert 1000 in detect(x).changepoints


def test_a_new_slope_in_counts_is_no_curve():
    for r in generators():
        found = changes(r.poisson(150 - np.minimum(T, 750) / 8))
        assert found["index"].tolist() == pytest.approx([750], abs=60)


@pytest.mark.parametrize(
    ("modes", "step"), [([0, 0, 15, 30], 5), ([0, 30, 60], 8), ([0, 12, 24, 36, 48], 6)]
)
def test_a_step_in_noise_with_several_modes_is_placed_closely(modes, step):
    for r in generators():
        x = r.normal(r.choice(modes, N))
        assert not len(changes(x))
        (found,) = changes(x + step * (T >= AT)).itertuples()
        assert AT - 10 <= found.earliest <= found.index <= found.latest <= AT + 10


def test_frequent_changes_of_variance_are_found():
    each = (regimes.variance_shift(1000, segment_length=50, seed=seed) for seed in range(20))
    assert np.mean([accuracy(detect(g.data).changepoints, g.changepoints).f1 for g in each]) > 0.8


def test_a_huge_step_between_levels_without_noise_is_a_rise_of_the_mean():
    for r in generators():
        first = changes(np.r_[np.zeros(80), np.full(500, 1e12), r.normal(1e12, 1, 220)]).iloc[0]
        assert first[["index", "quantity", "direction"]].tolist() == [80, "mean", "up"]


def test_a_long_series_has_the_probability_of_its_step_and_of_its_new_spikes():
    r, t = np.random.default_rng(0), np.arange(150_000)
    spikes = r.random(len(t)) < np.where(t < 140_000, 0.002, 0.05)
    found = detect(r.normal(size=len(t)) + 3 * (t >= 70_000) + 30 * spikes)
    assert found.changes["quantity"].tolist() == ["mean", "spikes"]
    masses = np.add.reduceat(found.probability, [0, 69_900, 70_100, 139_000, 141_000])
    assert masses == pytest.approx([0, 1, 0, 1, 0], abs=0.2)


@pytest.mark.parametrize("height", [4, 6])
@pytest.mark.parametrize("step", [0, -2.5])
def test_faint_bursts_that_recur_are_no_segments(height, step):
    def is_right(r):
        bursts = sum((at <= T) & (at + r.integers(6, 13) > T) for at in r.integers(N, size=12))
        found = detect(r.normal(height * (bursts > 0) + step * (T >= AT))).changepoints
        return len(found) == bool(step) and (abs(found - AT) < 13).all()

    assert sum(map(is_right, generators())) >= 7


def test_faint_bursts_go_with_plain_ones_among_many_levels():
    def is_right(r):
        depths = np.resize([20, 0, 5, 0, 0], 25)[T // 60] * (abs(T % 60 - 28) < 4)
        found = detect(r.normal(4 * np.resize([0, 1], 25)[T // 60] - depths), period=False)
        return len(found.changepoints) == 24

    assert sum(map(is_right, generators())) >= 8
