# %% [markdown]
# # Real data
#
# At their default settings, which were developed on most of these series, do `detect` and the
# stream find what people mark in real data?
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
from dataclasses import replace
from functools import partial
from importlib.metadata import version

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from report import (
    COLOURS,
    claim,
    figure,
    folder_of,
    listing,
    say,
    show,
    size,
    skip,
    well_log_file,
    words,
)

import bocpd
from bocpd import Method
from bocpd.metrics import nab_score
from bocpd.workbench import Labelled, Table, offline_scores, read_nab, read_turing
from bocpd.workbench.metrics.windows import probation

TCPD, NAB = folder_of("BOCPD_TCPD"), folder_of("BOCPD_NAB")
if not (TCPD or NAB):
    skip(
        "set BOCPD_TCPD to a checkout of the Turing Change Point Dataset, BOCPD_NAB to one of the"
        " Numenta Anomaly Benchmark, or both"
    )
NO_TCPD = "This part was skipped: set `BOCPD_TCPD` to run it."
monitored = read_nab(NAB) if NAB else {}
SCORED = {
    "brent_spot": "Brent oil price",
    "businv": "US business inventories",
    "co2_canada": "Canada's CO₂ emissions",
    "debt_ireland": "Ireland's debt",
    "gdp_argentina": "Argentina's GDP",
    "gdp_iran": "Iran's GDP",
    "global_co2": "Global CO₂",
    "jfk_passengers": "Passengers at JFK",
    "ozone": "Ozone-depleting emissions",
    "us_population": "US population",
    "usd_isk": "Dollar against króna",
    "well_log": "Well log",
}
IN_VIEW = ["run_log", "uk_coal_employ"]
# That study's F1 and cover with default settings, averaged over the same twelve series.
PUBLISHED = {
    "AMOC": (0.618, 0.610),
    "binary segmentation": (0.658, 0.632),
    "BOCPD": (0.600, 0.579),
    "PELT": (0.654, 0.637),
}


series, twelve = (read_turing(TCPD), read_turing(TCPD, SCORED)) if TCPD else ({}, {})


def pelt(x, cost, weight=1.0, jump=2):
    """The penalty is `weight` times BIC's, which counts a segment's start and its parameters."""
    import ruptures

    n, z = len(x), (x - x.mean()) / x.std()
    signal = np.c_[z, np.ones(n), np.arange(n) / n] if cost == "linear" else z
    penalty = weight * (3 if cost == "linear" else 2) * np.log(n)
    search = ruptures.Pelt(cost, min_size=3, jump=size(jump, 20))
    return search.fit_predict(signal, pen=penalty)


def scores(methods, which, margin=5):
    """For each method, a row for each series and a column for each metric."""
    results = bocpd.study(methods, which, measure=partial(offline_scores, margin=margin)).results
    table = results.pivot(index=["model", "regime"], columns="metric", values="value")
    return {name: table.loc[str(name)].loc[list(which)] for name in methods}


def best_of(methods, which):
    """The setting with the highest mean F1, and its scores."""
    return max(scores(methods, which).items(), key=lambda item: item[1]["f1"].mean())


def remembered(function):
    """A method that runs once on each series, however often it is scored."""
    answers = {}

    def answer(x):
        if (key := x.tobytes()) not in answers:
            answers[key] = function(x)
        return answers[key]

    return Method(answer)


def from_data(kind, hazard=None):
    return Method(lambda x: bocpd.detect(x, kind.from_data(x), hazard))


DETECT, NOTHING = remembered(bocpd.detect), Method(lambda x: [])


def pair(row):
    return f"{row['f1']:.3f}", f"{row['cover']:.3f}"


def draw(ax, x, changepoints, annotations=()):
    ax.plot(x, color="0.35", linewidth=0.7)
    along = ax.get_xaxis_transform()
    ax.vlines(changepoints, 0, 1, color=COLOURS[1], linewidth=0.9, transform=along)
    for k, points in enumerate(annotations):
        heights = np.full(len(points), 0.03 + 0.05 * k)
        ax.plot(points, heights, "^", color=COLOURS[0], transform=along)
    ax.set_yticks([])


# %% [markdown]
# ## The twelve annotated series
#
# The scores are the Turing study's: F1 with a margin of 5 steps, and cover. For a fair match,
# ruptures' PELT runs on the standardised series both with the usual BIC penalty and with the one
# penalty that is best on the same twelve, and a Gaussian model gets its best `lambda_` likewise.
# PELT tries every second step as a start. Our F1 matches marks in ascending order, which can differ
# from that study's code when marks cluster.

