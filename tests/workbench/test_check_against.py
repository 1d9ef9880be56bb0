"""`check_against` names the convention of sound code, and finds the bugs in other code."""

import numpy as np
import pytest
from bocpd_reference import Cap, Filter
from numpy.testing import assert_allclose
from scipy import stats
from support import KnownNoise

import bocpd
from bocpd.validation import Convention, check_against
from bocpd.workbench.validation.cases import Case, random_cases
from bocpd.workbench.validation.conventions import predictives
from bocpd.workbench.validation.enumeration import enumerate_segmentations

MODEL, HAZARD = bocpd.PoissonGamma(2, 0.5), bocpd.ConstantHazard(25)


def textbook(data, cap=10**6, grown=1, stale_from=10**6):
    """Adams and MacKay's algorithm 1, with a column a step. The last two arguments plant bugs."""
    joint, a, b = np.zeros((len(data) + 1, len(data) + 1)), np.array([2.0]), np.array([0.5])
    joint[0, 0] = 1
    for t, x in enumerate(data):
        scored = joint[: len(a), t] * stats.nbinom.pmf(x, a, b / (b + 1))
        column = np.r_[scored.sum() / 25, scored * 24 / 25][: cap + 1]
        joint[: len(column), t + 1] = column / column.sum()
        a, b = np.r_[2, a + x * (t < stale_from)][: cap + 1], np.r_[0.5, b + grown][: cap + 1]
    return joint


def checked(function, model=MODEL, hazard=HAZARD, **options):
    return check_against(function, model, hazard, steps=40, **options)


def test_the_plain_convention_is_the_enumeration(pair):
    *_, case = random_cases(pair, 5, 2)
    true = enumerate_segmentations(case, 20).filtered.posterior
    found = Convention().posterior(predictives(case), case.hazard)
    assert_allclose(found[:, :5], true, rtol=0, atol=1e-12)


@pytest.mark.parametrize("pair", ["autoregressive_nig", "regression_nig"])
def test_the_engine_passes(random_model):
    hazard = bocpd.DurationHazard(stats.nbinom(3, 0.1))

    def engine(data, **inputs):
        return bocpd.BOCPD(random_model, hazard).batch_update(data, **inputs)

    report = checked(engine, random_model, hazard)
    assert report
    assert report.convention == Convention()
    assert report.error < 1e-12


@pytest.mark.parametrize(
    ("function", "cap"),
    [
        (textbook, None),
        (lambda data: np.log(textbook(data).T[1:] + 1e-300), None),
        (lambda data: [row[: t + 1].tolist() for t, row in enumerate(textbook(data).T)], None),
        (lambda data: textbook(data, 17)[:18], 17),
    ],
    ids=["columns", "logarithms", "ragged rows", "capped"],
)
def test_the_textbook_passes_in_any_layout(function, cap):
    report = checked(function)
    assert report.passed
    assert report.convention == Convention(adams_mackay=True, cap=cap)
    assert "Adams and MacKay" in str(report)


@pytest.mark.parametrize(("bug", "step"), [({"grown": 1.0001}, 1), ({"stale_from": 30}, 31)])
def test_a_planted_bug_is_found_at_its_first_step(bug, step):
    report = checked(lambda data: textbook(data, **bug))
    assert not report
    assert report.convention == Convention(adams_mackay=True)
    first = report.departure
    assert first.step == step
    assert textbook(first.data, **bug)[first.run_length, step + 1] == first.found
    assert textbook(first.data)[first.run_length, step + 1] == pytest.approx(first.expected)
    assert f"First departure: step {step} of series" in str(report)


def test_a_cap_does_not_hide_a_bug():
    report = checked(lambda data: textbook(data, cap=17, grown=1.0001))
    assert (report.convention, report.departure.step) == (Convention(True, False, 17), 1)


def test_the_hazard_alone_and_nan_do_not_pass():
    report = checked(lambda data: textbook(data, grown=5)[0])
    assert (report.passed, report.convention.adams_mackay) == (False, True)
    assert "Return the whole run-length posterior" in str(report)
    assert checked(lambda data: textbook(data) * np.nan).departure.step == 0


@pytest.mark.parametrize("cap", [None, 23])
@pytest.mark.parametrize("whole", [False, True])
def test_fast_bocpd(cap, whole):
    peer = pytest.importorskip("fast_bocpd")

    def theirs(data):
        f = peer.BOCPD(peer.PoissonGamma(2, 0.5), peer.ConstantHazard(25), cap or 100)
        return [f.update(x)[0].copy() for x in data] if whole else f.batch_update(data)

    report = checked(theirs)
    assert report.passed
    assert report.convention == Convention(first_at_hazard=True, cap=cap)


def test_a_cap_is_found_where_old_runs_weigh_too_little_to_show_it_at_once():
    model, hazard = bocpd.BernoulliBeta(1, 1), bocpd.ConstantHazard(10)

    def capped(data):
        table = predictives(Case("", model, hazard, data))
        return Convention(first_at_hazard=True, cap=200).posterior(table, hazard)[:, 0]

    assert check_against(capped, model, hazard).convention.cap == 200


def test_a_cap_that_cuts_after_each_report():
    model, hazard = bocpd.BernoulliBeta(1, 1), bocpd.ConstantHazard(3)

    def capped(data):
        f = Filter(model.reference(), hazard.log_rates, Cap(35))
        return [f.update(x) for x in data]

    report = check_against(capped, model, hazard, steps=60)
    assert report.convention == Convention(cap=35, cut_after=True)
    assert report.error < 1e-12


def test_a_pair_that_cannot_draw_takes_data():
    def engine(data):
        return bocpd.BOCPD(bocpd.GaussianNIG.known_variance(0, 1, 1), HAZARD).batch_update(data)

    with pytest.raises(TypeError, match="draw_segment"):
        checked(engine, KnownNoise(1))
    assert checked(engine, KnownNoise(1), data=[0.1, None, 4, 5])


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda data: None, TypeError, "returned a NoneType"),
        (lambda data: data[2:] * 0, ValueError, r"shape \(8,\) for 10 steps"),
        (lambda data: 1 / 0, ZeroDivisionError, "on series 0"),
        (MODEL, TypeError, "give one that takes a series"),
    ],
)
def test_mistakes_in_the_function_are_named(function, error, message):
    with pytest.raises(error, match=message):
        checked(function)
