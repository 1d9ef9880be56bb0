"""Noisy walks, cycles that are not quite regular, and interpolated readings."""

import numpy as np
import pytest
from scipy.signal import lfilter

from bocpd import detect
from bocpd.answers.defaults.fits import NO_CUTS
from bocpd.answers.defaults.seasons import find_cycles
from bocpd.answers.defaults.swell import fit_swell
from bocpd.answers.defaults.timeline import Periods

pytestmark = pytest.mark.filterwarnings("error")
N, AT = 2400, 1610
T = np.arange(N)


def noise(r, phi=0.0):
    return lfilter([np.sqrt(1 - phi**2)], [1, -phi], r.normal(size=2 * N))[N:]


def wave(t, period):
    return np.sin(2 * np.pi * t / period)


def peaks(r, period):
    return (1 + 0.1 * noise(r)[T // period]) * np.maximum(wave(T, period), 0)


# Each with a step that is plain in it.
KINDS = {
    "a walk under noise": (lambda r: r.uniform(0.2, 1) * noise(r).cumsum() + noise(r), 15),
    "a walk with heavy tails": (lambda r: r.standard_t(5, N).cumsum(), 60),
    "a swell under noise": (lambda r: noise(r, 0.97) + 0.3 * noise(r), 6),
    "two unrelated waves": (
        lambda r: 8 * wave(T, r.uniform(9, 20)) + 5 * wave(T, r.uniform(50, 250)) + noise(r),
        3,
    ),
    "memory and heavy tails": (lambda r: lfilter([1], [1, -0.9], r.standard_t(4, N)), 40),
    "a logistic curve": (lambda r: 200 / (1 + np.exp((1200 - T) / 200)) + noise(r), 8),
    "peaks of uneven height": (lambda r: 25 * peaks(r, 144) + noise(r), 5),
    "a wave whose phase drifts": (lambda r: 12 * wave(T + 5 * wave(T, 1700), 40) + noise(r), 3),
    "hours of work, in a period that is not whole": (
        lambda r: 25 * (r.uniform(0.3, 0.6) > T / 30.44 % 1) + noise(r),
        3,
    ),
}


def changes(x):
    table = detect(x).changes
    return table["index"][table["kind"] == "change"].tolist()


@pytest.mark.parametrize("stepped", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_only_a_step_is_a_change(kind, stepped):
    make, size = KINDS[kind]
    found = [
        changes(make(np.random.default_rng(s)) + stepped * size * (T >= AT)) for s in range(20)
    ]
    assert sum(own == pytest.approx([AT] * stepped, abs=5) for own in found) >= 14


def shocked(r, phi, df, n=N):
    """AR(1) noise of sd 1, whose shocks have heavy tails."""
    x = lfilter([1], [1, -phi], r.standard_t(df, n + 200))[200:]
    return x / x.std()


@pytest.mark.parametrize("slope", [0, 20 / N])
@pytest.mark.parametrize(("phi", "df"), [(0.7, 8), (0.8, 5)])
def test_a_jump_that_lasts_is_no_usual_shock(phi, df, slope):
    found = [
        changes(shocked(np.random.default_rng(s), phi, df) + slope * T - 4 * (T >= AT))
        for s in range(20)
    ]
    assert sum(any(abs(at - AT) <= 2 for at in own) for own in found) >= 17


def test_large_shocks_do_not_make_stairs_of_a_line():
    series = [shocked(np.random.default_rng(s), 0.9, 5) + 20 * T / N for s in range(40)]
    assert sum(len(changes(x)) > 2 for x in series) <= 4


def test_a_usual_shock_is_no_step_however_plain():
    found = [changes(shocked(np.random.default_rng(s), 0.9, 3, 4000)) for s in range(40)]
    assert sum(map(len, found)) <= 24


def test_a_step_on_a_line_is_not_moved_to_a_kink():
    path = T[:400] / 20 + 4 * (T[:400] >= 230)
    found = [changes(noise(r, 0.8)[:400] + path) for r in map(np.random.default_rng, range(40))]
    assert all(abs(at - 230) <= 3 for own in found for at in own)
    assert sum(map(bool, found)) >= 38


@pytest.mark.parametrize("curve", [T**2 / 100, 900 * wave(T, 5000), 5 * np.maximum(T - 2000, 0)])
def test_the_ends_of_a_steep_curve_are_no_outliers(curve):
    results = [detect(curve + noise(r)) for r in map(np.random.default_rng, range(10))]
    assert all(12 < at < N - 12 for result in results for at in result.outliers)
    spike = detect(curve + noise(np.random.default_rng(0)) + 2000 * (T == N - 1))
    assert spike.outliers.tolist() == [N - 1]


def switching(r, before, after):
    """AR(1) noise of sd 1 on either side, or else a walk."""
    x, shocks = np.zeros(N), r.normal(size=N)
    for i, phi in enumerate(np.where(T < AT, before, after)):
        x[i] = phi * x[i - 1] + shocks[i] * (np.sqrt(1 - phi**2) or 1)
    return x


@pytest.mark.parametrize(("before", "after"), [(0, 0.9), (0.3, 0.95), (0.9, 0), (0, 1)])
def test_a_new_memory_is_one_change(before, after):
    tables = [
        detect(switching(r, before, after)).changes for r in map(np.random.default_rng, range(10))
    ]
    right = [t for t in tables if t["index"].tolist() == pytest.approx([AT], abs=40)]
    assert len(right) >= 9
    if after < 1:
        named = [(t.before[0], t.after[0]) for t in right if t.quantity[0] == "phi"]
        assert len(named) >= 8
        assert np.mean(named, axis=0) == pytest.approx([before, after], abs=0.04)


def test_growth_is_no_new_memory():
    for r in map(np.random.default_rng, range(5)):
        assert "memories" not in detect(np.exp(T[:1000] / 100) + noise(r)[:1000]).reason


def test_a_day_without_its_peak_is_news_among_uneven_ones():
    def right(r):
        found = changes(25 * peaks(r, 144) * (T // 144 != 10) + noise(r))
        return found == pytest.approx([1440, 1512], abs=75)  # anywhere in the nights

    assert sum(map(right, map(np.random.default_rng, range(10)))) >= 8


SHAPES = {
    "a wave": lambda p: 1 + wave(T, p),
    "hours of work": lambda p: 2.0 * (T % p < 0.4 * p),
    "a short peak": lambda p: 3 * np.exp(-(((T / p % 1 - 0.4) / 0.1) ** 2)),
}


@pytest.mark.parametrize("period", [24, 96, 240])
@pytest.mark.parametrize("shape", SHAPES)
def test_an_outage_or_a_new_size_spoils_no_other_turn(shape, period):
    for r in map(np.random.default_rng, range(3)):
        cycle, end = (
            r.uniform(8, 40) * SHAPES[shape](period),
            AT + int(r.uniform(0.6, 1.5) * period),
        )
        assert changes((25 + cycle + noise(r)) * ((T < AT) | (end <= T))) == [AT, end]
        halved = changes(25 + cycle / (1 + (T >= 1200)) + noise(r))
        assert halved == pytest.approx([1200], abs=0.75 * period)


@pytest.mark.parametrize("every", [3, 8, 20])
def test_a_step_in_interpolated_readings_is_at_the_next_one(every):
    for r in map(np.random.default_rng, range(5)):
        x = np.interp(T, T[::every], (noise(r) + 6 * (T >= AT))[::every])
        assert changes(x) == [AT + -AT % every]


@pytest.mark.parametrize(("phi", "theta"), [(0.98, 0.75), (0.9, 0.45), (0.6, 0)])
def test_a_swell_is_fitted_and_leaves_its_own_shocks(phi, theta, level):
    shocks = np.random.default_rng(0).normal(size=20_000)
    y = lfilter([1, -theta], [1, -phi], shocks)
    swell = fit_swell(y, None, NO_CUTS, np.array([5000]), -np.inf)
    assert (swell.phi, swell.theta) == pytest.approx((phi, theta), abs=0.03)
    assert not len(swell.cuts)
    assert np.std(y - swell.path(y, None) - shocks) < 0.05
    assert swell.evidence == pytest.approx(-(shocks**2 + np.log(2 * np.pi)).sum() / 2, abs=25)


@pytest.mark.parametrize("years", [4, 6])
def test_a_step_hides_no_year_among_days_and_weeks(years):
    t = np.arange(365 * years)
    usual = 10 * wave(t, 365.25) - 8 * (t % 7 > 4) + t / 100
    for r in map(np.random.default_rng, range(5)):
        at = int(r.uniform(0.4, 0.85) * len(t))
        result = detect(r.normal(usual + 6 * (t >= at)), times=np.datetime64("2021-01-04") + t)
        assert result.changepoints.tolist() == [at]
        assert "1 week and 1 year" in result.reason


def test_a_strong_overtone_hides_no_cycle_in_a_long_series():
    r, t = np.random.default_rng(0), np.arange(600_000)
    heights = 20 * (1 + 0.1 * r.normal(size=len(t)))[t // 200]
    cycles = find_cycles(r.normal(heights * np.maximum(wave(t, 200), 0)), t * 1.0, Periods())
    assert [cycle.period for cycle in cycles] == [200]


@pytest.mark.parametrize("end", [330, 400, 600])
def test_an_outage_in_interpolated_readings_is_found(end):
    x = np.interp(T[:600], T[:606:6], np.random.default_rng(0).normal(100, size=101))
    x[300:end] = 0
    assert changes(x) == pytest.approx([300, end][: 1 + (end < 600)], abs=1)


def test_a_jump_in_a_noisy_walk_is_measured_as_one():
    for r in map(np.random.default_rng, range(10)):
        table = detect(noise(r).cumsum() / 5 + noise(r) + 6 * (T >= AT), min_size=3).changes
        (jump,) = table[abs(table["index"] - AT) < 3].itertuples()
        assert (jump.quantity, jump.size) == ("mean", pytest.approx(6, abs=2))


def test_a_new_size_of_a_cycle_is_measured_as_its_amplitude():
    x = np.random.default_rng(0).normal(100 + 20 * (1 + (T >= 1200)) * wave(T, 48))
    (change,) = detect(x, min_size=2).changes.itertuples()
    assert change.quantity == "amplitude"
    assert (change.before, change.after, change.percent) == pytest.approx((20, 40, 100), rel=0.05)


@pytest.mark.parametrize("at", range(10, 100, 10))
def test_a_clean_step_is_no_cycle(at):
    assert detect(10 + 5.0 * (T[:100] >= at)).reason == "levels in independent noise"
