# %% [markdown]
# # Benchmark histories
#
# Does `track` find the commit that slowed a benchmark more often than asv, Otava and PELT do?
#
# ## Method
#
# The peers see one benchmark at a time, with their defaults: asv's `detect_steps`, and Apache
# Otava's E-divisive means. PELT is ruptures' on logarithms over their noise, with a penalty of
# 3 ln n. Every method's changes of under 1% are dropped. A change is **found** if one is reported
# within two commits of it, and **exact** if on its own commit.
#
# A peer that is not installed is left out. Otava pins an old NumPy, but its method runs on a new
# one: `pip install --no-deps apache-otava`.

# %%
import os
import time
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from report import COLOURS, claim, figure, listing, say, show, size
from scipy.signal import lfilter

import bocpd
from bocpd.tracking.readers import read_history
from bocpd.workbench import Table

LEAST = 0.01


def by_asv(x):
    from asv.step_detect import detect_steps

    return [step[0] for step in detect_steps(x.tolist())[1:]]


def by_otava(x):
    from otava.analysis import compute_change_points

    return [change.index for change in compute_change_points(x.tolist())[0]]


def by_pelt(x):
    from ruptures import KernelCPD  # PELT in C, which with a linear kernel is least squares

    y = np.log(x)
    y /= np.median(np.abs(np.diff(y))) / 0.954 or 1e-9
    return KernelCPD("linear").fit(y - y.mean()).predict(pen=3 * np.log(len(y)))[:-1]


def one_at_a_time(method):
    def find(values):
        found = set()
        for column, x in enumerate(values.T):
            rows = np.flatnonzero(x > 0)
            cuts = np.array(method(x[rows]), int)
            levels = np.array([np.median(part) for part in np.split(x[rows], cuts)])
            large = np.abs(levels[1:] / levels[:-1] - 1) >= LEAST
            found |= {(column, row) for row in rows[cuts[large]]}
        return found

    return find


def by_track(values):
    changes = bocpd.track(pd.DataFrame(values), f"{100 * LEAST}%").found
    return set(zip(changes["column"], changes["index"], strict=True))


METHODS, versions = {"track": by_track}, []
for name, package, method in [
    ("asv", "asv", by_asv),
    ("Otava", "apache-otava", by_otava),
    ("PELT", "ruptures", by_pelt),
]:
    try:
        versions.append(f"{package} {version(package)}")
        METHODS[name] = one_at_a_time(method)
    except PackageNotFoundError:
        pass
say(f"The peers here: {listing(versions)}.")


def matched(these, those, margin):
    """How many of these changes have one of those so near."""
    return sum(any((j, t + k) in those for k in range(-margin, margin + 1)) for j, t in these)


# %% [markdown]
# ## Made-up suites
#
# Each suite has 40 benchmarks and 200 commits. Eight benchmarks slow by 5%, each at a commit of its
# own, except in the last two rows. There, sixteen slow together twelve commits from the end, or
# thirty do halfway. The noise has an sd of 1.5% unless the row says otherwise. A change is
# **false** if no true one lies within five commits.

# %%
COMMITS, BENCHMARKS, SEEDS = size((200, 40, 10), (60, 32, 1))
SHAPE, T = (COMMITS, BENCHMARKS), np.arange(COMMITS)[:, None]


def normal(rng, sd=0.015):
    return rng.normal(0, sd, SHAPE)


def runner(rng):
    return normal(rng) + rng.normal(0, 0.08, (COMMITS, 1)) * rng.uniform(0.6, 1.2, BENCHMARKS)


