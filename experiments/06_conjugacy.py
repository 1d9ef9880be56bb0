# %% [markdown]
# # Conjugacy
#
# Does the closed-form update equal Bayes' rule on a grid, and does it matter how the data arrives?
#
# ## Method
#
# The grid multiplies SciPy's prior and likelihood at the midpoints of equal cells, and shares no
# code with the models. It is compared with the C kernels on the log evidence of one segment of 50
# observations. Points are medians over seeds, and bars span the seeds. The last case is meant to
# be hard: under Jeffreys' prior and with no success, the posterior is infinite at 0.

# %%
from dataclasses import fields

import matplotlib.pyplot as plt
import numpy as np
from report import COLOURS, claim, figure, listing, say, show, size, style
from scipy import special, stats

import bocpd
from bocpd.models import PAIRS
from bocpd.workbench import Table
from bocpd.workbench.validation.cases import own_inputs

SEEDS, CELLS = size(10, 2), [4, 8, 16, 32, 64, 128, 256]
say(f"There are {SEEDS} seeds. Errors below 1e-16 are drawn at 1e-16.")


def midpoints(low, high, cells):
    return low + (high - low) * (np.arange(cells) + 0.5) / cells


def one_unknown(prior, likelihood, top):
    def log_joint(x, cells):
        theta = midpoints(0, top, cells)
        return prior.logpdf(theta) + likelihood(x[:, None], theta).sum(0) + np.log(top / cells)

    return log_joint


def mean_and_variance(x, cells):
    mean, variance = midpoints(-3, 3, cells)[:, None], midpoints(0, 8, cells)
    prior = stats.invgamma.logpdf(variance, 2, scale=2) + stats.norm.logpdf(mean, 0, variance**0.5)
    likelihood = sum(stats.norm.logpdf(value, mean, variance**0.5) for value in x)
    return prior + likelihood + np.log(6 * 8 / cells**2)


rate, share = stats.gamma(2), stats.beta(2, 2)
CASES = {  # the model, its data, and the log of prior times likelihood times cell size
    "Poisson": (
        bocpd.PoissonGamma(2, 1),
        stats.poisson(4),
        one_unknown(rate, stats.poisson.logpmf, 12),
    ),
    "Bernoulli": (
        bocpd.BernoulliBeta(2, 2),
        stats.bernoulli(0.4),
        one_unknown(share, stats.bernoulli.logpmf, 1),
    ),
    "Binomial": (
        bocpd.BinomialBeta(2, 2, 10),
        stats.binom(10, 0.4),
        one_unknown(share, lambda x, p: stats.binom.logpmf(x, 10, p), 1),
    ),
    "Gamma": (
        bocpd.GammaGamma(2, 1, shape=3),
        stats.gamma(3, scale=0.5),
        one_unknown(rate, lambda x, r: stats.gamma.logpdf(x, 3, scale=1 / r), 8),
    ),
    "Gaussian": (bocpd.GaussianNIG(0, 1, 2, 2), stats.norm(0.3), mean_and_variance),
    "Bernoulli, no success": (
        bocpd.BernoulliBeta(0.5, 0.5),
        stats.bernoulli(0),
        one_unknown(stats.beta(0.5, 0.5), stats.bernoulli.logpmf, 1),
    ),
}

# %% [markdown]
# ## The closed form against a grid

# %%
errors = {}
for name, (model, source, log_joint) in CASES.items():
    errors[name] = np.empty((SEEDS, len(CELLS)))
    for seed in range(SEEDS):
        x = source.rvs(50, random_state=np.random.default_rng(seed)).astype(float)
        f = bocpd.BOCPD(model, bocpd.ConstantHazard(1e200))  # so that there is one segment
        f.batch_update(x)
        on_grids = [special.logsumexp(log_joint(x, cells)) for cells in CELLS]
        errors[name][seed] = np.maximum(np.abs(np.subtract(on_grids, f.log_evidence)), 1e-16)

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2))
model, source, log_joint = CASES["Poisson"]
x, theta = source.rvs(50, random_state=np.random.default_rng(0)), np.linspace(0, 8, 400)
for k, n in enumerate((2, 10, 50)):
    after = model.posterior(x[:n])
    left.plot(theta, stats.gamma.pdf(theta, after.alpha0, scale=1 / after.beta0), color=COLOURS[k])
    density = special.softmax(log_joint(x[:n], 64)) * 64 / 12
    left.plot(midpoints(0, 12, 64), density, linestyle="", label=f"{n} counts", **style(k))
left.set(xlim=(0, 8), xlabel="Poisson rate", ylabel="posterior density")
left.legend()
for k, (name, found) in enumerate(errors.items()):
    low, middle, high = np.quantile(found, [0, 0.5, 1], axis=0)
    right.errorbar(CELLS, middle, [middle - low, high - middle], label=name, **style(k))
