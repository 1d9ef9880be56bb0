# %% [markdown]
# # Which model, when
#
# Which model finds the changes best in each kind of data, and do three rules of thumb hold?
#
# The rules are this project's own starting assumptions, on which its
# [guide to choosing a model](../choosing.md) was drafted. They are taken from no publication.
#
# 1. When in doubt, use Student-t with `nu = 3`.
# 2. A Gaussian model will do for counts above 20, or for 50 trials or more.
# 3. A grid over `nu` is rarely worth its cost.
#
# ## Method
#
# Every model runs through `detect` on every regime in its support, with a prior from `from_data`.
# The score is F1 with a margin of 5 steps, so finding nothing scores 0. Intervals are 95%, over
# seeds, and are not corrected for the number of comparisons.
#
# Segments average 100 steps, and `lambda_` is first that true length. But a model that misreads
# the noise can make up for it with a larger one, so each model also gets the `lambda_` that is best
# for it on each regime. That is chosen on the scored seeds, and is a little optimistic. The whole
# study is then repeated with changes of about half the size.

# %%
import time
from collections import Counter
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from report import (
    COLOURS,
    band,
    claim,
    figure,
    listing,
    plus_minus,
    say,
    scores_of,
    show,
    size,
    words,
)

import bocpd
from bocpd import ConstantHazard, regimes
from bocpd.workbench import Table

N, SEEDS, CHOICES, LAMBDAS = size((2000, 20, 5, [20, 1e2, 1e4, 1e8]), (300, 2, 1, [1e2, 1e8]))
HAZARD = ConstantHazard(100)
MODELS = {
    "Gaussian": bocpd.GaussianNIG,
    "Student-t": bocpd.StudentTNG,
    "Student-t grid": partial(bocpd.StudentTNG.from_data, nu=[2, 3, 5, 10, 20]),
    "trend": bocpd.LinearTrendNIG,
    "AR(1)": bocpd.AutoregressiveNIG,
    "correlated": bocpd.CorrelatedNIG,
    "Poisson": bocpd.PoissonGamma,
    "negative binomial": bocpd.NegativeBinomialBeta,
    "Bernoulli": bocpd.BernoulliBeta,
    "binomial": partial(bocpd.BinomialBeta.from_data, n_trials=10),
    "Gamma": bocpd.GammaGamma,
}
GENERAL = list(MODELS)[:6]
HALVED = {name: {"size": 1} for name in regimes.REGIMES} | {
    "variance_shift": {"ratio": 1.7},
    "rate_shift": {"ratio": 1.45},
    "overdispersion": {"ratio": 1.45},
    "scale_shift": {"ratio": 2},
    "binary_shift": {"size": 0.3},
    "proportion_shift": {"size": 0.15},
    "slope_shift": {"size": 0.1},
}
CLEAR = {words(name): generate for name, generate in regimes.REGIMES.items()}
FAINT = {words(name): partial(regimes.REGIMES[name], **less) for name, less in HALVED.items()}
run = partial(bocpd.study, seeds=SEEDS, hazard=HAZARD, n=N)

sample = regimes.mean_shift(N).data
twins = bocpd.compare(sample, [bocpd.GaussianNIG, bocpd.MultivariateNIW], max_hypotheses=None)
claim(np.isclose(twins[0].log_evidence, twins[1].log_evidence), "NIW on one column is Gaussian")
say(f"""
    There are {SEEDS} seeds of {N:,} steps, and the values of `lambda_` are
    {listing(f"{lam:,.0f}" for lam in LAMBDAS)}. Student-t has `nu = 3`, the grid is 2, 3, 5, 10
    and 20, and the binomial has 10 trials. On one column `MultivariateNIW` is the Gaussian model.
""")

# %% [markdown]
# ## Every model on every regime


# %%
def true_and_tuned(sources):
    """F1 by regime and model, at the true `lambda_` and at the best, if it takes every seed."""
    summaries = {lam: run(MODELS, sources, hazard=ConstantHazard(lam)).summary() for lam in LAMBDAS}
    f1 = scores_of(pd.concat(summaries, names=["lambda_", ""]).reset_index(0), "regime", "model")
    f1 = f1[f1["seeds"] == SEEDS]
    ranked = f1.sort_values(["mean", "lambda_"], ascending=[False, True])
    return f1[f1["lambda_"] == 100], ranked[~ranked.index.duplicated()].sort_index()


true, tuned = true_and_tuned(CLEAR)
faint, faint_tuned = true_and_tuned(FAINT)

fig, axes = plt.subplots(3, 5, figsize=(9.5, 7), sharex=True, sharey=True)
for ax, regime in zip(axes.flat, CLEAR, strict=False):
    own, most = (frame.loc[regime].reindex(MODELS) for frame in (true, tuned))
    y = range(len(MODELS))
    ax.plot(most["mean"], y, "o", color=COLOURS[1], fillstyle="none", ms=5, label="best λ")
    ax.plot(own["mean"], y, "o", color=COLOURS[0], ms=3, label="true λ")
    ax.hlines(y, own["low"], own["high"], color=COLOURS[0], linewidth=1)
    ax.set(xlim=(-0.05, 1.05), ylim=(len(MODELS) - 0.5, -0.5))
    ax.set_title(regime, fontsize=9)
    ax.set_yticks(y, MODELS)
    ax.grid(color="0.9")
