"""What the columns of a table show together."""

import numpy as np
import pytest

from bocpd import detect


def table(rng, columns, missing=0.0, rows=1000):
    x = rng.normal(size=(rows, columns))
    x[rng.random(x.shape) < missing] = np.nan
    return x


def found(x):
    return detect(x).changepoints.tolist()


def test_a_wide_table_shows_a_new_correlation():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 40))
    assert found(x) == []
    x[160:] = (x[160:] + rng.normal(size=(140, 1))) / np.sqrt(2)
    assert found(x) == pytest.approx([160], abs=5)


@pytest.mark.parametrize(("columns", "missing"), [(16, 0), (64, 0), (2, 0.2), (16, 0.02)])
def test_a_new_correlation_of_one_pair(columns, missing):
    x = table(np.random.default_rng(1), columns, missing)
    x[500:, 1] = 0.8 * x[500:, 0] + 0.6 * x[500:, 1]
    assert found(x) == pytest.approx([500], abs=20)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_a_shift_too_faint_for_any_one_column(missing):
    x = table(np.random.default_rng(2), 48, missing)
    x[500:] += 0.16
    assert found(x[:, 0]) == []
    assert found(x) == pytest.approx([500], abs=20)


@pytest.mark.parametrize("seed", range(4, 8))
def test_a_shift_that_each_column_places_roughly_is_one_change(seed):
    x = table(np.random.default_rng(seed), 48)
    x[500:] += 0.4
    assert found(x) == pytest.approx([500], abs=5)


def test_steps_of_two_columns_close_together_stay_two():
    x = table(np.random.default_rng(3), 6)
    x[500:, 0] += 3
    x[515:, 1] += 3
    assert found(x) == pytest.approx([500, 515], abs=2)


@pytest.mark.parametrize("gap", [40, 340])
@pytest.mark.parametrize("seed", range(3))
def test_a_gap_among_columns_that_move_together_is_no_change(gap, seed):
    rng = np.random.default_rng(seed)
    x = table(rng, 16) + 2 * table(rng, 1)
    x[300 : 300 + gap, 1] = np.nan
    assert found(x) == []


@pytest.mark.parametrize("rows", [20, 100])
def test_a_short_wide_table_of_noise_is_left_alone(rows):
    assert found(table(np.random.default_rng(4), 48, rows=rows)) == []
