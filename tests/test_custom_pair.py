"""A user's own pair: it runs everywhere, and `check_pair` finds its mistakes."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.special import gammaln
from support import drawn

import bocpd
from bocpd import check_pair, regimes
from bocpd.models.poisson_gamma import COUNTS
from bocpd.observations import REAL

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


def test_a_batch_that_the_pair_cannot_score_is_undone():
    class Picky(Counts):
        def predictive_logpdf(self, stats, x):
            return SCORE(self, stats, x) * (np.nan if x == 7 else 1)

    f = bocpd.BOCPD(Picky(), HAZARD)
    with pytest.raises(ValueError, match="at step 1 is nan"):
        f.batch_update([3, 7])
    assert f.steps == 0
