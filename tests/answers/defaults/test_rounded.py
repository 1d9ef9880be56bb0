"""Slow signals that are rounded so coarsely that they move a grain at a time."""

import numpy as np
import pytest
from scipy.signal import lfilter

from bocpd import OnlineChangeDetector, detect
from bocpd.answers.defaults.readings import creep_of

pytestmark = pytest.mark.filterwarnings("error")
N, AT = 2400, 1610
T = np.arange(N)


def slow(r, phi):
    return lfilter([np.sqrt(1 - phi**2)], [1, -phi], r.normal(size=2 * N))[N:]


def offline(x):
    result = detect(x)
    return result.changepoints[result.kinds == "change"].tolist()


def online(x):
    return [a.index for a in OnlineChangeDetector().batch_update(x) if a.detected_at > 800]


def times_right(way, make, truth, margin):
    found = [way(make(r)) for r in map(np.random.default_rng, range(20))]
    return sum(own == pytest.approx(truth, abs=margin) for own in found)


@pytest.mark.parametrize(("way", "least"), [(offline, 18), (online, 14)])
@pytest.mark.parametrize(("sd", "phi"), [(0.6, 0.95), (1.5, 0.99)])
@pytest.mark.parametrize("step", [0, 10])
def test_only_a_jump_is_a_change(way, least, sd, phi, step):
    def make(r):
        return 0.1 * np.round(200 + r.random() + sd * slow(r, phi) + step * (T >= AT))

    assert times_right(way, make, [AT] * bool(step), 2) >= least


@pytest.mark.parametrize("way", [offline, online])
def test_a_reading_that_sticks_is_a_change(way):
    assert times_right(way, lambda r: np.round(20 + 1.5 * slow(r, 0.95) * (T < AT)), [AT], 40) >= 15


def test_two_states_that_trade_their_shares_are_a_change():
    def make(r):
        x = np.zeros(N)
        for i, u in enumerate(r.random(N)):
            on, off = (0.03, 0.25) if i < AT else (0.28, 0.05)
            x[i] = u > off if x[i - 1] else u < on
        return 5 + 2 * x

    assert times_right(offline, make, [AT], 40) >= 18


def test_only_a_slow_signal_creeps():
    r = np.random.default_rng(0)
    assert creep_of(np.round(slow(r, 0.97)) / 4) == 0.25
    others = (
        np.round(0.4 * slow(r, 0)),
        T // 100 + (T % 500 == 50),
        r.poisson(0.1, N),
        slow(r, 0.97),
    )
    assert [creep_of(x.astype(float)) for x in others] == [0] * 4
