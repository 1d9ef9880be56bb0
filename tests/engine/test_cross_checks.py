"""Exact mode: C against the reference, both against enumeration, and splits against each other."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
from bocpd_kernels import LEVELS
from numpy.testing import assert_allclose, assert_array_equal
from support import cases, feed, one_segment, plain_case

import bocpd
from bocpd.workbench.validation.cases import Case, random_cases
from bocpd.workbench.validation.exact import against_enumeration, against_reference


def test_c_matches_the_reference(pair, assert_passed):
    assert_passed(against_reference(pair, cases(pair, 100, 8, seed=1), LEVELS))


def test_c_matches_the_reference_over_several_blocks(pair, assert_passed):
    """A kernel takes 256 runs at a time. With rare changes the old ones keep their weight."""
    (case,) = random_cases(pair, 300, 1, seed=2)
    case = replace(one_segment(case.model, 300), hazard=case.hazard)
    assert_passed(against_reference(pair, [case], LEVELS))


@pytest.mark.parametrize(
    ("model", "steps"),
    [
        (bocpd.MultivariateNIW([0] * 64, 1, 66, 2), 12),
        (bocpd.AutoregressiveNIG(0, 1, 1, 1, 64), 76),
        (bocpd.StudentTNG(0, 1, 1, 1, np.linspace(0.5, 128, 256)), 12),
    ],
    ids=["columns", "lags", "grid"],
)
def test_the_widest_models_match_the_reference(model, steps, assert_passed):
    data = np.random.default_rng(0).normal(size=(steps, *model.observation_shape))
    case = Case("widest", model, bocpd.ConstantHazard(5), data)
    assert_passed(against_reference("widest", [case], LEVELS))


@pytest.mark.parametrize("budget", [None, 32])
def test_smoothing_across_checkpoints_matches_the_reference(budget):
    """C replays a series of over 1,024 steps in chunks, and the reference does not."""
    *_, case = random_cases("gaussian_nig", 2100, 2)
    options = {"model": case.model, "hazard": case.hazard, "max_hypotheses": budget}
    found, true = (bocpd.detect(case.data, **options, backend=b) for b in ("c", "reference"))
    assert_allclose(found.probability, true.probability, rtol=0, atol=1e-10)
    assert_array_equal(found.changepoints, true.changepoints)


@pytest.mark.parametrize(("points", "count"), [(1, 2), (2, 3), (6, 8), (10, 2)])
def test_both_backends_match_enumeration(pair, points, count, assert_passed):
    assert_passed(against_enumeration(pair, cases(pair, points, count, seed=1), LEVELS))


@pytest.mark.parametrize("missing", [slice(0, 1), slice(0, 3), slice(4, 6), slice(0, 6)], ids=str)
def test_gaps_at_the_ends_match_enumeration(pair, missing, assert_passed):
    for case in cases(pair, 6, 1, seed=2):
        case.data[missing] = np.nan
        assert_passed(against_enumeration(pair, [case], LEVELS))


def _variants():
    """Hyperparameters and values at which a kernel takes another path."""
    rng = np.random.default_rng(0)
    for nu in (0.1, 1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 1000, 2.5, 1e8):
        yield bocpd.StudentTNG(0.5, 2, 3, 4, nu), rng.standard_t(2, 5)
    yield bocpd.StudentTNG(0.5, 2, 3, 4, [3]), rng.standard_t(2, 5)
    yield bocpd.StudentTNG(0.5, 2, 3, 4, [1, 2.5, 30], [1, 0, 3]), rng.standard_t(2, 5)
    for low in range(0, 70, 5):
        yield bocpd.PoissonGamma(1.5, 0.1), low + rng.permutation(5)
    for trials in (1, 2, 3, 39, 40, 41, 1000):
        yield bocpd.BinomialBeta(0.5, 2, trials), [0, trials, trials // 2, 1, trials - 1]
    for shape in (0.01, 0.5, 1, 2, 3, 1000):
        yield bocpd.GammaGamma(2, 3, shape), rng.gamma(2, size=5)
    yield bocpd.GammaGamma(2, 3), [0, 1, 0, 0, 2]
    for order in (1, 4):
        yield bocpd.AutoregressiveNIG(0.5, 2, 3, 4, order), rng.normal(size=7)
    yield bocpd.AutoregressiveNIG(1, 2, 3, 4, 2, [0.5, -0.2], [3, 9], [2, -1]), rng.normal(size=6)
    for dim in (1, 9):
        yield bocpd.MultivariateNIW([0.5] * dim, 2, dim - 0.5, 3), rng.normal(size=(3, dim))


@pytest.mark.parametrize(("model", "data"), list(_variants()), ids=lambda v: type(v).__name__)
def test_every_path_of_a_kernel_matches_enumeration(model, data, assert_passed):
    case = plain_case(model, bocpd.ConstantHazard(4), data)
    assert_passed(against_enumeration("variant", [case], LEVELS))


def test_a_pair_without_a_closed_form_is_still_enumerated(assert_passed):
    class Coin(bocpd.CustomPair):
        def prior_stats(self):
            return {"ones": 2.0, "all": 5.0}

        def update_stats(self, stats, x):
            return {"ones": stats["ones"] + x, "all": stats["all"] + 1}

        def predictive_logpdf(self, stats, x):
            return np.log((stats["ones"] if x else stats["all"] - stats["ones"]) / stats["all"])

    case = Case("coin", Coin(), bocpd.ConstantHazard(4), np.array([1, 1, np.nan, 0, 0, 1]))
    assert_passed(against_enumeration("coin", [case], LEVELS))
    twin = replace(case, model=bocpd.BernoulliBeta(2, 3))
    found, true = (bocpd.BOCPD(c.model, c.hazard).batch_update(c.data) for c in (case, twin))
    assert_allclose(found, true, rtol=1e-12)


def _summary(f):
    return (*f.posterior(), f.log_evidence, f.map_run_length, f.steps)


def _assert_any_split_gives_the_same_bits(case, **options):
    whole, single, split = (bocpd.BOCPD(case.model, case.hazard, **options) for _ in range(3))
    expected, steps = feed(whole, case), range(len(case.data))
    assert_array_equal([feed(single, case, t) for t in steps], expected)

    cuts, found = np.sort(np.random.default_rng(0).integers(0, len(case.data), 12)), []
    for k, piece in enumerate(np.split(np.array(steps), np.r_[0, cuts])):
        found.append(feed(split, case, piece))
        split = pickle.loads(pickle.dumps(split)) if k % 2 else copy.deepcopy(split)
    assert_array_equal(np.concatenate(found), expected)
    np.testing.assert_equal(_summary(single), _summary(whole))
    np.testing.assert_equal(_summary(split), _summary(whole))


@pytest.mark.parametrize("budget", [None, 5, 256])
def test_any_split_gives_the_same_bits(pair, level, budget):
    for case in cases(pair, 600, 2):
        _assert_any_split_gives_the_same_bits(case, max_hypotheses=budget)


@pytest.mark.reference
def test_any_split_gives_the_same_bits_on_the_reference(pair):
    for case in list(cases(pair, 40, 2))[1:]:
        _assert_any_split_gives_the_same_bits(case, max_hypotheses=16, backend="reference")


def test_a_reset_filter_gives_the_bits_of_a_fresh_one(pair, backend):
    *_, case = random_cases(pair, 40, 2, inputs=True)
    f = bocpd.BOCPD(case.model, case.hazard, max_hypotheses=16, backend=backend)
    expected = feed(f, case)
    f.reset()
    assert (f.steps, f.log_evidence, f.map_run_length, len(f.posterior()[0])) == (0, 0, 0, 0)
    assert_array_equal(feed(f, case), expected)
