"""A user's own pair: it runs everywhere, and `check_pair` finds its mistakes."""

import pickle
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.special import gammaln
from support import detected, drawn, fed, feed

import bocpd
from bocpd import check_pair, regimes
from bocpd.engine.models.poisson_gamma import COUNTS
from bocpd.engine.observations import REAL
from bocpd.workbench.validation.cases import random_cases

HAZARD = bocpd.ConstantHazard(50)
DATA = regimes.rate_shift(150, segment_length=50, ratio=3).data


@dataclass(frozen=True)
class Counts(bocpd.CustomPair):
    """`PoissonGamma`, from the textbook."""

    alpha0: float = 2.0
    beta0: float = 0.5
    support = COUNTS

    def prior_stats(self):
        return {"a": self.alpha0, "b": self.beta0}

    def update_stats(self, stats, x):
        return {"a": stats["a"] + x, "b": stats["b"] + 1}

    def predictive_logpdf(self, stats, x):
        a, b = stats["a"], stats["b"]
        return gammaln(a + x) - gammaln(a) - gammaln(x + 1) - a * np.log1p(1 / b) - x * np.log1p(b)


def test_it_agrees_with_its_built_in_twin_everywhere():
    own, twin = models = Counts(), bocpd.PoissonGamma(2, 0.5)
    online = [bocpd.BOCPD(m, HAZARD).batch_update(DATA) for m in models]
    np.testing.assert_allclose(*online, rtol=0, atol=1e-10)
    offline = [bocpd.detect(DATA, model=m, hazard=HAZARD).changepoints.tolist() for m in models]
    assert offline[0] == offline[1] != []
    table = bocpd.compare(DATA, [own, twin], HAZARD)
    assert table["Counts"].probability == pytest.approx(0.5, abs=1e-9)
    fits = [bocpd.fit(DATA[:60], m, HAZARD, free=["beta0"]).model.beta0 for m in models]
    assert fits[0] == pytest.approx(fits[1], rel=0.1)
    assert fits[0] != own.beta0


def test_a_sound_pair_passes():
    report = check_pair(Counts(), DATA)
    assert {"normalisation", "exchangeability"} <= set(report.passed)
    assert list(report.skipped) == ["kernel"]


def test_the_built_in_pairs_pass(pair, random_model):
    data, inputs = drawn(random_model, bocpd.ConstantHazard(10), 100).part(...)
    report = check_pair(random_model, data, conjugate="student" not in pair, **inputs)
    assert "kernel" in report.passed


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (bocpd.GaussianNIG, 1e-20 * (1e4 + DATA)),
        (bocpd.GaussianNIG, 1e20 * DATA),
        (bocpd.PoissonGamma, 10**6 + 100 * DATA),
    ],
)
def test_normalisation_works_at_any_scale(kind, data):
    assert "normalisation" in check_pair(kind.from_data(data), data).passed


def in_place(self, stats, x):
    stats["a"] += x
    stats["b"] += 1
    return stats


UPDATE, SCORE = Counts.update_stats, Counts.predictive_logpdf
MISTAKES = [
    ("shapes", "update_stats", lambda self, s, x: {"a": s["a"] + x}),
    ("shapes", "predictive_logpdf", lambda self, s, x: SCORE(self, s, x).sum()),
    ("shapes", "predictive_logpdf", lambda self, s, x: np.log(-s["a"])),
    ("purity", "update_stats", in_place),
    ("independence", "update_stats", lambda self, s, x: UPDATE(self, s, x * len(s["a"]))),
    ("normalisation", "predictive_logpdf", lambda self, s, x: SCORE(self, s, x) + 0.001),
    ("normalisation", "support", REAL),
    ("exchangeability", "update_stats", lambda self, s, x: {"a": s["a"] + x, "b": s["b"] + 2}),
    ("merging", "merge", lambda self, a, b, share: b),
]


@pytest.mark.parametrize(("check", "member", "wrong"), MISTAKES)
def test_planted_mistakes_are_named(check, member, wrong):
    with pytest.raises(ValueError, match=f"- {check}: "):
        check_pair(type("Wrong", (Counts,), {member: wrong})(), DATA)


def test_a_kernel_that_disagrees_is_caught():
    class Wrong(bocpd.GaussianNIG):
        def kernel(self):
            return bocpd.GaussianNIG.kernel(replace(self, beta0=1.001 * self.beta0))

    with pytest.raises(ValueError, match="- kernel: "):
        check_pair(Wrong(0, 1, 1, 1), DATA)


