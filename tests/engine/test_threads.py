"""Threads that share a filter get the right result or an error, and lose no step."""

import copy
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

import bocpd

MODEL = bocpd.GaussianNIG(0, 1, 1, 1)


@pytest.fixture(autouse=True)
def _switch_often():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def race(calls, rounds):
    """Run each call on its own thread, and return what each gave when it was not turned away."""

    def repeat(call):
        results = []
        for _ in range(rounds):
            try:
                results.append(call())
            except RuntimeError as error:
                if "another thread" not in str(error):
                    raise
        return results

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(repeat, calls))


@pytest.mark.parametrize(("backend", "rounds"), [("c", 1500), ("reference", 100)])
@pytest.mark.parametrize(
    "hazard", [bocpd.ConstantHazard(50), bocpd.DurationHazard(stats.geom(0.02))], ids=repr
)
def test_shared_filter_takes_exactly_the_accepted_steps(hazard, backend, rounds):
    """Every observation is the same, so the order of the threads does not matter."""
    shared, alone = (bocpd.BOCPD(MODEL, hazard, backend=backend) for _ in range(2))
    singles, batches, posteriors, _ = race(
        [
            lambda: shared.update(0.5),
            lambda: shared.batch_update([0.5] * 7),
            lambda: shared.posterior()[1],
            lambda: copy.copy(shared),
        ],
        rounds,
    )
    found = np.concatenate([singles, *batches])
    assert len(found) == shared.steps > 0
    assert_array_equal(np.sort(found), np.sort(alone.batch_update(np.full(len(found), 0.5))))
    assert shared.log_evidence == alone.log_evidence
    assert all(abs(p.sum() - 1) < 1e-9 for p in posteriors if len(p))


@pytest.mark.parametrize("calibrating", [False, True])
def test_shared_detector_reports_each_alarm_once(calibrating):
    def make():
        f = bocpd.BOCPD(bocpd.GaussianNIG(0, 1e-3, 5, 5), bocpd.ConstantHazard(50))
        return bocpd.OnlineChangeDetector() if calibrating else bocpd.OnlineChangeDetector(f)

    block = np.random.default_rng(0).normal(size=80) + np.repeat([0, 30], 40)
    shared = make()
    outcomes = race([lambda: shared.batch_update(block)] * 3 + [lambda: copy.copy(shared)], 60)
    batches = [batch for thread in outcomes[:3] for batch in thread]
    alarms = sorted((a for batch in batches for a in batch), key=lambda a: a.detected_at)
    assert alarms
    assert alarms == make().batch_update(np.tile(block, len(batches)))
    assert all(snapshot.steps % len(block) == 0 for snapshot in outcomes[3])


@pytest.mark.parametrize("calibrating", [False, True])
def test_single_updates_of_a_shared_detector_are_all_counted(calibrating):
    f = bocpd.BOCPD(MODEL, bocpd.ConstantHazard(5))
    shared = bocpd.OnlineChangeDetector() if calibrating else bocpd.OnlineChangeDetector(f, 0.5)
    outcomes = race([lambda x=x: shared.update(x) for x in (0.1, 0.3, 50.5)], 2000)
    times = [alarm.detected_at for thread in outcomes for alarm in thread if alarm]
    assert shared.steps == sum(map(len, outcomes))
    assert len(set(times)) == len(times)


def test_reset_and_save_while_an_exact_filter_grows(tmp_path):
    shared = bocpd.BOCPD(MODEL, bocpd.ConstantHazard(50), max_hypotheses=None)

    def through_file():
        shared.save(tmp_path / "state")
        return bocpd.load(tmp_path / "state").steps

    calls = [lambda: shared.batch_update(np.zeros(300)), shared.reset, through_file, through_file]
    outcomes = race(calls, 15)
    assert all(steps % 300 == 0 for steps in [*outcomes[2], *outcomes[3], shared.steps])
