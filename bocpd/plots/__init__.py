"""Matplotlib pictures of results. Each draws on the axes that it is given, or on a new figure."""

from .results import plot_probability, plot_result, plot_segments
from .run_lengths import plot_run_lengths

__all__ = ["plot_probability", "plot_result", "plot_run_lengths", "plot_segments"]
