"""`OnlineChangeDetector` with no filter."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from bocpd import GaussianNIG, OnlineChangeDetector, metrics, regimes

pytestmark = pytest.mark.filterwarnings("error")


def alarms(x):
    return OnlineChangeDetector().batch_update(x)


def noise(levels, lengths=100, sds=1.0, seed=0):
    sds = np.repeat(np.broadcast_to(sds, len(levels)), lengths)
    return np.random.default_rng(seed).normal(np.repeat(levels, lengths), sds)


@pytest.mark.parametrize("seed", range(3))
def test_few_false_alarms_in_noise(seed):
    assert len(alarms(noise([0], 100_000, seed=seed))) <= 10


@pytest.mark.parametrize(
    "draw",
    [
        lambda r, n: r.standard_t(3, n),
        lambda r, n: r.poisson(3, n),
        lambda r, n: r.random(n) < 0.5,
        lambda r, n: r.random(n) < 0.02,
        lambda r, n: np.round(r.normal(0, 0.3, n)),
    ],
)
def test_few_false_alarms_in_heavy_tails_and_whole_numbers(draw):
    assert len(alarms(draw(np.random.default_rng(0), 20_000))) <= 5


@pytest.mark.parametrize("sd", [0, 1e-60, 1])
@pytest.mark.parametrize("at", [0, 1, 10, 19, 20, 150, 199])
def test_a_lone_spike_raises_no_alarm(sd, at):
    for size in 5, 8, -12, 1e3, 1e100:
        x = noise([0], 200, sd)
        x[at] = size
        assert alarms(x) == []


@pytest.mark.parametrize(
    ("levels", "lengths", "sds", "delay"),
    [
        ([0, 3], [150, 100], 1, 8),
        ([0, 1e6, 1e6 + 4], [100] * 3, 1, 6),
        ([0, 0], [100, 100], [1, 5], 20),
        ([0, 0], [100, 100], [1e3, 1], 30),
        ([0, 6], [10, 100], 1, 10),
        ([0, 4], [22, 100], 1, 6),
        ([7, 7, 12], [100] * 3, [0, 1, 1], 6),
        ([0, 1e-9, 1e50], [50] * 3, 0, 1),
        ([0, 30, 0], [100, 5, 100], 1, 20),
    ],
)
def test_changes_are_found_promptly(levels, lengths, sds, delay):
    def right(seed):
        found, truth = alarms(noise(levels, lengths, sds, seed)), np.cumsum(lengths)[:-1]
        return len(found) == len(truth) and all(
            abs(a.index - t) <= 10 and 0 <= a.detected_at - t <= delay
            for a, t in zip(found, truth, strict=True)
        )

    assert sum(map(right, range(30))) >= 27


@pytest.mark.parametrize(("lengths", "waiting"), [([8, 8], 1), ([100, 6, 5], 0), ([100, 50], 0)])
def test_changes_that_wait_for_more_values_are_pending(lengths, waiting):
    detector = OnlineChangeDetector()
    found = detector.batch_update(noise([0, 30, 0][: len(lengths)], lengths))
    before, pending = detector.__getstate__(), detector.pending()
    assert [a.detected_at for a in pending] == [sum(lengths) - 1] * waiting
    assert [a.index for a in found + pending] == np.cumsum(lengths)[:-1].tolist()
    assert_equal(detector.__getstate__(), before)


def test_short_noise_rarely_has_a_change_pending():
    detectors = [OnlineChangeDetector() for _ in range(200)]
    for seed, detector in enumerate(detectors):
        detector.batch_update(noise([0], seed % 20, seed=seed))
    assert sum(len(detector.pending()) for detector in detectors) <= 4


def test_two_spikes_a_few_steps_apart_raise_no_alarm():
    x = noise([0], 200)
    x[[100, 104]] = 50, 900
    assert alarms(x) == []


def test_a_spike_in_a_constant_opening_hides_no_later_step():
    x = noise([0, 1], 100, 0)
    x[5] = 1e9
    (alarm,) = alarms(x)
    assert (alarm.index, alarm.before, alarm.after) == (100, 0, 1)


@pytest.mark.parametrize(("a", "b"), [(1e-9, 0), (-1e9, 0), (1, 1e9), (1e80, 0)])
def test_units_do_not_matter(a, b):
    x = noise([0, 4, -20])
    plain, moved = alarms(x), alarms(a * x + b)
    assert len(plain) == 2
    assert [(c.index, c.detected_at) for c in moved] == [(c.index, c.detected_at) for c in plain]
    estimates = (np.array([(c.before, c.after) for c in moved]) - b) / a
    assert_allclose(estimates, [(0, 4), (4, -20)], rtol=0, atol=1)


def test_indices_count_from_the_first_step_even_if_it_is_missing():
    x = np.r_[np.full(70_000, np.nan), noise([0, 20])]
    x[[3, 70_005]] = 0, np.nan
    detector = OnlineChangeDetector()
    (alarm,) = detector.batch_update(x, metadata=range(len(x)))
    assert (alarm.index, alarm.interval[0], alarm.metadata) == (70_100, 70_100, alarm.detected_at)
    assert detector.steps == len(x)


def awkward(seed):
    """Short stretches of constants, flicker, noise, gaps and extremes."""
    rng, parts = np.random.default_rng(seed), []
    for n in rng.integers(1, 60, 8):
        values = [0, 1, 2, 0.5, np.nan, -3, 1e9, 1e-9, 1e100, -1e100][: rng.integers(1, 11)]
        parts.append(rng.choice(values, n) * (rng.random(n) if rng.random() < 0.4 else 1))
    return np.concatenate(parts)


@pytest.mark.parametrize("seed", range(20))
def test_steps_batches_and_copies_give_the_same_alarms(seed):
    x = np.r_[awkward(seed), noise([0, 50, 0], 40)]
    expected, detector, found = alarms(x), OnlineChangeDetector(), []
    for t, value in enumerate(x):
        if t % 3 == 0:
            detector = pickle.loads(pickle.dumps(detector)) if t % 2 else copy.copy(detector)
        if alarm := detector.update(value):
            assert alarm.detected_at == t
            found.append(alarm)
    assert found == expected != []
    assert (np.diff([a.index for a in found]) > 0).all()
    detector.reset()
    assert (detector.steps, detector.model) == (0, None)
    assert [a for part in np.array_split(x, 9) for a in detector.batch_update(part)] == expected


@pytest.mark.parametrize("steps", [0, 5, 50])
def test_a_refused_value_changes_nothing(steps):
    detector = OnlineChangeDetector()
    detector.batch_update(noise([0], steps))
    before = detector.__getstate__()
    for bad in np.inf, 1e200, 10**400, "7", *[[1, 2]][:steps]:
        with pytest.raises(ValueError, match=f"position {steps}"):
            detector.update(bad)
    with pytest.raises(ValueError, match="position 40"):
        detector.batch_update([1.0] * 40 + [np.inf])
    assert_equal(detector.__getstate__(), before)


def test_an_interrupted_batch_changes_nothing():
    class Interrupting(list):
        def __getitem__(self, index):
            raise KeyboardInterrupt

    detector, x = OnlineChangeDetector(), noise([0, 9])
    detector.batch_update(x[:10])
    with pytest.raises(KeyboardInterrupt):
        detector.batch_update(x[10:], metadata=Interrupting(x[10:]))
    assert detector.batch_update(x[10:]) == alarms(x)


def test_the_model_is_at_the_streams_scale_and_memory_is_bounded():
    detector = OnlineChangeDetector()
    detector.batch_update(noise([5e6], 50_000, 1e3))
    assert isinstance(detector.model, GaussianNIG)
    assert abs(detector.model.mu0 - 5e6) < 3e3
    assert 0.5e3 < detector.model.beta0**0.5 < 2e3
    assert len(pickle.dumps(detector)) < 100_000


def test_a_few_close_values_do_not_pass_for_a_fall_in_the_noise():
    x = np.r_[np.random.default_rng(0).normal(100, 5, 150), 160.0, 160.1, 160.05, 160.0]
    (alarm,) = OnlineChangeDetector().batch_update(x)
    assert 2.5 < alarm.estimates_after["scale"] < 7


def test_a_change_that_was_missed_does_not_become_ordinary():
    def recall(seed):
        regime = regimes.autocorrelation(4000, seed=seed)
        found = [alarm.index for alarm in OnlineChangeDetector().batch_update(regime.data)]
        return metrics.accuracy(found, regime.changepoints, margin=10).recall

    assert np.mean([recall(seed) for seed in range(4)]) > 0.3


@pytest.mark.parametrize("kind", ["times", "weights", "trials", "exposure", "covariates", "rows"])
def test_single_steps_with_inputs_match_a_batch(kind):
    rng, t = np.random.default_rng(0), np.arange(700)
    level, size = 3 * np.sin(t / 4) + 8 * (t >= 450), rng.integers(50, 100, 700)
    x, beside = {
        "times": (rng.normal(level), t + (t % 3 == 0) * 0.3),
        "weights": (rng.normal(level), rng.choice([0, 0.5, 1], 700)),
        "trials": (rng.binomial(size, 0.3 + level / 40), size),
        "exposure": (rng.poisson(size * (1 + level / 10)), size),
        "covariates": (rng.normal(level + size), np.c_[size, t % 2]),
        "rows": (rng.normal(np.c_[0 * t, level, np.nan * t]), None),
    }[kind]
    x = np.where(t.reshape(-1, *[1] * (x.ndim - 1)) % 50 == 7, np.nan, x)
    inputs = {} if beside is None else {kind: beside}
    single, whole, alarms = OnlineChangeDetector(), OnlineChangeDetector(), []
    for i, value in enumerate(x.tolist()):
        own = {name: v[i].tolist() for name, v in inputs.items()}
        if i == 300:
            with pytest.raises(ValueError, match="position 300"):
                single.update(np.full(np.shape(value), np.inf).tolist(), **own)
        alarms.append(single.update(value, **own))
    expected = whole.batch_update(x, **inputs)
    assert any(abs(alarm.index - 450) < 4 for alarm in expected)
    assert repr([*filter(None, alarms)]) == repr(expected)
    assert_equal(single.__getstate__(), whole.__getstate__())


def test_a_detector_that_was_reset_takes_steps_of_another_shape():
    x = np.random.default_rng(0).normal(size=(50, 3))
    used, new = OnlineChangeDetector(), OnlineChangeDetector()
    for row in x:
        used.update(row[0], weights=0.5)
    used.reset()
    for row in x:
        used.update(row)
    new.batch_update(x)
    assert_equal(used.__getstate__(), new.__getstate__())
