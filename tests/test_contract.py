"""The default filter stays within its stated error of the exact one."""

import numpy as np
import pytest
from bocpd_kernels import LEVELS
from scipy import stats
from support import feed

import bocpd
from bocpd.validation.contract import ROWS, against_exact, contract_cases
from bocpd.validation.tolerances import FAR_FROM_PRIOR, NEAR_PRIOR


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.split(": ")[1])
def test_every_row(row, pair, assert_passed):
    """`bocpd validate` uses seed 0. `test_merge` holds the other levels to the same merges."""
    assert_passed(against_exact(row, pair, contract_cases(row, pair, 3000, seed=1), LEVELS[-1:]))


@pytest.mark.parametrize("pair", ["gaussian_nig", "poisson_gamma", "bernoulli_beta"])
def test_long_regimes_with_rare_changes(pair, assert_passed):
    *_, subtle = contract_cases(NEAR_PRIOR, pair, 9000, seed=2)
    assert subtle.hazard.lambda_ == 5000
    assert_passed(against_exact(NEAR_PRIOR, pair, [subtle], LEVELS[:1]))


def test_rare_categories_that_drift(assert_passed):
    """The worst of 46 seeds."""
    cases = contract_cases(FAR_FROM_PRIOR, "categorical_dirichlet", 3000, seed=6)
    assert_passed(against_exact(FAR_FROM_PRIOR, "categorical_dirichlet", cases, LEVELS[-1:]))


def test_lengths_that_end_at_a_hard_edge():
    """No row covers this: no length is likely, yet the hazard climbs to 1 within a few steps."""
    model, hazard = bocpd.PoissonGamma(1, 1), bocpd.DurationHazard(stats.randint(1, 1000))
    data = bocpd.regimes.stream("stationary", "count", 3000).data
    found, true = (
        bocpd.BOCPD(model, hazard, max_hypotheses=budget).batch_update(data)
        for budget in (256, None)
    )
    assert np.abs(found - true).max() < 2e-2


def test_errors_vanish_as_the_budget_grows(pair):
    case = next(contract_cases(NEAR_PRIOR, pair, 1200, seed=1))

    def run(budget):
        return feed(bocpd.BOCPD(case.model, case.hazard, max_hypotheses=budget), case)

    exact = run(None)
    errors = [np.abs(run(budget) - exact).max() for budget in (16, 128, 1024, 1200)]
    assert errors[0] > errors[1] > errors[2] > errors[3] == 0
