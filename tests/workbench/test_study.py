"""The study runner."""

import multiprocessing
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import bocpd
from bocpd import GaussianNIG, Method, PoissonGamma, StudentTNG, regimes, study
from bocpd.workbench import Labelled, Study, UnsuitedError

STEP = np.random.default_rng(0).normal(size=100) + 9 * (np.arange(100) >= 40)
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
    expected = bocpd.metrics.accuracy(points, series.changepoints, include_start=False)
    assert f1(found, "GaussianNIG").iloc[4] == expected.f1


def test_intervals_match_scipy(found):
    a, b = f1(found, "StudentTNG").to_numpy(), f1(found, "GaussianNIG").to_numpy()
    for frame, test in [
        (found.summary(0.9), stats.ttest_1samp(a, 0)),
        (found.paired("GaussianNIG", 0.9), stats.ttest_rel(a, b)),
    ]:
        row = frame.set_index(["regime", "model", "metric"]).loc["outliers", "StudentTNG", "f1"]
        assert (row.low, row.high) == pytest.approx(
            np.clip(test.confidence_interval(0.9), -1, 1), rel=1e-9
        )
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


def test_finding_nothing_scores_nothing():
    found = study([Method(lambda x: [], "none")], ["mean_shift"], 3, n=300)
    assert found.table("f1").rows == [["mean_shift", "0.00 ± 0.00"]]


def test_a_mistake_in_a_function_is_raised():
    with pytest.raises(ValueError, match=r"(?s)beta0 is -.*'typo' on 'drift', with seed"):
        study({"typo": lambda x: GaussianNIG(0, 1, 1, x[0])}, ["drift"], 10, n=50)
    with pytest.raises(TypeError, match=r"bocpd\.Method"):
        study([bocpd.detect], ["drift"], 1, n=50)


def test_a_mean_that_lacks_seeds_says_so_and_is_not_best():
    def picky(x):
        if x[0] > 0:
            raise UnsuitedError("it starts high")
        return [40]

    def source(n, seed):
        return regimes.Regime("step", STEP * (-1) ** (seed > 0) - seed * STEP[0], [40])

    found = study([Method(picky), Method(lambda x: [40, 70], "eager")], [source], [1, 0])
    assert found.excluded.to_numpy().tolist() == [["source", "picky", 0, "it starts high"]]
    table = found.table("f1")
    assert (table.rows[0][1], set(table.best)) == ("1.00 (1 of 2)", set())


@pytest.mark.parametrize(
    "function",
    [
        lambda x: [40, len(x)],
        lambda x: np.array([0.0, 40.0]),
        bocpd.detect,
        lambda x: bocpd.OnlineChangeDetector().batch_update(x),
    ],
)
def test_a_method_may_answer_in_any_usual_form(function):
    assert Method(function)(STEP).tolist() == [40]


@pytest.mark.parametrize(
    ("answer", "message"),
    [(None, "NoneType"), ([101], "is 101"), (STEP > 4, "give a number"), (1 * (STEP > 4), "flag")],
)
def test_a_methods_bad_answer_is_named(answer, message):
    with pytest.raises((TypeError, ValueError), match=f"result of odd.*{message}"):
        study([Method(lambda x: answer, "odd")], {"step": (STEP, [40])})


def test_the_truth_may_end_with_the_length_as_in_ruptures():
    assert Labelled("", STEP, [40, 100]).changepoints.tolist() == [40]


def test_a_fixed_series_is_run_once_and_kept_from_harm():
    calls = []

    def spoiler(x):
        calls.append(x.sum())
        x[:] = 0
        return [40]

    series = {
        "pair": (pd.Series(STEP), {"a": [40], "b": [41, 70]}),
        "regime": regimes.Regime("", STEP, [40]),
        "constant": lambda n, seed: regimes.Regime("", STEP, [40]),
        "published": Labelled("", STEP, [70], include_start=True),
    }
    found = study([Method(spoiler), GaussianNIG], series)
    assert calls == [STEP.sum()] * 4
    expected = [
        [name, f1, f1] for name, f1 in zip(series, ["0.86", "1.00", "1.00", "0.50"], strict=True)
    ]
    assert found.table("f1").rows == expected
    assert found.table("f1", baseline="spoiler").rows[0] == ["pair", "+0.00"]


def test_an_entry_may_bring_its_hazard():
    fitted, own = bocpd.fit(STEP, GaussianNIG(0, 1, 1, 1)), (GaussianNIG, bocpd.ConstantHazard(7))
    entries = {"fit": fitted, "own": own, "plain": GaussianNIG}
    found = study(entries, ["drift"], 1, n=9, measure=lambda m, h, r: {"x": h.lambda_})
    assert found.results["value"].tolist() == [fitted.hazard.lambda_, 7, 250]


def made(metric="f1", **values):
    rows = [("r", m, seed, metric, v) for m, vs in values.items() for seed, v in enumerate(vs)]
    columns = ["regime", "model", "seed"]
    return Study(
        pd.DataFrame(rows, columns=[*columns, "metric", "value"]), pd.DataFrame(columns=columns)
    )


