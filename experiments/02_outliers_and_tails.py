# %% [markdown]
# # Outliers and tails
#
# How much do the Student-t models gain on wild data, and how far is their update from Bayes' rule?
#
# ## Method
#
# The mean shifts by 2 about every 100 steps, in noise of scale 1. Either a share of the points is
# moved by 8, or the noise is Student-t. Each model has a prior from `from_data` and the true
# `lambda_`. F1 is that of `detect`, with a margin of 5 steps. Bands are 95% intervals over seeds.

# %%
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from report import band, claim, figure, plus_minus, say, scores_of, show, size
from scipy import special, stats

import bocpd
from bocpd import regimes
from bocpd.workbench import Table, offline_scores
from bocpd.workbench.studies.outcome import intervals

N, SEEDS = size((2000, 30), (400, 3))
SHARES, TAILS = [0, 0.01, 0.02, 0.05, 0.1], [1, 2, 3, 5, 10, 30]
MODELS = {
    "Gaussian": bocpd.GaussianNIG,
    "nu = 3": bocpd.StudentTNG,
    "nu grid": partial(bocpd.StudentTNG.from_data, nu=[1, 2, 3, 5, 10, 30]),
}
LABELS = {
    "Gaussian": "Gaussian",
    "nu = 3": "Student-t, $\\nu = 3$",
    "nu grid": "Student-t, grid over $\\nu$",
}
say(f"There are {SEEDS} seeds of {N:,} steps. The grid is `nu` = 1, 2, 3, 5, 10 and 30.")


def log_evidence(model, hazard, data):
    f = bocpd.BOCPD(model, hazard)
    f.batch_update(data)
    return f.log_evidence


def measure(model, hazard, regime):
    evidence = log_evidence(model, hazard, regime.data) / N
    return offline_scores(model, hazard, regime) | {"evidence": evidence}


# %% [markdown]
# ## Accuracy and evidence

# %%
sources = {f"share {s}": partial(regimes.outliers, share=s) for s in SHARES}
sources |= {f"nu {nu}": partial(regimes.heavy_tails, nu=nu) for nu in TAILS}
found = bocpd.study(MODELS, sources, SEEDS, hazard=bocpd.ConstantHazard(100), n=N, measure=measure)
keys = ["metric", "model", "regime"]
mean, gain = (f.set_index(keys).sort_index() for f in (found.summary(), found.paired("nu = 3")))

fig, axes = plt.subplots(2, 2, figsize=(8, 5), sharex="col", sharey="row")
for (top, bottom), kind, xs in zip(axes.T, ("share", "nu"), (SHARES, TAILS), strict=True):
    names = [f"{kind} {x}" for x in xs]
    for k, model in enumerate(MODELS):
        band(top, xs, mean.loc["f1", model].loc[names], k, LABELS[model])
        if model != "nu = 3":
            band(bottom, xs, gain.loc["evidence", model].loc[names], k, model)
    bottom.axhline(0, color="0.5", linewidth=0.8)
axes[0, 0].set(title="Outliers", ylabel="F1")
axes[0, 0].legend()
axes[0, 1].set(title="Student-t noise", xscale="log")
axes[1, 0].set(
    xlabel="share of outliers", ylabel="log evidence less that of\n$\\nu = 3$ (nats a step)"
)
axes[1, 1].set_xlabel("degrees of freedom of the noise")
axes[1, 1].set_xticks(TAILS, TAILS)
figure(fig, "tails", "F1 and evidence as the data gets wilder.")

# %% [markdown]
# ## With other settings
#
# A large `lambda_` also resists outliers, a fixed `nu = 1` might do a grid's work, and robustness
# may cost more where the changes are faint.

# %%
LAMBDAS = size([10, 1e2, 1e4, 1e6, 1e9, 1e12], [1e2, 1e9])
CHECKS = {
    "2% outliers of 8 sd": regimes.outliers,
    "2% outliers of 4 sd": partial(regimes.outliers, magnitude=4),
    "Cauchy noise": partial(regimes.heavy_tails, nu=1),
    "clean shifts of 1 sd": partial(regimes.mean_shift, size=1),
    "clean, sd 1 or 1.7": partial(regimes.variance_shift, ratio=1.7),
}
rivals = MODELS | {"nu = 1": partial(bocpd.StudentTNG.from_data, nu=1)}
tried = pd.DataFrame(
    {
        lam: scores_of(
            bocpd.study(rivals, CHECKS, SEEDS, hazard=bocpd.ConstantHazard(lam), n=N).summary(),
            "regime",
            "model",
        )["mean"]
        for lam in LAMBDAS
    }
)
true, best = tried[100].unstack(), tried.max(axis=1).unstack()
rows = [[r, *(f"{true.loc[r, m]:.2f} ({best.loc[r, m]:.2f})" for m in rivals)] for r in CHECKS]
note = f"Mean F1 at the true λ, and at the best from {LAMBDAS[0]:g} to {LAMBDAS[-1]:g}."
show(Table(["data", *rivals], rows, [note]))

