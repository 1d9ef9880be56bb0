# %% [markdown]
# # Real data
#
# With nothing tuned, do `detect` and the stream find what people mark in real series?
#
# ## Method
#
# Neither data set comes with this project. Each part reads a checkout that an environment variable
# names, and is skipped without it.
#
# - `BOCPD_TCPD`: the [Turing Change Point Dataset](https://github.com/alan-turing-institute/TCPD),
#   collected by van den Burg and Williams (2020, arXiv:2003.06222) and marked by their annotators.
# - `BOCPD_NAB`: the [Numenta Anomaly Benchmark](https://github.com/numenta/NAB), or NAB, collected
#   and labelled at Numenta (Lavin and Ahmad 2015).
#
# **The defaults were developed on the twelve annotated series, the whole well log and the 29 NAB
# series named below, so their scores on these are not held out.** `run_log` and `uk_coal_employ`
# were also in view. Any other series in a checkout is scored apart.

# %%
import json
import os
from functools import partial
from importlib.metadata import version
from pathlib import Path

import matplotlib.pyplot as plt
import nab
import numpy as np
import pandas as pd
from report import COLOURS, claim, figure, listing, say, show, size, skip

import bocpd
from bocpd.metrics import accuracy, cover
from bocpd.workbench import Table

TCPD, NAB = (
    Path(given).expanduser() if (given := os.environ.get(name)) else None
    for name in ("BOCPD_TCPD", "BOCPD_NAB")
)
if not (TCPD or NAB):
    skip(
        "set BOCPD_TCPD to a checkout of the Turing Change Point Dataset, BOCPD_NAB to one of the"
        " Numenta Anomaly Benchmark, or both"
    )
NO_TCPD = "This part was skipped: set `BOCPD_TCPD` to run it."
monitored = nab.read(NAB) if NAB else {}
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


if TCPD:
    series = {f.stem: read(f) for f in sorted(TCPD.glob("datasets/*/*.json"))}
    if absent := [name for name in SCORED if name not in series]:
        raise FileNotFoundError(f"{TCPD}/datasets lacks {listing(absent)}: check BOCPD_TCPD")
    marks = json.loads((TCPD / "annotations.json").read_text(encoding="utf-8"))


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


def draw(ax, x, changepoints, annotations, stride=1):
    ax.plot(x, color="0.35", linewidth=0.7)
    along = ax.get_xaxis_transform()
    ax.vlines(changepoints, 0, 1, color=COLOURS[1], linewidth=0.9, transform=along)
    for k, points in enumerate(annotations.values()):
        heights = np.full(len(points), 0.03 + 0.05 * k)
        ax.plot(stride * np.array(points), heights, "^", color=COLOURS[0], transform=along)
    ax.set_yticks([])


# %% [markdown]
# ## The twelve annotated series
#
# The scores are the Turing study's: F1 with a margin of 5 steps, and cover. For a fair match,
# ruptures' PELT runs on the standardised series both with the usual BIC penalty and with the one
# penalty that is best on the same twelve. It tries every second step as a start.

# %%
if TCPD:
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
        f"{who} {what}"
        for who in ("detect", "tuned ruptures", "no change")
        for what in ("F1", "cover")
    ]
    show(Table(["series", *header], rows))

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
else:
    say(NO_TCPD)

# %% [markdown]
# ## Other annotated series

# %%
if TCPD:
    others = [name for name in series if name not in SCORED and name in marks]
    more, floor = scores(default, others), scores(lambda x: [], others)
    rows = [
        [n, "in view" if n in IN_VIEW else "held out", *pair(more.loc[n]), *pair(floor.loc[n])]
        for n in others
    ]
    header = ["series", "in development", "F1", "cover", "no change F1", "no change cover"]
    show(Table(header, rows)) if rows else say("There are none.")
else:
    say(NO_TCPD)

# %% [markdown]
# ## The whole well log
#
# The annotated `well_log` is every sixth of 4,050 readings from a drilled well (Ó Ruanaidh and
# Fitzgerald 1996). The whole of it is read from `well_log.txt`, in the series' folder or beside the
# checkout, and scored against the same marks with a margin of 30 readings. PELT tries every
# fifth step as a start.

