"""The parts of the defaults that have one right answer."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.ndimage import median_filter

from bocpd.answers.defaults import periods, robust
from bocpd.answers.defaults.cycles import Cycle, by_phase, fit_cycle, turn_mean
from bocpd.answers.defaults.fits import Pieces
from bocpd.answers.defaults.scale import Scale, choose_scale
from bocpd.answers.defaults.sizes import MinSize
from bocpd.answers.defaults.timeline import check_period, place
from bocpd.engine.models.scales import typical_size

pytestmark = pytest.mark.usefixtures("level")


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
    positions, timeline = place(pd.date_range("2024", periods=60, freq=spacing), np.zeros(60))
    assert_allclose(positions, np.arange(60))
    assert timeline.periods(check_period(period)).given == [steps]
    assert timeline.words(steps) == period


def samples():
    rng = np.random.default_rng(0)
    for n in 1, 2, 3, 8, 32, 33, 120, 1001:
        yield from (
            rng.normal(size=n),
            rng.poisson(0.7, n) * 1.0,
            np.arange(n, 0.0, -1),
            np.zeros(n),
            np.arange(n) % 2.0,
        )


def test_order_statistics_match_a_sort():
    for x in samples():
        ordered, sizes = np.sort(x), np.sort(np.abs(x[x != 0]))
        assert [robust.ranked(x, k) for k in range(len(x))] == ordered.tolist()
        assert robust.median(x) == np.median(x)
        unit = sizes[(len(sizes) - 1) // 2] / 0.6745 if len(sizes) else 0
        assert typical_size(x) == unit
        spiked = np.r_[x, 1e200 * x.any()]
        near = spiked[np.abs(spiked) <= 5 * typical_size(spiked)]
        assert robust.trimmed_size(spiked) == pytest.approx(np.sqrt(np.mean(near**2)))


@pytest.mark.parametrize("reach", [0, 1, 12, 127])
def test_the_running_median_matches_scipy(reach):
    for x in samples():
        width = 2 * min(reach, len(x) - 1) + 1
        assert_allclose(robust.running_median(x, reach), median_filter(x, width, mode="mirror"))


def test_normal_scores_keep_the_order():
    for x in samples():
        scores, n = robust.normal_scores(x), len(x)
        assert (np.diff(x[scores.argsort()]) >= 0).all()
        assert_allclose(np.sort(scores), stats.norm.ppf((np.arange(n) + 0.5) / n), atol=5e-4)


@pytest.mark.parametrize("n", [300, 1024, 5000, 70_000])
def test_ties_are_ordered_with_no_cycle_or_memory(n):
    power = np.abs(np.fft.rfft(robust.normal_scores(np.zeros(n)))) ** 2 / n
    assert power.max() < np.log(n) + 4
    assert np.abs(np.fft.irfft(power)[1:50]).max() < 4 / np.sqrt(n)


@pytest.mark.parametrize("width", [1, 4, 7, 20])
def test_a_turn_s_mean_follows_a_line_to_its_ends(width):
    line, turn = np.arange(50) / 3, np.random.default_rng(0).normal(size=width)
    expected = line - (1 - width % 2) / 6 + turn.mean()
    assert_allclose(turn_mean(line + np.resize(turn, 50), width), expected, atol=1e-12)


def test_pieces_are_least_squares_lines():
    t, y = np.random.default_rng(0).normal(size=(2, 30))
    pieces = Pieces.of(y, np.array([11]), t)
    for j, part in enumerate([slice(11), slice(11, None)]):
        line = np.polyfit(t[part], y[part], 1)
        assert pieces.slopes[j] == pytest.approx(line[0])
        assert_allclose(pieces.residuals[part], y[part] - np.polyval(line, t[part]))
    assert pieces.misfit == pytest.approx(np.sqrt(np.mean(pieces.residuals**2)))
    r, shocks = pieces.residuals, pieces.noise(0.6, 1e-9).shocks
    assert shocks[11] / shocks[12] == pytest.approx(0.8 * r[11] / (r[12] - 0.6 * r[11]))


@pytest.mark.parametrize(("median", "first"), [(False, 4), (True, 2.5)])
def test_a_phase_with_no_value_takes_a_line_between_its_neighbours(median, first):
    x, positions = np.array([1.0, 10, 2, 3, 16]), np.array([1.0, 7, 13, -5, 3])
    expected = np.interp(np.arange(6), [1, 3], [first, 16], period=6)
    assert_allclose(by_phase(x, positions, 6, median), expected)


@pytest.mark.parametrize("unit", [1e-90, 1, 1e90])
def test_the_spectrum_has_its_peak_at_the_period_in_any_unit(unit):
    steps, noise = np.arange(5000.0), np.random.default_rng(0).normal(size=5000)
    spectrum = periods.Spectrum(unit * (3 * np.sin(2 * np.pi * steps / 37.3) + noise), steps)
    assert spectrum.likeliest((), 0) == pytest.approx(37.3, rel=1e-3)
    assert np.median(spectrum.ratio) == pytest.approx(np.log(2), rel=0.05)
