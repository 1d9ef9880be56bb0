# %% [markdown]
# # Delay against false alarms
#
# How late are the alarms at a given rate of false ones, beside Fast-BOCPD's and an oracle CUSUM's?
#
# ## Method
#
# A trial is 200 steps of unit Gaussian noise, and then 100 with the mean raised. False alarms are
# counted from step 50 up to the change. The delay runs from the change to the next alarm, and a
# miss counts as 100. Bars are 95% intervals: Student's for the delay, and Poisson's for the alarms.
#
# - **bocpd** is `OnlineChangeDetector`, over its `threshold`.
# - **Fast-BOCPD** is its `OnlineChangeDetector`, with the same prior and hazard and a
#   `max_run_length` that no trial reaches. It alarms on either of two rules, so each is swept:
#   `min_cp_prob` with `reset_r` at its default of 2, and `reset_r` with `min_cp_prob` at 0.99.
# - **CUSUM** is told both means and the variance, which the others must learn. It is a bound to
#   measure against, not a rival.

# %%
from functools import partial
from importlib.metadata import version

import fast_bocpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from report import claim, figure, plus_minus, say, show, size, style
from scipy import stats

import bocpd
from bocpd.workbench import Table

TRIALS, PEER_TRIALS, QUIET = size((600, 300, 5000), (20, 4, 500))
WARM, CHANGE, END = 50, 200, 300
SHIFTS, PRIOR, LAMBDA = (1, 2), (0.0, 0.1, 1.0, 1.0), 200
say(f"""
    The prior is `GaussianNIG{PRIOR}`, and `lambda_` is {LAMBDA}. Each point is {TRIALS} trials, or
    for Fast-BOCPD {version("fast-bocpd")}, which is slower, the first {PEER_TRIALS} of them.
""")


def ours(x, shift, threshold, prior=PRIOR):
    f = bocpd.BOCPD(bocpd.GaussianNIG(*prior), bocpd.ConstantHazard(LAMBDA))
    return [alarm.detected_at for alarm in bocpd.OnlineChangeDetector(f, threshold).batch_update(x)]


def peer(x, shift, cap=END, **rule):
    f = fast_bocpd.BOCPD(fast_bocpd.GaussianNIG(*PRIOR), fast_bocpd.ConstantHazard(LAMBDA), cap)
    detector = fast_bocpd.OnlineChangeDetector(f, **rule)
    return (t for t, value in enumerate(x.tolist()) if detector.update(value))


def cusum(x, shift, limit):
    """Page's rule on the log likelihood ratio, which starts again after an alarm."""
    total = 0.0
    for t, ratio in enumerate((shift * (x - shift / 2)).tolist()):
        total = max(total + ratio, 0.0)
        if total > limit:
            total = 0.0
            yield t


def score(detector, shift, trials):
    false, delays = 0, np.full(trials, END - CHANGE)
    for seed in range(trials):
        x = np.random.default_rng(seed).standard_normal(END) + shift * (np.arange(END) >= CHANGE)
        for t in detector(x, shift):
            if t >= CHANGE:
                delays[seed] = t - CHANGE
                break
            false += t >= WARM
    half, watched = stats.sem(delays) * stats.t.ppf(0.975, trials - 1), trials * (CHANGE - WARM)
    return {
        "mean": delays.mean(),
        "high": delays.mean() + half,
        "missed": np.mean(delays == END - CHANGE),
        "false": false,
        "spacing": watched / max(false, 1),
        "fewest": watched / stats.gamma.ppf(0.975, false + 1),
        "most": watched / stats.gamma.ppf(0.025, max(false, 1)),
    }


CUSUM = "CUSUM, told the shift"
SWEEPS = {
    "bocpd": (ours, "threshold", [0.3, 0.5, 0.7, 0.8, 0.9, 0.97, 0.99], TRIALS),
    "Fast-BOCPD, min_cp_prob": (peer, "min_cp_prob", [0.005, 0.01, 0.025, 0.1, 0.5], PEER_TRIALS),
    "Fast-BOCPD, reset_r": (
        partial(peer, min_cp_prob=0.99),
        "reset_r",
        [2, 5, 15, 40],
        PEER_TRIALS,
    ),
    CUSUM: (cusum, "limit", [2, 3, 4, 5, 6, 7], TRIALS),
}
LABELS = {
    "Fast-BOCPD, min_cp_prob": "Fast-BOCPD, by probability",
    "Fast-BOCPD, reset_r": "Fast-BOCPD, by run length",
}


def sweep(shift, detector, knob, values, trials):
    return pd.DataFrame(
        [score(partial(detector, **{knob: v}), shift, trials) for v in values], index=values
    )


curves = {(shift, name): sweep(shift, *how) for shift in SHIFTS for name, how in SWEEPS.items()}

# %% [markdown]
# ## The curves

# %%
fig, axes = plt.subplots(1, 2, figsize=(8.5, 3.8), sharey=True)
for ax, shift in zip(axes, SHIFTS, strict=True):
    for k, name in enumerate(SWEEPS):
        c = curves[shift, name].query("false > 0")
        across = [c["spacing"] - c["fewest"], c["most"] - c["spacing"]]
        up = c["high"] - c["mean"]
        ax.errorbar(
            c["spacing"],
            c["mean"],
            up,
            across,
            label=LABELS.get(name, name),
            elinewidth=0.7,
            **style(k),
        )
    ax.set(title=f"Shift of {shift} sd", xlabel="steps between false alarms")
    ax.set(xscale="log", yscale="log")
axes[0].set_ylabel("mean delay (steps)")
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
figure(fig, "curves", "Delay against false alarms. Lower and further right is better.")


