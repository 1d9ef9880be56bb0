"""Bayesian online changepoint detection in plain NumPy: slow, and short enough to check by eye."""

from .alarms import Alarm, AlarmRule
from .filter import Filter
from .offline import Hindsight, Smoothed, smooth
from .pair import Pair, Stats
from .record import Record
from .reduction import Cap, Merge, Prices, TopK

__all__ = [
    "Alarm",
    "AlarmRule",
    "Cap",
    "Filter",
    "Hindsight",
    "Merge",
    "Pair",
    "Prices",
    "Record",
    "Smoothed",
    "Stats",
    "TopK",
    "smooth",
]
