"""Seeded synthetic series with known changepoints."""

from collections.abc import Callable

from .emitters import SUPPORTS
from .nuisances import autocorrelation, drift, gaps, heavy_tails, outliers, overdispersion
from .prior import from_prior
from .regime import Regime
from .shifts import (
    binary_shift,
    mean_shift,
    proportion_shift,
    rate_shift,
    scale_shift,
    slope_shift,
    variance_shift,
)
from .streams import STREAMS, stream
from .workloads import WORKLOADS, workload

_GENERATORS: tuple[Callable[..., Regime], ...] = (
    mean_shift,
    variance_shift,
    rate_shift,
    binary_shift,
    proportion_shift,
    scale_shift,
    slope_shift,
    heavy_tails,
    outliers,
    autocorrelation,
    overdispersion,
    drift,
    gaps,
)

REGIMES = {generator.__name__: generator for generator in _GENERATORS}

__all__ = [
    "REGIMES",
    "STREAMS",
    "SUPPORTS",
    "WORKLOADS",
    "Regime",
    "autocorrelation",
    "binary_shift",
    "drift",
    "from_prior",
    "gaps",
    "heavy_tails",
    "mean_shift",
    "outliers",
    "overdispersion",
    "proportion_shift",
    "rate_shift",
    "scale_shift",
    "slope_shift",
    "stream",
    "variance_shift",
    "workload",
]
