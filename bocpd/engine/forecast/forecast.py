"""The result of `BOCPD.predict`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bocpd_kernels import lib

from ...plumbing.checks import Floats, check_number
from ..backends.base import Backend
from ..backends.outlook import Ahead, outlook
from ..models import Model, Stats
from ..observations import as_floats
from ..steps import Inputs


def _plain(values: Floats) -> Any:
    return values if values.ndim else float(values)


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """The distribution of one future observation. Later updates of the filter do not change it.

    Methods take a number or an array. With vector observations, `logpdf` is the joint density and
    the rest describe each column on its own, along a last axis.

    Attributes:
        model: The observation model.
        step: The index of the observation that it describes.
    """

    model: Model
    step: int
    _log_weights: Floats
    _stats: Stats
    _past: Floats
    _row: Floats | None = None
    _backend: str = "c"

    def __repr__(self) -> str:
        return f"Forecast(step={self.step}, model={self.model!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        held = self._log_weights, self._stats, self._past, self._row, self._backend
        return type(self), (self.model, self.step, *held)

    @property
    def ready(self) -> bool:
        """False while a lag is missing. Then `logpdf` is 0, and the rest raise `ValueError`."""
        return not np.isnan(self._past).any()

    @property
    def _record(self) -> Floats:
        """Of the step, which by default brings no inputs."""
        blank = np.full((1, *self.model.observation_shape), np.nan)
        return blank if self._row is None else self._row

    def _given(self, name: str) -> float:
        return self.model.layout().column(self._record, name)[0, 0]

    @cached_property
    def _outlook(self) -> Any:
        ahead = Ahead(self._log_weights, self._stats, self._past, self._record)
        return outlook(self.model, ahead, self._backend)

    @property
    def _known(self) -> Any:
        if not self.ready:
            raise ValueError(
                f"{type(self.model).__name__} cannot forecast step {self.step}, as it needs the "
                f"{self.model.lags} before it: give {np.flatnonzero(np.isnan(self._past))[-1] + 1} "
                "more observed values, and check the forecast's .ready"
            )
        return self._outlook

    @property
    def has_mean(self) -> bool:
        """Whether the tails are light enough for a finite mean."""
        return self._known.has_mean()

    @property
    def mean(self) -> Any:
        """The expected value. A run with no finite mean counts at the forecast's median."""
        return _plain(self._known.mean().reshape(self.model.observation_shape))

    def _rows(self, points: Floats) -> Floats:
        return points.reshape(-1, *self.model.observation_shape or (1,))

    def _points(self, x: Any) -> Floats:
        x, _ = self.model.adapted(x, {}).numbers(x, {})
        points, shape = as_floats(x), self.model.observation_shape
        if points.ndim == 0 and (shape == (1,) or np.isnan(points)):
            return np.full(shape, points)
        if shape and points.shape[-1:] != shape:
            raise ValueError(f"x has shape {points.shape}: give rows of {shape[0]} values")
        return points

    def quantile(self, q: Any) -> Any:
        """The least value whose `cdf` is at least `q`."""
        levels, shape = as_floats(q), self.model.observation_shape
        for level in levels.flat:
            check_number("q", level, 0, 1)
        levels = np.multiply.outer(levels, np.ones(shape))
        return _plain(self._known.quantile(self._rows(levels)).reshape(levels.shape))

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """The central interval's ends. For counts it includes both, and holds `level` or more."""
        tail = (1 - check_number("level", level, 0, 1)) / 2
        return self.quantile(tail), self.quantile(1 - tail)

    def cdf(self, x: Any) -> Any:
        """The probability of a value at most `x`."""
        points = self._points(x)
        return _plain(self._known.cdf(self._rows(points)).reshape(points.shape))

    def logpdf(self, x: Any) -> Any:
        """The log density, or log mass: what observing `x` adds to the filter's log evidence.

        So it is 0 for a missing step. It is -inf for a value that the model cannot take.
        """
        points, shape = self._points(x), self.model.observation_shape
        rows, support = self._rows(points), self.model.widest_support
        own = self.model.layout().own
        most = min([support.upper, *(i.ceiling * self._given(i.name) for i in own if i.ceiling)])
        outside = (
            (rows < support.lower) | (rows > most) | (support.integral & (rows > np.floor(rows)))
        )
        absent = np.isnan(rows).all(axis=1) if self.model.partial else np.isnan(rows).any(axis=1)
        counts = self.ready and self._given("weights") >= lib.bocpd_least_weight
        refused = outside.any(axis=1)
        scores = np.where(refused & ~absent & counts, -np.inf, 0.0)
        scores[~refused] = self._outlook.logpdf(rows[~refused])
        return _plain(scores.reshape(points.shape[: points.ndim - len(shape)]))


def look_ahead(engine: Backend, backend: str, inputs: Inputs) -> Forecast:
    """The forecast of a locked filter, for a step with these `inputs`."""
    intake, steps = engine.intake, engine.steps
    model, row = intake.model, np.full((1, *intake.layout.shape), np.nan)
    if inputs:
        row, after = intake.read(None, inputs, steps, single=True)
        model = after.model
    for each in intake.layout.own:
        if np.isnan(intake.layout.column(row, each.name)).any():
            raise ValueError(
                f"{intake.owner} needs the {each.name} of step {steps} to forecast it: give "
                f"predict({each.name}=...), with no missing value"
            )
    return Forecast(model, steps, *engine.ahead(row), backend)
