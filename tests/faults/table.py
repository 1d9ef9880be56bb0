"""Small faults that the tests must catch."""

from typing import NamedTuple


class Fault(NamedTuple):
    """`new` in place of `old`, which stands exactly once in the file at `path`."""

    path: str
    old: str
    new: str
    likeliest: str
    """`test_{likeliest}.py`, in whichever folder of `tests/`, runs first."""


C, REFERENCE = "c_kernels/src/", "reference/bocpd_reference/"
DEFAULTS, PARTS = "bocpd/answers/defaults/", "cycles_and_scales"

FAULTS = {
    # Inputs and time
    "record: a missing input informs": Fault(
        C + "record.h", "width - model->dim - BOCPD_INPUTS))", "0))", "step_inputs"
    ),
    "hazard: a change prior leaves the evidence": Fault(
        C + "engine/hazard.h", " - log1p(-f->hazard)) * LOG2_E", ") * LOG2_E", "merge"
    ),
    "price: ruled-out runs are kept": Fault(
        C + "engine/price.h", "(place < 0) | (d > RULED_OUT)", "place < 0", "merge"
    ),
    "clock: every fourth year leaps": Fault(
        C + "clock.c", " - floor_divide(year, 100) + floor_divide(year, 400)", " - 15", "times"
    ),
    "clock: untimed steps count twice": Fault(
        C + "clock.c", "? steps - untimed : 0", "? steps : 0", "times"
    ),
    "vector: the meaning loses the hazard's evidence": Fault(
        "bocpd/engine/backends/vector.py", "(t - 1) * math.log1p", "t * math.log1p", "format"
    ),
    "quick step: a refused step moves the clock": Fault(
        "bocpd/engine/backends/kernel.py", "if clock and outcome >= 0", "if clock", "step_inputs"
    ),
    "regression: covariates go by place": Fault(
        "bocpd/engine/models/regression_nig.py",
        "tuple(found) == self.names",
        "{*found} == {*self.names}",
        "pairs",
    ),
    # Kernels
    "gaussian: a rounded constant": Fault(
        C + "math/elementary.h", "1.6514961294723187", "1.6514961", "merge"
    ),
    "gaussian: stale g after a merge": Fault(
        C + "pairs/gaussian_nig.h", "column(a, NG_ALPHA)[v]", "column(b, NG_ALPHA)[v]", "merge"
    ),
    "student: outliers take the quick power": Fault(
        C + "pairs/student_t_ng.h", "0x1p-20", "0x1p-120", "numerics"
    ),
    "grid: one share for every nu": Fault(
        C + "pairs/student_t_grid.h", "v, given_nu)", "v, share[v])", "merge"
    ),
    "poisson: products overflow": Fault(
        C + "pairs/poisson_gamma.h", "x <= 16 ?", "x <= 26 ?", "numerics"
    ),
    "bernoulli: counts swapped": Fault(
        C + "pairs/bernoulli_beta.h", "seen[v] += 1", "other[v] += 1", "merge"
    ),
    "binomial: products underflow": Fault(
        C + "families/beta.h", "least < 1e-280", "least < 0", "numerics"
    ),
    "gamma: power of a tiny value": Fault(
        C + "pairs/gamma_gamma.h", "(k - 1) * log2", "k * log2", "numerics"
    ),
    "trend: time runs backward": Fault(
        C + "pairs/linear_trend_nig.h", "*time -= elapsed", "*time += elapsed", "merge"
    ),
    "autoregressive: lags reversed": Fault(
        C + "pairs/autoregressive_nig.h", "window[p - k]", "window[k - 1]", "merge"
    ),
    "multivariate: unshrunk distance": Fault(
        C + "pairs/multivariate_niw.h", "shrink * sum", "w * sum", "merge"
    ),
    # Distances and merges
    "beta: distance without the counts": Fault(
        C + "families/beta.h", " + (n1 - n2) * (n1 - n2)", "", "merge"
    ),
    "gamma family: no floor on the scale": Fault(
        C + "families/gamma.h", "LEAST_SCALE * mean", "0 * mean", "merge"
    ),
    "normal-gamma: untilted mean": Fault(
        C + "families/normal_gamma.h", "+= tilted * d", "+= share * d", "merge"
    ),
    "regression: correlated lags": Fault(
        C + "families/scatter.h", "misfit / gb.beta", "0 * misfit", "merge"
    ),
    "scatter: distance of the last target only": Fault(
        C + "families/scatter.h", "j = side - targets", "j = side - 1", "merge"
    ),
    # Vector math
    "math: digits of a coefficient swapped": Fault(
        C + "math/gamma.h", "1. / 1680", "1. / 1860", "math"
    ),
    "math: exp2 never reaches 0": Fault(
        C + "math/elementary.h", "splat(-1023)", "splat(-1022)", "math"
    ),
    "math: maximum without the last lane": Fault(
        C + "math/simd.h", "i = 1; i < LANES;", "i = 1; i < LANES - 1;", "merge"
    ),
    # The step and the hazard
    "step: huge densities saturate": Fault(
        C + "engine/step.h", "f->total < 0x1p100", "f->total < 0x1p1000", "numerics"
    ),
    "step: a full state overflows": Fault(
        C + "engine/step.h", " || f->count == f->most)", ")", "merge"
    ),
    "step: a change moves into a gap": Fault(
        C + "engine/step.h", "1 - 1e-8", "1 + 1e-8", "offline"
    ),
    "step: a spare lane keeps its weight": Fault(
        C + "engine/runs.h", "[last]), splat(DEAD))", "[last]), splat(-30))", "merge"
    ),
    "step: a mantissa strays too far": Fault(
        C + "engine/runs.h", "__builtin_expect(beyond(product, DRIFT), 0)", "false", "numerics"
    ),
    "hazard: a certain change spares the weights": Fault(
        C + "engine/hazard.h", "weight[v] = splat(0);", "", "step_inputs"
    ),
    "hazard: the table grows late": Fault(
        C + "engine/hazard.h", "[0] + 1 <=", "[0] - 1 <=", "hazard"
    ),
    "hazard: the farther row": Fault(
        C + "engine/hazard.h", "fraction > 0.5", "fraction < 0.5", "hazard"
    ),
    "hazard: extrapolates past the table": Fault(
        C + "engine/hazard.h", "splat(0)), last)", "splat(0)), 2 * last)", "hazard"
    ),
    # Pricing, choosing and merging pairs
    "price: the second block of 256": Fault(
        C + "engine/price.h", "younger, cost + first", "younger, cost", "merge"
    ),
    "price: the younger start is not at stake": Fault(
        C + "engine/price.h", "gather(f->foreseen + 1,", "gather(f->foreseen,", "merge"
    ),
    "price: probable runs cost no more": Fault(
        C + "engine/price.h", "heavy_price * heavy * heavy", "0 * heavy_price * heavy", "merge"
    ),
    "price: old runs count as light": Fault(
        C + "engine/price.h", "place < leader", "place < leader - 1e9", "contract"
    ),
    "price: no care under a far prior": Fault(
        C + "engine/price.h", "(1 - trust) * p.care", "0 * p.care", "merge"
    ),
    "price: a new run leads at once": Fault(
        C + "engine/price.h", "newly, d + plausible", "newly, d", "contract"
    ),
    "price: alike runs stay at stake": Fault(
        C + "engine/price.h", "f->odds ? vmin(distance", "false ? vmin(distance", "foresight"
    ),
    "merge: hides a stale half step": Fault(
        C + "families/gamma.h", "vmin(g_a, g_b) > 0", "vmin(g_a, g_b) >= 0", "merge"
    ),
    "merge: pairs overlap at entry 64": Fault(
        C + "engine/merge.h", "cheap &= ~carry; cheap", "; cheap", "merge"
    ),
    "merge: a round too many": Fault(
        C + "engine/merge.h", "2 * merged > f->count", "2 * merged >= f->count", "merge"
    ),
    "merge: falls back on the lighter run": Fault(
        C + "engine/merge.h",
        "CHOOSE(flipped[v], second, first)",
        "CHOOSE(flipped[v], first, second)",
        "merge",
    ),
    "merge: share of the unbroken run": Fault(
        C + "engine/merge.h", "flipped[0][0] ? light_share", "flipped[0][0] ? 1", "merge"
    ),
    # Offline
    "viterbi: the new run is not rescaled": Fault(
        C + "engine/trace.h", "return born * 0x1p100", "return born", "offline"
    ),
    "unmerge: the older run keeps all": Fault(
        C + "posterior/past.h", "= both - younger", "= both", "merge"
    ),
    # Alarms
    "alarm: nothing stays pending": Fault(C + "engine/watch.h", "PENDING / 4", "PENDING", "alarms"),
    "alarm: settling loses the lags": Fault(
        C + "alarm.c", "(w->held + model->lags)", "w->held", "alarms"
    ),
    "alarm: tails of the whole posterior": Fault(
        C + "alarm.c", "INTERVAL_TAIL * probability", "INTERVAL_TAIL", "alarms"
    ),
    # State
    "state: an undone alarm stays": Fault(
        C + "state.c", "f->watch->alarm.detected_at = -1;", "", "alarms"
    ),
    "state: too many pending observations": Fault(
        C + "state.c", "fmin(t, PENDING)", "fmin(t, PENDING + 1)", "saving"
    ),
    "state: starts out of order": Fault(C + "state.c", "(i ? start[i - 1] : 0)", "0", "saving"),
    "state: spare lanes of wide vectors": Fault(C + "state.c", "i % PAD;", "i % 2;", "merge"),
    # The reference
    "reference: a term of Stirling's series": Fault(
        REFERENCE + "densities.py", "- r**7 / 1680", "+ r**7 / 1680", "math"
    ),
    "reference: dropping does not renormalise": Fault(
        REFERENCE + "reduction.py", " - log_sum(left.log_weight)", "", "merge"
    ),
    "reference: dropped runs get smoothed mass": Fault(
        REFERENCE + "reduction.py", "kept.astype(float)", "np.ones(len(kept))", "merge"
    ),
    "reference: the period stops at 8": Fault(
        REFERENCE + "reduction.py", "8), 0, 4)", "8), 0, 3)", "merge"
    ),
    "reference: nothing stays pending": Fault(
        REFERENCE + "alarms.py", "PENDING // 4", "PENDING", "alarms"
    ),
    "reference: passes unmerged in order": Fault(
        REFERENCE + "offline.py",
        "reversed(self.steps[t].transfers)",
        "self.steps[t].transfers",
        "merge",
    ),
    # The defaults
    "cycle: the last phase leads nowhere": Fault(
        C + "learner/cycles.h",
        "(at + 1) & (at + 1 < size)",
        "at - (at + 1 < size)",
        "cycles_and_scales",
    ),
    "cycle: the period is refined the wrong way": Fault(
        C + "learner/turns.h", "{-period * share,", "{period * share,", PARTS
    ),
    "scale: no Jacobian": Fault(C + "learner/scale.h", "halves * M_LN2 / 2", "0", PARTS),
    "scale: the root loses its sign": Fault(DEFAULTS + "scale.py", "y * np.abs(y)", "y * y", PARTS),
    "min_size: a negative level": Fault(
        DEFAULTS + "sizes.py", "np.abs(level) if", "level if", PARTS
    ),
    "timeline: a business week of 7 days": Fault(
        DEFAULTS + "timeline.py", "5 / 7 if", "1 if", PARTS
    ),
    "timeline: a month is its commonest length": Fault(
        DEFAULTS + "timeline.py", "cls(months * YEAR / 12)", "cls(clock.unit)", PARTS
    ),
    # The Python layers
    "checks: True is a number": Fault(
        "bocpd/plumbing/checks.py", "isinstance(value, bool) or ", "", "inputs"
    ),
    "checks: too many values": Fault(
        "bocpd/plumbing/checks.py", "len(checked) != (size", "len(checked) < (size", "models"
    ),
    "hazard table: the tail starts early": Fault(
        "bocpd/engine/hazard.py", "logsf(2 * high)", "logsf(2 * high - 1)", "hazard"
    ),
    "hazard table: the mean length is a step off": Fault(
        "bocpd/engine/hazard.py", "1 + float(reach.sum())", "float(reach.sum())", "hazard"
    ),
    "checkpoints: the last chunk's mass": Fault(
        "bocpd/engine/backends/replay.py",
        "mass[:, : len(self.last)] = self.last",
        "mass[:, : len(self.last) - 1] = self.last[:-1]",
        "merge",
    ),
    "checkpoints: a batch of two is not undone": Fault(
        "bocpd/engine/backends/base.py", "if len(records) > 1", "if len(records) > 2", "custom_pair"
    ),
    "saving: numbers left over": Fault(
        "bocpd/engine/saving/codec.py", "used != len(numbers)", "used > len(numbers)", "saving"
    ),
}
