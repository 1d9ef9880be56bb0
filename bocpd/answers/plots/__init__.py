"""Matplotlib pictures of results. Each draws on the axes that it is given, or on a new figure."""

from .results import plot_curve, plot_probability, plot_result, plot_segments
from .run_lengths import plot_run_lengths
from .segmentations import plot_change_counts, plot_samples

__all__ = [
    "plot_change_counts",
    "plot_curve",
    "plot_probability",
    "plot_result",
    "plot_run_lengths",
    "plot_samples",
    "plot_segments",
]
