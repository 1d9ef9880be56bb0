"""Fair comparisons, and their tables."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal, special, stats
from support import NEVER, KnownNoise, drawn, evidence

import bocpd
from bocpd import AutoregressiveNIG, ConstantHazard, GaussianNIG, PoissonGamma, compare, regimes
from bocpd.workbench import Table

HAZARD = ConstantHazard(100)
NORMAL = GaussianNIG(0, 0.1, 1, 1)
NOISE = np.random.default_rng(0).normal(size=600)
SHIFTS = regimes.mean_shift(1200)


def increments(data, model, hazard=HAZARD):
    """Each step's exact log predictive."""
    f, totals = bocpd.BOCPD(model, hazard, max_hypotheses=None), [0.0]
    for x in data:
        f.update(x)
        totals.append(f.log_evidence)
    return np.diff(totals)


def test_rows_hold_the_evidence_probability_and_accuracy():
    models = {"tails": bocpd.StudentTNG(0, 0.1, 1, 1, nu=30), "normal": NORMAL}
    table = compare(SHIFTS.data, models, HAZARD, SHIFTS.changepoints)
    exact = [increments(SHIFTS.data, row.model).sum() for row in table]
    assert exact[0] > exact[1]
    for row, value, probability in zip(table, exact, special.softmax(exact), strict=True):
        found = bocpd.detect(SHIFTS.data, model=row.model, hazard=HAZARD).changepoints
        assert abs(row.log_evidence - value) <= row.error + 1e-9
        assert row.probability == pytest.approx(probability, abs=1e-3)
        assert row.changepoints == tuple(found)
        assert row.f1 == bocpd.metrics.accuracy(found, SHIFTS.changepoints, include_start=False).f1
        assert not row.remarks
    assert table.best is table[0] is table[table[0].name]
    assert list(table.to_frame()["model"]) == [row.name for row in table]


def test_finding_nothing_scores_nothing_unless_the_start_counts():
    blind = [GaussianNIG(0, 1, 1, 1)], NEVER, [50]
    assert compare(NOISE, *blind).best.f1 == 0
    assert compare(NOISE, *blind, include_start=True).best.f1 == pytest.approx(2 / 3)


def test_a_mistake_in_a_function_is_raised_and_a_refusal_is_listed():
    with pytest.raises(ValueError, match=r"(?s)kappa0 is -1.*comparison of 'typo'"):
        compare(NOISE, {"typo": lambda x: GaussianNIG(0, -1, 1, 1), "fine": NORMAL})
    table = compare(NOISE, {"counts": lambda x: PoissonGamma.from_data(x), "fine": NORMAL})
    assert "position 0" in table["counts"].excluded


def test_a_degenerate_fit_gets_no_probability_and_a_short_one_is_flagged():
    data = np.where(np.random.default_rng(0).random(600) < 0.76, 0, np.exp(NOISE))
    with pytest.warns(UserWarning, match="no maximum"):
        spike = bocpd.fit(data, GaussianNIG.from_data(data))
    short = bocpd.fit(data, NORMAL, free="lambda_", max_evaluations=2)
    table = compare(data, {"spike": spike, "short": short})
    assert (table["spike"].probability, table["spike"].remarks) == (0, ["excluded"])
    assert "unconverged" in table["short"].remarks


def test_the_error_covers_the_exact_value(random_model):
    data, inputs = drawn(random_model, HAZARD, 700).part(...)
    row = compare(data, [random_model], HAZARD, max_hypotheses=16, **inputs).best
    assert row.max_hypotheses == 32
    exact = evidence(data, random_model, HAZARD, max_hypotheses=None, **inputs)
    assert abs(row.log_evidence - exact) < row.error


def test_a_model_outside_its_support_is_reported():
    table = compare([1, 2, 2.5], [PoissonGamma(1, 1), bocpd.BernoulliBeta, NORMAL])
    assert [row.probability for row in table] == [1, 0, 0]
    assert "2.5 at position 2" in table["PoissonGamma"].excluded
    assert "2 at position 1" in table["BernoulliBeta"].excluded
    assert not table.best.jittered
    json.dumps(table.records(), allow_nan=False)
    with pytest.raises(ValueError, match="no model can explain"):
        _ = compare([0.5], [PoissonGamma]).best


def test_a_density_cannot_win_by_peaking_on_whole_numbers():
    data, spike = np.full(200, 3), GaussianNIG(3, 1, 1, 1e-12)
    assert increments(data, spike).sum() > 1000
    table = compare(data, [spike, bocpd.BinomialBeta(1, 1, 3)])
    assert table.best.name == "BinomialBeta"
    assert table["GaussianNIG"].jittered
    assert table["GaussianNIG"].log_evidence < 0


@pytest.mark.parametrize(
    ("model", "known"),
    [
        (GaussianNIG(20, 1e12, 1e12, 25e12), stats.norm(20, 5)),
        (bocpd.GammaGamma(1e12, 4e12), stats.expon(scale=4)),  # its cell at 0 is half as wide
    ],
)
def test_jitter_gives_just_under_the_probability_of_the_rounded_data(model, known):
    data = known.rvs(200, random_state=np.random.default_rng(0)).round()
    rounded = np.log(known.cdf(data + 0.5) - known.cdf(data - 0.5)).sum()
    row = compare(data, {"density": model, "mass": PoissonGamma}, NEVER)["density"]
    assert rounded - 1 < row.log_evidence < rounded + row.error


