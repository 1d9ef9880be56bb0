"""Fitting, comparing and studying models."""

from ..checks import UnsuitedError
from ..tables import Table
from .comparison import Comparison, Row
from .consistency import check_pair
from .datasets import Labelled, read_nab, read_turing
from .fitting import Fit, fit
from .measures import offline_scores, scores
from .methods import Method
from .outcome import Study
from .ranking import compare
from .ranks import Ranks
from .studies import study

__all__ = [
    "Comparison",
    "Fit",
    "Labelled",
    "Method",
    "Ranks",
    "Row",
    "Study",
    "Table",
    "UnsuitedError",
    "check_pair",
    "compare",
    "fit",
    "offline_scores",
    "read_nab",
    "read_turing",
    "scores",
    "study",
]
