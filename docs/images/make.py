"""Draws the manual's pictures from synthetic data: `python docs/images/make.py`."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.figure import Figure
from scipy import stats

import bocpd

SEGMENTS = [(20, 1, 150), (24, 1, 110), (22.9, 1, 170), (22.9, 2.6, 120), (18, 1, 150)]
"""Mean, standard deviation and length."""


def requests() -> pd.Series:
    """The tutorial's series: three weeks of hours, with one spike and one step."""
    hours = np.arange(21 * 24)
    level = 200 - 60 * np.cos(2 * np.pi * hours / 24) + 35 * (hours >= 14 * 24 + 10)
    values = np.random.default_rng(0).normal(level, 10)
    values[100] = 420
    return pd.Series(values, pd.date_range("2024-03-04", periods=len(hours), freq="h"))


def segmented() -> bocpd.Segmentation:
    rng = np.random.default_rng(3)
    values = np.concatenate([rng.normal(*segment) for segment in SEGMENTS])
    return bocpd.detect(values, bocpd.GaussianNIG.from_data(values), bocpd.ConstantHazard(250))


def posterior(result: bocpd.Segmentation) -> Figure:
    layout = [["curve"] * 4 + ["counts"], ["samples"] * 4 + ["counts"]]
    figure, axes = plt.subplot_mosaic(layout, figsize=(10, 4.6), layout="constrained")
    bocpd.plots.plot_curve(result, axes["curve"])
    bocpd.plots.plot_samples(result, axes["samples"])
    bocpd.plots.plot_change_counts(result, axes["counts"])
    return figure


def run_lengths(result: bocpd.Segmentation) -> Figure:
    figure, (above, below) = plt.subplots(2, sharex=True, figsize=(9, 4.6), layout="constrained")
    above.plot(result.data, linewidth=0.7)
    above.set_ylabel("value")
    bocpd.plots.plot_run_lengths(result, ax=below)
    return figure


def forecasts() -> Figure:
    """What a new run and an old one expect, and two values that they might meet."""
    model, grid = bocpd.GaussianNIG(20, 0.05, 2, 2), np.linspace(8, 32, 400)
    learnt = model.posterior(np.random.default_rng(0).normal(20, 1, 100))
    figure, ax = plt.subplots(figsize=(9, 2.8), layout="constrained")
    for label, m in ("a new run: the prior", model), ("a run of 100 values", learnt):
        scale = np.sqrt(m.beta0 * (1 + 1 / m.kappa0) / m.alpha0)
        ax.plot(grid, stats.t.pdf(grid, 2 * m.alpha0, m.mu0, scale), label=label)
    for value, label in (20.8, "favours the old run"), (26, "favours a change"):
        ax.axvline(value, color="0.4", linestyle=":")
        ax.annotate(f" {label}", (value, 0.92), xycoords=("data", "axes fraction"))
    ax.set(xlabel="the next value", ylabel="density", ylim=(0, 0.48))
    ax.legend(loc="upper left")
    return figure


def main() -> None:
    pictures = {
        "detect": bocpd.detect(requests()).plot(),
        "run_lengths": run_lengths(segmented()),
        "posterior": posterior(segmented()),
        "forecasts": forecasts(),
    }
    for name, figure in pictures.items():
        figure.savefig(Path(__file__).with_name(f"{name}.png"), dpi=90)


if __name__ == "__main__":
    main()
