"""Benchmark histories: read one, find the commits that changed it, and report them."""

from .report import Report, track

__all__ = ["Report", "track"]
