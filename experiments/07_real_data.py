# %% [markdown]
# # Real data
#
# With nothing tuned, does `detect` find the changes that people mark in real series?
#
# ## Method
#
# The series and their human annotations are from the Turing Change Point Dataset (van den Burg and
# Williams 2020, [arXiv:2003.06222](https://arxiv.org/abs/2003.06222)). To run this, set
# `BOCPD_TCPD` to a checkout of <https://github.com/alan-turing-institute/TCPD>. The scores are that
# study's: F1 with a margin of 5 steps, and cover.
#
# **The defaults were developed on the twelve scored series**, with `run_log` and `uk_coal_employ`
# also in view, so their scores here are not held out. Any other series in the checkout is listed
# apart. For a fair match, ruptures' PELT runs on the standardised series both with the usual BIC
# penalty and with the one penalty that is best on the same twelve. It tries every second step as
# a start, and every fifth on the whole well log.

# %%
import json
import os
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from report import COLOURS, claim, figure, listing, say, show, size, skip

import bocpd
from bocpd.metrics import accuracy, cover
from bocpd.workbench import Table

if not os.environ.get("BOCPD_TCPD"):
    skip("set BOCPD_TCPD to a checkout of the Turing Change Point Dataset")
ROOT = Path(os.environ["BOCPD_TCPD"])
SCORED = [
    *("brent_spot", "businv", "co2_canada", "debt_ireland", "gdp_argentina", "gdp_iran"),
    *("global_co2", "jfk_passengers", "ozone", "us_population", "usd_isk", "well_log"),
]
IN_VIEW = ["run_log", "uk_coal_employ"]
# That study's F1 and cover with default settings, averaged over the same twelve series.
PUBLISHED = {
    "AMOC": (0.618, 0.610),
    "binary segmentation": (0.658, 0.632),
    "BOCPD": (0.600, 0.579),
    "PELT": (0.654, 0.637),
}


def read(file):
    columns = json.loads(file.read_text(encoding="utf-8"))["series"]
    return np.array([column["raw"] for column in columns], dtype=float).T.squeeze()


series = {f.stem: read(f) for f in sorted(ROOT.glob("datasets/*/*.json"))}
if absent := [name for name in SCORED if name not in series]:
    raise FileNotFoundError(f"{ROOT}/datasets lacks {listing(absent)}: check BOCPD_TCPD")
marks = json.loads((ROOT / "annotations.json").read_text(encoding="utf-8"))


def pelt(x, cost, weight=1.0, jump=2):
    """The penalty is `weight` times BIC's, which counts a segment's start and its parameters."""
    import ruptures

    n, z = len(x), (x - x.mean()) / x.std()
    signal = np.c_[z, np.ones(n), np.arange(n) / n] if cost == "linear" else z
    penalty = weight * (3 if cost == "linear" else 2) * np.log(n)
    search = ruptures.Pelt(cost, min_size=3, jump=size(jump, 20))
    return search.fit_predict(signal, pen=penalty)[:-1]


def scores(method, names=SCORED):
    rows = {}
    for name in names:
        found, truth = method(series[name]), marks[name]
        rows[name] = accuracy(found, truth).f1, cover(found, truth, len(series[name])), len(found)
    return pd.DataFrame(rows, index=["f1", "cover", "changes"]).T


def default(x, sensitivity=1.0):
    return bocpd.detect(x, sensitivity=sensitivity).changepoints


def pair(row):
    return f"{row['f1']:.3f}", f"{row['cover']:.3f}"


# %% [markdown]
# ## The twelve series

# %%
WEIGHTS = size([0.03, 0.1, 0.3, 1, 2], [1])
found = {"detect(x)": scores(default)}
for sensitivity in 0.1, 10:
    found[f"sensitivity={sensitivity}"] = scores(partial(default, sensitivity=sensitivity))
for kind in bocpd.GaussianNIG, bocpd.LinearTrendNIG:
    found[f"{kind.__name__}.from_data"] = scores(
        lambda x, kind=kind: bocpd.detect(x, kind.from_data(x)).changepoints
    )
tuned = {}
for cost in "l2", "linear":
    tried = {w: scores(partial(pelt, cost=cost, weight=w)) for w in WEIGHTS}
    weight = max(tried, key=lambda w, tried=tried: tried[w]["f1"].mean())
    found[f"ruptures, {cost} cost, BIC"] = tried[1]
    found[f"ruptures, {cost} cost, tuned: {weight:g} BIC"] = tuned[cost] = tried[weight]
found["no change"] = nothing = scores(lambda x: [])
ours, rival = found["detect(x)"], max(tuned.values(), key=lambda frame: frame["f1"].mean())

rows = [[name, *pair(f.mean()), f"{f['changes'].mean():.1f}"] for name, f in found.items()]
rows += [
    [f"published: {name}", *(f"{v:.3f}" for v in both), ""] for name, both in PUBLISHED.items()
]
show(Table(["method", "mean F1", "mean cover", "changes a series"], rows))

rows = [[n, *pair(ours.loc[n]), *pair(rival.loc[n]), *pair(nothing.loc[n])] for n in SCORED]
header = [
    f"{who} {what}" for who in ("detect", "tuned ruptures", "no change") for what in ("F1", "cover")
]
show(Table(["series", *header], rows))


