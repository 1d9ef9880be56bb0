"""Merging in C against its twin in the reference, and what any merge must preserve."""

import numpy as np
import pytest
from bocpd_reference import Cap, Filter, TopK, smooth
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from support import cases, detected, feed, records, vector

import bocpd
from bocpd.engine.backends import open_backend
from bocpd.workbench.validation.cases import random_cases


def _assert_same_belief(found, true, rtol):
    """Of the runs that the hazard or a change prior has not ruled out."""
    own, live = (belief.log_probabilities > -1e290 for belief in (found, true))
    assert_array_equal(found.starts[own], true.starts[live])
    assert_allclose(
        found.log_probabilities[own], true.log_probabilities[live], rtol=rtol, atol=rtol
    )
    assert found.stats.keys() == true.stats.keys()
    for name, values in true.stats.items():
        assert_allclose(found.stats[name][own], values[live], rtol=rtol, atol=rtol, err_msg=name)


@pytest.mark.parametrize("budget", [2, 13, 128])
def test_the_first_round_matches_the_reference(pair, level, budget):
    for case in cases(pair, budget + 1, 2, seed=3):
        c, twin = (open_backend(case.model, case.hazard, budget, b) for b in ("c", "reference"))
        assert_allclose(c.run(records(case)), twin.run(records(case)), rtol=0, atol=1e-10)
        assert len(twin.belief().starts) <= budget
        _assert_same_belief(c.belief(), twin.belief(), rtol=1e-9)


@pytest.mark.parametrize("inputs", [False, True])
def test_many_rounds_match_the_reference(pair, inputs):
    (case,) = random_cases(pair, 200, 1, seed=3, inputs=inputs)
    c, twin = (open_backend(case.model, case.hazard, 32, b) for b in ("c", "reference"))
    assert_allclose(c.run(records(case)), twin.run(records(case)), rtol=0, atol=1e-9)
    assert c.log_evidence == pytest.approx(twin.log_evidence, rel=1e-10)
    assert c.map_start == twin.map_start
    _assert_same_belief(c.belief(), twin.belief(), rtol=1e-8)


@pytest.mark.parametrize("inputs", [False, True])
def test_smoothing_through_merges_matches_the_reference(pair, inputs):
    (case,) = random_cases(pair, 120, 1, seed=3, inputs=inputs)
    found, true = (detected(case, max_hypotheses=32, backend=b) for b in ("c", "reference"))
    assert_allclose(found.probability, true.probability, rtol=0, atol=1e-9)
    assert_array_equal(found.changepoints, true.changepoints)
    assert found.any_change == pytest.approx(true.any_change, abs=1e-9)


@pytest.mark.parametrize("budget", [2, 3, 9, 64])
def test_the_budget_holds_and_no_mass_is_lost(pair, budget):
    for case in cases(pair, 200, 2):
        f = bocpd.BOCPD(case.model, case.hazard, max_hypotheses=budget)
        for t in range(len(case.data)):
            change = feed(f, case, t)
            lengths, probabilities = f.posterior()
            assert len(lengths) <= budget
            assert lengths[0] == 0
            assert lengths[-1] <= t
            assert (np.diff(lengths) > 0).all()
            assert abs(probabilities.sum() - 1) < 1e-12
            assert not t or abs(probabilities[0] - change) < 1e-12


def test_runs_that_a_change_prior_rules_out_are_not_kept(backend):
    prior = np.where(np.arange(400) % 50, 0, 0.3)
    f, exact = (
        bocpd.BOCPD(bocpd.GaussianNIG(0, 1, 1, 1), bocpd.ConstantHazard(99), **options)
        for options in ({"backend": backend}, {"max_hypotheses": None})
    )
    data = np.random.default_rng(0).normal(size=400)
    found, true = (each.batch_update(data, change_prior=prior) for each in (f, exact))
    assert_allclose(found, true, rtol=0, atol=1e-6)
    assert len(f.posterior()[0]) <= 8 + 2 * 16


def test_a_merge_keeps_the_mean_run_length():
    """With no data the hazard alone moves mass, so only the rounding of merged starts is lost."""
    model, hazard, means = bocpd.GaussianNIG(0, 1, 1, 1), bocpd.ConstantHazard(300), []
    for budget in (8, None):
        f = bocpd.BOCPD(model, hazard, max_hypotheses=budget)
        f.batch_update(np.full(1000, np.nan))
        means.append(np.dot(*f.posterior()))
    assert means[0] == pytest.approx(means[1], abs=0.5)


@pytest.mark.parametrize(("reduction", "most"), [(TopK(10), 10), (Cap(10), 11)])
def test_the_other_reductions_of_the_reference(reduction, most):
    model, hazard = bocpd.GaussianNIG(0, 1, 1, 1), bocpd.ConstantHazard(100)
    data = np.random.default_rng(0).normal(size=40)
    f, exact = (Filter(model.reference(), hazard.log_rates, r) for r in (reduction, None))
    found, true = ([each.update(x) for x in data] for each in (f, exact))
    assert_allclose(found[:most], true[:most], rtol=1e-12)
    lengths, probabilities = f.posterior()
    assert len(lengths) == most
    assert lengths[-1] == (10 if isinstance(reduction, Cap) else 39)
    assert probabilities.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("budget", [2, 3, 4, 16])