# %%
places = (
    [TCPD / "datasets" / "well_log" / "well_log.txt", TCPD.parent / "well_log.txt"] if TCPD else []
)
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
    side = "ahead of" if float(rows[0][1]) > float(rows[-1][1]) else "behind"
    say(f"By F1, `detect` is {side} ruptures here: {rows[0][1]} to {rows[-1][1]}.")
else:
    say("This part was skipped: there is no `well_log.txt`." if TCPD else NO_TCPD)

# %% [markdown]
# ## Monitoring series, on a stream
#
# NAB labels a window around each anomaly in series such as server load, road traffic and counts of
# tweets. Its standard profile gives up to 1 point for the first alarm in a window, more the earlier
# it comes, and takes 1 for a missed window and up to 0.11 for each alarm outside. The first 15% of
# a series, at most 750 steps, is not scored. Silence scores 0 and perfection 100. Many of the
# anomalies are a spike and no lasting change, so no change detector can be perfect.
#
# Each detector gets the values one after another, without their dates, and an alarm counts at the
# step that raises it. ADWIN, from river, runs at its default settings. It depends on the units, so
# it also runs on values standardised by the mean and sd of the unscored start.

# %%
DEVELOPED = [
    *("ambient_temperature_system_failure", "art_daily_jumpsdown", "art_daily_no_noise"),
    *("art_daily_nojump", "art_daily_small_noise", "art_load_balancer_spikes", "art_noisy"),
    *(f"ec2_cpu_utilization_{key}" for key in ("53ea38", "77c1ca", "ac20cd", "fe7f93")),
    *("ec2_disk_write_bytes_c0d644", "ec2_network_in_5abac7", "ec2_request_latency_system_failure"),
    *(f"exchange-{k}_cpc_results" for k in (2, 3, 4)),
    *("grok_asg_anomaly", "nyc_taxi", "occupancy_t4013", "rds_cpu_utilization_cc0c53"),
    *("rogue_agent_key_updown", "speed_7578", "TravelTime_451"),
    *(f"Twitter_volume_{ticker}" for ticker in ("AAPL", "CRM", "FB", "IBM", "PFE")),
]
# NAB's own Bayesian changepoint detector, in the standard profile on all 58 series.
PUBLISHED_NAB = 18
STREAM, ADWINS = "OnlineChangeDetector()", ["ADWIN", "ADWIN, standardised"]


def stream(one):
    return [alarm.detected_at for alarm in bocpd.OnlineChangeDetector().batch_update(one.values)]


def adwin(one, standardise=False):
    x, start = one.values, one.values[: one.probation]
    detector, alarms = ADWIN(), []
    for t, value in enumerate((x - start.mean()) / (start.std() or 1) if standardise else x):
        detector.update(value)
        if detector.drift_detected:
            alarms.append(t)
    return alarms


def totals(method, names):
    total = tallies[method].loc[names].sum()
    return {"score": nab.score(total["points"], total["windows"]), **total}