# %% [markdown]
# ## Against the exact posterior
#
# `StudentTNG` weights each observation once, by the estimates before it, and never revisits the
# weight. The exact posterior for one segment of Student-t data (`nu = 3`, location 0, scale 1)
# comes from quadrature over the location and the log scale, under the same Normal-Gamma prior.
# The priors expect the true scale, three times it, or a tenth of it. A fourth case has `nu = 10`.

# %%
LENGTHS = size([10, 30, 100, 300, 1000], [10, 100])
PRIORS = {
    "prior scale 1": bocpd.StudentTNG(0, 0.1, 1, 1),
    "prior scale 3": bocpd.StudentTNG(0, 0.1, 1, 9),
    "prior scale 0.1": bocpd.StudentTNG(0, 0.1, 1, 0.01),
    "10 degrees of freedom": bocpd.StudentTNG(0, 0.1, 1, 1, nu=10),
}


def against_quadrature(x, m):
    """How the one-pass posterior differs from the exact one."""
    mu, log_scale = np.linspace(-24, 24, 97), np.linspace(-12, 12, 61)
    mu, log_scale = mu[:, None] / np.sqrt(len(x)), log_scale / np.sqrt(len(x))
    tau, cell = np.exp(-2 * log_scale), (mu[1, 0] - mu[0, 0]) * (log_scale[1] - log_scale[0])
    joint = len(x) * (stats.t.logpdf(0, m.nu) - log_scale)
    joint = joint - (m.nu + 1) / 2 * sum(np.log1p((value - mu) ** 2 * tau / m.nu) for value in x)
    joint += stats.norm.logpdf(mu, m.mu0, (m.kappa0 * tau) ** -0.5)
    joint += stats.gamma.logpdf(tau, m.alpha0, scale=1 / m.beta0) + np.log(2 * tau * cell)
    evidence = special.logsumexp(joint)
    weight = np.exp(joint - evidence)
    claim(weight[1:-1, 1:-1].sum() > 0.999, "the grid holds the posterior")
    centre = (weight * mu).sum()
    sd, ours = np.sqrt((weight * (mu - centre) ** 2).sum()), m.posterior(x)
    return {
        "location": abs(ours.mu0 - centre) / sd,
        "width": np.sqrt(ours.beta0 / (ours.kappa0 * (ours.alpha0 - 1))) / sd,
        "scale": np.sqrt(ours.beta0 / ours.alpha0 * (weight * tau).sum()),
        "evidence": log_evidence(m, bocpd.ConstantHazard(1e200), x) - evidence,
    }


records = [
    (prior, metric, n, value)
    for seed in range(SEEDS)
    for n in LENGTHS
    for prior, m in PRIORS.items()
    for metric, value in against_quadrature(
        np.random.default_rng(seed).standard_t(m.nu, n), m
    ).items()
]
keys = ["prior", "metric", "n"]
gaps = intervals(pd.DataFrame(records, columns=[*keys, "value"]), keys).set_index(keys).sort_index()

PANELS = {
    "location": ("error in the location\n(posterior sds)", 0),
    "width": ("sd of the location,\nover the exact one", 1),
    "scale": ("estimate of the scale,\nover the exact one", 1),
    "evidence": ("log evidence less\nthe exact one (nats)", 0),
}
fig, axes = plt.subplots(2, 2, figsize=(8, 5), sharex=True)
for ax, (metric, (label, ideal)) in zip(axes.flat, PANELS.items(), strict=True):
    for k, prior in enumerate(PRIORS):
        band(ax, LENGTHS, gaps.loc[prior, metric], k, prior)
    ax.axhline(ideal, color="0.5", linewidth=0.8)
    ax.set(ylabel=label, xscale="log")
for ax in axes[1]:
    ax.set_xlabel("observations in the segment")
fig.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
figure(fig, "quadrature", "The one-pass update against quadrature. The grey line is agreement.")

rows = [[prior, *(plus_minus(gaps.loc[prior, m, 100]) for m in PANELS)] for prior in PRIORS]
header = ["at 100 observations", "location error", "sd ratio", "scale ratio", "evidence gap"]
show(Table(header, rows))

