"""What is particular to one pair: labels, coefficients, known parameters, gaps and memory."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, special, stats
from support import evidence, fed

import bocpd
from bocpd import BOCPD, CategoricalDirichlet, GaussianNIG, RegressionNIG

HAZARD = bocpd.ConstantHazard(200)
LATE = np.arange(400) >= 200
NAMES = np.array(["ok", "slow", "down"], dtype=object)
_U = np.random.default_rng(0).random(400)
CODES = np.r_[
    0, 1, 2, np.where(LATE, np.digitize(_U, [0.2, 0.3]), np.digitize(_U, [0.7, 0.95]))[3:]
]
WORDS = np.where(np.arange(400) == 9, None, NAMES[CODES])
GAPPED = np.where(np.arange(400) == 9, np.nan, CODES)
CONTAINERS = {
    "list": list,
    "objects": np.array,
    "Series": pd.Series,
    "strings": lambda v: pd.Series(v, dtype="string"),
    "categorical": lambda v: pd.Categorical(v, NAMES),
    "categorical Series": lambda v: pd.Series(pd.Categorical(v, NAMES)),
}


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("kind", CONTAINERS)
def test_labels_give_the_bits_of_their_codes(kind, order):
    model, data = CategoricalDirichlet([0.5] * 3, order), CONTAINERS[kind](WORDS)
    expected = BOCPD(model, HAZARD).batch_update(GAPPED)
    whole, single = BOCPD(model, HAZARD), BOCPD(model, HAZARD)
    assert_array_equal(whole.batch_update(data), expected)
    assert_array_equal([single.update(x) for x in data], expected)
    assert whole.model.labels == single.model.labels == tuple(NAMES)
    assert single.predict().logpdf("down") == single.predict().logpdf(2) < 0
    found = bocpd.detect(data, model, HAZARD)
    assert_array_equal(found.probability, bocpd.detect(GAPPED, model, HAZARD).probability)
    assert_allclose(found.changepoints, [200], rtol=0, atol=4)
    assert found.changes["quantity"][0].endswith("down")
    backward = bocpd.detect(data[::-1], found.model, HAZARD, times=np.arange(400)[::-1])
    assert_array_equal(backward.probability, found.probability)


@pytest.mark.parametrize("kind", CONTAINERS)
def test_labels_in_compare_and_fit(kind):
    data = CONTAINERS[kind](WORDS)
    model = CategoricalDirichlet.from_data(data)
    assert sorted(model.labels) == sorted(NAMES)
    (row,) = bocpd.compare(data, hazard=HAZARD)
    assert (row.model, row.prior_from_data) == (model, True)
    assert row.log_evidence == pytest.approx(evidence(data, model, HAZARD), abs=0.01)
    assert bocpd.compare(data, [GaussianNIG, model])["GaussianNIG"].excluded
    best = bocpd.fit(data, CategoricalDirichlet([1] * 3), max_evaluations=30)
    assert best.log_evidence == evidence(data, best.model, best.hazard) > best.start_log_evidence
    assert best.model.labels == tuple(NAMES)


def test_a_detector_keeps_its_labels_through_a_file(backend, tmp_path):
    f = BOCPD(CategoricalDirichlet([0.5] * 3), HAZARD, max_hypotheses=32, backend=backend)
    detector = fed(bocpd.OnlineChangeDetector(f), WORDS[:2].astype(str))
    detector.save(tmp_path / "d")
    twins = bocpd.load(tmp_path / "d"), pickle.loads(pickle.dumps(detector)), copy.copy(detector)
    (alarm,) = expected = detector.batch_update(WORDS[2:260])
    assert alarm.estimates_before["p_ok"] == pytest.approx(np.mean(CODES[:200] == 0), abs=0.01)
    for twin in twins:
        assert twin.model.labels == ("ok", "slow")
        assert [a for x in WORDS[2:260] if (a := twin.update(x, weights=1))] == expected


def test_a_label_that_has_no_place_is_refused(backend):
    f = fed(BOCPD(CategoricalDirichlet([1, 1]), HAZARD, backend=backend), ["a"])
    with pytest.raises(ValueError, match=r"'c' at position 2: its categories are 'a', 'b'"):
        f.batch_update(["a", "b", "c"])
    assert (f.steps, f.model.labels) == (1, ("a",))
    f.update("c")
    with pytest.raises(ValueError, match="'b' at position 2"):
        f.update("b")
    with pytest.raises(ValueError, match="one label a step"):
        f.batch_update(["a", ["c"]])
    with pytest.raises(ValueError, match="give labels="):
        BOCPD(CategoricalDirichlet([1, 5]), HAZARD).update("a")


def test_categoricals_go_by_their_labels_and_not_their_codes():
    model = CategoricalDirichlet([1, 5], labels=["b", "a"])
    assert model.posterior(pd.Categorical(["a", "a", "b"])).alpha0 == (2, 7)
    assert CategoricalDirichlet.from_data(pd.Categorical([404, 200])).labels == ("200", "404")
    chain = CategoricalDirichlet([1, 1], 1).posterior(list("aabab"))
    assert chain.alpha0 == ((2, 3), (2, 1))


def regression(centre, unit=1.0, **change):
    """Two covariates, the first of which lies `centre` sds from 0."""
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(400, 2)) + np.array([centre, 0]), columns=["load", "heat"])
    c = {"intercept": 1, "coef_load": 2, "coef_heat": -1, "sd": 0.5}
    c = {name: np.where(LATE, change.get(name, v), v) for name, v in c.items()}
    y = c["intercept"] + c["coef_load"] * x["load"] + c["coef_heat"] * x["heat"]
    return y + c["sd"] * rng.normal(size=400), x * unit


@pytest.mark.parametrize("centre", [0, 3, 50])
@pytest.mark.parametrize(
    ("name", "before", "after"),
    [("coef_load", 2, 3), ("coef_heat", -1, 0.5), ("intercept", 1, 4), ("sd", 0.5, 1.5)],
)
def test_the_coefficient_that_changed_is_named(name, before, after, centre):
    y, x = regression(centre, **{name: after})
    changes = bocpd.detect(y, RegressionNIG.from_data(y, covariates=x), covariates=x).changes
    assert_allclose(changes["index"], [200], rtol=0, atol=5)
    assert changes["quantity"].tolist() == [name]
    doubt = 0.2 + 0.1 * centre * (name == "intercept")  # it lies far outside the data
    assert_allclose(changes[["before", "after"]], [[before, after]], rtol=0, atol=doubt)


def test_a_covariate_that_spreads_out_is_no_change():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400) * (1 + LATE) + 3 * LATE
    y = 2 * x + rng.normal(size=400)
    found = bocpd.detect(y, RegressionNIG.from_data(y, covariates=x), covariates=x)
    assert found.any_change < 0.05
    assert found.segments["coef_0"][0] == pytest.approx(2, abs=0.06)


def test_a_regression_does_not_depend_on_its_covariates_units():
    found = [
        bocpd.detect(y, RegressionNIG.from_data(y, covariates=x), covariates=x).probability
        for y, x in (regression(3, unit, coef_heat=0) for unit in (1, 1e-30, 1e30))
    ]
    assert_allclose(found[1:], found[:1] * 2, rtol=0, atol=1e-9)


def test_covariates_go_by_name_once_they_have_names():
    y, x = regression(0)
    f, twin = (BOCPD(RegressionNIG(0, 1, 1, 1, [0, 0]), HAZARD) for _ in range(2))
    expected = twin.batch_update(y[:3], covariates=x.to_numpy()[:3])
    f.batch_update(y[:1], covariates=x[:1])
    assert f.batch_update(y[1:2], covariates=x[["heat", "load"]][1:2]) == expected[1]
    assert f.update(y[2], covariates=x.iloc[2, ::-1]) == expected[2]
    assert f.update(y[3], covariates=x.iloc[3]) == twin.update(y[3], covariates=list(x.iloc[3]))
    with pytest.raises(ValueError, match=r"\['load', 'cold'\]: give \['load', 'heat'\]"):
        f.batch_update(y, covariates=x.rename(columns={"heat": "cold"}))
    with pytest.raises(ValueError, match=r"\['heat'\]: give \['load'\]"):
        bocpd.detect(y, RegressionNIG(0, 1, 1, 1, names=["load"]), covariates=x[["heat"]])


_X = np.random.default_rng(0).normal(size=60)


@pytest.mark.parametrize(
    "covariates",
    [
        np.ones(60),
        np.zeros(60),
        np.c_[_X, _X],
        np.c_[np.ones(60), _X],
        np.outer(_X, _X),
        LATE[170:230],
    ],
    ids=["ones", "zeros", "twins", "intercept", "as many as steps", "dummy"],
)
@pytest.mark.parametrize("y", [_X[::-1], 2 * _X, np.full(60, 7.0)], ids=["noise", "exact", "flat"])
def test_degenerate_covariates_make_no_change(y, covariates):
    found = bocpd.detect(
        y, RegressionNIG.from_data(y, covariates=covariates), covariates=covariates
    )
    assert found.changepoints.tolist() == []
    assert np.isfinite(found.segments.to_numpy()).all()


@pytest.mark.parametrize(
    ("kind", "data", "inputs"),
    [
        (bocpd.BinomialBeta, [0, 0], {"trials": 0}),
        (bocpd.BinomialBeta, [5, 9], {"trials": [5, 9]}),
        (bocpd.PoissonGamma, [0, 0], {"exposure": 0}),
        (bocpd.PoissonGamma, [0, 1e15], {"exposure": 1e-29}),
        (bocpd.NegativeBinomialBeta, [0, 1e15, 0], {}),
        (bocpd.LinearTrendNIG, [1, 2, 4], {"times": [3, 3, 3]}),
        (bocpd.LinearTrendNIG, [1, 2, 4], {"times": [None] * 3}),
        (bocpd.CorrelatedNIG, np.arange(50), {}),
        (bocpd.CorrelatedNIG, [1, 2, 4, 3], {"times": [0, 0, 1, 9]}),
        (bocpd.IndependentNIG, [[1, None], [None, 2]], {}),
        (CategoricalDirichlet, ["a", "a"], {}),
    ],
)
def test_from_data_copes_with_degenerate_inputs(kind, data, inputs):
    assert np.isfinite(evidence(data, kind.from_data(data, **inputs), HAZARD, **inputs))


def _changes(data, log_marginals):
    """The exact filter's change probabilities, from every run's closed form."""
    starts, out, h = np.zeros(0), [], 1 / HAZARD.lambda_
    opened = 0.0
    for t in range(1, len(data) + 1):
        starts, n = np.append(starts, opened), np.arange(t, 0, -1)
        sums = (np.cumsum(v[:t][::-1])[::-1] for v in (data, data**2))
        joint = starts + (n - 1) * np.log1p(-h) + log_marginals(n, *sums)
        opened = special.logsumexp(joint) + np.log(h)
        out.append(special.softmax(joint)[-1] * (t > 1))
    return out, opened - np.log(h)


def _known_variance(n, total, squares):
    """x ~ Normal(m, 4), m ~ Normal(0, 9)."""
    fit = squares / 4 - 9 * total**2 / (4 * (4 + 9 * n))
    return -(n * np.log(2 * np.pi * 4) + np.log1p(9 * n / 4) + fit) / 2


def _known_mean(n, total, squares):
    """x ~ Normal(1, s^2), s^2 ~ InverseGamma(2, 3)."""
    alpha, beta = 2 + n / 2, 3 + (squares - 2 * total + n) / 2
    normalisers = special.gammaln(alpha) - alpha * np.log(beta) + 2 * np.log(3)
    return normalisers - n / 2 * np.log(2 * np.pi)


@pytest.mark.parametrize(("budget", "atol", "drift"), [(None, 1e-10, 1e-12), (256, 5e-3, 2e-4)])
@pytest.mark.parametrize(
    ("model", "closed_form"),
    [
        (GaussianNIG.known_variance(0, 9, 4), _known_variance),
        (GaussianNIG.known_mean(1, 2, 3), _known_mean),
    ],
    ids=["variance", "mean"],
)
def test_known_parameters_match_their_closed_forms(
    model, closed_form, budget, atol, drift, backend
):
    data = bocpd.regimes.from_prior(model, bocpd.ConstantHazard(150), 700).data
    f, (true, total) = (
        BOCPD(model, HAZARD, max_hypotheses=budget, backend=backend),
        _changes(data, closed_form),
    )
    assert_allclose(f.batch_update(data), true, rtol=0, atol=atol)
    assert f.log_evidence == pytest.approx(total, abs=700 * drift)


def test_known_parameters_stay_known_through_merges():
    data = np.random.default_rng(0).normal(size=3000) * 2 + np.repeat([0, 1, -2], 1000)
    stats_of = {
        name: fed(BOCPD(model, HAZARD), data)._backend.belief().stats
        for name, model in {
            "variance": GaussianNIG.known_variance(0, 9, 4),
            "mean": GaussianNIG.known_mean(1, 2, 3),
        }.items()
    }
    assert_allclose(stats_of["variance"]["beta"] / stats_of["variance"]["alpha"], 4, rtol=1e-9)
    assert_allclose(stats_of["mean"]["mu"], 1, rtol=1e-9)
    forecast = BOCPD(GaussianNIG.known_variance(0, 9, 4), HAZARD).predict()
    assert forecast.quantile(0.9) == pytest.approx(stats.norm.ppf(0.9) * 13**0.5)


def test_one_columns_gap_hides_no_step_in_another():
    data = np.random.default_rng(0).normal(size=(400, 2))
    data[150:, 0], data[:, 1] = np.nan, data[:, 1] + 10 * LATE
    changes = bocpd.detect(data, bocpd.IndependentNIG.from_data(data)).changes
    assert changes[["index", "column", "quantity"]].to_numpy().tolist() == [[200, 1, "mean"]]


def test_shared_memory_finds_a_shift_and_not_the_swings():
    noise = signal.lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=2000))
    data = noise + 9 * (np.arange(2000) >= 1000)
    model = bocpd.CorrelatedNIG.from_data(data)
    assert model.phi == pytest.approx(0.9, abs=0.06)
    assert bocpd.detect(data, model).changepoints.tolist() == [1000]
    assert len(bocpd.detect(data, GaussianNIG.from_data(data)).changepoints) > 20


def test_overdispersed_counts_change_only_with_their_mean():
    mean = np.repeat([40, 90], 1000)
    counts = np.random.default_rng(0).negative_binomial(3, 3 / (3 + mean))
    model = bocpd.NegativeBinomialBeta.from_data(counts)
    assert model.r == pytest.approx(3, rel=0.15)
    changes = bocpd.detect(counts, model).changes
    assert_allclose(changes[["index", "before", "after"]], [[1000, 40, 90]], rtol=0.05)
