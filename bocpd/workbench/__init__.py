"""Fitting, comparing and studying models."""

from typing import TYPE_CHECKING

from ..plumbing.lazy import on_first_use

if TYPE_CHECKING:
    from ..plumbing.checks import UnsuitedError
    from ..plumbing.tables import Table
    from .checking.consistency import check_pair
    from .comparing.comparison import Comparison, Row
    from .comparing.fitting import Fit, fit
    from .comparing.ranking import compare
    from .studies.datasets import Labelled, read_nab, read_turing
    from .studies.measures import offline_scores, scores
    from .studies.methods import Method
    from .studies.outcome import Study
    from .studies.ranks import Ranks
    from .studies.studies import study
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        {
            "..plumbing.checks": "UnsuitedError",
            "..plumbing.tables": "Table",
            ".checking.consistency": "check_pair",
            ".comparing.comparison": "Comparison Row",
            ".comparing.fitting": "Fit fit",
            ".comparing.ranking": "compare",
            ".studies.datasets": "Labelled read_nab read_turing",
            ".studies.measures": "offline_scores scores",
            ".studies.methods": "Method",
            ".studies.outcome": "Study",
            ".studies.ranks": "Ranks",
            ".studies.studies": "study",
        },
    )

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