def draw(ax, x, changepoints, annotations, stride=1):
    ax.plot(x, color="0.35", linewidth=0.7)
    along = ax.get_xaxis_transform()
    ax.vlines(changepoints, 0, 1, color=COLOURS[1], linewidth=0.9, transform=along)
    for k, points in enumerate(annotations.values()):
        heights = np.full(len(points), 0.03 + 0.05 * k)
        ax.plot(stride * np.array(points), heights, "^", color=COLOURS[0], transform=along)
    ax.set_yticks([])


fig, axes = plt.subplots(4, 3, figsize=(9, 7.5))
for ax, name in zip(axes.flat, SCORED, strict=True):
    draw(ax, series[name], default(series[name]), marks[name])
    ax.set_title(name)
fig.supxlabel("step", fontsize=9)
fig.supylabel("value, each on its own scale", fontsize=9)
figure(
    fig,
    "series",
    "The twelve series. Lines are detected changes; each row of triangles is one annotator's.",
)

# %% [markdown]
# ## Other series in the checkout

# %%
others = [name for name in series if name not in SCORED and name in marks]
more, floor = scores(default, others), scores(lambda x: [], others)
rows = [
    [n, "in view" if n in IN_VIEW else "held out", *pair(more.loc[n]), *pair(floor.loc[n])]
    for n in others
]
header = ["series", "in development", "F1", "cover", "no change F1", "no change cover"]
show(Table(header, rows)) if rows else say("There are none.")

# %% [markdown]
# ## The whole well log
#
# The annotated `well_log` is every sixth of 4,050 readings from a drilled well (Ó Ruanaidh and
# Fitzgerald 1996). The whole of it is read from `well_log.txt`, in the series' folder or beside the
# checkout, and scored against the same marks with a margin of 30 readings.

# %%
places = [ROOT / "datasets" / "well_log" / "well_log.txt", ROOT.parent / "well_log.txt"]
if file := next((place for place in places if place.exists()), None):
    log = np.loadtxt(file)
    claim(np.allclose(log[::6], series["well_log"]), "the annotated series is every sixth reading")
    truth = [6 * np.array(points, dtype=int) for points in marks["well_log"].values()]
    result, rows = bocpd.detect(log), []
    for name, points in {
        "detect(x)": result.changepoints,
        "sensitivity=0.01": default(log, 0.01),
        "GaussianNIG.from_data": bocpd.detect(log, bocpd.GaussianNIG.from_data(log)).changepoints,
        "StudentTNG.from_data": bocpd.detect(log, bocpd.StudentTNG.from_data(log)).changepoints,
        "ruptures, l2 cost, BIC": pelt(log, "l2", jump=5),
    }.items():
        both = {
            "f1": accuracy(points, truth, margin=30).f1,
            "cover": cover(points, truth, len(log)),
        }
        rows.append([name, *pair(both), str(len(points))])
    show(Table(["method", "F1", "cover", "changes"], rows))
    fig, ax = plt.subplots(figsize=(9, 2.8))
    draw(ax, log, result.changepoints, marks["well_log"], stride=6)
    ax.set(xlabel="reading", ylabel="value")
    figure(fig, "well-log", f"The whole well log. Its `reason` is: {result.reason}.")
    claim(float(rows[0][1]) < float(rows[-1][1]), "ruptures is ahead on the whole well log")
    say(f"""
        Here `detect` loses to ruptures, by an F1 of {rows[0][1]} to {rows[-1][1]}. At this rate of
        sampling a burst of outliers lasts more than two steps, so it becomes a segment, and few of
        the annotators marked those.
    """)
else:
    say("This part was skipped: there is no `well_log.txt`.")

# %% [markdown]
# ## Conclusion

# %%
best_f1, best_cover = np.max(list(PUBLISHED.values()), axis=0)
mean, lead = ours.mean(), ours["f1"] - rival["f1"]
error = lead.sem()
plain = found["GaussianNIG.from_data"].mean()
claim(mean["f1"] > best_f1 and mean["cover"] > best_cover, "detect beats every published default")
claim(plain["changes"] > 2 * mean["changes"], "a level model cuts trends into steps")
claim(abs(lead.mean()) < 2 * error, "the gap to tuned ruptures is within chance")
say(f"""
    - **`detect` beats every published default on these series:** F1 {mean["f1"]:.3f} and cover
      {mean["cover"]:.3f}, against at best {best_f1:.3f} and {best_cover:.3f}. Those methods were
      not developed on them, so expect a smaller lead on new data.
    - **Choosing the model matters.** `GaussianNIG.from_data` cuts trends into steps: it reports
      {plain["changes"]:.0f} changes a series where `detect` reports {mean["changes"]:.1f}.
    - **Tuned ruptures is close.** `detect`'s F1 differs from it by {lead.mean():+.3f}, with a
      standard error of {error:.3f} over series, so twelve series cannot separate them.
    - **Where it loses.** Tuned ruptures has the higher F1 on {listing(lead.index[lead < -0.005])}.
      Predicting no change has the higher F1 on
      {listing(ours.index[ours["f1"] < nothing["f1"] - 0.005])}, and the higher cover on
      {listing(ours.index[ours["cover"] < nothing["cover"] - 0.005])}. A smooth curve has no sharp
      change, yet straight lines need breaks to follow it.
""")
