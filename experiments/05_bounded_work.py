# %% [markdown]
# # Bounded work
#
# For the same work, which is closest to the exact filter: merging run lengths, resampling them,
# keeping the top K, or capping them?
#
# ## Method
#
# The Gaussian model runs on four streams with `lambda_ = 250`. The last lies hundreds of sds from
# the prior, so that the exact filter is nearly sure of no change. The error is the largest
# difference from the exact filter's change probability at any step. Points are medians over seeds,
# and bars span the seeds. Errors below 1e-12 are drawn at 1e-12.
#
# A method's **budget** is the most run lengths that it may hold.
#
# Resampling is Fearnhead and Liu's (2007) stratified optimal resampling, by one run a step. It is
# random, and unbiased.
#
# Merging runs in C, and is timed. The others exist only in NumPy, so their time is an estimate in
# their favour: the runs that they hold, at the exact C filter's time for each run, with nothing for
# choosing among them.

# %%
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from bocpd_reference import Cap, Filter, TopK
from report import claim, figure, listing, say, show, size, style

import bocpd
from bocpd import regimes
from bocpd.workbench import Table

N, SEEDS, BUDGETS = size((2000, 20, [16, 64, 256]), (300, 1, [16, 256]))
MODEL, HAZARD = bocpd.GaussianNIG(0, 0.1, 1, 1), bocpd.ConstantHazard(250)
STREAMS = {
    "shifting": "Frequent shifts",
    "subtle": "Rare, subtle shifts",
    "drifting": "Drift",
    "far_shifting": "Far from the prior",
}


def resample(starts, weights, room, rng):
    """Keep each run with probability `min(1, weight / cut)`, at a weight of at least the cut.

    The cut makes those sum to the room. One uniform draw spaces the survivors evenly in age.
    """
    # With the j lightest runs below it, the cut is their sum over the room that is left to them.
    sums = np.cumsum(np.sort(weights))[len(weights) - room :]
    cut = np.min(sums / np.arange(1, room + 1))
    light = weights < cut
    marks = np.floor(np.cumsum(weights * light) / cut + rng.random())
    kept = ~light | (np.diff(marks, prepend=0) > 0)
    return starts[kept], np.maximum(weights[kept], cut)


def top_k(starts, weights, room, rng):
    kept = np.sort(np.argsort(weights)[-room:])
    return starts[kept], weights[kept]


def cap(starts, weights, room, rng):
    return starts[-room:], weights[-room:]


DROPPERS = {"resample": resample, "top K": top_k, "cap": cap}
say(f"There are {SEEDS} seeds of {N:,} steps, and the budgets are {listing(BUDGETS)}.")


def in_c(x, budget):
    """Change probabilities, log evidence, and the best of three times, in microseconds a step."""
    times = []
    for _ in range(3):
        f, began = bocpd.BOCPD(MODEL, HAZARD, max_hypotheses=budget), time.process_time()
        probability = f.batch_update(x)
        times.append(time.process_time() - began)
    return probability, f.log_evidence, 1e6 * min(times) / len(x)