def test_intervals_stay_within_bounds_even_when_rounded():
    found = made(a=[1, 1, 1, 0.8], b=[0.5, 0.5, 0.52, 0.52], c=[1, 1, 0.994, 0.99])
    assert found.summary()["high"].max() == 1
    table = found.table("f1")
    assert table.rows[0][1:] == ["0.95 (+0.05, -0.16)", "0.51 ± 0.02", "1.00 (+0.00, -0.01)"]
    assert table.to_latex().splitlines()[4] == (
        r"r & 0.95$^{+0.05}_{-0.16}$ & 0.51 $\pm$ 0.02 & "
        r"\textbf{\boldmath 1.00$^{+0.00}_{-0.01}$} \\"
    )
    own = made("delay", a=[0, 0, 3], b=[9, 9, 9])
    assert not own.table("delay").best
    table = own.table("delay", digits=0, best="low", bounds=(0, np.inf))
    assert (table.rows[0][1], set(table.best)) == ("1 (+4, -1)", {(0, 1)})


def test_latex_has_booktabs_a_caption_and_mathematics_on_request():
    table = made(**{r"t_1, $\nu_1$": [0.5], "b": [0.4]}).table("f1", baseline="b")
    assert r"t\_1, \$\textbackslash{}nu\_1\$ \\" in table.to_latex()
    lines = table.to_latex(math=True, caption="5% off.", label="tab:a").splitlines()
    assert lines[2].startswith(r"\caption{5\% off. Each entry is the F1 less that of b")
    assert lines[3:8] == [
        r"\label{tab:a}",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"regime & t\_1, $\nu_1$ \\",
        r"\midrule",
    ]
    with pytest.raises(ValueError, match="label is"):
        table.to_latex(caption="x", label="a}b")
    assert r"\caption{Accuracy. Each entry" in table.to_latex(caption="Accuracy")


def test_the_plot_draws_each_mean_and_interval(found):
    ax = Figure().subplots()
    assert found.plot("cover", ax=ax) is ax.figure
    cells = found.summary().query("metric == 'cover' and model == 'StudentTNG'")
    assert ax.lines[2].get_xdata().tolist() == cells["mean"].tolist()
    ends = np.array(ax.collections[1].get_segments())[:, :, 0]
    assert ends.tolist() == cells[["low", "high"]].to_numpy().tolist()


def test_a_saved_study_comes_back_whole(tmp_path):
    def measure(model, hazard, series):
        return {"x": series.data[0], "never": np.inf, "none": np.nan}

    found = study(
        [GaussianNIG, PoissonGamma], {"a": "drift", "b": (STEP, [])}, [3, 5], measure=measure
    )
    found.save(tmp_path / "s.json")
    back = Study.load(tmp_path / "s.json")
    pd.testing.assert_frame_equal(back.results, found.results, check_exact=True)
    pd.testing.assert_frame_equal(back.excluded, found.excluded)
    assert back.provenance == found.provenance
    assert (back.provenance["seeds"], back.provenance["versions"]["numpy"]) == (
        [3, 5],
        np.__version__,
    )


def test_the_first_format_opens_and_others_are_named(tmp_path):
    file = tmp_path / "s.json"
    text = """{"format": "bocpd study", "version": 1, "provenance": {"n": 9}, "excluded": [],
        "results": [{"regime": "r", "model": "m", "seed": null, "metric": "x", "value": "-inf"}]}"""
    file.write_text(text)
    assert Study.load(file).table("x").rows == [["r", "-inf"]]
    for bad, message in (
        (text[:-9], "not a whole study"),
        (text.replace("bocpd study", "other"), "not a whole study"),
        (text.replace(": 1", ": 2"), "upgrade"),
    ):
        file.write_text(bad)
        with pytest.raises(ValueError, match=message):
            Study.load(file)


@pytest.mark.skipif(not shutil.which("git"), reason="needs Git")
def test_the_commit_is_that_of_the_working_folder(tmp_path, monkeypatch):
    def git(words):
        who = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
        return subprocess.check_output([*who, *words.split()], text=True).strip()

    def commit():
        return study([GaussianNIG], ["drift"], 1, n=9).provenance["commit"]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert commit() is None
    (tmp_path / "a").write_text("1")
    for words in "init -q", "add a", "commit -qm a":
        git(words)
    assert commit() == git("rev-parse HEAD")
    (tmp_path / "a").write_text("22")
    assert commit() == git("rev-parse HEAD") + "-dirty"


def test_an_error_names_its_run():
    with pytest.raises(ZeroDivisionError, match="'GaussianNIG' on 'outliers', with seed 0"):
        run(measure=lambda *_: 1 / 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["mean"], 2), "unknown regime 'mean'"),
        ((["drift"], [1, 1]), "repeated"),
        (({"x": (STEP, [101])}, 1), r"series 'x': truth\[0\] is 101"),
        ((["drift"], []), "0 runs"),
        ((["drift"], 10**9), "1,000,000,000 runs"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        study([GaussianNIG], *arguments)