def test_all_models_score_the_same_steps():
    data = SHIFTS.data[:100].copy()
    data[[30, 60, 61]] = np.nan
    models = [NORMAL, *(AutoregressiveNIG(0, 0.1, 1, 1, order=k) for k in (1, 2))]
    table = compare(data, models, HAZARD)
    kept = np.setdiff1d(range(100), [0, 1, 30, 31, 32, 60, 61, 62, 63])
    assert (table.observed, table.scored) == (97, len(kept))
    for row in table:
        assert row.log_evidence == pytest.approx(increments(data, row.model)[kept].sum(), rel=1e-12)
    assert "same 91 of 97" in table.to_markdown()


def test_close_models_get_more_hypotheses_or_are_unresolved():
    models = {"a": NORMAL, "b": replace(NORMAL, mu0=1e-4), "far": GaussianNIG(50, 1, 1, 1)}
    table = compare(SHIFTS.data, models, HAZARD)
    assert all(row.resolved for row in table)
    assert [row.max_hypotheses for row in table] == [None, None, 512]

    limited = compare(SHIFTS.data, models, HAZARD, hypothesis_limit=512)
    assert [row.resolved for row in limited] == [False, False, True]
    assert "unresolved" in limited.to_latex()


def test_priors_from_the_scored_data_are_marked():
    data, other = SHIFTS.data[:200], SHIFTS.data[200:400]
    fitted = bocpd.fit(data, NORMAL)
    marked = {
        "class": GaussianNIG,
        "function": lambda x: GaussianNIG(x.mean(), 1, 1, 1),
        "equal": bocpd.StudentTNG.from_data(data.tolist(), nu=[2, 5]),
        "lagged": AutoregressiveNIG.from_data(data, order=2),
        "fit": fitted,
        "hazard fit": bocpd.fit(data, NORMAL, free="lambda_"),
        "fit's model": fitted.model,
    }
    clean = {
        "given": NORMAL,
        "held out": GaussianNIG.from_data(other),
        "fit elsewhere": bocpd.fit(other, NORMAL),
    }
    table = compare(data, marked | clean)
    assert {row.name for row in table if row.prior_from_data} == set(marked)
    assert table["fit"].hazard == fitted.hazard
    assert vars(fitted.model).keys() == vars(NORMAL).keys()
    copied = pickle.loads(pickle.dumps({name: marked[name] for name in ("fit", "hazard fit")}))
    table = compare(data, copied, HAZARD)
    assert [name for name in ("fit", "hazard fit") if table[name].prior_from_data] == ["fit"]


@pytest.mark.parametrize(
    ("data", "winner"),
    [
        (regimes.rate_shift(400).data, "PoissonGamma"),
        (regimes.mean_shift(400).data, "GaussianNIG"),
        (signal.lfilter([1], [1, -0.8], NOISE) + 12 * (np.arange(600) // 150 % 2), "CorrelatedNIG"),
        (regimes.binary_shift(400).data, "BernoulliBeta"),
        (regimes.outliers(400).data[:, None], "StudentTNG"),
        (regimes.scale_shift(400).data, "GammaGamma"),
        (regimes.stream("shifting", "real", 400, dim=3).data, "IndependentNIG"),
        (regimes.stream("shifting", "real", 400, dim=3).data.cumsum(axis=1), "MultivariateNIW"),
    ],
)
def test_the_default_models_suit_the_data(data, winner):
    table = compare(data)
    assert table.best.name == winner
    assert not any(row.excluded for row in table)


def test_lags_are_not_tried_where_gaps_would_waste_the_data():
    data = np.where(np.arange(200) % 3, SHIFTS.data[:200], np.nan)
    table = compare(data)
    assert table.scored == table.observed


def test_text_stays_text():
    table = Table(["name", "n"], [["a|b *c* <i>&\n$x_1$ _y_ [z]\\", "1"], ["[50%]~^#{}", "-2"]])
    assert table.to_markdown().splitlines()[1:3] == [
        "| --- | ---: |",
        r"| a\|b \*c\* &lt;i&gt;&amp; \$x_1\$ \_y\_ \[z\]\\ | 1 |",
    ]
    assert table.to_latex().splitlines()[5] == (
        r"{[}50\%{]}\textasciitilde{}\textasciicircum{}\#\{\} & $-$2 \\"
    )
    assert "\x1b" not in str(compare([1.5], {"\x1b[2J": NORMAL}))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (([],), ValueError, "no observed step"),
        (([1, np.inf],), ValueError, "position 1"),
        (([1, 2], []), ValueError, "empty"),
        (([1, 2], NORMAL), TypeError, "give a list"),
        (([1, 2], ["gaussian"]), TypeError, "give a model"),
        (([1, 2], [KnownNoise]), TypeError, "give an instance"),
        (([1, 2], [NORMAL], 100), TypeError, "ConstantHazard"),
        (([1, 2], [NORMAL], HAZARD, [7]), ValueError, r"truth\[0\] is 7"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        compare(*arguments)
