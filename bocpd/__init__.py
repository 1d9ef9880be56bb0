"""Bayesian online changepoint detection: a vector engine, its reference, and a workbench."""

import sys
from typing import TYPE_CHECKING

from bocpd_kernels import simd_level

from .answers.alarms import Changepoint, OnlineChangeDetector
from .engine.filter import BOCPD
from .engine.hazard import ConstantHazard, DurationHazard, Hazard
from .engine.models import CLASSES as _CLASSES
from .engine.models import Model
from .engine.models.registry import *  # noqa: F403
from .engine.observations import Support
from .engine.saving import load
from .plumbing.lazy import on_first_use
from .plumbing.moved import Moved

sys.meta_path.insert(0, Moved())

if TYPE_CHECKING:
    from . import metrics, models, plots, reading, regimes, steps, tracking, validation, workbench
    from .answers.offline import Segmentation
    from .answers.offline.detect import detect
    from .answers.offline.many import SeriesError, detect_many
    from .engine.forecast import Forecast
    from .engine.models.custom import CustomPair
    from .tracking import track
    from .workbench import Method, check_pair, compare, fit, study
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        {
            ".": "metrics models plots reading regimes steps tracking validation workbench",
            ".answers.offline": "Segmentation detect",
            ".answers.offline.many": "SeriesError detect_many",
            ".engine": "observations saving",
            ".engine.forecast": "Forecast",
            ".engine.models.custom": "CustomPair",
            ".tracking": "track",
            ".workbench": "Method check_pair compare fit study",
        },
    )

__all__ = [
    "BOCPD",
    "Changepoint",
    "ConstantHazard",
    "CustomPair",
    "DurationHazard",
    "Forecast",
    "Hazard",
    "Method",
    "Model",
    "OnlineChangeDetector",
    "Segmentation",
    "SeriesError",
    "Support",
    "check_pair",
    "compare",
    "detect",
    "detect_many",
    "fit",
    "load",
    "metrics",
    "models",
    "plots",
    "reading",
    "regimes",
    "simd_level",
    "steps",
    "study",
    "track",
    "tracking",
    "validation",
    "workbench",
]
__all__ += list(_CLASSES)
