import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bocpd import regimes

CHECKSUMS = {
    "gaussian": "297315f319f3",
    "student_t": "48bfd737b9bc",
    "student_t_grid": "808142767b25",
    "poisson": "73bf7f7c6488",
    "bernoulli": "5737324cbe28",
    "binomial": "95d0d8c2b144",
    "gamma": "eb7ed9abb78e",
}

GENERATORS = {
    **regimes.REGIMES,
    **{w: lambda n, seed, w=w: regimes.workload(w, n, seed) for w in regimes.WORKLOADS},
    **{
        f"{name}/{support}": lambda n, seed, a=name, b=support: regimes.stream(a, b, n, seed)
        for name in regimes.STREAMS
        for support in regimes.SUPPORTS
    },
}


def two_states(regime):
    """The data of the even segments, and of the odd ones."""
    parts = np.split(regime.data, regime.changepoints)
    return np.concatenate(parts[::2]), np.concatenate(parts[1::2])


@pytest.mark.parametrize("name", regimes.WORKLOADS)
def test_workloads_keep_their_bytes(name):
    assert regimes.workload(name, 3000).checksum == CHECKSUMS[name]


@pytest.mark.parametrize("name", GENERATORS)
def test_a_short_series_is_a_prefix_and_the_seed_matters(name):
    full = GENERATORS[name](4000, seed=1)
    assert (full.name, full.data.dtype, full.changepoints.dtype) == (name, np.float64, np.int64)
    assert (np.diff(full.changepoints, prepend=0, append=4000) > 0).all()
    for n in (1, 150, 777):
        short = GENERATORS[name](n, seed=1)
        assert_array_equal(short.data, full.data[:n], strict=True)
        assert_array_equal(short.changepoints, full.changepoints[full.changepoints < n])
    assert GENERATORS[name](4000, seed=2).checksum != full.checksum


@pytest.mark.parametrize(
    ("name", "means"),
    [
        ("gaussian", [5, 10, 15, 20, 25, 30, 35, 40, 45, 0]),
        ("student_t", [5, 10, 15, 20, 25, 30, 35, 40, 45, 0]),
        ("student_t_grid", [5, 10, 15, 20, 25, 30, 35, 40, 45, 0]),
        ("poisson", [6, 10, 14, 2]),
        ("bernoulli", [0.5, 0.9, 0.1]),
        ("binomial", [5, 9, 1]),
        ("gamma", [4, 7, 10, 13, 16, 1]),
    ],
)
def test_workload_means_cycle(name, means):
    cycles = regimes.workload(name, 90_000).data.reshape(-1, len(means), 150)
    errors = cycles.std(axis=(0, 2)) / np.sqrt(cycles[:, 0].size)
    assert (abs(cycles.mean(axis=(0, 2)) - means) < 4 * errors).all()


@pytest.mark.parametrize("name", regimes.STREAMS)
def test_streams_stay_in_their_support(name):
    def values(support, **keywords):
        data = regimes.stream(name, support, 5000, **keywords).data
        assert np.isnan(data).any() == (name == "gappy")
        return data[~np.isnan(data)]

    assert np.isfinite(values("real")).all()
    assert set(values("binary")) == {0, 1}
    assert set(values("trials", n_trials=4)) <= {0, 1, 2, 3, 4}
    assert_array_equal(values("count"), abs(values("count").round()))
    assert (values("positive", shape=0.001) > 0).all()
    assert regimes.stream(name, "real", 50, dim=3).data.shape == (50, 3)


@pytest.mark.parametrize("support", regimes.SUPPORTS)
def test_a_subtle_shift_is_a_quarter_of_a_standard_deviation(support):
    even, odd = two_states(regimes.stream("subtle", support, 200_000, shape=3))
    sd = (even.std() + odd.std()) / 2
    assert abs(even.mean() - odd.mean()) / sd == pytest.approx(0.25, abs=0.04)


def test_shifts_average_two_standard_deviations_every_hundred_steps():
    regime = regimes.stream("shifting", "real", 200_000)
    even, odd = two_states(regime)
    assert abs(even.mean() - odd.mean()) == pytest.approx(2, abs=0.1)
    assert np.diff(regime.changepoints).mean() == pytest.approx(100, rel=0.1)


@pytest.mark.parametrize("support", regimes.SUPPORTS)
def test_heavy_tailed_streams_are_overdispersed(support):
    heavy, plain = (
        regimes.stream(name, support, 20_000).data.reshape(-1, 10).sum(axis=1).var()
        for name in ("heavy_tailed", "stationary")
    )
    assert heavy > 1.5 * plain


@pytest.mark.parametrize(
    ("support", "low", "high"),
    [("real", 40, 1010), ("count", 180, 5200), ("binary", 0.002, 0.04), ("positive", 300, 5000)],
)
def test_far_streams_are_far_from_one(support, low, high):
    for seed in range(5):
        assert low < regimes.stream("far_shifting", support, 5000, seed).data.mean() < high