def test_student_t_is_not_exactly_conjugate():
    with pytest.raises(ValueError, match="- exchangeability: "):
        check_pair(bocpd.StudentTNG(0, 1, 1, 1), DATA)


def test_data_that_can_show_nothing_is_refused():
    with pytest.raises(ValueError, match="not all equal"):
        check_pair(Counts(), [2] * 20)


def test_a_batch_that_the_pair_cannot_score_is_undone(backend):
    class Picky(Counts):
        def predictive_logpdf(self, stats, x):
            return SCORE(self, stats, x) * (np.nan if x == 7 else 1)

    f = bocpd.BOCPD(Picky(), HAZARD, backend=backend)
    with pytest.raises(ValueError, match="at step 1 is nan"):
        f.batch_update([3, 7])
    assert f.steps == 0


class InNumpy(bocpd.Model):
    """A built-in model without its kernel, and so with any shape of statistics and inputs."""

    def __init__(self, model):
        self.model, self.lags, self.partial = model, model.lags, model.partial
        self.timed, self.spacing = model.timed, None

    support = property(lambda self: self.model.support)
    widest_support = property(lambda self: self.model.widest_support)
    observation_shape = property(lambda self: self.model.observation_shape)
    inputs = property(lambda self: self.model.inputs)

    def reference(self):
        return self.model.reference()


def test_the_engine_hosts_any_pair_as_the_reference_runs_it(pair):
    (case,) = random_cases(pair, 30, 1, inputs=True)
    case = replace(case, model=InNumpy(case.model))
    c, twin = (detected(case, max_hypotheses=16, backend=b) for b in ("c", "reference"))
    np.testing.assert_allclose(c.probability, twin.probability, rtol=0, atol=1e-9)
    assert c.log_evidence == pytest.approx(twin.log_evidence, rel=1e-9)
    f = bocpd.BOCPD(case.model, case.hazard, max_hypotheses=16)
    feed(f, case, slice(20))
    saved = f.__getstate__()
    saved["state"] = {k: v for k, v in saved["state"].items() if not k.startswith("cache")}
    (copy := pickle.loads(pickle.dumps(f))).__setstate__(saved)
    found, true = (feed(each, case, slice(20, None)) for each in (copy, f))
    np.testing.assert_allclose(found, true, rtol=0, atol=1e-9)


def test_alarms_and_scores_are_the_built_in_twins():
    own, twin = (bocpd.BOCPD(m, HAZARD) for m in (Counts(), bocpd.PoissonGamma(2, 0.5)))
    alarms = [
        [a.index for a in bocpd.OnlineChangeDetector(f).batch_update(DATA)] for f in (own, twin)
    ]
    assert alarms[0] == alarms[1] != []
    found, true = (f.batch_predict(DATA) for f in (own, twin))
    np.testing.assert_allclose(found["log_predictive"], true["log_predictive"], rtol=1e-10)
    assert found["mean"].isna().all()
    with pytest.raises(NotImplementedError, match="needs a predictive"):
        own.batch_predict(DATA, [0.5])
    assert own.steps == len(DATA)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError, ValueError])
def test_a_step_that_fails_in_the_pair_leaves_no_mark(error, backend):
    class Fragile(Counts):
        def predictive_logpdf(self, stats, x):
            if x == 99 and error is not ValueError:
                raise error
            return SCORE(self, stats, x) - (np.inf if x == 99 else 0)

    f, twin = (
        fed(bocpd.BOCPD(m, HAZARD, backend=backend), DATA[:9]) for m in (Fragile(), Counts())
    )
    for call, data in (f.update, 99), (f.batch_update, [1, 99, 2]):
        with pytest.raises(error):
            call(data)
    assert (f.update(3), f.log_evidence) == (twin.update(3), twin.log_evidence)


def test_a_support_with_open_ends_explains_itself():
    class Own(Counts):
        support = bocpd.Support("count", 0, np.inf, integral=True)

    f = bocpd.BOCPD(Own(), HAZARD)
    with pytest.raises(ValueError, match=r"2\.5 at position 1: give whole numbers from 0 to 1e"):
        f.batch_update([1, 2.5])
    with pytest.raises(ValueError, match="cannot take inf"):
        f.update(np.inf)
    with pytest.raises(ValueError, match="lower is 1 and upper 0"):
        bocpd.Support("share", 1, 0)
