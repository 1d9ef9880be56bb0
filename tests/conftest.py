"""Fixtures that run a test over every pair, SIMD level or backend."""

import pytest
from bocpd_kernels import LEVELS, forced
from commands import cli  # noqa: F401

from bocpd.models import PAIRS
from bocpd.workbench.validation.cases import generator


@pytest.fixture(params=PAIRS)
def pair(request):
    """Each kernel's name."""
    return request.param


@pytest.fixture
def random_model(pair):
    """A model of each pair, with seeded random hyperparameters."""
    return PAIRS[pair](generator(pair))


@pytest.fixture(params=LEVELS)
def level(request):
    """Each SIMD level, forced for the whole test."""
    with forced(request.param):
        yield request.param


@pytest.fixture(params=["c", pytest.param("reference", marks=pytest.mark.reference)])
def backend(request):
    return request.param


@pytest.fixture
def assert_passed():
    """Fails with each finding of `bocpd.validation` that is outside its tolerance."""

    def check(findings):
        assert findings
        breaches = [f for f in findings if not f.passed]
        assert not breaches, "\n".join(map(str, breaches))

    return check
