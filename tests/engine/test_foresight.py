"""How many passes offline inference takes, and what one tells the next."""

import numpy as np
import pytest
from bocpd_kernels import doubles, ffi, lib
from numpy.testing import assert_allclose

import bocpd
from bocpd.engine.backends.kernel import KernelBackend

MODEL, HAZARD = bocpd.GaussianNIG(0, 0.01, 1, 1), bocpd.ConstantHazard(5000)


@pytest.fixture
def passes(monkeypatch):
    """The runs that each pass held, on average."""
    held, look_back = [], KernelBackend.look_back

    def counted(self, xs, settings):
        result = look_back(self, xs, settings)
        held.append(lib.bocpd_traced(result.opening.handle) / len(xs))
        return result

    monkeypatch.setattr(KernelBackend, "look_back", counted)
    return held


def _detected(step):
    return bocpd.detect(np.random.default_rng(0).normal(np.repeat([0, step], 2000)), MODEL, HAZARD)


@pytest.mark.parametrize(("step", "number"), [(0, 1), (20, 1), (0.5, 2)])
def test_only_doubt_takes_a_second_pass(step, number, passes):
    assert len(_detected(step).changepoints) == (step > 0)
    assert len(passes) == number


def test_doubtful_starts_merge_once_they_are_alike(passes):
    _detected(0.5)
    assert passes[1] < passes[0]


def test_later_questions_repeat_only_the_last_pass(passes):
    found = _detected(0.5)
    counts = found.change_counts
    assert passes[2:] == passes[1:2]
    assert counts @ np.arange(len(counts)) == pytest.approx(found.probability.sum(), abs=1e-9)


@pytest.mark.parametrize("n", [1, 2, 40])
def test_what_is_expected_and_what_surprises(n):
    first, second = np.random.default_rng(n).random((2, n)) ** 6
    foreseen, each, window = np.zeros(n + 1), np.eye(n)[0], np.ones(5)
    doubt = np.convolve(np.minimum(first, 1 - first), window).max()
    assert lib.bocpd_surprise(doubles(first), n, 2, ffi.NULL) == pytest.approx(doubt)
    for found in first, second:
        beyond = np.convolve((found - 2 * np.diff(foreseen)).clip(0), window).max()
        assert lib.bocpd_surprise(doubles(found), n, 2, doubles(foreseen)) == pytest.approx(beyond)
        lib.bocpd_expect(doubles(found), n, 2, doubles(foreseen))
        each = np.max([each, found, np.convolve(found, window / 5)[2:-2]], axis=0)
        assert_allclose(np.diff(foreseen), each, rtol=0, atol=1e-14)
