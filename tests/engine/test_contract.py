"""The default filter stays within its stated error of the exact one."""

import numpy as np
import pytest
from bocpd_kernels import LEVELS
from scipy import stats
from support import feed

import bocpd
from bocpd.engine.backends import open_backend
from bocpd.workbench.validation.cases import Case
from bocpd.workbench.validation.contract import (
    ROWS,
    Course,
    against_exact,
    contract_cases,
    smoothing_error,
)
from bocpd.workbench.validation.tolerances import (
    DURATION_HAZARD,
    FAR_FROM_PRIOR,
    NEAR_PRIOR,
    SMOOTHED_SUMS,
    WITH_INPUTS,
    WORKLOAD,
)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.split(": ")[1])
def test_every_row(row, pair, assert_passed):
    """`bocpd validate` uses seed 0. `test_merge` holds the other levels to the same merges."""
    assert_passed(against_exact(row, pair, contract_cases(row, pair, 3000, seed=1), LEVELS[-1:]))


@pytest.mark.parametrize("pair", ["gaussian_nig", "poisson_gamma", "bernoulli_beta"])
def test_long_regimes_with_rare_changes(pair, assert_passed):
    *_, subtle, _ = contract_cases(NEAR_PRIOR, pair, 9000, seed=2)
    assert subtle.hazard.lambda_ == 5000
    assert_passed(against_exact(NEAR_PRIOR, pair, [subtle], LEVELS[:1]))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.split(": ")[1])
def test_every_row_fails_for_a_starved_filter(row, pair):
    """A row that two runs can pass tests nothing."""
    cases = contract_cases(row, pair, 600, seed=1)
    assert not all(f.passed for f in against_exact(row, pair, cases, LEVELS[-1:], budget=2))


def _stream(*arguments):
    return bocpd.regimes.stream(*arguments).data


GAUSSIAN, FAR = bocpd.GaussianNIG(0, 1, 1, 1), _stream("far_drifting", "real", 5000, 1000)


def test_runs_that_revive_after_a_thousand_steps(assert_passed):
    case = Case("", GAUSSIAN, bocpd.ConstantHazard(20), FAR)
    assert_passed(against_exact(FAR_FROM_PRIOR, "gaussian_nig", [case], LEVELS[-1:]))
    model = bocpd.StudentTNG(0, 1, 1, 1, nu=5)
    found, true = (
        bocpd.detect(FAR, model=model, hazard=case.hazard, max_hypotheses=budget).probability
        for budget in ("auto", None)
    )
    assert smoothing_error(found, true) < SMOOTHED_SUMS


@pytest.mark.parametrize(
    ("row", "pair", "seed", "number"),
    [
        (FAR_FROM_PRIOR, "multivariate_niw", 107_060, 3),
        (FAR_FROM_PRIOR, "independent_nig", 87_080, 3),
        (FAR_FROM_PRIOR, "regression_nig", 137_088, 2),
        (NEAR_PRIOR, "gaussian_nig", 77_020, 1),  # the rough pass misses a change
    ],
)
def test_later_data_can_still_move_a_change(row, pair, seed, number):
    case = list(contract_cases(row, pair, 3000, seed))[number]
    found, true = (
        bocpd.detect(
            case.data, model=case.model, hazard=case.hazard, max_hypotheses=n, **case.inputs
        )
        for n in ("auto", None)
    )
    assert smoothing_error(found.probability, true.probability) < SMOOTHED_SUMS / 3
    assert found.changepoints.tolist() == true.changepoints.tolist()


def test_changes_that_are_commoner_than_the_hazard_says(assert_passed):
    *_, shifting, _ = contract_cases(FAR_FROM_PRIOR, "gamma_gamma", 3000, 1059)
    assert shifting.hazard.lambda_ == 5000
    assert_passed(against_exact(FAR_FROM_PRIOR, "gamma_gamma", [shifting], LEVELS[-1:]))


def test_an_old_run_revives_as_the_data_drifts_back(assert_passed):
    *_, drifting = contract_cases(FAR_FROM_PRIOR, "bernoulli_beta", 3000, seed=0)
    assert_passed(against_exact(FAR_FROM_PRIOR, "bernoulli_beta", [drifting], LEVELS[-1:]))


