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
from report import band, claim, figure, plus_minus, say, show, size

import bocpd
from bocpd import ConstantHazard, GaussianNIG, PoissonGamma, StudentTNG, regimes
from bocpd.workbench import Study, Table, offline_scores
from bocpd.workbench.outcome import intervals

N, SEEDS, FITS, LONG = size((1500, 30, 8, 5000), (300, 3, 2, 500))
HAZARD = ConstantHazard(100)
say(f"There are {SEEDS} seeds of {N:,} steps, or {FITS} seeds in a section that uses `fit`.")


def f1_of(frame):
    return frame[frame["metric"] == "f1"].set_index(["model", "regime"])


def pick(frame, model, names):
    return frame.loc[[(model, str(name)) for name in names]]


# %% [markdown]
# ## Start from an all-ones prior
#
# The same series are given in other units: a shift of 2 sd times a scale, and counts whose rate
# shifts by about 2 sd. The all-ones priors are `GaussianNIG(0, 1, 1, 1)` and `PoissonGamma(1, 1)`.
# `fit` starts from them.

# %%
SCALES = size([1e-3, 1e-2, 0.1, 1, 10, 100, 1e3], [1e-2, 1, 100])
RATES = size([1, 10, 100, 1000, 10_000], [1, 100])


def rescaled(n, seed, scale):
    regime = regimes.mean_shift(n, seed=seed)
    return replace(regime, data=scale * regime.data)


def three_ways(ones, sources):
    def fitted(model, hazard, regime):
        best = bocpd.fit(regime.data, model, hazard, workers=1)
        return offline_scores(best.model, best.hazard, regime)

    run = partial(bocpd.study, regimes=sources, seeds=FITS, hazard=HAZARD, n=N)
    parts = run({"all ones": ones, "from_data": type(ones)}), run({"fit": ones}, measure=fitted)
    return f1_of(pd.concat([part.summary() for part in parts]))


real = three_ways(GaussianNIG(0, 1, 1, 1), {s: partial(rescaled, scale=s) for s in SCALES})
counts = three_ways(
    PoissonGamma(1, 1),
    {r: partial(regimes.rate_shift, rate=r, ratio=(1 + r**-0.5) ** 2) for r in RATES},
)
fig, axes = plt.subplots(1, 2, figsize=(8, 2.8), sharey=True)
for ax, frame, xs in zip(axes, (real, counts), (SCALES, RATES), strict=True):
    for k, way in enumerate(("all ones", "from_data", "fit")):
        band(ax, xs, pick(frame, way, xs), k, way)
axes[0].set(title="Gaussian", xscale="log", xlabel="sd of the noise", ylabel="F1")
axes[1].set(title="Poisson", xscale="log", xlabel="lower rate")
axes[0].legend()
figure(fig, "units", "Three ways to choose a prior, as the units change.")

# %% [markdown]
# ## One hyperparameter at a time
#
# Each starts at the value from `from_data`, on shifts of 2 sd. `mu0` is moved by the stated number
# of noise sds, and the others are multiplied.

# %%
FACTORS, OFFSETS = [1e-4, 1e-3, 1e-2, 0.1, 1, 10, 100, 1e3, 1e4], [0, 1, 3, 10, 30, 100, 1000]


def bent(data, name, amount):
    model = GaussianNIG.from_data(data)
    value = getattr(model, name)
    return replace(model, **{name: value + amount if name == "mu0" else value * amount})


AMOUNTS = {"kappa0": FACTORS, "alpha0": FACTORS, "beta0": FACTORS, "mu0": OFFSETS}
bends = {}
for name, amounts in AMOUNTS.items():
    models = {amount: partial(bent, name=name, amount=amount) for amount in amounts}
    found = bocpd.study(models, ["mean_shift"], SEEDS, hazard=HAZARD, n=N)
    bends[name] = f1_of(found.summary()).set_axis(amounts)

fig, (left, right) = plt.subplots(1, 2, figsize=(8, 2.8), sharey=True)
for k, (name, amounts) in enumerate(AMOUNTS.items()):
    band(right if name == "mu0" else left, amounts, bends[name], k, name)
left.set(xscale="log", xlabel="factor", ylabel="F1")
right.set_xscale("symlog", linthresh=1)
right.set(xlabel="offset of mu0 (sds)", xlim=(-0.2, 1500))
left.legend()
figure(fig, "hyperparameters", "F1 as one hyperparameter leaves its value from the data.")

# %% [markdown]
# ## Pair a large `lambda_` with Student-t

# %%
LAMBDAS = [3, 10, 100, 1000, 10**4, 10**6]
TITLES = {"mean_shift": "Shifts of 2 sd", "small": "Shifts of 1 sd", "outliers": "2% outliers"}
sources = {name: name for name in TITLES} | {"small": partial(regimes.mean_shift, size=1)}
KINDS = {"Gaussian": GaussianNIG, "Student-t": StudentTNG}
parts = [
    bocpd.study({f"{name} {lam}": kind}, sources, SEEDS, hazard=ConstantHazard(lam), n=N)
    for name, kind in KINDS.items()
    for lam in LAMBDAS
]
hazards = Study(pd.concat([part.results for part in parts]), parts[0].excluded)
by_lambda = f1_of(hazards.summary())