@pytest.mark.parametrize(
    "lengths", [stats.nbinom(17, 0.85), stats.poisson(60)], ids=["short", "long"]
)
def test_merging_under_any_hazard_matches_the_reference(lengths, budget, level):
    """A budget below the vector width leaves spare lanes at every step."""
    model, hazard = bocpd.GaussianNIG(0, 1, 1, 1), bocpd.DurationHazard(lengths)
    data = np.random.default_rng(0).normal(size=100)
    data[40:60] = np.nan
    found, true = (
        bocpd.detect(data, model=model, hazard=hazard, max_hypotheses=budget, backend=backend)
        for backend in ("c", "reference")
    )
    assert found.log_evidence == pytest.approx(true.log_evidence, rel=1e-9)
    assert_allclose(found.probability, true.probability, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("level_of_data", "hazard"),
    [
        (0, bocpd.ConstantHazard(300)),
        (1000, bocpd.ConstantHazard(30)),
        (0, bocpd.DurationHazard(stats.randint(10, 40))),
    ],
    ids=["one segment", "far from the prior", "rates of zero"],
)
def test_smoothing_noise_matches_the_reference(level_of_data, hazard):
    model, data = bocpd.GaussianNIG(0, 1, 1, 1), np.random.default_rng(0).normal(size=150)
    found, true = (
        open_backend(model, hazard, 16, backend).smooth(data + level_of_data)
        for backend in ("c", "reference")
    )
    assert_allclose(found.probability, true.probability, rtol=1e-8, atol=1e-100)
    assert found.no_change == pytest.approx(true.no_change, rel=1e-9)


def test_a_full_state_between_rounds_stays_within_the_budget():
    f = bocpd.BOCPD(bocpd.GaussianNIG(0, 1, 1, 1), bocpd.ConstantHazard(100), max_hypotheses=16)
    f.batch_update(np.zeros(16))
    saved = f.__getstate__()
    vector(saved)[0] += 1  # the step count, which was due for a round
    f.__setstate__(saved)
    f.update(0)
    assert len(f.posterior()[0]) <= 16


def test_dropped_runs_take_no_evidence_and_get_no_smoothed_mass():
    pair, hazard = bocpd.GaussianNIG(0, 1, 1, 1).reference(), bocpd.ConstantHazard(100)
    found = smooth(pair, hazard.log_rates, np.full(30, np.nan), Cap(10))
    assert found.log_evidence == pytest.approx(0, abs=1e-12)
    assert found.no_change == 0


@pytest.mark.parametrize(
    ("hazard", "data"),
    [
        (bocpd.DurationHazard(stats.randint(5, 10)), [1e100, 0, 0]),
        (bocpd.ConstantHazard(10), [1e100, np.nan, 0]),
    ],
    ids=["no finite mixture", "floor on the scale"],
)
def test_merges_at_the_limits_match_the_reference(hazard, data):
    model = bocpd.GaussianNIG(0, 1, 1e3, 1e-200)
    c, twin = (open_backend(model, hazard, 2, backend) for backend in ("c", "reference"))
    for f in c, twin:
        f.run(np.array(data))
    for name in "alpha", "beta":
        assert_allclose(c.belief().stats[name], twin.belief().stats[name], rtol=1e-9)


def test_merging_under_a_far_prior_matches_the_reference():
    model, hazard = bocpd.GaussianNIG(0, 1, 1, 1), bocpd.ConstantHazard(20)
    data = bocpd.regimes.stream("far_drifting", "real", 400, 1000).data
    c, twin = (open_backend(model, hazard, "auto", b) for b in ("c", "reference"))
    assert_allclose(c.smooth(data).probability, twin.smooth(data).probability, rtol=0, atol=1e-9)
    assert_allclose(c.run(data), twin.run(data), rtol=0, atol=1e-9)
    assert_array_equal(c.belief().starts, twin.belief().starts)


@pytest.mark.parametrize(("budget", "means"), [(32, [0, 9] * 3), (400, [0] * 21)])
def test_the_same_runs_are_held_at_every_step(budget, means):
    """After a sharp change a round takes several passes. Pairs are priced 256 at a time."""
    model, hazard = bocpd.GaussianNIG(0, 1, 1, 1), bocpd.ConstantHazard(100)
    c, twin = (
        bocpd.BOCPD(model, hazard, max_hypotheses=budget, backend=b) for b in ("c", "reference")
    )
    for x in np.random.default_rng(4).normal(np.repeat(means, 20)):
        assert c.update(x) == pytest.approx(twin.update(x), rel=1e-10)
        assert_array_equal(c.posterior()[0], twin.posterior()[0])


def test_a_restored_filter_keeps_nothing_of_its_later_runs(level):
    model, hazard = bocpd.GaussianNIG(0, 1, 1, 1), bocpd.DurationHazard(stats.nbinom(3, 0.1))
    f, data = open_backend(model, hazard, 256, "c"), np.random.default_rng(0).normal(size=20)
    f.run(data[:9])
    state, expected = f.state(), f.run(data[9:])
    f.restore(state)
    assert_array_equal(f.run(data[9:]), expected)