right.set(xscale="log", yscale="log", ylabel="difference in log evidence (nats)")
right.set_xticks(CELLS, CELLS)
right.set_xlabel("cells for each unknown")
right.legend(loc="upper left", bbox_to_anchor=(1, 1))
caption = "The closed form against a grid. In (a), lines are the closed form and points the grid."
figure(fig, "grid", caption)

# %% [markdown]
# ## Sequential against batch
#
# For random models of every kind, 60 observations are taken in at once, one at a time with each
# posterior as the next prior, and in reverse. An entry is the largest difference in any
# hyperparameter, relative to its size or to 1, whichever is larger. Reversing time changes the
# question for the trend and autoregressive models, so they have no entry there.


# %%
def apart(a, b):
    pairs = [(getattr(a, field.name), getattr(b, field.name)) for field in fields(a)]
    pairs = [(u, v) for u, v in pairs if u not in (None, ())]
    gaps = [np.abs(np.subtract(u, v)) / np.maximum(np.abs(u), 1) for u, v in pairs]
    return max(map(np.max, gaps))


def after(model, x, inputs, steps):
    return model.posterior(x[steps], **{name: values[steps] for name, values in inputs.items()})


stepwise, backward = {}, {}
for name, make in PAIRS.items():
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        model = stepped = make(rng)
        inputs = own_inputs(model, rng, 60, every=False)
        x = model.draw_segment(rng, 60, np.empty(0), **inputs)
        for t in range(model.lags, len(x)):
            stepped = after(stepped, x, inputs, slice(t - model.lags, t + 1))
        batch = model.posterior(x, **inputs)
        stepwise[name] = max(stepwise.get(name, 0), apart(batch, stepped))
        if not (model.timed or model.lags):
            gap = apart(batch, after(model, x, inputs, slice(None, None, -1)))
            backward[name] = max(backward.get(name, 0), gap)

ROUNDING = 1e-10


def verdict(gap):
    return "" if gap is None else "rounding" if gap < ROUNDING else f"{gap:.2f}"


rows = [[name, verdict(stepwise[name]), verdict(backward.get(name))] for name in PAIRS]
show(Table(["pair", "one at a time", "in reverse"], rows, [f"Rounding is below {ROUNDING:g}."]))

# %% [markdown]
# ## Longer, and further from zero
#
# Rounding could build up over a long segment with a large mean, and the order might matter only in
# short ones. Both are tried on Student-t noise of scale 1, under a prior centred on its level.

# %%
LONG, LEVEL = size(5000, 200), 1e9
noise = np.random.default_rng(0).standard_t(3, (SEEDS, LONG))
stepped = gaussian = bocpd.GaussianNIG(LEVEL, 0.1, 1, 1)
for value in LEVEL + noise[0]:
    stepped = stepped.posterior([value])
built_up = apart(gaussian.posterior(LEVEL + noise[0]), stepped)
student = bocpd.StudentTNG(0, 0.1, 1, 1)
by_order = {
    n: np.median([apart(student.posterior(x[:n]), student.posterior(x[:n][::-1])) for x in noise])
    for n in (60, LONG)
}
say(f"""
    Over {LONG:,} steps at a level of {LEVEL:g}, the Gaussian's two updates differ by
    {built_up:.1g}. Reversal moves Student-t's hyperparameters by {by_order[60]:.3f} after 60 steps
    and by {by_order[LONG]:.3f} after {LONG:,}, in the median.
""")

# %% [markdown]
# ## Conclusion

# %%
hard = errors.pop("Bernoulli, no success")[0]
finest = max(found[:, -1].max() for found in errors.values())
coarse = max(np.median(found[:, CELLS.index(16)]) for found in errors.values())
inexact, ordered = ([n for n, gap in d.items() if gap >= ROUNDING] for d in (stepwise, backward))
claim(finest < 1e-9, "the grid converges to the closed form")
claim(hard[-1] > 0.01, "a grid is slow to converge on a pole")
claim(built_up < 1e-6 and by_order[LONG] < by_order[60], "long segments are no worse")
claim(inexact == ["correlated_nig", "student_t_grid"], "only two depend on how the data is split")
claim(ordered == ["student_t_ng", "student_t_grid"], "only Student-t depends on the order")
say(f"""
    - **The closed form is what the grid converges to.** At {CELLS[-1]} cells for each unknown, the
      five smooth cases agree within 1e-9 nats. At 16 cells the grid is off by up to {coarse:.1f}
      nats in the median, and a filter would need such a grid for every run length. Where the
      posterior has a pole, it is still {hard[-1]:.2f} off at {CELLS[-1]}.
    - **Sequential and batch updating agree to rounding** for {len(PAIRS) - len(inexact)} of the
      {len(PAIRS)} pairs. The `nu` grid's `posterior` averages the statistics over `nu` to return
      one prior, and `CorrelatedNIG`'s leaves out the last noise value. The filter keeps both, and
      loses nothing.
    - **Among the pairs that ignore time, order matters only to
      {listing(f"`{name}`" for name in ordered)},** which are not exactly conjugate, and less in
      long segments. [Outliers and tails](02_outliers_and_tails.md) measures what that costs.
""")