# %%
if TCPD:
    WEIGHTS, LAMBDAS = size(([0.03, 0.1, 0.3, 1, 2], [3, 10, 30, 100, 200]), ([1], [30]))
    methods = {"detect(x)": DETECT}
    methods |= {f"sensitivity={s}": Method(partial(bocpd.detect, sensitivity=s)) for s in (0.1, 10)}
    methods["GaussianNIG.from_data"] = from_data(bocpd.GaussianNIG)
    tried = {k: from_data(bocpd.GaussianNIG, bocpd.ConstantHazard(10.0**k)) for k in LAMBDAS}
    power, stiff = best_of(tried, twelve)
    methods[f"the same, tuned: lambda_ 1e{power}"] = tried[power]
    methods["LinearTrendNIG.from_data"] = from_data(bocpd.LinearTrendNIG)
    tuned = {}
    for cost in "l2", "linear":
        tried = {w: remembered(partial(pelt, cost=cost, weight=w)) for w in WEIGHTS}
        weight, _ = best_of(tried, twelve)
        methods[f"ruptures, {cost} cost, BIC"] = tried[1]
        methods[f"ruptures, {cost} cost, tuned: {weight:g} BIC"] = tuned[cost] = tried[weight]
    found = scores(methods | {"no change": NOTHING}, twelve)
    cost, rival = best_of(tuned, twelve)
    ours, nothing = found["detect(x)"], found["no change"]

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
        draw(ax, twelve[name].data, DETECT(twelve[name].data), twelve[name].truth)
        ax.set_title(SCORED[name])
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
# ## Ranks, and other rules of scoring
#
# A mean can rest on a few series, and F1 on the margin and on the free match at index 0.

# %%
if TCPD:
    rivals = {
        "bocpd, no model": DETECT,
        "bocpd, linear trend": methods["LinearTrendNIG.from_data"],
        "PELT, tuned": tuned[cost],
        "PELT, levels": methods["ruptures, l2 cost, BIC"],
        "no change": NOTHING,
    }
    ranks = bocpd.study(rivals, twelve).ranks("f1")
    show(ranks.table())
    figure(ranks.plot(), "ranks", "Mean ranks on the twelve series.")
    strict = {name: replace(one, include_start=False) for name, one in twelve.items()}
    rules = {f"margin {m}": scores(rivals, twelve, m) for m in (1, 5, 20)}
    rules["margin 5, without index 0"] = scores(rivals, strict)
    by_rule = pd.DataFrame({r: {m: f["f1"].mean() for m, f in rules[r].items()} for r in rules})
    rows = [[name, *(f"{v:.3f}" for v in row)] for name, row in by_rule.iterrows()]
    show(Table(["mean F1", *rules], rows))
else:
    say(NO_TCPD)

# %% [markdown]
# ## Other annotated series

# %%
if TCPD:
    others = {name: one for name, one in series.items() if name not in SCORED}
    more, floor = scores({"a": DETECT, "b": NOTHING}, others).values() if others else (None, None)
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
if file := well_log_file(TCPD):
    log, sixth = np.loadtxt(file), twelve["well_log"]
    claim(np.allclose(log[::6], sixth.data), "the annotated series is every sixth reading")
    whole = Labelled("whole", log, [6 * points for points in sixth.truth], include_start=True)
    entrants = {
        "detect(x)": DETECT,
        "sensitivity=0.01": Method(partial(bocpd.detect, sensitivity=0.01)),
        "GaussianNIG.from_data": from_data(bocpd.GaussianNIG),
        "StudentTNG.from_data": from_data(bocpd.StudentTNG),
        "ruptures, l2 cost, BIC": Method(partial(pelt, cost="l2", jump=5)),
    }
    on_log = {name: f.iloc[0] for name, f in scores(entrants, {"whole": whole}, 30).items()}
    rows = [[name, *pair(row), f"{row['changes']:.0f}"] for name, row in on_log.items()]
    show(Table(["method", "F1", "cover", "changes"], rows))
    result = bocpd.detect(log)
    fig, ax = plt.subplots(figsize=(9, 2.8))
    draw(ax, log, result.changepoints, whole.truth)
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
# tweets. Alarms get its [standard score](../regimes.md#metrics), on which silence is 0 and
# perfection 100. Many of the anomalies are a spike and no lasting change, so no change detector can
# be perfect.
#
# Each detector gets the values one after another, without their dates, and an alarm counts at the
# step that raises it. ADWIN, from river, runs at its default settings. It depends on the units, so
# it also runs on values standardised by the mean and sd of the unscored start, and then with the
# `delta` that is best on these series.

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
STREAM, DELTAS = "OnlineChangeDetector()", size([1e-5, 1e-10, 1e-20, 1e-40], [1e-10])


@remembered
def stream(x):
    return [alarm.detected_at for alarm in bocpd.OnlineChangeDetector().batch_update(x)]


def adwin(x, standardise=True, **settings):
    start, detector = x[: probation(len(x))], ADWIN(**settings)
    for t, value in enumerate((x - start.mean()) / (start.std() or 1) if standardise else x):
        detector.update(value)
        if detector.drift_detected:
            yield t


def totals(tally):
    total = tally.sum()
    return {"score": nab_score(total["points"], total["windows"]), **total}


