"""What weighted runs expect of the next step, worked out in C."""

from typing import Any, NamedTuple

import numpy as np
from bocpd_kernels import doubles, lib

from ...plumbing.checks import Floats
from ..models import KernelModel, Model, Stats
from ..models.native import NativeModel


class Ahead(NamedTuple):
    """The runs that will score a step, the lags before it, and its record as a series of one."""

    log_weights: Floats
    stats: Stats
    past: Floats
    row: Floats


class KernelOutlook:
    """The twin of `bocpd_reference.forecast.Outlook`, which says what goes in and comes out."""

    def __init__(self, native: NativeModel, ahead: Ahead) -> None:
        self.native, self.past, layout = native, ahead.past, native.layout
        self.runs = np.column_stack([ahead.log_weights, *native.model.encode(ahead.stats)])
        self.rest = np.array(
            ahead.row[0, layout.dim :] if layout.is_full(ahead.row) else layout.usual
        )

    def _ask(self, question: int, points: Floats) -> Floats:
        points = np.ascontiguousarray(points)
        out = np.empty(len(points) if question == lib.BOCPD_LOG_DENSITY else points.shape)
        window = np.append(self.past, np.empty(self.native.layout.dim))
        given = doubles(self.runs), len(self.runs), doubles(window), doubles(self.rest)
        asked = question, doubles(points), len(points), doubles(out)
        if lib.bocpd_ask(self.native.pointer, *given, *asked):
            raise MemoryError("no memory for the forecast: lower max_hypotheses")
        return out

    def has_mean(self) -> bool:
        return bool(self._ask(lib.BOCPD_HAS_MEAN, np.zeros((1, self.native.layout.dim))).all())

    def mean(self) -> Floats:
        return self._ask(lib.BOCPD_MEAN, np.zeros((1, self.native.layout.dim)))[0]

    def cdf(self, points: Floats) -> Floats:
        return self._ask(lib.BOCPD_CDF, points)

    def quantile(self, levels: Floats) -> Floats:
        return self._ask(lib.BOCPD_QUANTILE, levels)

    def logpdf(self, points: Floats) -> Floats:
        return self._ask(lib.BOCPD_LOG_DENSITY, points)


def with_law(model: Model, backend: str) -> NativeModel | None:
    """The model for C, if that is asked for and knows its distributions."""
    native: Any = backend == "c" and isinstance(model, KernelModel) and NativeModel(model)
    return native if native and lib.bocpd_has_law(native.pointer) else None


def outlook(model: Model, ahead: Ahead, backend: str) -> Any:
    """In C if it can be, and otherwise from the pair's `predictive`."""
    if native := with_law(model, backend):
        return KernelOutlook(native, ahead)
    from . import twin

    return twin.outlook(model, *ahead)