fig, axes = plt.subplots(1, 3, figsize=(8, 2.7), sharey=True)
for ax, (regime, title) in zip(axes, TITLES.items(), strict=True):
    for k, name in enumerate(KINDS):
        band(ax, LAMBDAS, by_lambda.loc[[(f"{name} {lam}", regime) for lam in LAMBDAS]], k, name)
    ax.axvline(100, color="0.5", linewidth=0.8)
    ax.set(title=title, xscale="log", xlabel="lambda_")
axes[0].set_ylabel("F1")
axes[0].legend()
figure(fig, "hazard", "F1 against the hazard. The grey line is the true mean length.")

# %% [markdown]
# ## What `fit` recovers
#
# The data is drawn from `GaussianNIG(5, 0.1, 3, 12)` and a constant hazard. The search starts from
# the all-ones prior and a `lambda_` of 1,000.

# %%
TRUE, MEANS = GaussianNIG(5, 0.1, 3, 12), size([20, 50, 200], [50])
records = []
for mean in MEANS:
    for seed in range(FITS):
        data = regimes.from_prior(TRUE, ConstantHazard(mean), LONG, seed).data
        best = bocpd.fit(data, GaussianNIG(0, 1, 1, 1), ConstantHazard(1000))
        records.append((mean, "lambda_", best.hazard.lambda_))
        records += [(mean, name, getattr(best.model, name)) for name in TRUE.limits]
keys = ["truth", "name"]
fits = intervals(pd.DataFrame(records, columns=[*keys, "value"]), keys).set_index(keys)
names = ["lambda_", *TRUE.limits]
rows = [[f"{mean}", *(plus_minus(fits.loc[mean, name]) for name in names)] for mean in MEANS]
show(Table(["true lambda_", *names], rows, [f"Means over series of {LONG:,} steps."]))

# %% [markdown]
# ## Conclusion

# %%
ones, weak, tuned = (real.loc[way, "mean"] for way in ("all ones", "from_data", "fit"))
larger = f1_of(hazards.paired("Student-t 100")).loc["Student-t 1000"]
robust = by_lambda["mean"].xs("outliers", level="regime")
safe = {name: f.index[f["mean"] > f["mean"].max() - 0.05] for name, f in bends.items()}
claim(ones["1"] > weak["1"] - 0.05 and ones["0.01"] < 0.5, "all ones suits unit scale only")
claim(counts.loc[("all ones", "100"), "mean"] < 0.5, "all ones fails on large counts")
claim(np.ptp(weak) < 0.01 and np.ptp(tuned) < 0.02, "from_data and fit ignore the units")
claim(larger["mean"].max() < 0.02, "a large lambda_ does not help Student-t")
claim(robust["Gaussian 1000000"] < robust["Student-t 100"], "lambda_ is no cure for outliers")
claim(all(safe[n].min() < 1 / safe[n].max() for n in list(safe)[:3]), "weak priors are safer")
claim(ones.iloc[-1] > 0.9, "all ones copes with wide noise about zero")
lengths = fits.xs("lambda_", level="name")
claim(((lengths["low"] < MEANS) & (lengths["high"] > MEANS)).all(), "fit recovers lambda_")
say(f"""
    - **An all-ones prior fails silently on small noise and on large counts.** Its F1 is
      {ones["1"]:.2f} at a noise sd of 1, but {ones["0.01"]:.2f} at 0.01, and
      {counts.loc[("all ones", "100"), "mean"]:.2f} on counts near 100. Wide noise about zero does
      no harm: {ones.iloc[-1]:.2f} at an sd of {SCALES[-1]:,g}.
    - **`from_data` is the same in any units,** at {weak.mean():.2f}, and so is `fit`, at
      {tuned.mean():.2f}.
    - **A prior that is too weak is safer than one too strong.**
      F1 stays within 0.05 of its best for factors from
      {safe["kappa0"].min():g} to {safe["kappa0"].max():g} on `kappa0`, {safe["alpha0"].min():g} to
      {safe["alpha0"].max():g} on `alpha0` and {safe["beta0"].min():g} to {safe["beta0"].max():g} on
      `beta0`, and with `mu0` up to {safe["mu0"].max():g} sds off.
    - **Student-t needs no larger `lambda_` than the truth.** Ten times it changes F1 by
      {plus_minus(larger.loc["mean_shift"], "+.3f")} on clear shifts,
      {plus_minus(larger.loc["small"], "+.3f")} on small ones and
      {plus_minus(larger.loc["outliers"], "+.3f")} with outliers. Nor is a large `lambda_` a
      substitute for Student-t: with outliers the Gaussian reaches
      {robust["Gaussian 1000000"]:.2f} at a million, against {robust["Student-t 100"]:.2f}.
    - **`fit` finds the hazard.** Each interval in the table holds the true `lambda_`.
""")
