"""`sample`, `change_counts` and `curve`: against enumeration, against the twin, and in use."""

import pickle
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats
from support import KnownNoise, detected, drawn, records

import bocpd
from bocpd.engine.backends import open_backend, replay
from bocpd.engine.backends.band import band
from bocpd.engine.backends.outlook import with_law
from bocpd.workbench.validation.cases import random_cases
from bocpd.workbench.validation.enumeration import enumerate_segmentations

HAZARD, GAUSSIAN = bocpd.ConstantHazard(20), bocpd.GaussianNIG(0, 0.5, 2, 2)


def assert_drawn_from(counts, probabilities, n):
    """No count is among the most unlikely millionth for its probability."""
    low, high = stats.binom.interval(1 - 1e-6, n, np.clip(probabilities, 0, 1))
    assert ((low <= counts) & (counts <= high)).all()


def weighed(segmentations, n):
    """Each segment's probability, as `band` takes them."""
    shares = Counter()
    for cuts, share in segmentations.items():
        for segment in pairwise((0, *cuts, n)):
            shares[segment] += share
    kept = sorted(segment for segment, share in shares.items() if share > 1e-15)
    return *np.transpose(kept), np.array([shares[segment] for segment in kept])


def test_all_three_against_enumeration(pair):
    """The curve is held to the twin's, from the oracle's segments."""
    for case in random_cases(pair, 6, 2, seed=1, inputs=True):
        true = enumerate_segmentations(case, 20).segmentations
        counts = np.bincount([*map(len, true)], [*true.values()])
        for backend in "reference", "c":
            result = detected(case, backend=backend)
            found = result.change_counts
            assert_allclose(np.pad(found, (0, 6 - len(found))), counts, rtol=0, atol=1e-10)
            seen = Counter(tuple(cuts.tolist()) for cuts in result.sample(1000))
            assert_drawn_from([seen[cuts] for cuts in true], [*true.values()], 1000)
        if not with_law(case.model, "c"):  # then C has no curve of its own
            continue
        unit = [*case.inputs.keys() & {"trials", "exposure"}]
        curve = band(case.model, records(case), weighed(true, 6), 0.1, unit, "reference")
        assert_allclose(result.curve(0.8), curve.reshape(6, -1), rtol=1e-7, atol=1e-9)