def draw_alarms(names, file, which):
    lines = -(-len(names) // 3)
    fig, axes = plt.subplots(lines, 3, figsize=(9, 0.3 + 1.15 * lines), squeeze=False)
    for ax, name in zip(axes.flat, names, strict=False):
        one = monitored[name]
        draw(ax, one.values, raised[STREAM][name], {})
        ax.axvspan(0, one.probation, color="0.9", zorder=0)
        for first, last in one.windows:
            ax.axvspan(first, last, color=COLOURS[6], alpha=0.35, linewidth=0, zorder=0)
        ax.set_title(name, fontsize=8)
        ax.tick_params(labelsize=7)
        ax.locator_params("x", nbins=5)
    for ax in axes.flat[len(names) :]:
        ax.remove()
    fig.supxlabel("step", fontsize=9)
    caption = "Lines are the stream's alarms, blue bands NAB's windows, and grey the unscored start"
    figure(fig, file, f"NAB series {which}. {caption}.")


if NAB:
    detectors = {STREAM: stream}
    try:
        from river.drift import ADWIN
    except ImportError:
        say("ADWIN was skipped: install river, which is in the `peers` extra.")
    else:
        detectors |= zip(ADWINS, (adwin, partial(adwin, standardise=True)), strict=True)
        say(f"This run has {len(monitored)} of NAB's 58 series, and river {version('river')}.")
    raised = {m: {n: run(one) for n, one in monitored.items()} for m, run in detectors.items()}
    tallies = {
        method: pd.DataFrame({n: nab.tally(monitored[n], rows) for n, rows in alarms.items()}).T
        for method, alarms in raised.items()
    }
    seen = [name for name in monitored if name in DEVELOPED]
    groups = {"used in development": seen, "not used": [n for n in monitored if n not in seen]}
    groups = {which: names for which, names in groups.items() if names}
    rows = []
    for which, names in (groups | ({"in all": list(monitored)} if len(groups) > 1 else {})).items():
        for method in detectors:
            t = totals(method, names)
            counts = f"{t['caught']:.0f} of {t['windows']:.0f}", f"{t['false']:,.0f}"
            rows.append([method, f"{len(names)} {which}", f"{t['score']:.1f}", *counts])
    rows.append(["published: Bayesian changepoint", "all 58", str(PUBLISHED_NAB), "", ""])
    show(Table(["method", "series", "score", "windows caught", "false alarms"], rows))
    say("""
        The published score compares exactly only with a run on all 58. NAB's scoreboard also lists
        methods that look for anomalies, and some of those score higher than this detector.
    """)
    for which, names in groups.items():
        draw_alarms(names, "nab" if names is seen else "nab-others", which)
else:
    say("This part was skipped: set `BOCPD_NAB` to run it.")

# %% [markdown]
# ## Conclusion

# %%
if TCPD:
    best_f1, best_cover = np.max(list(PUBLISHED.values()), axis=0)
    mean, lead = ours.mean(), ours["f1"] - rival["f1"]
    error = lead.sem()
    plain = found["GaussianNIG.from_data"].mean()
    claim(mean["f1"] > best_f1 and mean["cover"] > best_cover, "detect beats the published scores")
    claim(plain["changes"] > 2 * mean["changes"], "a level model cuts trends into steps")
    claim(abs(lead.mean()) < 2 * error, "the gap to tuned ruptures is within chance")
    say(f"""
        - **`detect` beats every published default on the twelve series:** F1 {mean["f1"]:.3f} and
          cover {mean["cover"]:.3f}, against at best {best_f1:.3f} and {best_cover:.3f}. Those
          methods were not developed on them, so expect a smaller lead on new data.
        - **Choosing the model matters.** `GaussianNIG.from_data` cuts trends into steps: it reports
          {plain["changes"]:.0f} changes a series where `detect` reports {mean["changes"]:.1f}.
        - **Tuned ruptures is close.** `detect`'s F1 differs from it by {lead.mean():+.3f}, with a
          standard error of {error:.3f} over series, so twelve series cannot separate them.
        - **Where it loses.** Tuned ruptures has the higher F1 on
          {listing(lead.index[lead < -0.005])}. Predicting no change has the higher F1 on
          {listing(ours.index[ours["f1"] < nothing["f1"] - 0.005])}, and the higher cover on
          {listing(ours.index[ours["cover"] < nothing["cover"] - 0.005])}. A smooth curve has no
          sharp change, yet straight lines need breaks to follow it.
    """)

# %%
if NAB:
    mine, each = totals(STREAM, list(monitored)), tallies[STREAM]
    noisiest = each["false"].nlargest(3)
    say(f"""
        - **On NAB the stream scores {mine["score"]:.0f}.** It catches {mine["caught"]:.0f} of
          {mine["windows"]:.0f} windows, with {mine["false"] / len(each):.1f} false alarms a series.
          It was developed on {len(seen) if len(seen) < len(each) else "all"} of these series, so
          expect less on new ones.
          The most false alarms are on {listing(f"{n} ({k:.0f})" for n, k in noisiest.items())}.
    """)
    if ADWINS[0] in tallies:
        peer = max((totals(m, list(monitored)) for m in ADWINS), key=lambda t: t["score"])
        side = "ahead of" if mine["score"] > peer["score"] else "behind"
        say(f"""
            - **It is {side} ADWIN,** which at best scores {peer["score"]:.0f}, with
              {peer["false"] / len(each):.1f} false alarms a series. ADWIN was not developed on
              these series.
        """)
