"""Counters and schedules: series whose noise is tiny beside their trend or cycle, or absent."""

import numpy as np
import pytest

from bocpd import OnlineChangeDetector, detect

pytestmark = pytest.mark.filterwarnings("error")
N, AT = 900, 610
T = np.arange(N)
WAVE = 10 * np.sin(2 * np.pi * T / 24)

STEADY = {
    "a line": 7 + T / 3,
    "a running sum": np.full(N, -0.1).cumsum(),
    "a slow counter": 100 + T // 7,
    "a wave": 50 + WAVE,
    "a wave on a line": 50 + T / 9 + WAVE,
}
CHANGED = {
    "a jump": 7 + T / 3 + 30 * (T >= AT),
    "a steeper slope": 7 + T / 3 + np.maximum(T - AT, 0) / 2,
    "a climb that stops": 7 + np.minimum(T, AT) / 3,
    "a climb that starts": 7 + np.maximum(T - AT, 0) / 3,
    "a turn": 7 + abs(T - AT) / 3,
    "a step in a wave": 50 + WAVE + 9 * (T >= AT),
}


def offline(x):
    return detect(x).changepoints.tolist()


def online(x):
    return [a.index for a in OnlineChangeDetector().batch_update(x) if a.detected_at > 200]


@pytest.mark.parametrize("find", [offline, online])
@pytest.mark.parametrize("noise", [0, 1e-6, 1e-3, 0.03, 0.3])
@pytest.mark.parametrize("kind", STEADY | CHANGED)
def test_only_the_change_is_found_and_only_once(kind, noise, find):
    x = np.random.default_rng(0).normal((STEADY | CHANGED)[kind], noise)
    assert find(x) == pytest.approx([AT] * (kind in CHANGED), abs=5)


@pytest.mark.parametrize("n", [30, 300, 5000])
@pytest.mark.parametrize("step", [1, 1 / 3, 100])
@pytest.mark.parametrize("offset", [0, 1e6, 1e9])
def test_rounding_is_no_change(offset, step, n):
    x = offset + step * np.arange(n)
    assert offline(x) == []
    assert OnlineChangeDetector().batch_update(x) == []