def test_the_curve_is_the_mixture_of_conjugate_posteriors(backend):
    data = np.array([0.3, -0.5, 0.1, 3.2, np.nan, 2.4])
    case = drawn(GAUSSIAN, HAZARD, 6)
    case.data[:] = data
    true = enumerate_segmentations(case, 20).segmentations
    curve = detected(case, backend=backend).curve(0.9)
    for t, (mean, low, high) in enumerate(curve.to_numpy()):
        expected = np.zeros(3)
        for first, end, share in zip(*weighed(true, 6), strict=True):
            if first <= t < end:
                p = GAUSSIAN.posterior(data[first:end])
                z = (np.array([low, high]) - p.mu0) / np.sqrt(p.beta0 / p.alpha0 / p.kappa0)
                expected += share * np.r_[p.mu0, stats.t.cdf(z, 2 * p.alpha0)]
        assert_allclose([mean, 0.05, 0.95], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("hazard", [HAZARD, bocpd.DurationHazard(stats.randint(5, 30))])
def test_across_merges_c_is_the_twin(hazard, level):
    data, counted = drawn(GAUSSIAN, hazard, 100).data, np.arange(100) % 7 > 0
    c, twin = (
        open_backend(GAUSSIAN, hazard, 16, backend).hindsight(data)
        for backend in ("c", "reference")
    )
    true, rng = twin.smoothed(), np.random.default_rng(0)
    assert_allclose(c.smoothed().begun, true.begun, rtol=0, atol=1e-9)
    counts = [np.pad(v, (0, 100 - len(v))) for v in (c.counts(counted), twin.counts(counted))]
    assert_allclose(*counts, rtol=0, atol=1e-9)
    for own in c, twin:
        starts = np.bincount(np.concatenate(own.sample(2000, rng)), minlength=100)
        assert_drawn_from(starts, true.probability, 2000)
        first, _, share = own.segments(2**40, rng)
        assert_allclose(np.bincount(first, share, 100)[1:], true.probability[1:], rtol=0, atol=1e-8)


def test_replaying_from_checkpoints_gives_the_same_bits(monkeypatch):
    case = drawn(GAUSSIAN, HAZARD, 3100)

    def answers():
        result = detected(case)
        drawn = np.concatenate(result.sample(5))
        return result.probability, result.begun, drawn, result.curve(), result.change_counts

    kept = answers()
    monkeypatch.setattr(replay, "KEPT_BYTES", 0)
    *exact, counts = answers()
    for found, true in zip(exact, kept, strict=False):
        assert_array_equal(found, true)
    assert_allclose(counts, kept[-1], rtol=0, atol=1e-12)


def test_counts_of_thousands_of_changes_are_binomial_with_no_data():
    result = bocpd.detect(
        np.full(20_001, np.nan), bocpd.BernoulliBeta(1, 1), bocpd.ConstantHazard(5)
    )
    counts = result.change_counts
    assert_allclose(
        counts, stats.binom.pmf(np.arange(len(counts)), 20_000, 0.2), rtol=0, atol=1e-11
    )
    assert counts.sum() == pytest.approx(1, abs=1e-10)


def test_counts_keep_changes_that_come_in_pairs():
    prior = np.zeros(4000)
    prior[::20] = 0.5  # and each is followed by a sure one, at the longest length
    hazard = bocpd.DurationHazard(stats.rv_discrete(values=([1, 10**5], [0.999999, 1e-6])))
    prior[1::20] = np.nan
    result = bocpd.detect(
        np.full(4000, np.nan), GAUSSIAN, hazard, change_prior=prior, max_hypotheses=None
    )
    odd = result.change_counts[1::2]  # the first segment's end is the odd one
    assert_allclose(odd, stats.binom.pmf(np.arange(len(odd)), 199, 0.5), rtol=0, atol=2e-5)


def test_the_band_covers_on_data_from_the_model():
    rng = np.random.default_rng(0)
    segment = (rng.random(10_000) < 1 / 20).cumsum()
    sd = stats.invgamma.rvs(2, scale=2, size=segment[-1] + 1, random_state=rng) ** 0.5
    true = rng.normal(0, sd / 0.5**0.5)[segment]
    curve = bocpd.detect(rng.normal(true, sd[segment]), GAUSSIAN, HAZARD).curve(0.8)
    assert ((curve["low"] < true) & (true < curve["high"])).mean() == pytest.approx(0.8, abs=0.04)


TIME = np.arange(1200)
STEP, WAVE = np.where(TIME < 700, 0.0, 1.0), np.sin(2 * np.pi * TIME / 24)
SERIES = {
    "levels": (50 + 4 * STEP, lambda rng, mean: (rng.normal(mean), {})),
    "a cycle": (50 + 4 * STEP + 8 * WAVE, lambda rng, mean: (rng.normal(mean), {})),
    "a trend": (0.05 * TIME + 6 * STEP, lambda rng, mean: (rng.normal(mean), {})),
    "memory": (
        10 * STEP,
        lambda rng, mean: (mean + signal.lfilter([1], [1, -0.7], rng.normal(size=1200)), {}),
    ),
    "a cycle on a log scale": (
        100 * np.exp(1.5 * STEP + WAVE),
        lambda rng, mean: (mean * rng.lognormal(-0.045, 0.3, 1200), {}),
    ),
    "growth": (
        np.exp(TIME / 150),
        lambda rng, mean: (mean * rng.lognormal(-0.02, 0.2, 1200), {}),
    ),
    "two modes": (5 * STEP, lambda rng, mean: (rng.normal(mean + rng.choice([-4, 4], 1200)), {})),
    "counts": (3 + 3 * STEP, lambda rng, mean: (rng.poisson(mean), {})),
    "a rate with a cycle": (
        np.sin(0.5 + 0.1 * STEP + 0.1 * WAVE) ** 2,
        lambda rng, mean: (rng.binomial(n := rng.integers(200, 400, 1200), mean), {"trials": n}),
    ),
    "a rate with a trend": (
        (2 + TIME / 600) ** 2,
        lambda rng, mean: (rng.poisson(mean * 30), {"exposure": np.full(1200, 30)}),
    ),
}


@pytest.mark.parametrize("kind", SERIES)
def test_with_no_model_the_curve_is_the_mean_in_the_datas_units(kind):
    mean, draw = SERIES[kind]
    data, inputs = draw(np.random.default_rng(0), mean)
    result = bocpd.detect(data, **inputs)
    curve, noise = result.curve(0.999), (result.drawn()[0][:, 0] - mean)
    assert ((curve["low"] < mean) & (mean < curve["high"])).mean() > 0.97
    assert (curve["high"] - curve["low"]).median() < 1.5 * np.nanstd(noise)
    counts = result.change_counts
    assert counts.argmax() == len(result.changepoints)
    assert counts @ np.arange(len(counts)) == pytest.approx(result.probability.sum(), abs=1e-3)


def test_a_change_that_two_views_found_is_drawn_once_and_a_small_one_never():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(100, 1, (1200, 2)), TIME + 5, ["cpu", "ram"])
    frame += (20 * STEP + 2 * (TIME > 300))[:, None]
    assert bocpd.detect(frame).change_counts[2] > 0.95
    result = pickle.loads(pickle.dumps(bocpd.detect(frame, min_size="10%")))
    assert result.change_counts[1] > 0.95
    assert_drawn_from(
        np.bincount(np.concatenate(result.sample(500)), None, 1200), result.probability, 500
    )
    curve = result.curve()
    assert list(curve) == [f"{k}_{name}" for name in frame for k in ("mean", "low", "high")]
    assert curve.index.equals(frame.index)
    assert curve["mean_ram"].iloc[-1] == pytest.approx(122, abs=0.2)


