# %% [markdown]
# # Bounded work
#
# For the same work, which is closest to the exact filter: merging run lengths, keeping the top K,
# or capping them?
#
# ## Method
#
# The Gaussian model runs on three streams with `lambda_ = 250`. The error is the largest difference
# from the exact filter's change probability at any step. Points are medians over seeds, and bars
# span the seeds. Errors below 1e-12 are drawn at 1e-12.
#
# Merging runs in C, and is timed. Top K and the cap exist only in the NumPy reference, so their
# time is an estimate in their favour: the runs that they hold, at the exact C filter's time for
# each run, with nothing for choosing among them.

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

N, SEEDS, BUDGETS = size((2000, 3, [32, 64, 128, 256]), (400, 1, [32, 256]))
MODEL, HAZARD = bocpd.GaussianNIG(0, 0.1, 1, 1), bocpd.ConstantHazard(250)
STREAMS = {"shifting": "Frequent shifts", "subtle": "Rare, subtle shifts", "drifting": "Drift"}
DROPPERS = {"top K": TopK, "cap": Cap}
say(f"There are {SEEDS} seeds of {N:,} steps, and the budgets are {listing(BUDGETS)}.")


def in_c(x, budget):
    """Change probabilities, log evidence, and the best of five times, in microseconds a step."""
    times = []
    for _ in range(5):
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


def in_reference(x, reduction):
    f = Filter(MODEL.reference(), HAZARD.log_rates, reduction)
    probability, held = np.transpose([(f.update(value), len(f.runs)) for value in x])
    return probability, f.log_evidence, held.mean()


records = []
for stream in STREAMS:
    for seed in range(SEEDS):
        x = regimes.stream(stream, "real", N, seed).data
        exact, exact_evidence, exact_time = in_c(x, None)
        for budget in BUDGETS:
            outcomes = {"merge": (*in_c(x, budget), held_by_merging(x, budget))}
            for name, dropper in DROPPERS.items():
                probability, evidence, held = in_reference(x, dropper(budget))
                outcomes[name] = probability, evidence, held * exact_time / (N / 2), held
            for name, (probability, evidence, micros, held) in outcomes.items():
                error = max(np.abs(probability - exact).max(), 1e-12)
                drift = abs(evidence - exact_evidence) / N
                records.append((stream, name, budget, error, drift, held, micros, exact_time))
keys = ["stream", "method", "budget"]
columns = [*keys, "error", "drift", "held", "micros", "exact"]
groups = pd.DataFrame(records, columns=columns).groupby(keys)
middle, least, most = groups.median(), groups.min(), groups.max()

# %% [markdown]
# ## Error against work

# %%
fig, axes = plt.subplots(2, 3, figsize=(8.5, 5.2), sharey=True, sharex="row")
for column, (stream, title) in zip(axes.T, STREAMS.items(), strict=True):
    for k, name in enumerate(["merge", *DROPPERS]):
        mid, low, high = (frame.loc[stream, name] for frame in (middle, least, most))
        bars = [mid["error"] - low["error"], high["error"] - mid["error"]]
        for ax, work in zip(column, ("held", "micros"), strict=True):
            dashes = "--" if work == "micros" and name in DROPPERS else "-"
            ax.errorbar(mid[work], mid["error"], bars, label=name, linestyle=dashes, **style(k))
    column[0].set(title=title, xlabel="run lengths held, on average", yscale="log")
    column[1].set_xlabel("microseconds a step")
axes[0, 2].legend(loc="lower right")
fig.supylabel("largest error in the change probability", fontsize=9)
figure(
    fig, "error", "Error against run lengths held, and against time. Dashed times are estimates."
)

default = most.xs(256, level="budget")
rows = [
    [STREAMS[stream], name, f"{row.held:.0f}", f"{row.error:.1e}", f"{row.drift:.1e}"]
    for stream in STREAMS
    for name, row in default.loc[stream].loc[["merge", *DROPPERS]].iterrows()
]
header = ["stream", "method", "runs held", "change probability", "log evidence a step"]
show(Table(header, rows, ["The worst seed's errors at the default budget of 256."]))

# %% [markdown]
# ## Conclusion

# %%
errors = middle["error"].unstack("method")
worst, tight = (most.xs(b, level="budget")["error"].groupby("method").max() for b in (256, 32))
beaten = errors[errors["merge"] > errors[list(DROPPERS)].min(axis=1)]
cases = listing(f"{STREAMS[s].lower()} at {b}" for s, b in beaten.index)
exceptions = f"It loses on {cases}. " if len(beaten) else ""
margin, micros = errors["top K"] / errors["merge"], middle["micros"].groupby(keys[1:]).mean()
saving, handicap = (
    micros["merge", 32] / micros[other] for other in (("merge", 256), ("top K", 32))
)
merged = middle.xs(("merge", 256), level=("method", "budget"))
claim(worst["merge"] < min(worst["top K"], worst["cap"]), "merging has the best worst case")
claim(tight["merge"] < min(tight["top K"], tight["cap"]), "and at a small budget too")
say(f"""
    - **Merging has the best worst case.** At a budget of 256 its largest error on any stream is
      {worst["merge"]:.1e}, against {worst["top K"]:.1e} for top K and {worst["cap"]:.1e} for the
      cap. At 32 they are {tight["merge"]:.1e}, {tight["top K"]:.1e} and {tight["cap"]:.1e}.
    - **In the median it is the closest in {len(errors) - len(beaten)} of {len(errors)} cases.**
      {exceptions}It also merges under budget, for speed, so its error levels off as the budget
      grows to 256. Top K comes nearest on {STREAMS[margin.idxmin()[0]].lower()} at
      {margin.idxmin()[1]}, with {margin.min():.1f} times its error.
    - **Merging has a cost of its own.**
      At a budget of 32, a step takes {saving:.0%} of the default's
      time (a timing), which is {handicap:.1f} times the estimate for top K.
    - **The default holds {merged["held"].min():.0f} to {merged["held"].max():.0f} run lengths** on
      average, and is about {(merged["exact"] / merged["micros"]).median():.0f} times as fast as
      the exact filter at this length (a timing). The exact filter's cost grows with every step.
""")
