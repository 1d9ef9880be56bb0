"""Read series from text, workbooks, Parquet, JSON lines or .npy, whole or as they arrive."""

from .options import ReadingWarning
from .series import read_series

__all__ = ["ReadingWarning", "read_series"]