def held_by_merging(x, budget):
    f, held = bocpd.BOCPD(MODEL, HAZARD, max_hypotheses=budget), []
    for piece in np.array_split(x, len(x) // 7):  # out of step with the rounds of merging
        f.batch_update(piece)
        held.append(len(f.posterior()[0]))
    return np.mean(held)


def predictives(x):
    """For each step, its density in the run that began at each step so far. No method alters it."""
    pair, rows = MODEL.reference(), []
    stats = fresh = pair.fresh()
    for value in x:
        rows.append(np.exp(pair.predictive_logpdf(stats, value)))
        stats = pair.update_stats(stats, value)
        stats = {name: np.append(stats[name], fresh[name]) for name in fresh}
    return rows


def by_dropping(densities, drop, budget, seed):
    """Change probabilities, log evidence and the mean number of runs held."""
    h, rng = HAZARD.constant_rate, np.random.default_rng(seed)
    starts, weights, steps = np.zeros(1, int), np.ones(1), [(0, densities[0][0], 1)]
    for t in range(1, len(densities)):
        if len(starts) >= budget:
            starts, weights = drop(starts, weights, budget - 1, rng)
        starts = np.append(starts, t)
        weights = np.append((1 - h) * weights / weights.sum(), h) * densities[t][starts]
        total = weights.sum()
        weights = np.maximum(weights / total, 1e-300)
        steps.append((weights[-1], total, len(starts)))
    probability, totals, held = np.transpose(steps)
    return probability, np.log(totals).sum(), held.mean()


short = regimes.stream("shifting", "real", 200).data
for drop, twin in (top_k, TopK(16)), (cap, Cap(15)):
    f = Filter(MODEL.reference(), HAZARD.log_rates, twin)
    ours, *_ = by_dropping(predictives(short), drop, 16, 0)
    claim(np.allclose(ours, [f.update(v) for v in short]), "the reference drops the same runs")
rng, weights = np.random.default_rng(0), np.array([0.5, 0.05, 0.2, 0.1, 0.15])
draws = [np.bincount(*resample(np.arange(5), weights, 3, rng), 5) for _ in range(size(9999, 9))]
claim(np.allclose(np.mean(draws, axis=0), weights, atol=0.005), "resampling is unbiased")

records = []
for stream in STREAMS:
    for seed in range(SEEDS):
        x = regimes.stream(stream, "real", N, seed).data
        exact, exact_evidence, exact_time = in_c(x, None)
        densities = predictives(x)
        for budget in BUDGETS:
            outcomes = {"merge": (*in_c(x, budget), held_by_merging(x, budget))}
            for name, dropper in DROPPERS.items():
                probability, evidence, held = by_dropping(densities, dropper, budget, seed)
                outcomes[name] = probability, evidence, held * exact_time / (N / 2), held
            for name, (probability, evidence, micros, held) in outcomes.items():
                error = max(np.abs(probability - exact).max(), 1e-12)
                drift = abs(evidence - exact_evidence) / N
                typical = np.abs(probability - exact).mean()
                records.append(
                    (stream, name, budget, error, typical, drift, held, micros, exact_time)
                )
keys = ["stream", "method", "budget"]
columns = [*keys, "error", "typical", "drift", "held", "micros", "exact"]
groups = pd.DataFrame(records, columns=columns).groupby(keys)
middle, least, most = groups.median(), groups.min(), groups.max()

# %% [markdown]
# ## Error against work

# %%
fig, axes = plt.subplots(2, 4, figsize=(9.5, 5.2), sharey=True, sharex="row")
for column, (stream, title) in zip(axes.T, STREAMS.items(), strict=True):
    for k, name in enumerate(["merge", *DROPPERS]):
        mid, low, high = (frame.loc[stream, name] for frame in (middle, least, most))
        bars = [mid["error"] - low["error"], high["error"] - mid["error"]]
        for ax, work in zip(column, ("held", "micros"), strict=True):
            dashes = "--" if work == "micros" and name in DROPPERS else "-"
            ax.errorbar(mid[work], mid["error"], bars, label=name, linestyle=dashes, **style(k))
    column[0].set(title=title, xlabel="mean run lengths held", yscale="log")
    column[1].set_xlabel("microseconds a step")
fig.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
fig.supylabel("largest error in the change probability", fontsize=9)
figure(
    fig, "error", "Error against run lengths held, and against time. Dashed times are estimates."
)

default = most.xs(256, level="budget")
rows = [
    [STREAMS[stream], name, f"{row.held:.0f}", *(f"{v:.1e}" for v in row["error":"drift"])]
    for stream in STREAMS
    for name, row in default.loc[stream].loc[["merge", *DROPPERS]].iterrows()
]
header = ["stream", "method", "runs held", "largest error", "mean error", "log evidence a step"]
show(Table(header, rows, ["The worst seed's errors at a budget of 256."]))

# %% [markdown]
# ## Conclusion

# %%
LEAST, FAR = BUDGETS[0], "far_shifting"
errors = middle["error"].unstack("method")
near = most["error"].drop(FAR).groupby(["budget", "method"]).max()
worst, tight, far = near[256], near[LEAST], most["error"][FAR].xs(256, level="budget")
micros = middle["micros"].drop(FAR).groupby(keys[1:]).mean()
merged = middle.drop(FAR).xs(("merge", 256), level=("method", "budget"))
usual, drifts = errors.drop(FAR), middle["drift"].unstack("method").drop(FAR)


beaten = usual[usual["merge"] > usual[list(DROPPERS)].min(axis=1)]
cases = listing(f"{STREAMS[s].lower()} at {b}" for s, b in beaten.index)
NAMES = {"merge": "merging", "resample": "resampling", "top K": "top K", "cap": "the cap"}


def versus(errors):
    others = listing(f"{errors[name]:.1e} for {NAMES[name]}" for name in DROPPERS)
    return f"{errors['merge']:.1e}, against {others}"


claim(tight.idxmin() == "merge", "merging has the best worst case at a small budget")
claim(micros["merge", LEAST] > micros["top K", LEAST], "merging has a cost of its own")
say(f"""
    - **Under a prior of the right scale, {NAMES[worst.idxmin()]} has the best worst case.** At a
      budget of 256 merging's largest error on any seed is {versus(worst)}. At {LEAST} it is
      {versus(tight)}.
    - **In the median merging is the closest in {len(usual) - len(beaten)} of those {len(usual)}
      cases.** The exceptions: {cases}. It also merges under budget, for speed, so its error levels
      off as the budget grows, where the others' go on falling.
    - **Far from the prior, {NAMES[far.idxmin()]} has the best worst case.** Merging's at 256 is
      {versus(far)}. Almost all the weight is then on a few runs, so dropping the rest costs little.
    - **Resampling is closer than top K in {(usual["resample"] < usual["top K"]).sum()} of the
      {len(usual)} cases,** and in {(drifts["resample"] < drifts["top K"]).sum()} by log evidence.
    - **Merging has a cost of its own.** At a budget of {LEAST}, a step takes
      {micros["merge", LEAST] / micros["merge", 256]:.0%} of its time at 256 (a timing), which is
      {micros["merge", LEAST] / micros["top K", LEAST]:.0f} times the estimate for top K. At 256 it
      takes {micros["merge", 256] / micros["top K", 256]:.1f} times that estimate.
    - **At 256 merging holds {merged["held"].min():.0f} to {merged["held"].max():.0f} run lengths**
      on average, and is about {(merged["exact"] / merged["micros"]).median():.0f} times as fast as
      the exact filter at this length (a timing). The exact filter's cost grows with every step.
""")
