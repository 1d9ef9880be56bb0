"""Draws the manual's pictures from synthetic data: `python docs/images/make.py`."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt

import bocpd

SEGMENTS = [(20, 1, 150), (24, 1, 110), (22.9, 1, 170), (22.9, 2.6, 120), (18, 1, 150)]
"""Mean, standard deviation and length."""


def main() -> None:
    rng, here = np.random.default_rng(3), Path(__file__).parent
    values = np.concatenate([rng.normal(*segment) for segment in SEGMENTS])
    series = pd.Series(values, pd.date_range("2024-01-01", periods=len(values)))
    model, hazard = bocpd.GaussianNIG.from_data(series), bocpd.ConstantHazard(250)
    result = bocpd.detect(series, model=model, hazard=hazard)
    result.plot().savefig(here / "detect.png", dpi=90)
    bocpd.plots.plot_run_lengths(result)
    plt.savefig(here / "run_lengths.png", dpi=90)
    layout = [["curve"] * 4 + ["counts"], ["samples"] * 4 + ["counts"]]
    figure, axes = plt.subplot_mosaic(layout, figsize=(10, 4.6), layout="constrained")
    bocpd.plots.plot_curve(result, axes["curve"])
    bocpd.plots.plot_samples(result, axes["samples"])
    bocpd.plots.plot_change_counts(result, axes["counts"])
    figure.savefig(here / "posterior.png", dpi=90)


if __name__ == "__main__":
    main()
