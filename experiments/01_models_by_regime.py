# %% [markdown]
# # Which model, when
#
# Which model finds the changes best in each kind of data, and does the usual advice hold?
#
# ## Method
#
# Every model runs through `detect` on every regime in its support, with a prior from `from_data`
# and the true mean segment length of 100 as `lambda_`. The score is F1 with a margin of 5 steps.
# Intervals are 95%, over seeds. Differences are paired by seed, and one is *clear* if its interval
# excludes 0. No correction is made for the number of comparisons.

# %%
import time
from collections import Counter
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from report import COLOURS, band, claim, figure, listing, plus_minus, say, show, size

import bocpd
from bocpd import regimes
from bocpd.metrics import accuracy
from bocpd.workbench import Table

N, SEEDS, CHOICES = size((2000, 30, 5), (400, 3, 1))
HAZARD = bocpd.ConstantHazard(100)
MODELS = {
    "Gaussian": bocpd.GaussianNIG,
    "Student-t": bocpd.StudentTNG,
    "nu grid": partial(bocpd.StudentTNG.from_data, nu=[2, 3, 5, 10, 20]),
    "Trend": bocpd.LinearTrendNIG,
    "AR(1)": bocpd.AutoregressiveNIG,
    "Poisson": bocpd.PoissonGamma,
    "Bernoulli": bocpd.BernoulliBeta,
    "Binomial": partial(bocpd.BinomialBeta.from_data, n_trials=10),
    "Gamma": bocpd.GammaGamma,
}
run = partial(bocpd.study, seeds=SEEDS, hazard=HAZARD, n=N)


def f1_of(frame):
    return frame[frame["metric"] == "f1"].set_index(["regime", "model"]).sort_index()


sample = regimes.mean_shift(N).data
twins = bocpd.compare(sample, [bocpd.GaussianNIG, bocpd.MultivariateNIW], max_hypotheses=None)
claim(np.isclose(twins[0].log_evidence, twins[1].log_evidence), "NIW on one column is Gaussian")
say(f"""
    There are {SEEDS} seeds of {N:,} steps. Student-t has `nu = 3`, the grid is 2, 3, 5, 10 and 20,
    and Binomial has 10 trials. On one column `MultivariateNIW` is the Gaussian model.
""")

# %% [markdown]
# ## Every model on every regime

# %%
everything = run(MODELS, regimes.REGIMES)
# A model that fits a regime's support on only some seeds is not scored on it.
f1 = f1_of(everything.summary()).query("seeds == @SEEDS")
against = {name: f1_of(everything.paired(name)) for name in MODELS}

fig, axes = plt.subplots(3, 5, figsize=(9, 6), sharex=True, sharey=True)
for ax, regime in zip(axes.flat, regimes.REGIMES, strict=False):
    scores = f1.loc[regime].reindex(MODELS)
    error = scores["high"] - scores["mean"]
    ax.errorbar(scores["mean"], range(len(MODELS)), xerr=error, fmt="o", color=COLOURS[0], ms=3)
    ax.set(title=regime, xlim=(0, 1.05), ylim=(len(MODELS) - 0.5, -0.5))
    ax.set_yticks(range(len(MODELS)), MODELS)
    ax.grid(color="0.9")
for column in range(len(regimes.REGIMES) - 10, 5):
    axes[2, column].remove()
    axes[1, column].tick_params(labelbottom=True)
fig.supxlabel("F1")
figure(
    fig, "f1", "F1 of each model on each regime. A missing point is outside the model's support."
)

best, picked, rows = {}, {}, []
for regime, generate in regimes.REGIMES.items():
    best[regime] = name = f1.loc[regime]["mean"].idxmax()
    others = against[name].loc[regime]
    tied = [m for m in MODELS if m in others.index and others.loc[m, "high"] >= 0]
    tables = [bocpd.compare(generate(N, seed=s).data, MODELS, HAZARD) for s in range(CHOICES)]
    picked[regime] = pick = Counter(table.best.name for table in tables).most_common(1)[0][0]
    own, chosen = (plus_minus(f1.loc[regime, m]) for m in (name, pick))
    rows.append([regime, name, own, ", ".join(tied), pick, chosen])
header = ["regime", "best", "its F1", "not clearly worse", "compare picks", "its F1"]
show(
    Table(
        header, rows, [f"The pick is the most frequent winner by evidence, over {CHOICES} seeds."]
    )
)

means = f1["mean"].unstack()
regret = means.max(axis=1).to_numpy()[:, None] - means
misled = [r for r in regimes.REGIMES if regret.loc[r, picked[r]] > 0.05]

# %% [markdown]
# ## When in doubt, Student-t with nu = 3
#
# A model's *regret* on a regime is its F1 below the best model's. These five take any real data.

# %%
general = regret[["Gaussian", "Student-t", "nu grid", "Trend", "AR(1)"]]
rows = [[m, f"{r.mean():.2f}", f"{r.max():.2f}", r.idxmax()] for m, r in general.items()]
show(Table(["model", "mean regret", "worst regret", "on"], rows))

student = against["Gaussian"].xs("Student-t", level="model")
grid = against["Student-t"].xs("nu grid", level="model")
rows = [[r, *(plus_minus(d.loc[r], "+.2f") for d in (student, grid))] for r in regimes.REGIMES]
show(Table(["regime", "F1, Student-t less Gaussian", "F1, grid less Student-t"], rows))


def seconds(model):
    began = time.process_time()
    bocpd.detect(sample, model=model, hazard=HAZARD)
    return time.process_time() - began


