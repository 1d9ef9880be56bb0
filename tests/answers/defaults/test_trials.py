"""The quick search and its statistics, against the exact filter and plain NumPy."""

import bocpd_kernels
import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

from bocpd import detect
from bocpd.answers.defaults import robust
from bocpd.answers.defaults.fits import NO_CUTS, Pieces
from bocpd.answers.defaults.trials import LEVELS, LINES, SWINGS, Track, Trial, default_hazard


@pytest.mark.parametrize("n", [60, 1200])
@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize(
    ("kind", "phi"), [(LEVELS, 0), (LEVELS, 0.6), (LINES, 0), (LINES, 0.6), (SWINGS, 0)]
)
def test_the_search_agrees_with_the_exact_filter(kind, phi, gaps, n, level):
    rng, cuts = np.random.default_rng(n), np.array([n // 3 + 1, 2 * n // 3 + 3])
    at = rng.choice([1.0, 1, 1, 1 + 3 * gaps], n).cumsum()
    y = lfilter([1], [1, -phi], rng.normal(size=n)) + 8 * (cuts.searchsorted(range(n), "right") % 2)
    track = Track(y + at / 20 * (kind == LINES), at, 1e-9, 5 * np.sin(at) * (kind == SWINGS))
    start = Trial(track, kind, cuts, phi)
    model, found = start.model(), start.again()
    inputs = {"covariates": track.swing} if kind == SWINGS else {"times": at} if model.timed else {}
    exact = detect(track.y, model, default_hazard(n, changes=2), max_hypotheses=None, **inputs)
    assert found.cuts.tolist() == exact.changepoints.tolist() == cuts.tolist()
    assert found.evidence == pytest.approx(exact.log_evidence, abs=0.5)


@pytest.mark.parametrize("length", [20, 150])
def test_faint_steps_between_the_places_tried_keep_their_evidence(length):
    rng, n = np.random.default_rng(0), 40 * length
    y = rng.normal(np.repeat([0, 9 / length**0.5] * 20, length))
    start = Trial(Track(y, np.arange(float(n)), 1e-9), LEVELS, np.arange(length, n, length), 0)
    exact = detect(y, start.model(), default_hazard(n, changes=39))
    assert start.again().evidence == pytest.approx(exact.log_evidence, abs=39)  # a nat a change
    assert start.again(stride=2).evidence == pytest.approx(exact.log_evidence, abs=8)
    assert len(start.again().cuts) == pytest.approx(len(exact.changepoints), abs=2)


@pytest.mark.parametrize("seed", range(12))
def test_the_search_finds_the_same_at_every_vector_width(seed):
    rng = np.random.default_rng(seed)
    n, kind = int(rng.integers(1, 60 if seed < 4 else 3000)), [LEVELS, LINES][seed % 2]
    y = rng.standard_t(3, n) + (rng.normal(0, 3, n) * (rng.random(n) < 0.02)).cumsum()
    at, found = rng.choice([0.0, 1, 1, 1, 2.5], n).cumsum(), []
    for name in bocpd_kernels.LEVELS:
        with bocpd_kernels.forced(name):
            found.append(Trial(Track(y, at, 1e-9), kind, NO_CUTS, seed % 3 / 4).again().again())
    for other in found[1:]:
        assert other.cuts.tolist() == found[0].cuts.tolist()
        assert other.evidence == pytest.approx(found[0].evidence, abs=1e-6)
        assert other.lasting == pytest.approx(found[0].lasting)


def test_a_pinned_cut_is_kept():
    track = Track(np.random.default_rng(0).normal(size=2000), np.arange(2000.0), 1e-9)
    pinned = np.array([1, 777, 1999])
    assert Trial(track, LEVELS, pinned, 0).again(0, 2, pinned).cuts.tolist() == pinned.tolist()


def test_the_shape_of_the_noise_is_that_of_its_shocks():
    y = np.random.default_rng(0).gamma(3, np.repeat([1, 10], 500))
    noise = Pieces.of(y, np.array([500])).noise(0, 1e-9)
    assert noise.sd == pytest.approx(np.sqrt(3 * 10), rel=0.1)
    assert noise.varied == pytest.approx(2 * np.log(10) ** 2, rel=0.1)
    assert noise.tails == pytest.approx(stats.kurtosis(noise.shocks) / 2 + 1)
    assert noise.skew == pytest.approx(np.mean(noise.shocks**3))


@pytest.mark.parametrize("phi", [0, 0.5, 0.9, 0.99])
def test_memory_is_the_sum_of_the_correlations(phi):
    r = lfilter([1], [1, -phi], np.random.default_rng(0).normal(size=400_000))
    assert robust.memory(r - r.mean()) == pytest.approx((1 + phi) / (1 - phi), rel=0.1)


@pytest.mark.parametrize("every", [1, 40, 5000])
def test_a_long_series_has_its_size_however_many_values_are_zero(every):
    x = np.zeros(100_000)
    x[::every] = np.random.default_rng(0).uniform(1, 2, len(x) // every)
    assert robust.trimmed_size(np.r_[1e6, x]) == pytest.approx(robust.rms(x))


@pytest.mark.parametrize("step", [0, 0.3, 4.5, 20])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_runs_answer_only_where_they_are_enough(step, seed):
    x = np.random.default_rng(seed).normal(step * (np.arange(2200) >= 900))
    error = detect(x).probability - detect(x, max_hypotheses=None).probability
    assert np.abs(np.convolve(error, np.ones(11))).max() < 0.05
