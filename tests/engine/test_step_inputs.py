"""Trials, exposure, covariates, weights and change priors, beside each observation."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from bocpd_kernels import LEVELS
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import stats
from support import KnownNoise, evidence, fed, one_segment

import bocpd
from bocpd.engine.models.poisson_gamma import COUNTS
from bocpd.engine.steps import EXPOSURE, WEIGHTS
from bocpd.models import PAIRS
from bocpd.workbench.validation.cases import (
    REFERENCE,
    Case,
    Filtered,
    generator,
    open_filter,
    random_cases,
)
from bocpd.workbench.validation.enumeration import enumerate_segmentations

HAZARD = bocpd.ConstantHazard(100)
GAUSSIAN, POISSON = bocpd.GaussianNIG(0, 1, 1, 1), bocpd.PoissonGamma(1, 1)
BINOMIAL, REGRESSION = bocpd.BinomialBeta(1, 1), bocpd.RegressionNIG(0, 1, 1, 1, [0, 0])
LINE, DAY = bocpd.LinearTrendNIG(0, 1, 1, 1), np.datetime64("2024-01-01")
LATE = np.arange(400) >= 200

# The model, the keyword, a good value, a bad one, and the message.
BAD = [
    (BINOMIAL, "trials", 5, 1, "cannot take 2 at position {}, with trials=1"),
    (BINOMIAL, "trials", 5, 2.5, "trials cannot take 2.5 at position {}"),
    (BINOMIAL, "trials", 5, -1, "trials cannot take -1 at position {}"),
    (BINOMIAL, "trials", 5, 10**400, "trials cannot take inf at position {}"),
    (BINOMIAL, "trials", 5, "5", "trials: '5' at position {}"),
    (POISSON, "exposure", 1, -0.5, "exposure cannot take -0.5 at position {}"),
    (POISSON, "exposure", 1, 0, "cannot take 2 at position {}, with exposure=0"),
    (POISSON, "exposure", 1, np.inf, "exposure cannot take inf at position {}"),
    (REGRESSION, "covariates", [0, 1], [0, np.inf], "inf at position {}, column 1"),
    (REGRESSION, "covariates", [0, 1], [0, "a"], "covariates: 'a' at position {}, column 1"),
    (GAUSSIAN, "weights", 1, -1, "weights cannot take -1 at position {}"),
    (GAUSSIAN, "change_prior", 0.1, 1.5, "change_prior cannot take 1.5 at position {}"),
    (GAUSSIAN, "times", 7, 6, "times runs backward at position {}, from 7 to 6"),
    (LINE, "times", DAY, DAY - 1, "position {}, from 2024-01-01 to 2023-12-31"),
    (LINE, "times", 7, np.inf, "times cannot take inf at position {}"),
    (LINE, "times", DAY, "01/02/2024", "times has '01/02/2024' at position {}"),
    (LINE, "times", DAY, 7, "times has (7|numbers) at position {}"),
    (replace(LINE, spacing=1e-20), "times", 7, 8, "at position {}: give a larger spacing"),
]


def both(model, backend):
    f = bocpd.BOCPD(model, HAZARD, backend=backend)
    return f, bocpd.OnlineChangeDetector(f)


def held(thing):
    saved = thing.__getstate__()
    return saved["state"], saved["clock"], repr(saved["model"])


@pytest.mark.parametrize(("model", "name", "good", "bad", "message"), BAD, ids=range(len(BAD)))
def test_a_bad_input_is_named_and_changes_nothing(model, name, good, bad, message, backend):
    for f in both(model, backend):
        before = held(fed(f, [2, 2, 2], **{name: [good] * 3}))
        with pytest.raises(ValueError, match=message.format(1)):
            f.batch_update([2, 2], **{name: [good, bad]})
        with pytest.raises(ValueError, match=message.format(3)):
            f.update(2, **{name: bad})
        with pytest.raises(ValueError, match=rf"{name} has .*2.*, but the data has 3"):
            f.batch_update([2, 2, 2], **{name: [good] * 2})
        with pytest.raises(ValueError, match="inf at position 3"):
            f.update(np.inf, **{name: good})
        assert_equal(held(f), before)
        f.update(2, **{name: good})
        assert f.steps == 4


@pytest.mark.parametrize(
    ("model", "inputs", "error", "message"),
    [
        (GAUSSIAN, {"trials": 5}, ValueError, "does not take trials: .* use BinomialBeta"),
        (BINOMIAL, {"trials": 5, "exposure": 2}, ValueError, "does not take exposure"),
        (POISSON, {"covariates": 2}, ValueError, "does not take covariates"),
        (KnownNoise(1), {"weights": 2}, ValueError, "does not take weights"),
        (BINOMIAL, {}, ValueError, "needs trials beside the observation at position 0"),
        (BINOMIAL, {"weights": 2}, ValueError, "needs trials"),
        (BINOMIAL, {"times": [1]}, ValueError, "needs trials"),
        (REGRESSION, {}, ValueError, "needs covariates"),
        (REGRESSION, {"covariates": 1}, ValueError, "a row of 2 values"),
        (POISSON, {"exposures": 2}, TypeError, "unexpected keyword 'exposures'"),
    ],
)
def test_an_input_that_does_not_belong(model, inputs, error, message, backend):
    for f in both(model, backend):
        for call, data in (f.update, 1), (f.batch_update, [1]):
            with pytest.raises(error, match=message):
                call(data, **inputs)
        assert f.steps == 0
    with pytest.raises(error, match=message):
        bocpd.detect([1], model, **inputs)


def test_a_refused_step_leaves_the_clock(backend):
    for f in both(LINE, backend):
        with pytest.raises(ValueError, match="inf at position 1"):
            fed(f, [0], times=[1]).update(np.inf, times=9)
        f.update(0, times=2)
        assert f.__getstate__()["clock"]["unit"] == 1


def test_a_series_in_another_order_than_the_data_is_refused():
    data = pd.Series([1, 2, 3], list("abc"))
    with pytest.raises(ValueError, match=r"trials\.reindex"):
        bocpd.detect(data, BINOMIAL, trials=3 * data.iloc[::-1])


def test_usual_inputs_give_the_bits_of_none(pair, level):
    (case,) = random_cases(pair, 300, 1)
    usual = {name: each.default for name, each in case.model.layout().taken.items()}
    found, true = (
        open_filter(case, level).batch_update(case.data, **more | case.inputs)
        for more in (usual, {})
    )
    assert_array_equal(found, true)


def test_a_step_is_missing_if_its_input_is(backend):
    f, twin = (bocpd.BOCPD(BINOMIAL, HAZARD, backend=backend) for _ in range(2))
    expected = twin.batch_update([1, None, None, None, 3], trials=5)
    found = f.batch_update([1, 2, 2, 2, 3], trials=[5, None, 5, 5, 5], weights=[1, 1, 0, None, 1])
    assert_array_equal(found, expected)
    assert f.update(None) == twin.update(0, trials=np.nan)


def _repeats_count_as_weights(pair):
    model = PAIRS[pair](generator(pair))
    return WEIGHTS in model.inputs and not (model.lags or model.timed or "student" in pair)


@pytest.mark.parametrize("pair", list(filter(_repeats_count_as_weights, PAIRS)))
def test_a_weight_of_two_counts_an_observation_twice(random_model, backend):
    model, case = random_model, one_segment(random_model, 6)
    data, inputs = case.part([0, 1, 1, 2, 3, 3, 3, 4])
    weights = [1, 2, 1, 3, 1, 0]
    found = evidence(case.data, model, backend=backend, weights=weights, **case.inputs)
    assert found == pytest.approx(evidence(data, model, **inputs), rel=1e-12)


def test_a_change_prior_is_the_hazard_of_its_step(backend):
    data = np.random.default_rng(0).normal(size=40)
    f = bocpd.BOCPD(GAUSSIAN, bocpd.DurationHazard(stats.poisson(9)), backend=backend)
    true = bocpd.BOCPD(GAUSSIAN, bocpd.ConstantHazard(5)).batch_update(data)
    assert_allclose(f.batch_update(data, change_prior=0.2), true, rtol=1e-12)
    assert [f.update(x, change_prior=h) for x, h in [(1e9, 0), (0, 1)]] == [0, 1]
    known = np.isin(np.arange(40), [7, 30]) * 1.0
    found = bocpd.detect(data, GAUSSIAN, backend=backend, change_prior=known)
    assert found.changepoints.tolist() == [7, 30]
    assert_allclose(found.probability, known, rtol=0, atol=1e-12)


def _extremes():
    z = np.random.default_rng(0).normal(size=6)
    counts, weights = np.array([3, 0, 50, 7, 0, 1]), [1e-15, 1e9, 1e-6, 1e3, 1e9, 0.5]
    for model, data in (
        (GAUSSIAN, z),
        (bocpd.StudentTNG(0, 1, 1, 1, [2, 9]), z),
        (LINE, z),
        (bocpd.CorrelatedNIG(0, 1, 1, 1, 0.9), z),
        (bocpd.MultivariateNIW([0, 0], 1, 3, 1), np.c_[z, z[::-1]]),
        (POISSON, counts),
        (bocpd.GammaGamma(1, 1, 2), np.exp(z)),
        (bocpd.BernoulliBeta(1, 1), z > 0),
        (bocpd.BinomialBeta(1, 1, 50), counts),
        (bocpd.NegativeBinomialBeta(1, 1, 0.5), counts),
        (bocpd.CategoricalDirichlet([1, 1, 1]), counts % 3),
    ):
        yield f"weights, {type(model).__name__}", model, data, {"weights": weights}
    yield "tiny exposure", POISSON, counts, {"exposure": [1e-30, 1e-300, 1e-9, 1e-40, 0, 1]}
    yield "huge exposure", POISSON, counts, {"exposure": [1e30, 1e30, 1e9, 1, 1e20, 1e15]}
    sizes = np.array([1e3, 1e15, 1e6, 1e12, 1, 1e9])
    rates = np.round(0.3 * sizes + z * sizes**0.5 / 2).clip(0)
    yield "huge counts", POISSON, rates, {"exposure": sizes}
    yield "huge trials", BINOMIAL, rates, {"trials": sizes}
    yield "rare hits", BINOMIAL, counts, {"trials": [1e15, 0, 50, 1e9, 1e15, 1]}
    yield "far covariates", REGRESSION, z, {"covariates": np.c_[1e6 + z[::-1], 1e-6 * z]}
    yield "gaps", LINE, z, {"times": np.cumsum([0, 1, 1e-6, 1e6, 1, 1e3])}
    yield "priors", GAUSSIAN, z, {"change_prior": [0, 1e-300, 1 - 1e-15, 5e-324, 1, 0]}


EXTREMES = {name: rest for name, *rest in _extremes()}


@pytest.mark.parametrize("name", EXTREMES)
def test_extreme_inputs_match_mpmath(name):
    model, data, inputs = EXTREMES[name]
    inputs = {key: np.array(values, dtype=float) for key, values in inputs.items()}
    case = Case(name, model, HAZARD, np.array(data, dtype=float), inputs)
    true = enumerate_segmentations(case, digits=400).filtered
    tolerance = 1e-7 if "weights" in inputs else 1e-9  # a weight of 1e9 multiplies rounding too
    for level in (*LEVELS, REFERENCE):
        errors = Filtered.of(open_filter(case, level), case).errors(true)
        assert all(error <= tolerance for error in errors.values()), (level, errors)


@pytest.mark.parametrize(
    ("kind", "name", "draw"),
    [(bocpd.BinomialBeta, "trials", "binomial"), (bocpd.PoissonGamma, "exposure", "poisson")],
)
def test_a_rate_changes_when_the_rate_does(kind, name, draw):
    rng, size = np.random.default_rng(0), np.where(LATE, 5000, 200)
    rate = np.where(np.arange(400) < 300, 0.05, 0.06)
    hits = rng.binomial(size, rate) if draw == "binomial" else rng.poisson(size * rate)
    model = kind.from_data(hits, **{name: size})
    changes = bocpd.detect(hits, model, **{name: size}).changes
    assert_allclose(changes["index"], [300], rtol=0, atol=1)
    assert_allclose(changes[["before", "after"]], [[0.05, 0.06]], rtol=0.02)
    (alarm,) = bocpd.OnlineChangeDetector(bocpd.BOCPD(model, HAZARD)).batch_update(
        hits, **{name: size}
    )
    assert (alarm.index, alarm.before) == (pytest.approx(300, abs=1), pytest.approx(0.05, rel=0.02))
    assert [row.name for row in bocpd.compare(hits, **{name: size})] == [kind.__name__]


def test_compare_ranks_no_model_that_leaves_an_input_out():
    x = np.random.default_rng(0).normal(size=(2, 50))
    table = bocpd.compare(x[0], [GAUSSIAN, bocpd.RegressionNIG], covariates=x[1])
    assert "does not take covariates" in table["GaussianNIG"].excluded
    assert table["RegressionNIG"].probability == 1
    assert (
        bocpd.compare(x[0], [bocpd.RegressionNIG.from_data], covariates=x[1]).best.model
        == table.best.model
    )
    table = bocpd.compare(x[0], [GAUSSIAN, bocpd.RegressionNIG])
    assert "needs covariates" in table["RegressionNIG"].excluded
    with pytest.raises(ValueError, match="position 1, with trials=2"):
        bocpd.compare([1, 3], trials=2)


def test_forecasts_are_for_the_step_that_is_described():
    never = bocpd.ConstantHazard(1e200)
    f = fed(bocpd.BOCPD(POISSON, never), [9], exposure=4)
    assert f.predict(exposure=30).mean == pytest.approx(60)
    assert f.predict(exposure=0).interval(0.99) == (0, 0)
    f = fed(bocpd.BOCPD(BINOMIAL, never), [2], trials=8)
    forecast = f.predict(trials=1000)
    assert (forecast.mean, forecast.interval(1)) == (pytest.approx(300), (0, 1000))
    assert forecast.cdf(400) == pytest.approx(stats.betabinom.cdf(400, 1000, 3, 7), abs=1e-5)
    assert f.predict(trials=5).logpdf([5, 6]).tolist() == [
        pytest.approx(stats.betabinom.logpmf(5, 5, 3, 7)),
        -np.inf,
    ]
    assert f.predict(trials=0).interval(0.99) == (0, 0)
    assert f.predict(trials=10, change_prior=1).mean == pytest.approx(5)
    with pytest.raises(ValueError, match=r"predict\(trials=...\)"):
        f.predict()
    f = bocpd.BOCPD(bocpd.RegressionNIG(1, 1, 2, 2, [2, -1], 1, [0, 5]), never)
    assert f.predict(covariates=[3, 4]).mean == pytest.approx(1 + 6 + 1)


@dataclass(frozen=True)
class Exposed(bocpd.CustomPair):
    support, inputs = COUNTS, (EXPOSURE,)

    def prior_stats(self):
        return {"a": 1.0, "b": 1.0}

    def update_stats(self, s, x, exposure):
        return {"a": s["a"] + x, "b": s["b"] + exposure}

    def predictive_logpdf(self, s, x, exposure):
        return stats.nbinom.logpmf(x, s["a"], s["b"] / (s["b"] + exposure))


def test_a_custom_pair_takes_the_inputs_that_it_declares():
    rng = np.random.default_rng(0)
    inputs = {"exposure": rng.uniform(1, 9, 60), "change_prior": rng.uniform(0, 0.1, 60)}
    data = rng.poisson(inputs["exposure"] * np.repeat([1, 4], 30))
    assert "normalisation" in bocpd.check_pair(Exposed(), data, **inputs).passed
    for given in inputs, {}:
        own, twin = (bocpd.detect(data, m, HAZARD, **given) for m in (Exposed(), POISSON))
        assert_allclose(own.probability, twin.probability, rtol=0, atol=1e-10)
    own, twin = (both(m, "c")[1].batch_update(data, **inputs) for m in (Exposed(), POISSON))
    assert [a.detected_at for a in own] == [a.detected_at for a in twin] != []
    assert bocpd.detect(data, Exposed(), **inputs).plot()


def test_detect_many_gives_each_series_its_own_inputs():
    rng = np.random.default_rng(0)
    trials = pd.DataFrame(rng.integers(10, 900, (40, 3)), columns=list("abc"))
    hits = pd.DataFrame(rng.binomial(trials, 0.3), columns=trials.columns)
    true = [bocpd.detect(hits[k], BINOMIAL, trials=trials[k]).log_evidence for k in hits]
    for series, given in (
        (hits, trials),
        (hits, trials[["c", "a", "b"]]),
        (hits.to_numpy(), trials.to_numpy()),
        (hits.T.to_numpy().tolist(), trials.T.to_numpy().tolist()),
        (dict(hits), {k: trials[k] for k in "cba"}),
    ):
        found = bocpd.detect_many(series, model=BINOMIAL, trials=given)
        assert [r.log_evidence for r in (found.values() if type(found) is dict else found)] == true
    with pytest.raises(ValueError, match="trials has nothing for series 'b'"):
        bocpd.detect_many(hits, model=BINOMIAL, trials=trials[["a", "c"]])
    with pytest.raises(ValueError, match="trials is for 2 series, but there are 3"):
        bocpd.detect_many(hits, model=BINOMIAL, trials=trials.to_numpy()[:, :2])


def test_detect_many_shares_an_input_that_is_for_one_series():
    rng = np.random.default_rng(0)
    y, x, times = rng.normal(size=(30, 2)), rng.normal(size=(30, 2)), rng.permutation(30)
    true = [bocpd.detect(c, REGRESSION, covariates=x, times=times).log_evidence for c in y.T]
    for given in x, x.tolist(), pd.DataFrame(x), [x, x], np.stack([x, x], axis=1):
        found = bocpd.detect_many(y, model=REGRESSION, covariates=given, times=times.tolist())
        assert [result.log_evidence for result in found] == true
