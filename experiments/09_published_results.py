# %% [markdown]
# # Published results
#
# Given the models and the data of the BOCPD literature, do its figures come out again?
#
# ## Method
#
# The data does not come with this project. Each part reads a folder that an environment variable
# names, and is skipped without it.
#
# - `BOCPD_TCPD`: the [Turing Change Point Dataset](https://github.com/alan-turing-institute/TCPD).
#   The whole well log (Ó Ruanaidh and Fitzgerald 1996) is `well_log.txt`, in that series' folder or
#   beside the checkout.
# - `BOCPD_PAPERS`: a folder with `nile_minima.csv`, whose columns are `year` and `level`, and
#   `coal_disasters.csv`, with the `date` of each disaster in years (Jarrett 1979).
#
# A forecast's *loss* is its negative log likelihood, in nats a step. Our ± is 1.96 standard errors.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from report import COLOURS, claim, figure, folder_of, listing, say, show, size, skip, well_log_file
from scipy import stats

import bocpd
from bocpd import AutoregressiveNIG, ConstantHazard, GaussianNIG, PoissonGamma
from bocpd.plots import plot_run_lengths
from bocpd.workbench import Table, read_turing

TCPD, PAPERS = folder_of("BOCPD_TCPD"), folder_of("BOCPD_PAPERS")
if not (TCPD or PAPERS):
    skip(
        "set BOCPD_TCPD to a checkout of the Turing Change Point Dataset, BOCPD_PAPERS to a folder"
        " with nile_minima.csv and coal_disasters.csv, or both"
    )
conclusions = []


def standardised(x):
    return (x - x.mean()) / x.std(ddof=1)


def with_error(values):
    return f"{values.mean():.3f} ± {1.96 * stats.sem(values):.3f}"


def forecasts(x, model, hazard, first):
    """The loss and the squared error of each one-step forecast, from step `first` on."""
    table = bocpd.BOCPD(model, hazard).batch_predict(x)[first:]
    return pd.DataFrame(
        {"loss": -table["log_predictive"], "error": (table["mean"] - x[first:]) ** 2}
    )


def fitted(x, model, first):
    """`forecasts` under a prior and a hazard that are fitted to the steps before `first`."""
    best = bocpd.fit(x[:first], model)
    return best, forecasts(x, best.model, best.hazard, first)


# %% [markdown]
# ## The Turing study's BOCPD
#
# Van den Burg and Williams (2020) score BOCPD with default settings against their annotators. Here
# each series is standardised, and `detect` gets `GaussianNIG(0, 1, 1, 1)` and a `lambda_` of 100.
#
# **Differences.** They ran another implementation. Our F1 matches marks in ascending order, which
# can differ from their code when marks cluster.

# %%
TURING = {  # F1 and cover
    "brent_spot": (0.521, 0.586),
    "businv": (0.270, 0.463),
    "co2_canada": (0.619, 0.716),
    "debt_ireland": (0.760, 0.584),
    "gdp_argentina": (0.947, 0.630),
    "gdp_iran": (0.622, 0.520),
    "global_co2": (0.754, 0.640),
    "jfk_passengers": (0.437, 0.541),
    "ozone": (0.650, 0.602),
    "us_population": (0.216, 0.219),
    "usd_isk": (0.609, 0.672),
    "well_log": (0.796, 0.776),
}
if TCPD:
    series = read_turing(TCPD, TURING)

    def theirs(x, budget):
        prior = GaussianNIG(0, 1, 1, 1)
        return bocpd.detect(standardised(x), prior, ConstantHazard(100), max_hypotheses=budget)

    methods = {
        "merged": bocpd.Method(lambda x: theirs(x, "auto")),
        "exact": bocpd.Method(lambda x: theirs(x, None)),
    }
    found = bocpd.study(methods, series).results
    found = found.pivot(index=["model", "regime"], columns="metric", values="value")
    ours, published = found.loc["exact", ["f1", "cover"]], pd.DataFrame(TURING, ["f1", "cover"]).T
    rows = [
        [name, *(f"{f.loc[name, m]:.3f}" for m in ("f1", "cover") for f in (ours, published))]
        for name in TURING
    ]
    show(Table(["series", "our F1", "published F1", "our cover", "published cover"], rows))
    same = ((ours - published).abs() < 6e-4).all(axis=1)
    kept = (found.loc["merged"] == found.loc["exact"]).all(axis=1)
    claim(same.sum() >= 8, "most of the Turing study's scores come out again")
    conclusions.append(f"""
        - **The Turing study's scores come out to three decimals on {same.sum()} of {len(same)}
          series.** They differ on {listing(same.index[~same])}, for a reason that scores alone
          cannot show. The table is from the exact filter; the default one, which merges run
          lengths, gives the same on {kept.sum()} series.
    """)