for column in range(len(CLEAR) - 10, 5):
    axes[2, column].remove()
    axes[1, column].tick_params(labelbottom=True)
fig.legend(*axes[0, 0].get_legend_handles_labels(), loc="center", bbox_to_anchor=(0.8, 0.2))
fig.supxlabel("F1")
figure(
    fig, "f1", "F1 of each model on each regime. A missing point is outside the model's support."
)

SETTINGS = {
    "true λ": true,
    "best λ": tuned,
    "half size, true λ": faint,
    "half size, best λ": faint_tuned,
}
means = {setting: frame["mean"].unstack().loc[list(CLEAR)] for setting, frame in SETTINGS.items()}
regrets = {setting: m.rsub(m.max(axis=1), axis=0) for setting, m in means.items()}
picked, rows = {}, []
for regime, generate in CLEAR.items():
    tables = [bocpd.compare(generate(N, seed=s).data, MODELS, HAZARD) for s in range(CHOICES)]
    picked[regime] = pick = Counter(table.best.name for table in tables).most_common(1)[0][0]
    leaders = [f"{m.loc[regime].idxmax()}, {m.loc[regime].max():.2f}" for m in means.values()]
    rows.append([regime, *leaders, f"{pick}, {means['true λ'].loc[regime, pick]:.2f}"])
notes = [
    "Each entry is the model with the highest mean F1, and that F1. Near ties are common.",
    f"The pick is the most frequent winner by evidence, over {CHOICES} seeds, at the true λ.",
]
show(Table(["regime", *SETTINGS, "compare picks"], rows, notes))

# %% [markdown]
# ## When in doubt, Student-t
#
# A model's *regret* on a regime is its F1 below the best model's. These six take any real data. The
# mean depends on the mix of regimes, so those with clean Gaussian noise are also shown apart.

# %%
CLEAN = ["mean shift", "variance shift", "gaps"]
regret = pd.DataFrame({setting: r[GENERAL].mean() for setting, r in regrets.items()})
clean = pd.DataFrame({setting: r.loc[CLEAN, GENERAL].mean() for setting, r in regrets.items()})
rows = [
    [m, *(f"{regret.loc[m, s]:.2f} ({clean.loc[m, s]:.2f})" for s in SETTINGS)] for m in GENERAL
]
show(
    Table(["model", *SETTINGS], rows, ["Mean regret on all regimes, and on the three clean ones."])
)


def seconds(model):
    began = time.process_time()
    bocpd.detect(sample, model=model, hazard=HAZARD)
    return time.process_time() - began


pair = MODELS["Student-t grid"](sample), bocpd.StudentTNG.from_data(sample)
grid_cost = np.divide(*(min(seconds(model) for _ in range(7)) for model in pair))

# %% [markdown]
# ## Gaussian for large counts and many trials
#
# Shifts are measured in standard deviations on the variance-stabilising scale (square root for
# counts, arcsine for proportions), so the task is about as hard at every size. `lambda_` is true,
# and there are 60 seeds.

# %%
RATES, TRIALS = size(([0.3, 1, 3, 10, 20, 100], [2, 5, 10, 20, 50, 200]), ([1, 20], [5, 50]))
SHIFTS, SHARES = (1.2, 0.7), (0.3, 0.01)


def gaussian_less(exact, generate):
    found = run(
        {"exact": exact, "Gaussian": bocpd.GaussianNIG}, {"it": generate}, seeds=size(60, 2)
    )
    return scores_of(found.paired("exact"), "model").iloc[0]


def counts(rate, shift):
    ratio = (1 + shift / 2 / np.sqrt(rate)) ** 2
    return gaussian_less(bocpd.PoissonGamma, partial(regimes.rate_shift, rate=rate, ratio=ratio))


def trials(p, n, shift):
    step = np.sin(np.arcsin(np.sqrt(p)) + shift / 2 / np.sqrt(n)) ** 2 - p
    generate = partial(regimes.proportion_shift, p=p, size=step, n_trials=n)
    return gaussian_less(partial(bocpd.BinomialBeta.from_data, n_trials=n), generate)


by_rate = {s: pd.DataFrame([counts(r, s) for r in RATES], index=RATES) for s in SHIFTS}
by_trials = {
    (p, s): pd.DataFrame([trials(p, n, s) for n in TRIALS], index=TRIALS)
    for p in SHARES
    for s in SHIFTS
}

fig, (left, *others) = plt.subplots(1, 3, figsize=(9, 2.8), sharey=True)
for k, shift in enumerate(SHIFTS):
    band(left, RATES, by_rate[shift], k, f"shifts of {shift} sd")
    for ax, p in zip(others, SHARES, strict=True):
        band(ax, TRIALS, by_trials[p, shift], k, "")
        ax.set(title=f"Against binomial, p = {p}", xlabel="trials a step")
