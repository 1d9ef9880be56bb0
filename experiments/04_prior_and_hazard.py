# %% [markdown]
# # Prior and hazard
#
# How wrong can the prior and the hazard be, and how much do `from_data` and `fit` put right?
#
# ## Method
#
# Segments average 100 steps. The score is the F1 of `detect`, with a margin of 5 steps, and bands
# are 95% intervals over seeds. Unless it is being varied or fitted, `lambda_` is 100.

# %%
from dataclasses import replace
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from report import band, claim, figure, plus_minus, say, scores_of, show, size

import bocpd
from bocpd import ConstantHazard, GaussianNIG, PoissonGamma, StudentTNG, regimes
from bocpd.workbench import Table, offline_scores

N, SEEDS, FITS, LONG = size((1500, 30, 8, 5000), (300, 3, 2, 500))
HAZARD = ConstantHazard(100)
say(f"There are {SEEDS} seeds of {N:,} steps, or {FITS} seeds in a section that uses `fit`.")


def f1_of(frame):
    return scores_of(frame, "model", "regime")


def pick(frame, model, names):
    return frame.loc[[(model, str(name)) for name in names]]


# %% [markdown]
# ## Start from an all-ones prior
#
# The same series are given in other units: a shift of 2 sd times a scale, or plus an offset, and
# counts whose rate shifts by about 2 sd. The all-ones priors are `GaussianNIG(0, 1, 1, 1)` and
# `PoissonGamma(1, 1)`. `fit` starts from them.

# %%
SCALES = size([1e-3, 1e-2, 0.1, 1, 10, 100, 1e3], [1e-2, 1, 100])
LEVELS = size([1, 3, 10, 30, 100, 1000], [1, 100])
RATES = size([1, 10, 100, 1000, 10_000], [1, 100])


def rescaled(n, seed, scale=1, level=0):
    regime = regimes.mean_shift(n, seed=seed)
    return replace(regime, data=scale * regime.data + level)


def three_ways(ones, sources):
    def fitted(model, hazard, regime):
        best = bocpd.fit(regime.data, model, hazard, workers=1)
        return offline_scores(best.model, best.hazard, regime)

    run = partial(bocpd.study, regimes=sources, seeds=FITS, hazard=HAZARD, n=N)
    parts = run({"all ones": ones, "from_data": type(ones)}), run({"fit": ones}, measure=fitted)
    return f1_of(pd.concat([part.summary() for part in parts]))


real = three_ways(GaussianNIG(0, 1, 1, 1), {s: partial(rescaled, scale=s) for s in SCALES})
raised = three_ways(GaussianNIG(0, 1, 1, 1), {v: partial(rescaled, level=v) for v in LEVELS})
counts = three_ways(
    PoissonGamma(1, 1),
    {r: partial(regimes.rate_shift, rate=r, ratio=(1 + r**-0.5) ** 2) for r in RATES},
)
fig, axes = plt.subplots(1, 3, figsize=(9, 2.8), sharey=True)
WAYS = {"all ones": "all ones", "from_data": "from the data", "fit": "fitted"}
for ax, frame, xs in zip(axes, (real, raised, counts), (SCALES, LEVELS, RATES), strict=True):
    for k, (way, label) in enumerate(WAYS.items()):
        band(ax, xs, pick(frame, way, xs), k, label)
axes[0].set(title="Gaussian, rescaled", xscale="log", xlabel="sd of the noise", ylabel="F1")
axes[1].set(title="Gaussian, offset", xscale="log", xlabel="mean level (sds)")
axes[2].set(title="Poisson", xscale="log", xlabel="lower rate")
axes[0].legend()
figure(fig, "units", "Three ways to choose a prior, as the units change.")

# %% [markdown]
# ## One hyperparameter at a time
#
# Each starts at the value from `from_data`, on shifts of 2 sd and of 1 sd. `mu0` is moved by the
# stated number of noise sds, and the others are multiplied. A smaller `kappa0` is a vaguer prior on
# the level. `alpha0` and `beta0` each move the expected noise, so they are also moved together,
# which changes only how sure of it the prior is.

# %%
FACTORS = size([1e-4, 1e-3, 1e-2, 0.1, 1, 10, 100, 1e3, 1e4], [1e-4, 1, 10, 1e4])
OFFSETS = size([0, 1, 3, 10, 30, 100, 1000], [0, 10])
SIZES = {
    "Shifts of 2 sd": regimes.mean_shift,
    "Shifts of 1 sd": partial(regimes.mean_shift, size=1),
}
LARGE, SMALL = SIZES