def test_turns_are_no_changes():
    walk = np.random.default_rng(0).normal(size=1000).cumsum()
    result = bocpd.detect(walk)
    assert set(result.kinds) == {"turn"}
    assert result.change_counts[0] == pytest.approx(1 - result.any_change, abs=1e-9)
    assert pd.Series(walk).between(*result.curve()[["low", "high"]].T.to_numpy()).mean() > 0.9


def test_a_custom_pair_has_its_own_level_or_the_segments_average():
    class Levelled(KnownNoise):
        def level(self, s, past):
            return stats.norm(s["total"] / s["count"], s["count"] ** -0.5)

    data, twin = [0.2, -0.4, None, 5.1, 4.4], bocpd.GaussianNIG.known_variance(0, 10, 1)
    own, true = (bocpd.detect(data, m, HAZARD).curve() for m in (Levelled(0.1), twin))
    assert_allclose(own, true, rtol=0, atol=1e-8)
    data = np.random.default_rng(0).normal(np.repeat([0, 6], 100))
    own, true = (bocpd.detect(data, m, HAZARD).curve() for m in (KnownNoise(0.1), twin))
    assert np.median(np.abs(own - true)) < 0.05


def test_seeds_and_bad_arguments():
    result = detected(drawn(GAUSSIAN, HAZARD, 200))
    first, again, other = (np.concatenate(result.sample(9, seed)) for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()
    assert result.sample(0) == []
    with pytest.raises(ValueError, match="n is 1000000000"):
        result.sample(10**9)
    with pytest.raises(ValueError, match="level is 95"):
        result.curve(95)
    lone = bocpd.detect([4.0])
    assert (lone.sample(1)[0].tolist(), lone.change_counts.tolist()) == ([], [1])
    assert lone.curve()["mean"].tolist() == pytest.approx([4])