@pytest.mark.parametrize(
    ("name", "keywords", "statistic", "expected"),
    [
        ("mean_shift", {"size": 3}, np.mean, [-1.5, 1.5]),
        ("variance_shift", {"ratio": 5}, np.std, [1, 5]),
        ("rate_shift", {"rate": 20, "ratio": 1.5}, np.mean, [20, 30]),
        ("binary_shift", {"p": 0.4, "size": 0.6}, np.mean, [0.4, 1]),
        ("proportion_shift", {"n_trials": 50}, np.mean, [15, 30]),
        ("scale_shift", {"shape": 2}, np.mean, [2, 8]),
        ("slope_shift", {"size": 4}, lambda x: np.median(np.diff(x)), [-2, 2]),
        ("heavy_tails", {"nu": 1}, lambda x: np.ptp(np.quantile(x, [0.25, 0.75])), [2, 2]),
        ("autocorrelation", {"phi": 0.6}, np.var, [1, 1]),
        ("autocorrelation", {"phi": -0.8}, lambda x: np.corrcoef(x[3:], x[:-3])[0, 1], [-0.5] * 2),
        ("overdispersion", {"dispersion": 4}, np.var, [20, 40]),
        ("overdispersion", {"dispersion": 4}, np.mean, [5, 10]),
        ("gaps", {"share": 0.6}, lambda x: np.isnan(x).mean(), [0.6, 0.6]),
    ],
)
def test_keywords_set_what_they_name(name, keywords, statistic, expected):
    states = two_states(regimes.REGIMES[name](100_000, segment_length=500, **keywords))
    assert_allclose(sorted(map(statistic, states)), expected, rtol=0.05)


def test_outliers_and_drift_are_added_to_the_same_clean_series():
    clean = regimes.mean_shift(20_000).data
    kicks = regimes.outliers(20_000, share=0.1, magnitude=6).data - clean
    assert set(kicks.round(9)) == {-6, 0, 6}
    assert (kicks != 0).mean() == pytest.approx(0.1, abs=0.01)
    baseline = regimes.drift(20_000, amplitude=4, timescale=100).data - clean
    assert 3.5 < abs(baseline).max() <= 4
    assert abs(np.diff(baseline)).max() <= 2 * 4 / 100


class Lengths:
    def __init__(self, *lengths):
        self.lengths = iter(lengths)

    def draw_length(self, rng):
        return next(self.lengths)


class Counter:
    """Continues from the last value, so the result shows what `past` held."""

    def draw_segment(self, rng, length, past):
        return (past[-1] if len(past) else 0) + np.arange(1, length + 1)


class Noise:
    def __init__(self, shape):
        self.shape = shape

    def draw_segment(self, rng, length, past):
        return rng.standard_normal(self.shape(length))


def test_from_prior_passes_the_past_and_cuts_the_last_segment():
    regime = regimes.from_prior(Counter(), Lengths(3, 1, 10**12), 9)
    assert_array_equal(regime.data, np.arange(1, 10))
    assert regime.changepoints.tolist() == [3, 4]
    assert regimes.from_prior(Counter(), Lengths(3, 3), 6).changepoints.tolist() == [3]


def test_from_prior_draws_seeded_vectors():
    a, b, c = (regimes.from_prior(Noise(lambda k: (k, 2)), Lengths(4, 9), 7, s) for s in (1, 1, 2))
    assert a.data.shape == (7, 2)
    assert a.checksum == b.checksum != c.checksum


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: regimes.workload("normal", 10), ValueError, "'normal'.*gaussian"),
        (lambda: regimes.workload("gamma", 0), ValueError, "n is 0"),
        (lambda: regimes.workload("gamma", 10**12), ValueError, "1,000,000,000"),
        (lambda: regimes.workload("gamma", 1e3), TypeError, "n must be an integer"),
        (lambda: regimes.workload("gamma", 10, None), TypeError, "seed"),
        (lambda: regimes.stream("subtle", "whole", 10), ValueError, "'whole'.*count"),
        (lambda: regimes.stream("subtle", "count", 10, dim=2), ValueError, "only 'real'"),
        (lambda: regimes.mean_shift(size=0), ValueError, "nothing would change"),
        (lambda: regimes.mean_shift(size=np.nan), ValueError, "size is nan"),
        (lambda: regimes.binary_shift(p=0.5), ValueError, r"p \+ size is 1.1"),
        (lambda: regimes.autocorrelation(phi=1), ValueError, "phi is 1"),
        (lambda: regimes.from_prior(Counter(), Lengths(0), 5), ValueError, "draw_length is 0"),
        (lambda: regimes.from_prior(Noise(lambda k: 1), Lengths(3), 5), ValueError, r"give \(3,\)"),
    ],
)
def test_bad_arguments_are_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_pair_that_cannot_draw_is_told_what_to_add():
    with pytest.raises(TypeError, match="object cannot draw data: give it a method draw_segment"):
        regimes.from_prior(object(), None, 5)