def draw_alarms(names, file, which):
    lines = -(-len(names) // 3)
    fig, axes = plt.subplots(lines, 3, figsize=(9, 0.3 + 1.15 * lines), squeeze=False)
    for ax, name in zip(axes.flat, names, strict=False):
        one = monitored[name]
        draw(ax, one.data, stream(one.data))
        ax.axvspan(0, probation(len(one.data)), color="0.9", zorder=0)
        for first, last in one.windows:
            ax.axvspan(first, last, color=COLOURS[6], alpha=0.35, linewidth=0, zorder=0)
        ax.set_title(words(name), fontsize=7.5)
        ax.tick_params(labelsize=7)
        ax.locator_params("x", nbins=5)
    for ax in axes.flat[len(names) :]:
        ax.remove()
    fig.supxlabel("step", fontsize=9)
    caption = "Lines are the stream's alarms, blue bands NAB's windows, and grey the unscored start"
    figure(fig, file, f"NAB series {which}. {caption}.")


if NAB:
    tallies = scores({STREAM: stream}, monitored)
    try:
        from river.drift import ADWIN
    except ImportError:
        say("ADWIN was skipped: install river, which is in the `peers` extra.")
    else:
        plain = {"ADWIN": partial(adwin, standardise=False), "ADWIN, standardised": adwin}
        tallies |= scores({name: Method(run) for name, run in plain.items()}, monitored)
        tried = scores({d: Method(partial(adwin, delta=d)) for d in DELTAS}, monitored)
        delta = max(tried, key=lambda d: totals(tried[d])["points"])
        tallies[f"the same, tuned: delta {delta:g}"] = tried[delta]
        say(f"This run has {len(monitored)} of NAB's 58 series, and river {version('river')}.")
    seen = [name for name in monitored if name in DEVELOPED]
    groups = {"used in development": seen, "not used": [n for n in monitored if n not in seen]}
    groups = {which: names for which, names in groups.items() if names}
    rows = []
    for which, names in (groups | ({"in all": list(monitored)} if len(groups) > 1 else {})).items():
        for method, tally in tallies.items():
            t = totals(tally.loc[names])
            counts = f"{t['caught']:.0f} of {t['windows']:.0f}", f"{t['false_alarms']:,.0f}"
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
    apart = ranks.pairs.query("significant and better == 'bocpd, no model'")["worse"]
    leads = by_rule.columns[by_rule.idxmax() == "bocpd, no model"]
    say(f"""
        - **`detect` beats every published default on the twelve series:** F1 {mean["f1"]:.3f} and
          cover {mean["cover"]:.3f}, against at best {best_f1:.3f} and {best_cover:.3f}. Those
          methods were not developed on them, so expect a smaller lead on new data.
        - **Choosing the model matters.** `GaussianNIG.from_data` cuts trends into steps: it reports
          {plain["changes"]:.0f} changes a series where `detect` reports {mean["changes"]:.1f}. At
          its best `lambda_` it reports {stiff["changes"].mean():.1f}, for an F1 of
          {stiff["f1"].mean():.3f}.
        - **Twelve series separate few methods.** `detect`'s F1 differs from tuned ruptures' by
          {lead.mean():+.3f}, with a standard error of {error:.3f}. Of the four rivals in the
          ranking, the corrected test puts it ahead of {listing(f'"{name}"' for name in apart)}. It
          has the highest mean F1 under {len(leads)} of the {len(rules)} rules of scoring.
        - **Where it loses.** Tuned ruptures has the higher F1 on
          {listing(lead.index[lead < -0.005])}. Predicting no change has the higher F1 on
          {listing(ours.index[ours["f1"] < nothing["f1"] - 0.005])}, and the higher cover on
          {listing(ours.index[ours["cover"] < nothing["cover"] - 0.005])}. A smooth curve has no
          sharp change, yet straight lines need breaks to follow it.
    """)

# %%
if NAB:
    mine, each = totals(tallies[STREAM]), tallies[STREAM]
    noisiest = each["false_alarms"].nlargest(3)
    say(f"""
        - **On NAB the stream scores {mine["score"]:.0f}.** It catches {mine["caught"]:.0f} of
          {mine["windows"]:.0f} windows, with {mine["false_alarms"] / len(each):.1f} false alarms a
          series. It was developed on {len(seen) if len(seen) < len(each) else "all"} of these
          series, so expect less on new ones.
          The most false alarms are on {listing(f"{n} ({k:.0f})" for n, k in noisiest.items())}.
    """)
    if "ADWIN" in tallies:
        peer = max(map(totals, list(tallies.values())[1:]), key=lambda t: t["score"])
        side = "ahead of" if mine["score"] > peer["score"] else "behind"
        say(f"""
            - **It is {side} ADWIN,** which at best scores {peer["score"]:.0f}, with
              {peer["false_alarms"] / len(each):.1f} false alarms a series. Only one setting
              of ADWIN's was tuned on these series.
        """)
