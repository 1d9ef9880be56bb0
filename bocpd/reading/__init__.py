"""Read a series from CSV, TSV, a bare column of numbers or .npy."""

from .options import ReadingWarning
from .series import read_series

__all__ = ["ReadingWarning", "read_series"]
