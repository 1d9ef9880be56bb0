"""The vector math routines, and the choice of SIMD level."""

import numpy as np
import pytest
from bocpd_kernels import LEVELS, forced, simd_level, vector_math
from bocpd_reference.densities import stirling_error
from mpmath import mp
from numpy.testing import assert_allclose, assert_array_equal

import bocpd
from bocpd.workbench.validation.routines import ROUTINES, against_mpmath


@pytest.mark.parametrize("name", ROUTINES)
def test_against_mpmath(name, assert_passed):
    assert_passed(against_mpmath(name, LEVELS, 1000, seed=1))


def test_powers_of_two_are_exact(level):
    k = np.arange(-1022, 601)
    assert_array_equal(vector_math("exp2", k), np.exp2(k))
    assert_array_equal(vector_math("log2", np.exp2(k)), k)


def test_exp2_underflows_to_zero(level):
    assert_array_equal(vector_math("exp2", [-1023, -1075, -1e6, -1e15]), 0)


def test_no_growth_is_exactly_zero(level):
    assert_array_equal(vector_math("log2_growth", [1e-300, 1, 3, 1e300], 0), 0)


def test_subnormal_numbers_survive_the_import():
    assert np.float64(5e-324) * 2 > 0


def test_an_unknown_routine_is_refused():
    with pytest.raises(ValueError, match="no math routine 'tan'"):
        vector_math("tan", [1.0])


def test_levels_can_be_forced(monkeypatch):
    monkeypatch.delenv("BOCPD_SIMD", raising=False)
    with forced("baseline"):
        assert simd_level() == LEVELS[0]
    assert simd_level() == LEVELS[-1]
    with forced("mmx"), pytest.raises(ValueError, match="BOCPD_SIMD is 'mmx'"):
        bocpd.BOCPD(bocpd.BernoulliBeta(1, 1), bocpd.ConstantHazard(10))


def test_the_stirling_error_of_the_reference():
    """Its series takes over at 15."""
    points = [0.01, 1, 14.9, 15, 20, 1e3]
    with mp.workdps(40):
        true = [
            float(mp.log(mp.factorial(n) / (mp.sqrt(2 * mp.pi * n) * (n / mp.e) ** n)))
            for n in map(mp.mpf, points)
        ]
    assert_allclose(stirling_error(np.array(points)), true, rtol=0, atol=3e-14)