@pytest.mark.parametrize("seed", [53, 160])
def test_an_old_run_revives_when_the_data_leaves_the_prior(seed, assert_passed):
    """While the data was near the prior, nothing said that the next change would be costly."""
    *_, shifting, _ = contract_cases(FAR_FROM_PRIOR, "poisson_gamma", 3000, seed)
    assert_passed(against_exact(FAR_FROM_PRIOR, "poisson_gamma", [shifting], LEVELS[-1:]))


@pytest.mark.parametrize(
    ("row", "pair", "seed", "number"),
    [
        # A run that has only just taken the lead says little of how far the prior is.
        (FAR_FROM_PRIOR, "poisson_gamma", 129_376, 2),
        (FAR_FROM_PRIOR, "bernoulli_beta", 29_639, 2),
        (FAR_FROM_PRIOR, "binomial_beta", 39_237, 3),
        (WITH_INPUTS, "student_t_grid", 159_170, 0),
        (WORKLOAD, "linear_trend_nig", 99_105, 1),
        # A low hazard puts changes off.
        (FAR_FROM_PRIOR, "autoregressive_nig", 19_233, 2),
        (FAR_FROM_PRIOR, "autoregressive_nig", 19_866, 2),
        (FAR_FROM_PRIOR, "gaussian_nig", 79_275, 2),
        (FAR_FROM_PRIOR, "independent_nig", 89_091, 2),
        (FAR_FROM_PRIOR, "linear_trend_nig", 99_201, 2),
        (FAR_FROM_PRIOR, "linear_trend_nig", 99_216, 2),
        (FAR_FROM_PRIOR, "poisson_gamma", 129_233, 3),
        (WORKLOAD, "correlated_nig", 59_012, 1),
        (WORKLOAD, "student_t_grid", 159_164, 1),
        # Segments outlast the hazard.
        (FAR_FROM_PRIOR, "gaussian_nig", 79_205, 2),
        (FAR_FROM_PRIOR, "linear_trend_nig", 99_053, 2),
        (FAR_FROM_PRIOR, "linear_trend_nig", 99_158, 2),
        (FAR_FROM_PRIOR, "linear_trend_nig", 99_214, 2),
        (FAR_FROM_PRIOR, "poisson_gamma", 129_266, 2),
    ],
)
def test_a_merged_run_recovers_and_ties_with_another(row, pair, seed, number, assert_passed):
    case = list(contract_cases(row, pair, 3000, seed))[number]
    assert_passed(against_exact(row, pair, [case], LEVELS[-1:]))


def test_hazards_that_the_data_contradicts_or_that_end_at_an_edge(assert_passed):
    peaked, edged = map(bocpd.DurationHazard, (stats.poisson(1000), stats.randint(1, 1000)))
    cases = [
        Case("peaked", GAUSSIAN, peaked, _stream("shifting", "real", 3000)),
        Case("edged", bocpd.PoissonGamma(1, 1), edged, _stream("stationary", "count", 3000)),
    ]
    assert_passed(against_exact(DURATION_HAZARD, "", cases, LEVELS[-1:]))


def test_the_default_holds_the_runs_that_the_data_needs_and_a_number_is_a_ceiling():
    def most(data, budget):
        engine = open_backend(GAUSSIAN, bocpd.ConstantHazard(20), budget, "c")
        return Course.of(engine, data).held[400:].max()

    assert most(_stream("stationary", "real", 5000), "auto") < 128
    assert most(FAR, 256) <= 256 < most(np.tile(FAR, 8), "auto") <= 1024


def test_many_parameters_are_no_far_prior():
    f = bocpd.BOCPD(bocpd.MultivariateNIW([0] * 3, 1, 4, 2), bocpd.ConstantHazard(150))
    f.batch_update(np.random.default_rng(0).normal(size=(10_000, 3)))
    assert len(f.posterior()[0]) < 400


def test_errors_vanish_as_the_budget_grows(pair):
    case = next(contract_cases(NEAR_PRIOR, pair, 1200, seed=1))

    def run(budget):
        return feed(bocpd.BOCPD(case.model, case.hazard, max_hypotheses=budget), case)

    exact = run(None)
    errors = [np.abs(run(budget) - exact).max() for budget in (16, 128, 1024, 1200)]
    assert errors[0] > errors[1] > errors[2] > errors[3] == 0