def bent(data, names, amount):
    model = GaussianNIG.from_data(data)
    moved = {name: getattr(model, name) * amount for name in names.split(" and ")}
    return replace(model, **({"mu0": model.mu0 + amount} if names == "mu0" else moved))


SYMBOLS = {
    "kappa0": r"$\kappa_0$",
    "alpha0": r"$\alpha_0$",
    "beta0": r"$\beta_0$",
    "alpha0 and beta0": r"$\alpha_0$ and $\beta_0$",
    "mu0": r"$\mu_0$",
}
bends = {}
for name in SYMBOLS:
    amounts = OFFSETS if name == "mu0" else FACTORS
    models = {amount: partial(bent, names=name, amount=amount) for amount in amounts}
    found = f1_of(bocpd.study(models, SIZES, SEEDS, hazard=HAZARD, n=N).summary())
    for shift in SIZES:
        bends[shift, name] = found.loc[[(str(a), shift) for a in amounts]].set_axis(amounts)

fig, axes = plt.subplots(1, 3, figsize=(9, 3.1), sharey=True)
for k, (ax, shift) in enumerate(zip(axes, SIZES, strict=False)):
    for j, name in enumerate(list(SYMBOLS)[:-1]):
        band(ax, FACTORS, bends[shift, name], j, SYMBOLS[name])
    ax.set(title=shift, xscale="log", xlabel="factor")
    band(axes[2], OFFSETS, bends[shift, "mu0"], k + 4, shift.lower())
axes[0].set_ylabel("F1")
axes[2].set_xscale("symlog", linthresh=1)
axes[2].set(title="The expected level", xlabel=r"offset of $\mu_0$ (sds)", xlim=(-0.2, 1500))
axes[0].legend()
axes[2].legend()
figure(fig, "hyperparameters", "F1 as one hyperparameter leaves its value from the data.")

safe = {key: f.index[f["mean"] > f["mean"].max() - 0.05] for key, f in bends.items()}
rows = [
    [
        name,
        *(" to ".join(f"{v:g}" for v in np.unique(safe[shift, name][[0, -1]])) for shift in SIZES),
    ]
    for name in SYMBOLS
]
note = "The factors, or for mu0 the offsets, at which F1 is within 0.05 of its best."
show(Table(["hyperparameter", *(shift.lower() for shift in SIZES)], rows, [note]))

# %% [markdown]
# ## Does Student-t need a large `lambda_`?

# %%
LAMBDAS = size([3, 10, 100, 1000, 10**4, 10**6, 10**9], [100, 1000])
sources = SIZES | {"2% outliers": regimes.outliers, "Autocorrelation": regimes.autocorrelation}
KINDS = {"Gaussian": GaussianNIG, "Student-t": StudentTNG}
entries = {
    f"{k} {lam}": (kind, ConstantHazard(lam)) for k, kind in KINDS.items() for lam in LAMBDAS
}
hazards = bocpd.study(entries, sources, SEEDS, n=N)
by_lambda = f1_of(hazards.summary())

fig, axes = plt.subplots(1, 4, figsize=(9, 2.6), sharey=True)
for ax, regime in zip(axes, sources, strict=True):
    for k, name in enumerate(KINDS):
        band(ax, LAMBDAS, by_lambda.loc[[(f"{name} {lam}", regime) for lam in LAMBDAS]], k, name)
    ax.axvline(100, color="0.5", linewidth=0.8)
    ax.set(title=regime, xscale="log", xlabel="expected length, λ")
axes[0].set_ylabel("F1")
axes[0].legend()
figure(fig, "hazard", "F1 against the hazard. The grey line is the true mean length.")

# %% [markdown]
# ## What `fit` recovers
#
# The data is drawn from `GaussianNIG(5, 0.1, 3, 12)` and a constant hazard. The search starts from
# the all-ones prior and a `lambda_` of 1,000. The last row is not from the model: it is the
# autocorrelated regime.

# %%
TRUE, MEANS = GaussianNIG(5, 0.1, 3, 12), size([20, 50, 200], [50])
drawn = {f"{m}": partial(regimes.from_prior, TRUE, ConstantHazard(m)) for m in MEANS}
WRONG = "100, autocorrelated"


def recovered(model, hazard, regime):
    best = bocpd.fit(regime.data, model, hazard, workers=1)
    return {"lambda_": best.hazard.lambda_, **vars(best.model)}


