"""The study runner."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pandas as pd
import pytest
from scipy import stats

import bocpd
from bocpd import GaussianNIG, PoissonGamma, StudentTNG, regimes, study

run = partial(study, [GaussianNIG, StudentTNG, PoissonGamma], ["outliers", "rate_shift"], 6, n=400)


@pytest.fixture(scope="module")
def found():
    return run(workers=1)


def f1(found, model):
    return found.results.query("metric == 'f1' and regime == 'outliers' and model == @model").value


def test_results_are_tidy_and_match_a_direct_run(found):
    assert list(found.results) == ["regime", "model", "seed", "metric", "value"]
    series = regimes.outliers(400, seed=4)
    model, hazard = GaussianNIG.from_data(series.data), bocpd.ConstantHazard(250)
    points = bocpd.detect(series.data, model=model, hazard=hazard).changepoints
    assert (
        f1(found, "GaussianNIG").iloc[4] == bocpd.metrics.accuracy(points, series.changepoints).f1
    )


def test_intervals_match_scipy(found):
    a, b = f1(found, "StudentTNG").to_numpy(), f1(found, "GaussianNIG").to_numpy()
    for frame, test in [
        (found.summary(0.9), stats.ttest_1samp(a, 0)),
        (found.paired("GaussianNIG", 0.9), stats.ttest_rel(a, b)),
    ]:
        row = frame.set_index(["regime", "model", "metric"]).loc["outliers", "StudentTNG", "f1"]
        assert (row.low, row.high) == pytest.approx(test.confidence_interval(0.9), rel=1e-9)
    cell = found.table("f1", baseline="GaussianNIG", level=0.9).rows[0][1]
    assert cell == f"{row['mean']:+.2f} ± {row.high - row['mean']:.2f}"


def test_unsupported_series_are_listed(found):
    assert found.excluded.groupby(["regime", "model"]).size().to_dict() == {
        ("outliers", "PoissonGamma"): 6
    }
    assert found.table("f1").rows[0][-1] == ""


def test_threads_and_processes_change_nothing(found):
    pd.testing.assert_frame_equal(run(workers=3).results, found.results, check_exact=True)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pd.testing.assert_frame_equal(run(executor=pool).results, found.results, check_exact=True)


def test_dask_changes_nothing(found):
    distributed = pytest.importorskip("distributed")
    local = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(processes=False, **local) as client:
        results = run(executor=client.get_executor()).results
    pd.testing.assert_frame_equal(results, found.results, check_exact=True)


def test_a_measure_and_a_regime_of_your_own():
    source = partial(regimes.from_prior, PoissonGamma(2, 1), bocpd.ConstantHazard(9))
    found = study([PoissonGamma], [source], [7], n=50, measure=lambda m, h, r: {"x": r.data.sum()})
    total = source(50, seed=7).data.sum()
    assert found.results.to_numpy().tolist() == [["from_prior", "PoissonGamma", 7, "x", total]]
    assert found.table("x", digits=0).rows == [["from_prior", f"{total:.0f}"]]


def test_an_error_names_its_run():
    with pytest.raises(ZeroDivisionError, match="'GaussianNIG' on 'outliers', with seed 0"):
        run(measure=lambda *_: 1 / 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["mean"], 2), "unknown regime 'mean'"),
        ((["drift"], [1, 1]), "repeated"),
        ((["drift"], []), "0 runs"),
        ((["drift"], 10**9), "1,000,000,000 runs"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        study([GaussianNIG], *arguments)
