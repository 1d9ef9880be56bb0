"""Bayesian online changepoint detection: a vector engine, its reference, and a workbench."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bocpd_kernels import simd_level

from .alarms import Changepoint, OnlineChangeDetector
from .filter import BOCPD
from .hazard import ConstantHazard, DurationHazard, Hazard
from .models import CLASSES as _CLASSES
from .models import CustomPair, Model
from .models.registry import *  # noqa: F403
from .observations import Support
from .saving import load

if TYPE_CHECKING:
    from . import metrics, plots, reading, regimes, tracking, validation, workbench
    from .forecast import Forecast
    from .offline import Segmentation
    from .offline.detect import detect
    from .offline.many import SeriesError, detect_many
    from .tracking import track
    from .workbench import Method, check_pair, compare, fit, study

# Names that load on first use, with their modules, so that `import bocpd` stays quick.
_LAZY = {
    "Forecast": "forecast",
    "Method": "workbench",
    "Segmentation": "offline",
    "SeriesError": "offline.many",
    "detect": "offline",
    "detect_many": "offline.many",
    "metrics": "metrics",
    "plots": "plots",
    "reading": "reading",
    "regimes": "regimes",
    "validation": "validation",
    "check_pair": "workbench",
    "compare": "workbench",
    "fit": "workbench",
    "study": "workbench",
    "track": "tracking",
    "tracking": "tracking",
    "workbench": "workbench",
}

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
    "plots",
    "reading",
    "regimes",
    "simd_level",
    "study",
    "track",
    "tracking",
    "validation",
    "workbench",
]
__all__ += list(_CLASSES)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'bocpd' has no attribute {name!r}")
    module = import_module(f".{_LAZY[name]}", __name__)
    globals()[name] = value = module if name == _LAZY[name] else getattr(module, name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