else:
    say("This part was skipped: set `BOCPD_TCPD` to run it.")

# %% [markdown]
# ## The well log
#
# Adams and MacKay (2007) model the well log as Gaussian, with a prior on the mean of 115,000 ±
# 10,000 and a `lambda_` of 250. They plot the run lengths for a part of it, and give no score.
# Turner, Saatçi and Rasmussen (2009) do give one: they learn the prior and the hazard on the first
# 1,000 readings, and forecast each of the others.
#
# **Differences.** The figure takes the noise's sd from the data. For the forecasts, the series is
# standardised as a whole, which sets the loss's zero. Our hazard is constant, where theirs may
# depend on age, and our fixed prior is `GaussianNIG(0, 1, 1, 1)` with a `lambda_` of 250, which
# need not be theirs. The figures and settings of these two papers, here and for the coal mines,
# have not been checked against their text: do that before you quote them.

# %%
if file := well_log_file(TCPD):
    log, first = np.loadtxt(file), 1000
    model = GaussianNIG.known_variance(1.15e5, 1e4**2, GaussianNIG.from_data(log).beta0)
    fig, (top, bottom) = plt.subplots(2, figsize=(9, 4.4), sharex=True)
    top.plot(log / 1000, color="0.35", linewidth=0.5)
    top.set(title="The readings", ylabel="response (thousands)")
    plot_run_lengths(log, model, ConstantHazard(250), bottom)
    bottom.set(title="The posterior over run lengths", xlabel="reading")
    figure(fig, "well-log", "The well log under Adams and MacKay's model.")

    x = standardised(log)
    fixed = forecasts(x, GaussianNIG(0, 1, 1, 1), ConstantHazard(250), first)["loss"]
    learnt, robust, memory = (
        fitted(x, kind.from_data(x[:first]), first)[1]["loss"]
        for kind in (GaussianNIG, bocpd.StudentTNG, bocpd.CorrelatedNIG)
    )
    rows = [
        ["one standard Gaussian, no changes", with_error(-stats.norm.logpdf(x[first:])), "1.53"],
        ["Gaussian, fixed prior", with_error(fixed), "0.313"],
        ["Gaussian, learnt prior", with_error(learnt), "0.247"],
        ["Student-t, learnt prior", with_error(robust), ""],
        ["correlated noise, learnt prior", with_error(memory), ""],
    ]
    show(Table(["model", "our loss", "published loss"], rows))
    claim(abs(learnt.mean() - 0.247) < 0.01, "the well log's loss comes out again")
    conclusions.append(f"""
        - **On the well log the learnt model's loss is {learnt.mean():.3f}, against a published
          0.247.** Learning the prior gains {with_error(fixed - learnt)} a step here, and 0.066
          there.
    """)
else:
    say("This part was skipped: it needs `BOCPD_TCPD` and `well_log.txt`.")

# %% [markdown]
# ## The Nile's minima
#
# Knoblauch and Damoulas (2018) forecast the Nile's yearly minima from 622 on. The published figures
# are those in [their repository](https://github.com/alan-turing-institute/bocpdms), for their
# BOCPDMS and for a Gaussian process with changepoints, ARGPCP. Here the series is standardised,
# the prior and the hazard are fitted to the first 200 years, and each later year is forecast.
#
# **Differences.** BOCPDMS chooses among autoregressions within each segment, and goes on learning
# its hyperparameters. Ours has one order throughout, and a prior that stays as it was fitted. No
# one order is theirs, so each is shown.