NOISES = {
    "Normal noise": normal,
    "heavy tails, t(2)": lambda rng: 0.01 * rng.standard_t(2, SHAPE),
    "5% of runs spike by 30%": lambda rng: normal(rng) + 0.26 * (rng.random(SHAPE) < 0.05),
    "a second mode, 15% up": lambda rng: normal(rng, 0.008) + 0.14 * (rng.random(SHAPE) < 0.3),
    "memory, phi 0.6": lambda rng: lfilter([0.8], [1, -0.6], normal(rng), axis=0),
    "30% of values missing": lambda rng: np.where(rng.random(SHAPE) < 0.3, np.nan, normal(rng)),
    "a runner with 8% noise": runner,
}
CASES = {name: (noise, 8, None, 0.05) for name, noise in NOISES.items()} | {
    "2.25% slower, together": (normal, 16, COMMITS - 12, 0.0225),
    "most slow, on that runner": (runner, 30, COMMITS // 2, 0.05),
}
CASES = size(CASES, {name: CASES[name] for name in [*CASES][-3:]})

rows = []
for case, (noise, count, at, step) in CASES.items():
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        starts = np.full(BENCHMARKS, COMMITS)
        starts[:count] = at or rng.integers(10, COMMITS - 10, count)
        values = np.exp(noise(rng)) * (1 + step * (starts <= T))
        # A change shows at the first commit from there on that was measured.
        true = {(j, starts[j] + np.argmax(values[starts[j] :, j] > 0)) for j in range(count)}
        for name, find in METHODS.items():
            found = find(values)
            hits = [100 * matched(true, found, margin) / count for margin in (2, 0)]
            rows.append([case, name, *hits, len(found) - matched(found, true, 5)])
scores = pd.DataFrame(rows, columns=["case", "method", "found", "exact", "false"])
scores = scores.groupby(["case", "method"], sort=False).mean()
cells = scores.apply(lambda s: f"{s['found']:.0f}, {s['exact']:.0f}, {s['false']:.1f}", axis=1)
show(
    Table(
        ["suite", *METHODS],
        [[case, *cells[case]] for case in CASES],
        [f"Percent found, percent exact, and false changes a suite, over {SEEDS} seeds."],
    )
)

# %%
rng = np.random.default_rng(0)
values = np.exp(runner(rng)) * (1 + 0.05 * (T >= 3 * COMMITS // 4) * (np.arange(BENCHMARKS) == 0))
suite = bocpd.track(pd.DataFrame(values)).suite
fig, axes = plt.subplots(1, 2, figsize=(8, 2.6), sharey=True)
axes[0].plot(values[:, 0], ".", color=COLOURS[0])
axes[1].plot(np.exp(suite.y[:, 0]), ".", color=COLOURS[0])
axes[1].plot(np.exp(suite.fit.levels[:, 0]), color=COLOURS[1], drawstyle="steps-mid")
axes[0].set(title="As measured", xlabel="commit", ylabel="time")
axes[1].set(title="With each run's speed taken out", xlabel="commit")
figure(
    fig, "runner", "A 5% regression on a noisy runner. The other benchmarks tell each run's speed."
)

# %% [markdown]
# ## Are the probabilities honest?
#
# In these suites of 400 benchmarks and 100 commits, three in ten change once, by a Normal amount
# with the sd of twice the noise. Half of them do so at one of five commits. Many are too faint to
# be sure of. The noise is each of the first four kinds above in turn.

# %%
SHAPE, parts = (100, size(400, 60)), []
for seed in range(size(20, 1)):
    rng = np.random.default_rng(seed)
    own, shared = rng.integers(3, 98, SHAPE[1]), rng.choice(rng.integers(3, 98, 5), SHAPE[1])
    starts = np.where(rng.random(SHAPE[1]) < 0.3, rng.permuted([own, shared], axis=0)[0], -1)
    steps = rng.normal(0, 0.03, SHAPE[1]) * (np.arange(100)[:, None] >= starts)
    found = bocpd.track(pd.DataFrame(np.exp([*NOISES.values()][seed % 4](rng) + steps)), None).found
    true = starts[found["column"]]
    inside = (found["earliest"] <= true) & (true <= found["latest"])
    # Of two changes reported for one, only one is real.
    order = found.assign(inside=inside).sort_values(["inside", "probability"], ascending=False)
    parts.append(order.assign(real=(true[order.index] >= 0) & ~order.duplicated("column")))
found = pd.concat(parts)
bands = found.groupby(pd.cut(found["probability"], [0.5, 0.7, 0.9, 0.99, 1]), observed=True)
show(
    Table(
        ["probability", "changes", "mean probability", "share that are real"],
        [
            [
                f"{b.left} to {b.right}",
                f"{len(g):,}",
                *(f"{g[k].mean():.3f}" for k in ("probability", "real")),
            ]
            for b, g in bands
        ],
    )
)
covered = found["inside"][found["real"]].mean()
say(f"The range to bisect, which is meant to hold 95% of real changes, holds {covered:.1%}.")
claim(covered > 0.92, "the ranges hold the change")

# %% [markdown]
# ## A real history
#
# `BOCPD_HISTORY` is the path of any history that `track` reads. A **quiet stretch** is 100 commits
# of one benchmark, in which the medians of every ten lie within 1%. Each is given alone, so nothing
# is pooled: shuffled, or with a step planted at its 71st commit.
#
# `BOCPD_SECOND_HISTORY` may hold the same benchmarks from another machine. A **confirmed step** is
# one of 10% there, with a 5% gap between the ten values on each side, at which the first machine
# moves 3% the same way. These labels come from those rules, not from people.
#
# **`track` was developed with [NumPy's history](https://github.com/pv/numpy-bench) in view, so its
# scores on that one are not held out.**


# %%
def read(variable):
    history = read_history(os.environ[variable])
    return pd.DataFrame(history.values, history.commits, history.names).loc[:, ~history.superseded]


def quiet_stretches(table, most, rng):
    stretches = []
    for name in rng.permutation(table.columns):
        x = table[name][table[name] > 0].to_numpy()
        if len(x) >= 100 and len(stretches) < most:
            spans = sliding_window_view(x, 100)[::10]
            medians = np.median(spans.reshape(-1, 10, 10), axis=2)
            if len(quiet := spans[medians.max(axis=1) < 1.01 * medians.min(axis=1)]):
                stretches.append(rng.choice(quiet))
    return stretches


def confirmed_steps(table, second):
    steps = set()
    for name in table.columns.intersection(second.columns):
        x, other = table[name].dropna(), second[name].dropna()
        if len(other) < 20:
            continue
        old, new = np.split(sliding_window_view(other.to_numpy(), 20), 2, axis=1)
        moves = np.log(np.median(new, axis=1) / np.median(old, axis=1))
        gaps = np.maximum(new.min(axis=1) / old.max(axis=1), old.min(axis=1) / new.max(axis=1))
        for k in np.flatnonzero((gaps > 1.05) & (np.abs(moves) > np.log(1.1))):
            last, at = x.index.get_indexer(other.index[k + 9 : k + 11])
            if at == last + 1 and 10 <= at < len(x) - 10:
                move = np.log(x.iloc[at : at + 5].median() / x.iloc[at - 5 : at].median())
                if move * np.sign(moves[k]) > 0.03:
                    steps.add((table.columns.get_loc(name), table.index.get_loc(x.index[at])))
    return steps


real = {}
if "BOCPD_HISTORY" in os.environ:
    table, rng = read("BOCPD_HISTORY"), np.random.default_rng(0)
    table = table.iloc[:, : size(None, 10)]
    quiet = quiet_stretches(table, 400, rng)
    shuffled, late = [rng.permutation(x) for x in quiet], np.arange(100) >= 70
    planted = {
        "2% found": [x * 1.02**late for x in quiet],
        "5% found": [x * 1.05**late for x in quiet],
        "10% found after 3 commits": [(x * 1.1**late)[:73] for x in quiet],
    }
    second = "BOCPD_SECOND_HISTORY" in os.environ
    steps = confirmed_steps(table, read("BOCPD_SECOND_HISTORY")) if second else set()
    for name, find in METHODS.items():
        began = time.process_time()
        found = find(table.to_numpy())
        real[name] = row = {
            "CPU seconds for the whole history": f"{time.process_time() - began:.1f}"
        }
        row["changes reported"] = f"{len(found):,}"
        for label, margin in [("confirmed steps found", 2), ("exact", 0)] * bool(steps):
            row[label] = f"{matched(steps, found, margin) / len(steps):.1%}"
        if quiet:
            row["shuffled, left alone"] = f"{np.mean([not find(x[:, None]) for x in shuffled]):.1%}"
            for label, series in planted.items():
                row[label] = (
                    f"{np.mean([matched([(0, 70)], find(x[:, None]), 2) for x in series]):.1%}"
                )
    note = (
        f"{Path(os.environ['BOCPD_HISTORY']).name}: {table.shape[1]:,} benchmarks at "
        f"{len(table):,} commits, with {len(quiet)} quiet stretches "
        f"and {len(steps):,} confirmed steps."
    )
    show(Table(["", *METHODS], pd.DataFrame(real).reset_index().to_numpy().tolist(), [note]))
else:
    say("This part was skipped: set `BOCPD_HISTORY` to run it.")

# %% [markdown]
# ## Findings

# %%
ours, peers = scores.xs("track", level=1), scores.drop("track", level=1)
if len(peers):
    best, noisy, faint = peers.groupby("case").max(), [*CASES][-3], [*CASES][-2]
    behind = ours.index[ours["found"] < best["found"][ours.index] - 0.5]
    claim(ours["found"][noisy] > best["found"][noisy] + 50, "the runner's speed matters")
    claim(ours["exact"][faint] > best["exact"][faint] + 20, "pooling matters")
    false = scores["false"].groupby("method", sort=False).mean()
    say(f"""
        - **The suite shows what no benchmark does.** On a noisy runner `track` finds
          {ours["found"][noisy]:.0f}% of the regressions, and the best peer
          {best["found"][noisy]:.0f}%. It puts {ours["exact"][faint]:.0f}% of a faint, shared change
          on the right commit, and the best peer {best["exact"][faint]:.0f}%.
        - **False changes a suite,** over all the made-up kinds:
          {listing(f"{name} {count:.1f}" for name, count in false.items())}.
        - **Where a peer finds more:** {listing(f"'{case}'" for case in behind)}.
    """)