start, drawn[WRONG] = (GaussianNIG(0, 1, 1, 1), ConstantHazard(1000)), regimes.autocorrelation
fits = bocpd.study([start], drawn, FITS, n=LONG, measure=recovered).summary()
fits, names = fits.set_index(["regime", "metric"]), ["lambda_", *TRUE.limits]
rows = [[truth, *(plus_minus(fits.loc[truth, name]) for name in names)] for truth in drawn]
show(Table(["true lambda_", *names], rows, [f"Means over series of {LONG:,} steps."]))

# %% [markdown]
# ## Conclusion

# %%
ones, weak, tuned = (real.loc[way, "mean"] for way in WAYS)
larger = f1_of(hazards.paired("Student-t 100")).loc["Student-t 1000"]
memory = by_lambda["mean"].xs("Autocorrelation", level="regime").filter(like="Student-t")
vague, sure = ({s: bends[s, "kappa0"].loc[f, "mean"] for s in SIZES} for f in (1e-4, 1e4))
usual, firmer = (bends[SMALL, "kappa0"].loc[factor, "mean"] for factor in (1, 10))
lengths = fits.xs("lambda_", level="metric")
right, off = lengths.drop(WRONG), raised.loc[("all ones", "100"), "mean"]
claim(ones["1"] > weak["1"] - 0.05 and ones["0.01"] < 0.5, "all ones suits unit scale only")
claim(max(counts.loc[("all ones", "100"), "mean"], off) < 0.5, "all ones fails far from 0")
claim(ones[str(SCALES[-1])] > 0.9, "all ones copes with wide noise about zero")
claim(np.ptp(weak) < 0.01 and np.ptp(tuned) < 0.02, "from_data and fit ignore the units")
claim(vague[LARGE] > 0.9 and vague[SMALL] < usual - 0.1, "a vague prior costs small shifts")
loud = bends[SMALL, "beta0"].loc[10, "mean"]
claim(loud < usual - 0.3, "the expected noise matters most")
claim(firmer > usual, "which do better under a firmer one")
claim(
    larger.drop("Autocorrelation")["mean"].max() < 0.02, "a large lambda_ does not help Student-t"
)
claim(memory.max() > memory["Student-t 100"] + 0.2, "unless the noise has a memory")
claim(((right["low"] < MEANS) & (right["high"] > MEANS)).all(), "fit recovers lambda_")
claim(lengths.loc[WRONG, "high"] < 50, "but not under the wrong model")
say(f"""
    - **An all-ones prior fails silently on small noise, and on data far from zero.** Its F1 is
      {ones["1"]:.2f} at a noise sd of 1, but {ones["0.01"]:.2f} at 0.01, {off:.2f} at a level of
      100 and {counts.loc[("all ones", "100"), "mean"]:.2f} on counts near 100. Wide noise about
      zero does no harm to these clear shifts: {ones[str(SCALES[-1])]:.2f} at an sd of
      {SCALES[-1]:,g}.
    - **`from_data` is the same in any units,** at {weak.mean():.2f}, and so is `fit`, at
      {tuned.mean():.2f}.
    - **A vague prior is safe only for clear changes.** With `kappa0` 10,000 times too small, F1 is
      still {vague[LARGE]:.2f} on shifts of 2 sd. On shifts of 1 sd it falls from {usual:.2f} to
      {vague[SMALL]:.2f}, while ten times `from_data`'s value raises it to {firmer:.2f}. A vague
      prior charges every new segment for levels that never come. At 10,000 times too large the
      two scores are {sure[LARGE]:.2f} and {sure[SMALL]:.2f}.
    - **The expected noise matters most.** Ten times too much `beta0`, which is a noise sd only
      three times too large, takes F1 on shifts of 1 sd down to {loud:.2f}.
    - **Outliers are no reason to give Student-t a large `lambda_`, but autocorrelation is.** Ten
      times the true one changes F1 by {plus_minus(larger.loc[LARGE], "+.3f")} on clear shifts,
      {plus_minus(larger.loc[SMALL], "+.3f")} on small ones and
      {plus_minus(larger.loc["2% outliers"], "+.3f")} with outliers. In autocorrelated noise F1
      rises from {memory["Student-t 100"]:.2f} to {memory.max():.2f}, at
      {int(memory.idxmax().split()[-1]):,}.
    - **`fit` finds the hazard only if the model is right.** Then each interval in the table holds
      the true `lambda_`. In autocorrelated noise it finds {lengths.loc[WRONG, "mean"]:.0f} for 100,
      as short segments predict the swings. That is the opposite of what detection needs.
""")
