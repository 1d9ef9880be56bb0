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
from report import band, claim, figure, plus_minus, say, show, size
from scipy import special, stats

import bocpd
from bocpd import regimes
from bocpd.workbench import Table, offline_scores
from bocpd.workbench.outcome import intervals

N, SEEDS = size((2000, 30), (400, 3))
SHARES, TAILS = [0, 0.01, 0.02, 0.05, 0.1], [1, 2, 3, 5, 10, 30]
MODELS = {
    "Gaussian": bocpd.GaussianNIG,
    "nu = 3": bocpd.StudentTNG,
    "nu grid": partial(bocpd.StudentTNG.from_data, nu=[1, 2, 3, 5, 10, 30]),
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
        band(top, xs, mean.loc["f1", model].loc[names], k, model)
        if model != "nu = 3":
            band(bottom, xs, gain.loc["evidence", model].loc[names], k, model)
    bottom.axhline(0, color="0.5", linewidth=0.8)
axes[0, 0].set(title="Outliers", ylabel="F1")
axes[0, 0].legend()
axes[0, 1].set(title="Student-t noise", xscale="log")
axes[1, 0].set(xlabel="share of outliers", ylabel="log evidence less that of\nnu = 3 (nats a step)")
axes[1, 1].set_xlabel("degrees of freedom of the noise")
axes[1, 1].set_xticks(TAILS, TAILS)
figure(fig, "tails", "F1 and evidence as the data gets wilder.")

# %% [markdown]
# ## Against the exact posterior
#
# `StudentTNG` weights each observation once, by the estimates before it, and never revisits the
# weight. The exact posterior for one segment of Student-t data (`nu = 3`, location 0, scale 1)
# comes from quadrature over the location and the log scale, under the same Normal-Gamma prior.
# One prior expects the true scale, and one expects three times it.

# %%
LENGTHS = size([10, 30, 100, 300, 1000], [10, 100])
PRIORS = {
    "prior scale 1": bocpd.StudentTNG(0, 0.1, 1, 1),
    "prior scale 3": bocpd.StudentTNG(0, 0.1, 1, 9),
}


def against_quadrature(x):
    """For each prior, how the one-pass posterior differs from the exact one."""
    mu, log_scale = np.linspace(-24, 24, 97), np.linspace(-12, 12, 61)
    mu, log_scale = mu[:, None] / np.sqrt(len(x)), log_scale / np.sqrt(len(x))
    tau, cell = np.exp(-2 * log_scale), (mu[1, 0] - mu[0, 0]) * (log_scale[1] - log_scale[0])
    likelihood = len(x) * (stats.t.logpdf(0, 3) - log_scale)
    likelihood = likelihood - 2 * sum(np.log1p((value - mu) ** 2 * tau / 3) for value in x)
    for name, m in PRIORS.items():
        joint = likelihood + stats.norm.logpdf(mu, m.mu0, (m.kappa0 * tau) ** -0.5)
        joint += stats.gamma.logpdf(tau, m.alpha0, scale=1 / m.beta0) + np.log(2 * tau * cell)
        evidence = special.logsumexp(joint)
        weight = np.exp(joint - evidence)
        claim(weight[1:-1, 1:-1].sum() > 0.999, "the grid holds the posterior")
        centre = (weight * mu).sum()
        sd, ours = np.sqrt((weight * (mu - centre) ** 2).sum()), m.posterior(x)
        yield (
            name,
            {
                "location": abs(ours.mu0 - centre) / sd,
                "width": np.sqrt(ours.beta0 / (ours.kappa0 * (ours.alpha0 - 1))) / sd,
                "scale": np.sqrt(ours.beta0 / ours.alpha0 * (weight * tau).sum()),
                "evidence": log_evidence(m, bocpd.ConstantHazard(1e200), x) - evidence,
            },
        )


records = [
    (prior, metric, n, value)
    for seed in range(SEEDS)
    for n in LENGTHS
    for prior, errors in against_quadrature(np.random.default_rng(seed).standard_t(3, n))
    for metric, value in errors.items()
]
keys = ["prior", "metric", "n"]
gaps = intervals(pd.DataFrame(records, columns=[*keys, "value"]), keys).set_index(keys).sort_index()

PANELS = {
    "location": ("error in the location\n(posterior sds)", 0),
    "width": ("sd of the location,\nover the exact one", 1),
    "scale": ("estimate of the scale,\nover the exact one", 1),
    "evidence": ("log evidence less\nthe exact one (nats)", 0),
}
fig, axes = plt.subplots(2, 2, figsize=(8, 4.4), sharex=True)
for ax, (metric, (label, ideal)) in zip(axes.flat, PANELS.items(), strict=True):
    for k, prior in enumerate(PRIORS):
        band(ax, LENGTHS, gaps.loc[prior, metric], k, prior)
    ax.axhline(ideal, color="0.5", linewidth=0.8)
    ax.set(ylabel=label, xscale="log")
axes[0, 0].legend()
fig.supxlabel("observations in the segment", fontsize=9)
figure(fig, "quadrature", "The one-pass update against quadrature. The grey line is agreement.")

rows = [[prior, *(plus_minus(gaps.loc[prior, m, 100]) for m in PANELS)] for prior in PRIORS]
header = ["at 100 observations", "location error", "sd ratio", "scale ratio", "evidence gap"]
show(Table(header, rows))

# %% [markdown]
# ## Conclusion

# %%
f1, changes = mean.loc["f1"]["mean"], mean.loc["changes"]["mean"]
grid = gain.loc["f1", "nu grid"]
right, wide = (gaps.loc[prior].xs(100, level="n")["mean"] for prior in PRIORS)
claim(f1["nu = 3", "share 0.02"] > f1["Gaussian", "share 0.02"] + 0.1, "outliers hurt the Gaussian")
claim(changes["Gaussian", "share 0.02"] > 1.5 * changes["nu = 3", "share 0.02"], "by false changes")
claim(abs(gain.loc["f1", "Gaussian", "share 0"]["mean"]) < 0.03, "robustness costs little F1")
claim(right["width"] < 1 and right["location"] < 0.5, "the update is close, and overconfident")
claim(abs(wide["scale"] - 1) < 0.1 and abs(wide["evidence"]) < 3, "a poor prior is no worse")
claim(gaps.loc["prior scale 1", "width"]["high"].max() < 0.9, "at every length")
claim(grid["mean"].idxmax() == "nu 1", "the grid pays on the heaviest tails")
say(f"""
    - **A few outliers break the Gaussian model.** With 2% of them it reports
      {changes["Gaussian", "share 0.02"]:.0f} changes where Student-t reports
      {changes["nu = 3", "share 0.02"]:.0f}, and its F1 is {f1["Gaussian", "share 0.02"]:.2f}
      against {f1["nu = 3", "share 0.02"]:.2f}.
    - **Robustness costs little accuracy on clean data.** There the Gaussian's F1 differs from
      Student-t's by {plus_minus(gain.loc["f1", "Gaussian", "share 0"], "+.3f")}, and its
      evidence by
      {plus_minus(gain.loc["evidence", "Gaussian", "share 0"], "+.3f")} nats a step.
    - **The grid pays on the heaviest tails.** Its F1 differs from that of `nu = 3` by
      {plus_minus(grid.loc["nu 1"], "+.2f")} on Cauchy noise, and by
      {grid["mean"].drop("nu 1").min():+.2f} to {grid["mean"].drop("nu 1").max():+.2f} elsewhere.
    - **The update is close, but overconfident.** After 100 observations under a prior of the right
      scale, the location is {right["location"]:.2f} posterior sds from the exact one, and the log
      evidence differs by {right["evidence"]:+.1f} nats. But the location's sd is only
      {right["width"]:.2f} of the exact one, and more data does not close that gap.
    - **A prior three times too wide changes little.** The scale is then {wide["scale"]:.2f} times
      the exact estimate, and the log evidence differs by {wide["evidence"]:+.1f} nats.
""")
