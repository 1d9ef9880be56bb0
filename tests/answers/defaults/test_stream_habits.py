"""What a stream with no filter takes for ordinary, and what it keeps."""

import copy
import gc
import pickle
import tracemalloc

import numpy as np
import pytest
from bocpd_kernels import ffi, lib
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy.signal import lfilter

from bocpd import OnlineChangeDetector, metrics, regimes
from bocpd.answers.defaults.window import STRIDE, Stretch, Window

pytestmark = pytest.mark.filterwarnings("error")
N, AT = 2400, 1810
T = np.arange(N)


def generators(count=10):
    return (np.random.default_rng([seed, 5]) for seed in range(count))


def onsets(x, since=0):
    return [a.index for a in OnlineChangeDetector().batch_update(x) if a.detected_at >= since]


def wave(period):
    return np.sin(2 * np.pi * T / period)


def ar(r, *phis):
    x = lfilter([1], [1, *-np.array(phis)], r.normal(size=N + 500))[500:]
    return x / x.std()


def lines(r, k):
    return np.interp(T, T[::k], r.normal(size=len(T[::k])))


def teeth(r):
    resets = np.append(0, r.integers(40, 90, N).cumsum())
    return (T - resets[resets.searchsorted(T, "right") - 1]) / 2


# A series, the size of a plain step in it, and the steps that it may take to learn.
ORDINARY = {
    "lines between every 4th": (lambda r: lines(r, 4), 7, 200),
    "lines between every 20th, rounded": (lambda r: lines(r, 20).round(5), 7, 400),
    "noise that swings": (lambda r: ar(r, 1.4, -0.7), 6, 300),
    "a warm-up": (lambda r: r.normal(25 * np.exp(-T / 40)), 6, 0),
    "a parabola": (lambda r: r.normal((T / 30) ** 2), 15, 300),
    "growth in steady noise": (lambda r: r.normal(20 * np.exp(T / 500)), 15, 300),
    "a sawtooth": (lambda r: r.normal(teeth(r), 0.3), 150, 800),
    "a clean wave of 61.7 steps": (lambda r: r.normal(300 * wave(61.7)), 8, 500),
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_only_a_step_raises_an_alarm(kind):
    make, size, since = ORDINARY[kind]
    found = [onsets(make(r) + size * (T >= AT), since) for r in generators()]
    assert sum(len(each) == 1 and abs(each[0] - AT) <= 3 for each in found) >= 8


RESTLESS = {
    "a walk under noise": (lambda r: r.normal(r.normal(0, 0.4, N).cumsum()), 12),
    "a swell under noise": (lambda r: r.normal(2 * ar(r, 0.99)), 10),
    "large shocks that die away": (lambda r: lfilter([1], [1, -0.5], r.standard_t(3, N)), 12),
}


@pytest.mark.parametrize("kind", RESTLESS)
def test_most_restless_streams_raise_an_alarm_only_at_a_step(kind):
    make, size = RESTLESS[kind]
    found = [onsets(make(r) + size * (T >= AT), 600) for r in generators(40)]
    assert sum(each == pytest.approx([AT], abs=3) for each in found) >= 28


CURVES = {
    "logistic": 200 / (1 + np.exp((1500 - T) / 250)),
    "a slow swing": 50 * wave(2100),
    "a parabola": (T / 100) ** 2,
}


@pytest.mark.parametrize("kind", CURVES)
def test_a_step_of_6_sd_on_a_smooth_curve_is_found(kind):
    found = [onsets(r.normal(CURVES[kind] + 6 * (T >= AT))) for r in generators()]
    assert sum(AT in each for each in found) >= 8


@pytest.mark.parametrize("steps", [30, 100, 300])
def test_a_decay_with_no_noise_raises_no_alarm(steps):
    assert onsets(100 * np.exp(-T / steps)) == []


def test_a_cycle_of_another_shape_raises_no_alarm_at_each_turn():
    days = (r.normal(50 * (wave(48) - (T >= 1200) / 2).clip(0)) for r in generators())
    assert 1 <= np.mean([len(onsets(x, 600)) for x in days]) < 4.5


def test_turns_of_uneven_size_are_not_taken_for_plain_steps():
    def uneven(r):
        return r.normal(10 * wave(120) * np.interp(T, T[::120], r.normal(1, 0.2, N // 120)))

    assert np.mean([len(onsets(uneven(r), 1000)) for r in generators(20)]) < 1


@pytest.mark.parametrize("period", [7, 12, 50.3, 288])
def test_a_cycle_is_learnt_within_five_turns(period):
    for r in generators(5):
        detector = OnlineChangeDetector()
        detector.batch_update(r.normal(20 * wave(period))[: round(5.2 * period)])
        assert detector.__getstate__()["state"]["habits"][0]["cycles"]


@pytest.mark.parametrize("gap", [7000, 15_000])
def test_a_stream_hears_steps_after_a_gap_that_is_longer_than_its_memory(gap):
    x = np.random.default_rng(0).normal(np.r_[0 * T, np.full(gap, np.nan), 20 + 6 * (T >= 300)])
    assert onsets(x)[-1] == N + gap + 300


def test_a_column_that_begins_late_is_soon_watched():
    x = np.random.default_rng(0).normal(np.c_[0 * T, np.where(T < 1500, np.nan, 6 * (T >= AT))])
    assert onsets(x) == [AT]


@pytest.mark.parametrize("period", [16, 32, 44, 100])
def test_a_square_wave_that_starts_raises_alarms_for_only_a_few_turns(period):
    square = 8 * np.sign(wave(period) + 1e-9) * (T >= 900)
    assert np.mean([len(onsets(r.normal(square))) for r in generators(5)]) <= 2 * 6


def test_a_clean_wave_may_drift_from_its_period():
    for r in generators(5):
        x = r.normal(200 * wave(50.3) + 8 * (T >= AT))
        alarms = OnlineChangeDetector(period=50.302).batch_update(x)
        assert [a.index for a in alarms if a.detected_at > 500] == [AT]


def test_clustered_volatility_raises_few_alarms():
    def garch(r):
        x, variance = r.normal(size=N), 1.0
        for t in T:
            x[t] *= variance**0.5
            variance = 0.02 + 0.1 * x[t] ** 2 + 0.88 * variance
        return x

    assert np.mean([len(onsets(garch(r), 600)) for r in generators(20)]) < 3


CYCLES = {
    "starts": lambda r, s: r.normal(10 * wave(60) * s),
    "halves": lambda r, s: r.normal(20 * wave(48) * (1 - s / 2)),
    "is the sun's, and dims": lambda r, s: r.normal(50 * wave(48).clip(0) * (1 - s / 2)),
}


@pytest.mark.parametrize("kind", CYCLES)
def test_a_cycle_that_changes_raises_one_alarm_and_hides_no_later_step(kind):
    found = [np.array(onsets(CYCLES[kind](r, T >= 900) + 5 * (T >= AT), 400)) for r in generators()]
    assert np.mean([len(each) for each in found]) <= 2.6
    assert all(abs(each[0] - 900) < 20 and abs(each - AT).min() <= 3 for each in found)


@pytest.mark.parametrize("lasts", [20, 46, 48])
@pytest.mark.parametrize("early", [2, 3, 10])
def test_an_outage_in_working_hours_raises_one_alarm_at_each_end(early, lasts):
    first = 1224 - early  # so many steps before the hours end
    for r in generators(3):
        x = r.normal(25 + 30 * (T % 48 < 24)) * ((first > T) | (first + lasts <= T))
        assert onsets(x, 400) == [first, first + lasts]


def test_a_burst_far_above_the_usual_ones_raises_an_alarm():
    def heard(r):
        x = np.exp(0.8 * ar(r, 0.8))
        x[AT : AT + 4] = 4 * x.max()
        return any(abs(onset - AT) <= 4 for onset in onsets(x))

    assert sum(map(heard, generators())) >= 8


@pytest.mark.parametrize(
    ("make", "recall"),
    [
        (lambda seed: regimes.mean_shift(1500, size=3, segment_length=30, seed=seed), 0.85),
        (lambda seed: regimes.autocorrelation(4000, seed=seed), 0.5),
    ],
)
def test_steps_that_keep_coming_do_not_become_ordinary(make, recall):
    scores = [
        metrics.accuracy(onsets(g.data), g.changepoints, margin=10) for g in map(make, range(8))
    ]
    assert np.mean([score.recall for score in scores]) > recall
    assert np.mean([score.precision for score in scores]) > 0.75


@pytest.mark.parametrize(("size", "length"), [(0.8, 300), (1, 150)])
def test_small_steps_that_keep_coming_are_not_taken_for_a_swell(size, length):
    def heard(r):
        levels = r.choice([-size, size], 16).cumsum()
        x = r.normal(levels.repeat(r.integers(length // 2, 3 * length // 2, 16)))
        return min(len(onsets(x)), 15)

    assert np.mean([heard(r) for r in generators(20)]) > 12


@pytest.mark.parametrize(
    "later",
    [
        lambda r: lfilter([0.6], [1, -0.8], r.normal(size=3000)),
        lambda r: r.normal(size=3000).cumsum(),
        lambda r: r.normal(size=500).repeat(6),
    ],
    ids=["memory", "walk", "held"],
)
def test_a_new_kind_of_noise_is_soon_ordinary(later):
    counts = [len(onsets(np.r_[r.normal(size=5000), later(r)])) for r in generators()]
    assert min(counts) >= 1
    assert np.mean(counts) < 4.5


def test_a_detector_holds_little_memory_whenever_it_stops():
    x, held = np.random.default_rng(0).normal(size=10_800), []
    OnlineChangeDetector().batch_update(x)
    for n in 9984, 10_300, 10_751:
        tracemalloc.start()
        detectors = [OnlineChangeDetector() for _ in range(3)]
        for detector in detectors:
            detector.batch_update(x[:n])
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0] / 3)
        tracemalloc.stop()
    assert max(held) + 4 * lib.bocpd_monitor_words() < 30_000


def strides():
    r, t = np.random.default_rng(0), np.arange(STRIDE)
    x = r.normal(size=STRIDE)
    yield from (x, x + 1e6 * (t > STRIDE - 3), np.where(x > 1, np.nan, x), x * np.nan, 0 * x + 0.1)
    yield from (np.where(x > 2.5, 1e100, x), np.minimum(x, 0.3), r.poisson(3, STRIDE) * 0.1)


@pytest.mark.parametrize("x", list(strides()))
def test_a_window_rounds_no_value_far_and_packs_exactly(x):
    window = Window(Stretch(0, np.empty((0, 1))))
    window.expect(Stretch(0, np.r_[x, x[:9]][:, None]))
    window.advance(STRIDE + 9, 10_000, [ffi.NULL])
    rounded = window.rows.values[:, 0].copy()
    assert_allclose(rounded[:STRIDE], x, rtol=0, atol=0.13)
    assert_array_equal(rounded[STRIDE:], x[:9])
    common = (x == x[:, None]).sum(axis=1) > 5
    assert_array_equal(rounded[:STRIDE][common], x[common])
    window.close()
    assert len(pickle.dumps(window._packed)) < 1.4 * STRIDE
    assert_array_equal(window.rows.values[:, 0], rounded)


@pytest.mark.parametrize("beside", [False, True])
def test_any_split_gives_the_same_state_through_curves_and_new_cycles(beside):
    r, t = np.random.default_rng(0), np.arange(9000)
    x = r.normal(30 * np.exp(-t / 90) + 8 * np.sin(t / 7) * (t > 1500) + 9 * (t // 2100 % 2))
    x[r.random(len(t)) < 0.02] = np.nan
    x = np.c_[x, r.lognormal(size=len(t))] if beside else x
    inputs = {"times": t + (t % 5 == 0) * 0.25} if beside else {}
    whole, detector, found = OnlineChangeDetector(), OnlineChangeDetector(), []
    expected = whole.batch_update(x, **inputs)
    for k, steps in enumerate(np.split(t, np.sort([768, 1536, *r.integers(0, len(t), 30)]))):
        if k % 2:
            found += detector.batch_update(x[steps], **{n: v[steps] for n, v in inputs.items()})
        else:
            each = (detector.update(x[i], **{n: v[i] for n, v in inputs.items()}) for i in steps)
            found += filter(None, each)
        detector = pickle.loads(pickle.dumps(detector)) if k % 3 else copy.copy(detector)
    assert repr(found) == repr(expected)
    assert len(expected) >= 3
    assert_equal(detector.__getstate__(), whole.__getstate__())


@pytest.mark.parametrize("cut", [700, 1800])
def test_monitors_of_another_layout_are_built_again(cut):
    x = np.random.default_rng(0).normal(10 * wave(24) + 4 * (T >= 600) + 5 * (T >= AT))
    detector = OnlineChangeDetector()
    detector.batch_update(x[:cut])
    saved = detector.__getstate__()
    saved["state"] |= {"layout": 0, "monitors": [np.zeros(3)]}
    saved["state"].pop("seal", None)
    detector.__setstate__(saved)
    assert [alarm.index for alarm in detector.batch_update(x[cut:])] == [AT]


def test_the_level_before_a_jump_in_a_noisy_walk_is_the_latest():
    for r in generators():
        x = r.normal(r.normal(size=N).cumsum() + 40 * (T >= AT), 2)
        alarms = OnlineChangeDetector(min_size=20).batch_update(x)
        (jump,) = [alarm.after - alarm.before for alarm in alarms if alarm.index == AT]
        assert jump == pytest.approx(40, abs=15)


@pytest.mark.parametrize("damage", [lambda v: v[:-1], lambda v: v * np.nan, lambda v: v + 1])
def test_a_damaged_monitor_is_refused(damage):
    detector = OnlineChangeDetector()
    detector.batch_update(np.random.default_rng(0).normal(size=100))
    saved = detector.__getstate__()
    saved["state"]["monitors"] = [*map(damage, saved["state"]["monitors"])]
    with pytest.raises(ValueError, match="monitors are damaged"):
        detector.__setstate__(saved)


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("coefficients", [1.0], "do not fit its inputs"),
        ("dispersion", [1.0, 1.0], "do not fit its inputs"),
        ("slope", np.nan, "slope"),
        ("origin", np.nan, "origin"),
        ("slope", 1e6, "checksum"),
        ("quiet_until", 10**9, "a saved step"),
        ("anchor", [np.nan], "a saved level"),
        *((name, 150.5, "a saved step") for name in ("due", "search", "recheck", "quiet_until")),
    ],
)
def test_a_damaged_habit_or_schedule_is_refused(name, damage, words):
    detector = OnlineChangeDetector()
    detector.batch_update(np.random.default_rng(0).normal(size=100))
    saved = detector.__getstate__()
    habit, schedule = saved["state"]["habits"][0], saved["state"]["schedule"]
    (habit if name in habit else schedule)[name] = damage
    with pytest.raises((TypeError, ValueError), match=words):
        detector.__setstate__(saved)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("rate", "n"), [(0.9, 9000), (0.97, 32_000)])
def test_a_stream_may_decay_to_nothing(rate, n):
    """As a moving average does while its source is idle, through the subnormal numbers."""
    x = np.r_[rate ** np.arange(n), np.random.default_rng(0).normal(5, 1, 30)]
    assert n in [alarm.index for alarm in OnlineChangeDetector().batch_update(x)]