pair = MODELS["nu grid"](sample), bocpd.StudentTNG.from_data(sample)
grid_cost = np.divide(*(min(seconds(model) for _ in range(7)) for model in pair))

# %% [markdown]
# ## Gaussian for large counts and many trials
#
# Each shift is 1.2 standard deviations on the variance-stabilising scale (square root for counts,
# arcsine for proportions), so the task is about as hard at every size.

# %%
RATES, TRIALS = size(([0.3, 1, 3, 10, 20, 100], [2, 5, 10, 20, 50, 200]), ([1, 20], [5, 50]))


def gaussian_less(exact, generate):
    found = run({"exact": exact, "Gaussian": bocpd.GaussianNIG}, {"it": generate})
    return f1_of(found.paired("exact")).iloc[0]


def counts(rate):
    ratio = (1 + 0.6 / np.sqrt(rate)) ** 2
    return gaussian_less(bocpd.PoissonGamma, partial(regimes.rate_shift, rate=rate, ratio=ratio))


def trials(p, n):
    step = np.sin(np.arcsin(np.sqrt(p)) + 0.6 / np.sqrt(n)) ** 2 - p
    generate = partial(regimes.proportion_shift, p=p, size=step, n_trials=n)
    return gaussian_less(partial(bocpd.BinomialBeta.from_data, n_trials=n), generate)


by_rate = pd.DataFrame(map(counts, RATES), index=RATES)
by_trials = {p: pd.DataFrame([trials(p, n) for n in TRIALS], index=TRIALS) for p in (0.3, 0.01)}

fig, (left, right) = plt.subplots(1, 2, figsize=(8, 2.8), sharey=True)
band(left, RATES, by_rate, 0, "")
for k, (p, frame) in enumerate(by_trials.items()):
    band(right, TRIALS, frame, k, f"p = {p}")
left.set(title="Against Poisson", xlabel="lower rate", ylabel="F1, Gaussian less exact model")
right.set(title="Against Binomial", xlabel="trials a step")
right.legend()
for ax in (left, right):
    ax.set_xscale("log")
    ax.axhline(0, color="0.5", linewidth=0.8)
figure(fig, "counts", "What the Gaussian model loses on counts and proportions.")

# %% [markdown]
# ## Conclusion

# %%
wins, losses = student.index[student["low"] > 0], student.index[student["high"] < 0]
helps, by_regret = grid[grid["low"] > 0], general.mean().sort_values()
at_20, common, rare = by_rate.loc[20], by_trials[0.3].loc[50], by_trials[0.01].loc[50]
correlated = means.loc["autocorrelation"]
unaided = np.mean(
    [
        accuracy(bocpd.detect(regime.data).changepoints, regime.changepoints).f1
        for regime in (regimes.autocorrelation(N, seed=seed) for seed in range(SEEDS))
    ]
)
claim(unaided > correlated.max(), "with no model, detect does better in autocorrelated noise")
claim(best["slope_shift"] == "Trend", "slopes need the trend model")
claim(correlated.max() < 0.6 and correlated["AR(1)"] < correlated["Gaussian"], "no model copes")
claim(by_regret["Student-t"] < by_regret[["Gaussian", "Trend", "AR(1)"]].min(), "Student-t is safe")
claim(student["mean"].max() > -3 * student["mean"].min(), "its gains outweigh its losses")
claim(at_20["mean"] > -0.03, "Gaussian is close on large counts")
claim(-0.1 < rare["mean"] < common["mean"] < 0, "at 50 trials it loses a little, more if rare")
claim(grid["mean"].median() < 0.03, "the grid gains little")
say(f"""
    - **Match the model to the data.** Changes of slope need the trend model, which scores
      {means.loc["slope_shift", "Trend"]:.2f} against the Gaussian's
      {means.loc["slope_shift", "Gaussian"]:.2f}.
    - **For shifts in strongly autocorrelated noise, give no model.** At 0.7 at lag 1, the best
      model's F1 is {correlated.max():.2f}, and AR(1), the obvious choice, scores
      {correlated["AR(1)"]:.2f}. `detect(x)` learns one memory for all segments, and scores
      {unaided:.2f}.
    - **Evidence is a guide, not a guarantee.** The model that `compare` picks is within 0.05 of
      the best F1 on {len(picked) - len(misled)} of {len(picked)} regimes. The exceptions:
      {listing(misled)}.
    - **Student-t when in doubt holds.** Its mean regret is {by_regret["Student-t"]:.2f}, against
      the Gaussian's {by_regret["Gaussian"]:.2f}. It clearly gains, by up to
      {student["mean"].max():.2f}, on {listing(wins)}.
      It clearly loses, by at most {-student["mean"].min():.2f}, on {listing(losses)}.
    - **Gaussian for counts above 20 holds.** At a rate of 20 its F1 differs from Poisson's by
      {plus_minus(at_20, "+.3f")}; at {RATES[0]}, by {plus_minus(by_rate.iloc[0], "+.2f")}.
    - **Gaussian for 50 trials costs a little, and more if the outcome is rare.** The difference is
      {plus_minus(common, "+.3f")} at p = 0.3, and {plus_minus(rare, "+.3f")} at p = 0.01, where
      with 5 trials it is {plus_minus(by_trials[0.01].loc[5], "+.2f")}.
    - **A nu grid gains little here.** It takes {grid_cost:.0f} times as long as one `nu` (a
      timing), for a median gain of {grid["mean"].median():.2f}. The gain is clear on {len(helps)}
      regimes, and largest, at {grid["mean"].max():.2f}, on {grid["mean"].idxmax()}.
      [Outliers and tails](02_outliers_and_tails.md) tries it on wilder data.
""")