# %%
if PAPERS:
    nile = pd.read_csv(PAPERS / "nile_minima.csv", index_col="year")["level"]
    x, first, rows, runs = standardised(nile.to_numpy()), 200, [], {}
    for order in size([1, 2, 3, 4], [1]):
        best, scored = runs[order] = fitted(x, AutoregressiveNIG.from_data(x[:first], order), first)
        year = nile.index[bocpd.detect(x, best.model, best.hazard).changepoints[0]]
        rows.append([f"AR({order})", *(with_error(scored[c]) for c in scored), str(year)])
    level = x[:first].mean()
    plain = -stats.norm.logpdf(x[first:], level, x[:first].std()), (x[first:] - level) ** 2
    rows.append(["one Gaussian, no changes", *map(with_error, plain), ""])
    rows.append(["published: BOCPDMS", "1.13 ± 0.07", "0.550 ± 0.095", ""])
    rows.append(["published: ARGPCP", "1.15", "0.553", ""])
    show(Table(["model", "loss", "squared error", "first change"], rows))
    means = pd.DataFrame({order: scored.mean() for order, (_, scored) in runs.items()}).T
    low, high, years = means.min(), means.max(), sorted({row[-1] for row in rows[: len(runs)]})
    claim(
        (means["loss"] - 1.13).abs().max() < 0.07, "the Nile's loss is within the published error"
    )
    conclusions.append(f"""
        - **On the Nile every order's loss is within the published error:** {low["loss"]:.2f} to
          {high["loss"]:.2f}, against 1.13 ± 0.07. The squared error depends more on the order:
          {low["error"]:.2f} to {high["error"]:.2f}, against 0.550 ± 0.095. The first change falls
          in {" to ".join(dict.fromkeys([years[0], years[-1]]))}, and a nilometer was built in 715.
    """)
else:
    say("This part was skipped: set `BOCPD_PAPERS` to run it.")

# %% [markdown]
# ## Coal-mine disasters
#
# Adams and MacKay (2007) count the disasters by week, with a Gamma(1, 1) prior on the rate and a
# `lambda_` of 1,000. They plot the run lengths, and point to the Coal Mines Regulation Act of 1887.
#
# **Differences.** They filter online, and give no date. The date here is from `detect`, which looks
# back over the whole series.

# %%
if PAPERS:
    dates = pd.read_csv(PAPERS / "coal_disasters.csv")["date"].to_numpy()
    week = 7 / 365.25
    counts = np.bincount(((dates - dates[0]) / week).astype(int))
    weekly = pd.Series(counts, pd.Index(dates[0] + week * np.arange(len(counts)), name="year"))
    settings = {
        "theirs": (PoissonGamma(1, 1), ConstantHazard(1000)),
        "a prior from the data": (PoissonGamma.from_data(counts), ConstantHazard(1000)),
        "theirs, with lambda_ 100": (PoissonGamma(1, 1), ConstantHazard(100)),
    }
    results = {name: bocpd.detect(weekly, *setting) for name, setting in settings.items()}
    years = {
        name: [f"{y:.0f}" for y in weekly.index[r.changepoints] // 1] for name, r in results.items()
    }
    rows = [[n, listing(years[n]), f"{r.probability.sum():.1f}"] for n, r in results.items()]
    show(Table(["prior and hazard", "most probable changes", "expected number of changes"], rows))

    fig, (top, bottom) = plt.subplots(2, figsize=(9, 4.4), sharex=True)
    top.plot(weekly.cumsum(), color="0.35")
    top.axvline(1887, color=COLOURS[0], linestyle="--", label="the Act of 1887")
    starts = weekly.index[results["theirs"].changepoints]
    top.vlines(starts, 0, len(dates), color=COLOURS[1], label="detected change")
    top.set(title="The disasters", ylabel="number so far")
    top.legend()
    plot_run_lengths(weekly, *settings["theirs"], bottom)
    bottom.set_title("The posterior over run lengths, in weeks")
    figure(fig, "coal", "The coal-mine disasters under Adams and MacKay's model.")
    claim(1887 <= starts[0] < 1893, "the rate falls just after the Act")
    before, after = results["theirs"].segments["mean"][:2] / week
    conclusions.append(f"""
        - **The rate of mine disasters falls in {years["theirs"][0]},** just after the Act, from
          {before:.1f} a year to {after:.1f}. The number of changes is less sure: the posterior
          expects {results["theirs"].probability.sum():.1f} under their prior, and
          {results["a prior from the data"].probability.sum():.1f} under one from the data.
    """)
else:
    say("This part was skipped: set `BOCPD_PAPERS` to run it.")

# %% [markdown]
# ## Conclusion

# %%
say("".join(text.rstrip() for text in conclusions))