left.set(title="Against Poisson", xlabel="lower rate", ylabel="F1, Gaussian less exact model")
left.legend()
for ax in (left, *others):
    ax.set_xscale("log")
    ax.axhline(0, color="0.5", linewidth=0.8)
figure(fig, "counts", "What the Gaussian model loses on counts and proportions.")

# %% [markdown]
# ## Conclusion

# %%
slopes, memory = (
    {setting: m.loc[regime] for setting, m in means.items()}
    for regime in ("slope shift", "autocorrelation")
)
alone = run([bocpd.Method(bocpd.detect)], [CLEAR["autocorrelation"]]).summary()
unaided = scores_of(alone, "model")["mean"].item()
misled = [r for r in CLEAR if regrets["true λ"].loc[r, picked[r]] > 0.05]
lead = regret.loc["Gaussian"] - regret.loc["Student-t"]
price = clean.loc["Student-t"] - clean.loc["Gaussian"]
grid = pd.DataFrame({s: m["Student-t grid"] - m["Student-t"] for s, m in means.items()})
at_20 = [by_rate[s].loc[20] for s in SHIFTS]
common, rare = ([by_trials[p, s].loc[50] for s in SHIFTS] for p in SHARES)


def gap(row):
    return plus_minus(row, "+.2f")


claim(all(f1.idxmax() == "trend" for f1 in slopes.values()), "slopes need the trend model")
claim(memory["best λ"]["Gaussian"] > memory["true λ"]["Gaussian"] + 0.2, "a large lambda_ helps")
claim(all(f1["AR(1)"] < f1["Gaussian"] for f1 in memory.values()), "AR(1) is the wrong model")
claim(lead.min() > 0 and lead["best λ"] < lead["true λ"], "Student-t is safer, less so once tuned")
claim(price["true λ"] > 0, "Student-t has a price on clean noise")
claim(at_20[1]["mean"] < -0.05 < at_20[0]["mean"], "Gaussian is close on clear shifts of counts")
claim(common[1]["mean"] < -0.05 < common[0]["mean"], "and of 50 trials")
claim(grid.median().max() < 0.05, "the grid gains little")
say(f"""
    - **Changes of slope need the trend model.** It scores {slopes["best λ"]["trend"]:.2f}, and no
      other model passes {slopes["best λ"].drop("trend").max():.2f} at any `lambda_`.
    - **In autocorrelated noise the true `lambda_` is the wrong one for a Gaussian model.** It
      scores {memory["true λ"]["Gaussian"]:.2f} there, and {memory["best λ"]["Gaussian"]:.2f} at
      {tuned.loc[("autocorrelation", "Gaussian"), "lambda_"]:,.0f}. With no tuning, `CorrelatedNIG`
      scores {memory["true λ"]["correlated"]:.2f}, and `detect(x)` {unaided:.2f}. AR(1), whose runs
      each learn the memory afresh, reaches {memory["best λ"]["AR(1)"]:.2f}. With shifts of half the
      size no model passes {memory["half size, best λ"].max():.2f}.
    - **Evidence is a guide, not a guarantee.** The model that `compare` picks is within 0.05 of
      the best F1 on {len(picked) - len(misled)} of {len(picked)} regimes. It misses on
      {listing(misled)}.
    - **Student-t when in doubt holds, at a price.** Its mean regret is {lead["true λ"]:.2f} below
      the Gaussian's, but only {lead["best λ"]:.2f} below once each has its best `lambda_`, and
      {lead["half size, best λ"]:.2f} on changes of half the size. On clean Gaussian noise it loses
      {price.min():z.2f} to {price.max():.2f}, across the four settings.
    - **Gaussian for counts above 20 holds only for clear shifts.** At a rate of 20 its F1 differs
      from Poisson's by {gap(at_20[0])} on shifts of {SHIFTS[0]} sd, but by {gap(at_20[1])} on
      shifts of {SHIFTS[1]}. There it is still {gap(by_rate[SHIFTS[1]].iloc[-1])} at a rate of
      {RATES[-1]}.
    - **So does Gaussian for 50 trials.** At p = 0.3 the two differences are {gap(common[0])} and
      {gap(common[1])}. At p = 0.01 they are {gap(rare[0])} and {gap(rare[1])}, and with 5 trials
      even the clear shifts lose: {gap(by_trials[0.01, SHIFTS[0]].loc[5])}.
    - **A grid gains little here.** It takes {grid_cost:.0f} times as long as one `nu` (a timing),
      for a median gain of {grid.median().min():+z.2f} to {grid.median().max():+z.2f} across the
      four settings. Its largest gain is {grid.max().max():.2f}, on {grid.max(axis=1).idxmax()}.
      [Outliers and tails](02_outliers_and_tails.md) tries it on wilder data.
""")
