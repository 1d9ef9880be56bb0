"""Answers given the whole series."""

from .detect import detect
from .segmentation import Segmentation

__all__ = ["Segmentation", "detect"]
