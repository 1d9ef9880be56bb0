"""Fitting, comparing and studying models."""

from ..tables import Table
from .comparison import Comparison, Row
from .consistency import check_pair
from .fitting import Fit, fit
from .ranking import compare
from .studies import Study, study

__all__ = ["Comparison", "Fit", "Row", "Study", "Table", "check_pair", "compare", "fit", "study"]
