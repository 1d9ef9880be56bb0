"""Online alarms: how often they are right, and that both backends raise the same ones."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import cases, feed

import bocpd
from bocpd import metrics
from bocpd.engine.backends import open_backend
from bocpd.workbench.validation.cases import REFERENCE, open_filter, random_cases


def unit_filter(**options):
    return bocpd.BOCPD(bocpd.GaussianNIG(0, 1, 1, 1), bocpd.ConstantHazard(150), **options)


def levels(means, length, seed=0):
    return np.random.default_rng(seed).normal(np.repeat(means, length))


@pytest.mark.parametrize("seed", range(3))
def test_noise_raises_few_false_alarms(seed):
    alarms = bocpd.OnlineChangeDetector(unit_filter()).batch_update(levels([0], 100_000, seed))
    assert len(alarms) <= 10


@pytest.mark.parametrize("seed", range(6))
def test_merging_raises_no_alarm_of_its_own(seed):
    """The runs from before the last alarm must not merge into later ones and count as a change."""
    data = levels([0, 8], 2500, seed)
    found, true = (
        bocpd.OnlineChangeDetector(unit_filter(max_hypotheses=budget), 1 - 1e-6).batch_update(data)
        for budget in (256, None)
    )
    assert len(found) == len(true) == 1


def test_alternating_levels_are_found_soon_and_precisely():
    data = levels([-1, 1] * 333, 150)
    truth = np.arange(150, len(data), 150)
    alarms = bocpd.OnlineChangeDetector(unit_filter()).batch_update(data)
    score = metrics.accuracy([a.index for a in alarms], truth, margin=10, include_start=False)
    assert min(score.precision, score.recall) >= 0.97
    assert metrics.detection_delay([a.detected_at for a in alarms], truth).mean <= 6
    covered = [a.interval[0] <= 150 * round(a.index / 150) <= a.interval[1] for a in alarms]
    assert np.mean(covered) >= 0.93


def test_alarms_follow_from_the_posterior(backend):
    data, threshold = levels([0, 2, -1, 1, 4], 40), 0.9
    f, last, expected = unit_filter(backend=backend), 0, []
    detector = bocpd.OnlineChangeDetector(f, threshold)
    for t, x in enumerate(data):
        f.update(x)
        lengths, probabilities = f.posterior()
        later = probabilities[t - lengths > last]
        if later.sum() > threshold:
            expected.append((t - later.argmax(), t, pytest.approx(later.sum(), abs=1e-12)))
            last = t
    assert len(expected) >= 4
    assert [
        (a.index, a.detected_at, a.probability) for a in detector.batch_update(data)
    ] == expected


@pytest.mark.parametrize("length", [50, 5000])
def test_estimates_are_the_posteriors_on_either_side(length):
    """5,000 steps are more than the detector holds back."""
    data = levels([0, 30], length)
    f = bocpd.BOCPD(bocpd.GaussianNIG(0, 1e-3, 10, 10), bocpd.ConstantHazard(1e6))
    (alarm,) = bocpd.OnlineChangeDetector(f, 1 - 1e-6).batch_update(data[: length + 20])
    before = f.model.posterior(data[:length])
    after = f.model.posterior(data[length : alarm.detected_at + 1])
    assert (alarm.index, alarm.interval) == (length, (length, length))
    assert_allclose([alarm.before, alarm.after], [before.mean, after.mean], rtol=1e-10)
    assert alarm.estimates_before["sd"] == pytest.approx((before.beta0 / before.alpha0) ** 0.5)


def _numbers(alarm):
    estimates = *alarm.estimates_before.values(), *alarm.estimates_after.values()
    return np.hstack(
        [alarm.index, alarm.detected_at, alarm.interval, alarm.probability, *estimates]
    )


@pytest.mark.parametrize("budget", [None, 32])
def test_c_raises_the_alarms_of_the_reference(pair, budget):
    count = 0
    for case in cases(pair, 150, 2, seed=4):
        found, true = (
            feed(
                bocpd.OnlineChangeDetector(open_filter(case, level, max_hypotheses=budget), 0.8),
                case,
            )
            for level in (bocpd.simd_level(), REFERENCE)
        )
        assert_allclose([*map(_numbers, found)], [*map(_numbers, true)], rtol=1e-9, atol=1e-12)
        count += len(true)
    assert count >= 2


@pytest.mark.parametrize("inputs", [False, True])
def test_steps_batches_and_copies_raise_the_same_alarms(pair, inputs):
    *_, case = random_cases(pair, 600, 2, seed=4, inputs=inputs)
    fresh = bocpd.OnlineChangeDetector(bocpd.BOCPD(case.model, case.hazard), 0.8)
    single, split, found = copy.deepcopy(fresh), copy.deepcopy(fresh), []
    expected = feed(fresh, case)
    assert expected
    assert [alarm for t in range(600) if (alarm := feed(single, case, t))] == expected
    for piece in np.array_split(np.arange(600), 17):
        found += feed(split, case, piece)
        split = pickle.loads(pickle.dumps(split))
    assert found == expected
    split.reset()
    assert feed(split, case) == expected


def test_metadata_comes_from_the_step_that_raised_the_alarm(backend):
    data, detector = levels([0, 3], 40), bocpd.OnlineChangeDetector(unit_filter(backend=backend))
    labels = pd.Series([f"row {t}" for t in range(80)], index=range(80, 0, -1))
    with pytest.raises(ValueError, match="metadata has 80 items"):
        detector.batch_update(data[:10], labels)
    single = copy.deepcopy(detector)
    detector.batch_update(data[:10])
    (alarm,) = detector.batch_update(data[10:], labels.iloc[10:])
    assert alarm.metadata == f"row {alarm.detected_at}"
    assert [a for x, y in zip(data, labels, strict=True) if (a := single.update(x, y))] == [alarm]


def test_a_used_filter_is_copied_and_its_past_raises_no_alarm(backend):
    data, f = levels([0, 9, 0], 40), unit_filter(backend=backend)
    f.batch_update(data[:60])
    (alarm,) = bocpd.OnlineChangeDetector(f).batch_update(data[60:])
    assert (alarm.index, f.steps) == (80, 60)
    assert alarm.before == pytest.approx(9, abs=1)


def test_memory_is_bounded_through_a_long_regime():
    detector, sizes = bocpd.OnlineChangeDetector(unit_filter(), 1 - 1e-9), []
    for seed in range(6):
        assert not detector.batch_update(levels([0], 10_000, seed))
        sizes.append(len(pickle.dumps(detector)))
    assert max(sizes) < 100_000


@pytest.mark.parametrize("threshold", [0, 1, -0.5, 99, np.nan])
def test_a_bad_threshold_is_refused(threshold):
    with pytest.raises(ValueError, match="threshold is"):
        bocpd.OnlineChangeDetector(unit_filter(), threshold)


@pytest.mark.parametrize(("backend", "onset"), [("c", 4090), ("c", 4200), ("reference", 4090)])
def test_a_change_near_the_end_of_the_pending_observations(backend, onset):
    """The detector settles its oldest ones at step 4,096, after the first onset and before the
    alarm."""
    data = levels([0, 2], [onset, 100])
    model = bocpd.AutoregressiveNIG(0, 1, 1, 1, 2)
    f = bocpd.BOCPD(model, bocpd.ConstantHazard(1e6), backend=backend)
    (alarm,) = bocpd.OnlineChangeDetector(f, 1 - 1e-6).batch_update(data)
    assert (alarm.index < 4096) == (onset < 4096 < alarm.detected_at)
    before = model.posterior(data[: alarm.index])
    sd = (before.beta0 / before.alpha0) ** 0.5
    assert alarm.estimates_before["sd"] == pytest.approx(sd, rel=1e-10)


def test_an_undone_alarm_is_not_raised_again(backend):
    """An interrupted batch is undone in this way."""
    f = open_backend(bocpd.GaussianNIG(0, 1, 1, 1), bocpd.ConstantHazard(150), 256, backend)
    f.arm(0.99)
    fresh = f.state()
    (alarm,) = f.watch(levels([0, 9], 20))
    f.restore(fresh)
    assert not f.watch(np.zeros(alarm.detected_at + 1))
