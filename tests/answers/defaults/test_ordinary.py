"""With no model, what a series ordinarily does is no change, and a departure from it is."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from bocpd import BOCPD, ConstantHazard, GaussianNIG, OnlineChangeDetector, detect, regimes
from bocpd.metrics import accuracy

pytestmark = pytest.mark.filterwarnings("error")
N, AT, SEEDS = 1500, 1010, 10
T = np.arange(N)


def wave(period):
    return np.sin(2 * np.pi * T / period)


def ar(rng, phi, n=N):
    return lfilter([np.sqrt(1 - phi**2)], [1, -phi], rng.normal(size=n + 200))[200:]


def bursts(rng):
    return np.convolve(rng.random(N) < 0.015, np.ones(4))[:N].clip(max=1) * 12


# Each takes a generator, and 0 or 1 at each step for whether the change has come.
KINDS = {
    "a wave": lambda r, s: r.normal(8 * wave(36) + 3 * s),
    "a period that is not whole": lambda r, s: r.normal(8 * wave(41.7) + 3 * s),
    "a saw": lambda r, s: r.normal(T % 30 + 3 * s),
    "office hours": lambda r, s: r.normal(20 * (T % 48 < 17) + 4 * s),
    "two periods": lambda r, s: r.normal(6 * wave(17) + 6 * wave(59) + 3 * s),
    "a day and a week": lambda r, s: r.normal(6 * wave(12) - 6 * (T % 84 >= 60) + 3 * s),
    "a nightly job": lambda r, s: r.normal(40 * (T % 50 < 2) + 3 * s),
    "a cycle that multiplies": lambda r, s: r.lognormal(3 + wave(24) + 0.4 * s, 0.1),
    "a cycle on a line": lambda r, s: r.normal(5 * wave(20) + T / 50 + 4 * s),
    "counts in a cycle": lambda r, s: r.poisson((60 + 40 * wave(24)) * (1 + 0.6 * s)),
    "spikes": lambda r, s: r.normal(3 * s + 30 * (r.random(N) < 0.02)),
    "bursts": lambda r, s: r.normal(3 * s + bursts(r)),
    "two modes": lambda r, s: r.normal(10 * (r.random(N) < 0.3) + 4 * s),
    "hopping": lambda r, s: r.normal(8 * ((r.random(N) < 0.15).cumsum() % 2) + 14 * s),
    "skewed noise": lambda r, s: r.lognormal(1.5 * s, 0.7),
    "memory": lambda r, s: ar(r, 0.8) + 5 * s,
    "held readings": lambda r, s: r.normal(size=N // 5).repeat(5) + 5 * s,
    "a walk": lambda r, s: r.normal(size=N).cumsum() + 25 * s,
}


def offline(x, **options):
    changes = detect(x, **options).changes
    return changes["index"][changes["kind"] == "change"].tolist()


def online(x, **options):
    """Once there has been time to learn."""
    alarms = OnlineChangeDetector(**options).batch_update(x)
    return [a.index for a in alarms if a.detected_at > len(x) // 2]


def near(found, *truth, margin=10):
    return len(found) == len(truth) and (np.abs(np.subtract(found, truth)) <= margin).all()


def generators(count=SEEDS):
    return map(np.random.default_rng, range(count))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("find", "share"), [(offline, 0.9), (online, 0.8)])
def test_it_is_quiet_and_finds_a_step(kind, find, share):
    assert np.mean([not find(KINDS[kind](r, 0 * T)) for r in generators()]) >= share
    assert np.mean([near(find(KINDS[kind](r, T >= AT)), AT) for r in generators()]) >= share


@pytest.mark.parametrize("kind", KINDS)
def test_a_shuffled_series_has_no_change(kind):
    xs = [r.permutation(KINDS[kind](r, T >= AT)) for r in generators(5)]
    assert sum(len(detect(x).changepoints) > 0 for x in xs) <= 1


def test_a_swell_under_white_noise_is_not_cut_into_steps():
    found = [offline(r.normal(ar(r, 0.97) + 7 * (T >= AT), 0.5)) for r in generators(20)]
    assert all(AT in each for each in found)
    assert np.mean([len(each) - 1 for each in found]) <= 0.5


def test_an_outage_in_a_cycle():
    x = np.random.default_rng(0).normal(100 + 40 * wave(48), 3)
    x[1000:1012] = np.random.default_rng(1).normal(5, 1, 12)
    assert offline(x) == [1000, 1012]
    assert online(x)[0] == 1000


def test_a_stream_is_quiet_once_an_outage_of_zeros_has_ended():
    for r in generators():
        x = r.normal(30 + 10 * wave(100)) * ((T < 1000) | (T >= 1060))
        assert online(x) == [1000, 1060]


def test_spikes_that_become_common_are_a_change():
    def slow_requests(r):
        return r.normal(100, 5, N) + 400 * (r.random(N) < np.where(T < AT, 0.005, 0.15))

    assert np.mean([near(offline(slow_requests(r)), AT, margin=60) for r in generators()]) >= 0.9
    assert detect(slow_requests(np.random.default_rng(0))).changes["direction"].tolist() == ["up"]


def test_short_segments_and_memory_are_told_apart():
    for make in (
        lambda seed: regimes.autocorrelation(2000, seed=seed),
        lambda seed: regimes.mean_shift(1000, segment_length=20, seed=seed),
    ):
        scores = [accuracy(offline(g.data), g.changepoints).f1 for g in map(make, range(8))]
        assert np.mean(scores) >= 0.75


def test_a_long_series_of_short_segments_is_not_taken_for_memory():
    series = [regimes.mean_shift(4000, segment_length=20, seed=seed) for seed in range(30)]
    assert sum(accuracy(offline(g.data), g.changepoints).f1 > 0.9 for g in series) >= 25


def test_stairs_that_go_far_up_and_down_are_no_swell():
    for r in generators():
        lengths = r.integers(100, 200, 30)
        x = r.normal(r.choice([-3, 3], 30).cumsum().repeat(lengths))
        assert accuracy(offline(x), lengths.cumsum()[:-1]).f1 >= 0.9


def test_a_stray_value_at_the_edge_of_a_step_makes_no_segment():
    for r in generators():
        x = r.normal(r.choice([-4, 4], 30).cumsum().repeat(30))
        x[150::150] += 3.4 * np.sign(x[160::150] - x[140:-150:150])
        found = np.array(offline(x, period=False))
        assert all(np.sum(abs(found - at) <= 2) == 1 for at in range(150, 900, 150))


def test_a_long_series_keeps_its_many_changes():
    regime = regimes.mean_shift(200_000)
    assert accuracy(detect(regime.data).changepoints, regime.changepoints).f1 >= 0.95


def test_a_slight_memory_in_a_long_series_is_none():
    result = detect(ar(np.random.default_rng(0), 0.012, 200_000) + np.repeat([0, 2, 0, 2], 50_000))
    assert ("independent" in result.reason, result.inputs) == (True, {})


def test_intervals_hold_a_step_in_noise_with_memory():
    held = []
    for r in generators(60):
        result = detect(ar(r, 0.8, 1000) + 2 * (np.arange(1000) >= 500))
        held += [
            ((low <= 500) & (high >= 500)).any() for low, high in [result.intervals.T] if len(low)
        ]
    assert len(held) >= 45
    assert np.mean(held) >= 0.9


def test_a_clean_step_in_heavy_tails_is_placed_exactly():
    def wrong(r):
        x = r.standard_t(3, 200).clip(-8, 8) + 40 * (np.arange(200) >= 100)
        return 100 not in offline(x)

    assert not any(map(wrong, generators(60)))


def test_a_step_in_held_readings_is_at_a_fresh_one():
    for r in generators():
        assert offline(r.normal(size=N // 10).repeat(10) + 20 * (T >= AT)) == [AT]


def test_a_short_series_keeps_its_step():
    step = 6 * (np.arange(10) >= 5)
    tables = [np.c_[r.normal(size=10), r.normal(step)] for r in generators(40)]
    assert np.mean([offline(table) == [5] for table in tables]) >= 0.85
    x = np.random.default_rng(0).normal(np.repeat([0, 6, 1e4], [20, 18, 2]))
    assert offline(x) == [20, 38]


def test_a_few_steps_have_no_cycle():
    for r in generators():
        assert offline(r.normal(np.repeat([0, 9] * 4, 50))[:352])[:6] == [*range(50, 350, 50)]


def hourly(x):
    return pd.Series(x, pd.date_range("2026-03-02", periods=len(x), freq="h"))


def test_the_reason_names_the_cycle_in_the_datas_units():
    x = np.random.default_rng(0).normal(8 * wave(24))
    assert "a cycle of 24 steps" in detect(x).reason
    assert "a cycle of 1 day" in detect(hourly(x)).reason
    assert "cycle" not in detect(x, period=False).reason
    assert_allclose(detect(x).drawn()[1][:, 0], 8 * wave(24), rtol=0, atol=0.5)


@pytest.mark.parametrize("period", [24, "1 day", pd.Timedelta(hours=24), ["day"]])
def test_a_given_period_needs_few_turns(period):
    x = np.random.default_rng(0).normal(20 * (T % 24 < 12))[:60]
    result = detect(hourly(x), period=period)
    assert (len(result.changepoints), "1 day" in result.reason) == (0, True)


@pytest.mark.parametrize(("period", "turns"), [(None, 5), (100, 2)])
def test_a_stream_learns_a_cycle_in_a_few_turns(period, turns):
    def last_alarm(r):
        alarms = OnlineChangeDetector(period=period).batch_update(r.normal(15 * (T % 100 < 35)))
        return max((a.detected_at for a in alarms), default=0)

    assert np.mean([last_alarm(r) <= turns * 100 for r in generators()]) >= 0.8


@pytest.mark.parametrize(
    ("min_size", "kept"), [(None, 2), (5, 1), ("5%", 1), ("1%", 2), ("50%", 0)]
)
def test_min_size_drops_small_certain_changes(min_size, kept):
    x = np.random.default_rng(0).normal(np.repeat([100, 102, 122], 200), 0.2)
    expected = [200, 400][2 - kept :]
    model, hazard = GaussianNIG.from_data(x), ConstantHazard(1000)
    assert offline(x, min_size=min_size) == offline(x, model=model, min_size=min_size) == expected
    for bocpd in None, BOCPD(model, hazard):
        detector = OnlineChangeDetector(bocpd, min_size=min_size)
        assert [a.index for a in detector.batch_update(x)] == expected
        assert "min_size" in repr(pickle.loads(pickle.dumps(detector))) or min_size is None


def test_a_rise_in_the_level_is_up_though_the_noise_falls():
    x = np.random.default_rng(0).normal(np.repeat([100, 111], 200), np.repeat([8, 0.5], 200))
    (change,) = detect(x).changes.itertuples()
    assert (change.direction, round(change.percent)) == ("up", 11)


def rates(r, s, wobble=0.0):
    trials = r.integers(50, 5000, N)
    p = 0.1 * (1 + 0.8 * s) * r.lognormal(0, wobble, N)
    return r.binomial(trials, p), {"trials": trials}


def exposed(r, s):
    exposure = r.lognormal(2, 1, N)
    return r.poisson(exposure * (3 + 2 * s)), {"exposure": exposure}


def explained(r, s):
    load = 10 * ar(r, 0.95) + 30 * (T >= 400)
    return r.normal(2 * load + 4 * s), {"covariates": load}


def explained_in_a_cycle(r, s):
    y, inputs = explained(r, s)
    return y + 6 * wave(24), inputs


def uneven(r, s):
    times = r.choice([1, 1, 1, 2, 9], N).cumsum()
    return r.normal(times / 20 + 5 * s), {"times": times}


def weighted(r, s):
    weights = r.choice([0.01, 1], N)
    return r.normal(3 * s, weights**-0.5), {"weights": weights}


def columns(r, s):
    return np.c_[r.normal(9 * wave(24)), r.normal(4 * s), r.lognormal(size=N)], {}


INPUTS = [
    rates,
    lambda r, s: rates(r, s, 0.12),
    exposed,
    explained,
    explained_in_a_cycle,
    uneven,
    weighted,
    columns,
]


@pytest.mark.parametrize("draw", INPUTS)
def test_inputs_and_columns_are_allowed_for(draw):
    right = []
    for r in generators(5):
        for truth in (), (AT,):
            x, inputs = draw(r, (T >= AT) * len(truth))
            alarms = OnlineChangeDetector().batch_update(x, **inputs)
            streamed = [a.index for a in alarms if a.detected_at > N // 2]
            right.append([near(offline(x, **inputs), *truth), near(streamed, *truth)])
    assert (np.mean(right, axis=0) >= 0.8).all()


def test_categories():
    r = np.random.default_rng(0)
    codes = np.r_[r.choice(3, 300, p=[0.7, 0.2, 0.1]), r.choice(3, 300, p=[0.2, 0.2, 0.6])]
    assert near(offline(pd.Series(pd.Categorical.from_codes(codes, list("abc")))), 300)


@pytest.mark.parametrize("draw", [*INPUTS, lambda r, s: (KINDS["office hours"](r, s), {})])
def test_any_split_and_any_saved_copy_give_the_same_alarms(draw):
    r = np.random.default_rng(0)
    x, inputs = draw(r, T >= AT)
    expected, found = OnlineChangeDetector().batch_update(x, **inputs), []
    detector = OnlineChangeDetector()
    for k, steps in enumerate(np.split(T, np.sort(r.integers(0, N, 12)))):
        if k % 2:
            found += detector.batch_update(x[steps], **{k: v[steps] for k, v in inputs.items()})
        else:
            each = (detector.update(x[t], **{k: v[t] for k, v in inputs.items()}) for t in steps)
            found += filter(None, each)
        detector = pickle.loads(pickle.dumps(detector))
    assert found == expected != []


def test_a_long_stream_resumes_exactly_after_its_windows_have_moved():
    x = regimes.mean_shift(12_000, segment_length=700, seed=2).data
    x = x + 5 * np.sin(np.arange(12_000) / 4)
    detector = OnlineChangeDetector()
    found = detector.batch_update(x[:9000])
    found += filter(None, map(pickle.loads(pickle.dumps(detector)).update, x[9000:]))
    assert found == OnlineChangeDetector().batch_update(x)
    assert found[-1].index > 9000


def test_a_stream_soon_tells_a_new_level_from_bursts_that_go_higher():
    def soon(r):
        x = r.poisson(np.exp(lfilter([0.4], [1, -0.9], r.normal(size=3000))))
        x = x + np.quantile(x, 0.98) * (np.arange(3000) >= 2700)
        return any(2700 <= a.detected_at < 2728 for a in OnlineChangeDetector().batch_update(x))

    assert sum(map(soon, generators(30))) >= 26


def test_a_stream_hears_a_change_soon_after_another():
    x = np.random.default_rng(0).normal(np.repeat([100, 130, 260], [200, 4, 50]))
    alarms = OnlineChangeDetector().batch_update(x)
    assert [(a.index, a.detected_at) for a in alarms] == [(200, 201), (204, 205)]


def test_a_stream_places_a_clean_step_exactly():
    for r in generators(100):
        alarms = OnlineChangeDetector().batch_update(r.normal(np.repeat([50, 59], [50, 20])))
        assert (alarms[-1].index, alarms[-1].percent) == (50, pytest.approx(18, abs=6))


def test_a_stream_refuses_a_duration_as_soon_as_it_does_not_fit():
    detector, days = OnlineChangeDetector(period="1 hour"), pd.date_range("2026", periods=2)
    with pytest.raises(ValueError, match="has no dates"):
        detector.update(1.0)
    detector.update(1.0, times=days[0])
    with pytest.raises(ValueError, match="give one of at least 2"):
        detector.update(1.0, times=days[1])
    assert detector.steps == 1
    assert "period='1 hour'" in repr(detector)
    with pytest.raises(ValueError, match="period is '24': give a number"):
        OnlineChangeDetector(period="24")


def test_the_cycle_of_a_rate_is_drawn():
    r = np.random.default_rng(0)
    exposure, rate = r.uniform(50, 100, N), 2 + wave(24)
    _, curve = detect(r.poisson(exposure * rate), exposure=exposure).drawn()
    assert_allclose(curve[:, 0], rate, rtol=0.05)


def test_a_period_with_hardly_any_values():
    assert offline([1.0, 2.5], times=[0, 500], period=12) == []


def test_any_change_from_zero_reaches_a_percentage():
    alarms = OnlineChangeDetector(min_size="10%").batch_update(np.repeat([0, 3.5], 50))
    assert [(a.index, a.percent) for a in alarms] == [(50, None)]


def teeth(rng, t):
    return np.concatenate([np.arange(k) for k in rng.integers(50, 120, len(t) // 50)])[: len(t)]


@pytest.mark.parametrize(
    ("path", "step"),
    [(lambda rng, t: (t / 60) ** 2, 8), (lambda rng, t: 5 * np.sqrt(t + 30), 10), (teeth, 40)],
    ids=["a parabola", "a root", "an irregular sawtooth"],
)
@pytest.mark.parametrize("seed", range(2))
def test_a_path_has_turns_and_only_its_step_is_a_change(path, step, seed):
    rng, t = np.random.default_rng(seed), np.arange(1000)
    x = rng.normal(path(rng, t))
    for series, truth in (x, []), (x + step * (t >= 703), [703]):
        found = detect(series)
        assert found.changepoints[found.kinds == "change"].tolist() == truth


def test_ranks_keep_the_plain_steps_between_short_levels():
    def found(seed):
        rng, lengths = np.random.default_rng(seed), [180, 75, 26, 30, 32, 59, 10, 10, 10, 30, 213]
        x = rng.normal(np.repeat([0, 6, 9, 1, 6, 3, 10, 3, 8, 1.5, -0.5], lengths))
        for at in rng.integers(len(x), size=9):
            x[at : at + 3] -= rng.uniform(5, 12)
        return accuracy(detect(x).changepoints, np.cumsum(lengths)[:-1], include_start=False).recall

    assert min(map(found, range(12))) >= 0.6


@pytest.mark.parametrize("seed", range(3))
def test_a_counter_turns_where_its_rate_changes(seed):
    x = np.random.default_rng(seed).poisson(20 + 15 * (T >= AT)).cumsum()
    assert detect(x).changepoints == pytest.approx([AT], abs=20)