def delay_at(shift, name, spacing):
    """Read off a curve, straight between its points in the log of the steps."""
    c = curves[shift, name].query("false > 0").sort_values("spacing")
    return np.interp(np.log(spacing), np.log(c["spacing"]), c["mean"]) if len(c) else np.nan


def settings(shift):
    """Fast-BOCPD's points that lie within the span of our curve, with our delay there."""
    both = pd.concat({name: curves[shift, name] for name in SWEEPS if name.startswith("Fast")})
    span = curves[shift, "bocpd"]["spacing"]
    both = both[both["spacing"].between(span.min(), span.max())]
    return both.assign(ours=[delay_at(shift, "bocpd", spacing) for spacing in both["spacing"]])


rows = [
    [f"{s}", f"{name} = {value:g}", f"{p.spacing:,.0f}", f"{p.missed:.0%}", plus_minus(p, ".1f")]
    + [f"{delay_at(s, other, p.spacing):.1f}" for other in ("bocpd", CUSUM)]
    for s in SHIFTS
    for (name, value), p in settings(s).iterrows()
]
header = ["shift", "setting", "steps between false alarms", "missed", "its delay"]
note = (
    "The last two columns are read off the curves at the same rate of false alarms, "
    "which is itself uncertain, as the horizontal bars show."
)
show(Table([*header, "bocpd's", "CUSUM's"], rows, [note]))

# %% [markdown]
# ## With less knowledge
#
# The prior above is centred on the true mean and noise, and the CUSUM is told the shift. Here each
# is given worse.

# %%
OTHERS = {
    "bocpd, prior 10 sd off": partial(ours, prior=(10, *PRIOR[1:])),
    "bocpd, prior noise 10 times too wide": partial(ours, prior=(*PRIOR[:3], 100)),
    "CUSUM, told 3 times the shift": lambda x, shift, limit: cusum(x, 3 * shift, limit),
    "CUSUM, told a mean 0.5 sd too high": lambda x, shift, limit: cusum(x - 0.5, shift, limit),
}
THRESHOLDS, LIMITS = [0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95], [0.01, 0.5, 1, 2, 3, 4, 6]
for shift in SHIFTS:
    for name, detector in OTHERS.items():
        knob = ("threshold", THRESHOLDS) if name.startswith("bocpd") else ("limit", LIMITS)
        curves[shift, name] = sweep(shift, detector, *knob, PEER_TRIALS)


def at_1000(shift, name):
    """Or, if no setting raises that many false alarms, the least delay of any."""
    c = curves[shift, name]
    reaches = (c.query("false > 0")["spacing"] <= 1000).any()
    return f"{delay_at(shift, name, 1000):.1f}" if reaches else f"{c['mean'].min():.1f} at best"


rows = [[name, *(at_1000(s, name) for s in SHIFTS)] for name in ("bocpd", CUSUM, *OTHERS)]
note = "Mean delay at one false alarm in 1,000 steps, or at best where no setting gives so many."
show(Table(["detector", *(f"shift of {s} sd" for s in SHIFTS)], rows, [note]))

# %% [markdown]
# ## Conclusion

# %%
noise = np.random.default_rng(0).standard_normal(QUIET)
quiet = len(ours(noise, 0, 0.99)), *(len(list(peer(noise, 0, cap=c))) for c in (QUIET, 200))
for shift in SHIFTS:
    mine, bound = (delay_at(shift, name, 1000) for name in ("bocpd", CUSUM))
    points, default = settings(shift), curves[shift, "bocpd"].loc[0.99]
    ratio, untuned = points["mean"] / points["ours"], score(peer, shift, PEER_TRIALS)
    claim(bound < mine, "CUSUM is faster")
    claim(0.75 < ratio.min() < 1.25, "Fast-BOCPD's best setting is about as fast")
    say(f"""
        - **On a shift of {shift} sd, Fast-BOCPD's best setting is about as fast as bocpd.** That is
          `{ratio.idxmin()[0].split()[-1]} = {ratio.idxmin()[1]:g}`, which takes {ratio.min():.2f}
          times as long at the same rate of false alarms. Its worst misses
          {points["missed"].max():.0%} of the changes. The default rules are at very different
          points: bocpd takes {plus_minus(default, ".1f")} steps and Fast-BOCPD
          {plus_minus(untuned, ".1f")}, with a false alarm about every {default["spacing"]:,.0f} and
          {untuned["spacing"]:,.0f} steps. At one in 1,000, bocpd takes {mine:.1f} steps and the
          CUSUM {bound:.1f}.
    """)
far, wide, greedy, _ = OTHERS
claim(delay_at(1, greedy, 1000) > delay_at(1, "bocpd", 1000), "a misinformed CUSUM is slower")
claim(curves[1, far]["missed"].min() < 0.1 < 0.9 < curves[1, wide]["missed"].min(), "noise matters")
claim(quiet[2] > quiet[1] > 10 * quiet[0], "the rule raises false alarms, and the cap adds more")
say(f"""
    - **The CUSUM's lead, and bocpd's speed, both rest on what they are told.** On shifts of 1 sd,
      a CUSUM that expects 3 takes {delay_at(1, greedy, 1000):.1f} steps, which is slower than
      bocpd. bocpd bears a prior level 10 sd off, at {curves[1, far]["mean"].min():.1f} steps, but
      if it expects ten times the noise it misses {curves[1, wide]["missed"].min():.0%} of those
      shifts.
    - **On pure noise Fast-BOCPD's default rule alarms with or without its cap.** In {QUIET:,} steps
      it gives {quiet[1]} alarms with no cap on the run length, and {quiet[2]} at its default cap of
      200. bocpd's gives {quiet[0]}.
""")