# %% [markdown]
# ## Conclusion

# %%
f1, changes = mean.loc["f1"]["mean"], mean.loc["changes"]["mean"]
grid = gain.loc["f1", "nu grid"]
right, wide, narrow, mild = (gaps.loc[prior].xs(100, level="n")["mean"] for prior in PRIORS)
wild, small, cauchy, *faint = CHECKS
price = true.loc[faint, "Gaussian"] - true.loc[faint, "nu = 3"]
shift, spread = (true.loc[name] for name in faint)
claim(best.loc[wild, "nu = 3"] > best.loc[wild, "Gaussian"] + 0.1, "outliers hurt the Gaussian")
claim(changes["Gaussian", "share 0.02"] > 1.5 * changes["nu = 3", "share 0.02"], "by false changes")
claim(best.loc[small, "nu = 3"] < best.loc[small, "Gaussian"] + 0.05, "unless they are small")
claim(price.iloc[0] < 0.05 and price.iloc[1] > 0.1, "robustness costs on changes of spread")
claim(right["width"] < mild["width"] < 1 and right["location"] < 0.5, "close, and overconfident")
claim(abs(wide["scale"] - 1) < 0.1 and abs(wide["evidence"]) < 3, "a wide prior is no worse")
claim(narrow["evidence"] < -abs(wide["evidence"]), "a narrow prior is worse")
claim(gaps.loc["prior scale 1", "width"]["high"].max() < 0.9, "at every length")
claim(grid["mean"].idxmax() == "nu 1", "the grid pays on the heaviest tails")
claim(true.loc[cauchy, "nu = 1"] > true.loc[cauchy, "nu grid"] - 0.02, "as nu = 1 does")
say(f"""
    - **A few large outliers break the Gaussian model.** With 2% of them it reports
      {changes["Gaussian", "share 0.02"]:.0f} changes where Student-t reports
      {changes["nu = 3", "share 0.02"]:.0f}. Its F1 is {f1["Gaussian", "share 0.02"]:.2f}, or
      {best.loc[wild, "Gaussian"]:.2f} at its best `lambda_`, against
      {f1["nu = 3", "share 0.02"]:.2f}. For outliers of 4 sd a large `lambda_` is enough:
      {best.loc[small, "Gaussian"]:.2f} against {best.loc[small, "nu = 3"]:.2f}.
    - **Robustness is cheap for shifts of level, and dear for small changes of spread.** On clean
      shifts of 2 sd the Gaussian leads by
      {plus_minus(gain.loc["f1", "Gaussian", "share 0"], ".3f")} in F1, and by
      {plus_minus(gain.loc["evidence", "Gaussian", "share 0"], ".3f")} nats a step. On shifts of 1
      sd it scores {shift["Gaussian"]:.2f} to Student-t's {shift["nu = 3"]:.2f}. Where the sd rises
      by 70% it scores {spread["Gaussian"]:.2f} to {spread["nu = 3"]:.2f}, or
      {best.loc[faint[1], "Gaussian"]:.2f} to {best.loc[faint[1], "nu = 3"]:.2f} at each one's best
      `lambda_`.
    - **The grid pays on the heaviest tails, but no more than `nu = 1` does.** Its F1 differs from
      that of `nu = 3` by {plus_minus(grid.loc["nu 1"], "+.2f")} on Cauchy noise, and by
      {grid["mean"].drop("nu 1").min():+.2f} to {grid["mean"].drop("nu 1").max():+.2f} elsewhere in
      the first figure. A fixed `nu = 1` scores {true.loc[cauchy, "nu = 1"]:.2f} on Cauchy noise, to
      the grid's {true.loc[cauchy, "nu grid"]:.2f}, and {shift["nu = 1"]:.2f} to its
      {shift["nu grid"]:.2f} on clean shifts of 1 sd.
    - **The update is close, but overconfident.** After 100 observations under a prior of the right
      scale, the location is {right["location"]:.2f} posterior sds from the exact one, and the log
      evidence differs by {right["evidence"]:+.1f} nats. But the location's sd is only
      {right["width"]:.2f} of the exact one, and more data does not close that gap. At `nu = 10` it
      is {mild["width"]:.2f}.
    - **A prior that is too narrow hurts it more than one too wide.** At three times the true scale
      the estimate is {wide["scale"]:.2f} of the exact one, and the log evidence differs by
      {wide["evidence"]:+.1f} nats. At a tenth those are {narrow["scale"]:.2f} and
      {narrow["evidence"]:+.1f}, as the first observations are taken for outliers.
""")
