"""The result of `BOCPD.predict`.

p(x) = sum_r P(r) (1 - h(r + 1)) p(x | run r) + p(x | nothing) sum_r P(r) h(r + 1)
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from bocpd_reference import Record, Stats
from bocpd_reference.filter import log_rates_at
from bocpd_reference.runs import DEAD, log_sum

from ..backends.base import Belief
from ..checks import Floats, check_number
from ..hazard import Hazard
from ..models import Model
from ..models.intake import Intake
from ..observations import as_floats
from ..steps import Inputs
from .mixture import Mixture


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
    _record: Record = field(default_factory=lambda: Record(np.nan))

    def __repr__(self) -> str:
        return f"Forecast(step={self.step}, model={self.model!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        held = self._log_weights, self._stats, self._past, self._record
        return type(self), (self.model, self.step, *held)

    @property
    def ready(self) -> bool:
        """False while a lag is missing. Then `logpdf` is 0, and the rest raise `ValueError`."""
        return not np.isnan(self._past).any()

    @cached_property
    def _marginals(self) -> list[Mixture]:
        if not self.ready:
            raise ValueError(
                f"{type(self.model).__name__} cannot forecast step {self.step}, as it needs the "
                f"{self.model.lags} before it: give {np.flatnonzero(np.isnan(self._past))[-1] + 1} "
                "more observed values, and check the forecast's .ready"
            )
        pair, weights = self.model.reference(), np.exp(self._log_weights)
        if (components := pair.components(self._stats, self._past)) is not None:
            weights = weights[:, None] * components
        given = {name: v for name, v in self._record.given.items() if name != "weight"}
        frozen = pair.predictive(self._stats, self._past, **given)
        return Mixture.marginals(frozen, weights, self.model.observation_shape)

    @property
    def has_mean(self) -> bool:
        """Whether the tails are light enough for a finite mean."""
        return all(marginal.has_mean for marginal in self._marginals)

    @property
    def mean(self) -> Any:
        """The expected value. A run with no finite mean counts at the forecast's median."""
        means = np.array([marginal.mean() for marginal in self._marginals])
        return _plain(means.reshape(self.model.observation_shape))

    def _each(self, method: Callable[[Mixture, float], float], points: Floats) -> Any:
        marginals = self._marginals
        rows = points.reshape(-1, len(marginals)).tolist()
        return _plain(np.reshape([[*map(method, marginals, row)] for row in rows], points.shape))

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
        return self._each(Mixture.quantile, np.multiply.outer(levels, np.ones(shape)))

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """The central interval's ends. For counts it includes both, and holds `level` or more."""
        tail = (1 - check_number("level", level, 0, 1)) / 2
        return self.quantile(tail), self.quantile(1 - tail)

    def cdf(self, x: Any) -> Any:
        """The probability of a value at most `x`."""
        return self._each(Mixture.cdf, self._points(x))

    def logpdf(self, x: Any) -> Any:
        """The log density, or log mass: what observing `x` adds to the filter's log evidence.

        So it is 0 for a missing step. It is -inf for a value that the model cannot take.
        """
        points, shape = self._points(x), self.model.observation_shape
        pair, support = self.model.reference(), self.model.widest_support
        given, own = self._record.given, self.model.layout().own
        most = min(
            [support.upper, *(i.ceiling * given.get(i.name, i.default) for i in own if i.ceiling)]
        )

        def one(point: Any) -> float:
            window = np.append(self._past, point) if pair.lags else point
            if not pair.informs(replace(self._record, x=window)):
                return 0.0
            outside = np.any((point < support.lower) | (point > most))
            if outside or (support.integral and np.any(point % 1 > 0)):
                return -np.inf
            joint = self._log_weights + pair.predictive_logpdf(self._stats, window, **given)
            return log_sum(joint) if joint.max() > -np.inf else -np.inf

        outer = points.shape[: points.ndim - len(shape)]
        return _plain(np.reshape([one(point) for point in points.reshape(-1, *shape)], outer))


def look_ahead(
    intake: Intake, hazard: Hazard, belief: Belief | None, steps: int, inputs: Inputs
) -> Forecast:
    """Each run survives or gives its weight to a fresh one. Before any data there is no belief."""
    model, record = intake.model, intake.layout.blank
    if inputs:
        row, after = intake.read(None, inputs, steps, single=True)
        model, (record,) = after.model, intake.layout.unpack(row)
    for name, value in record.given.items():
        if np.isnan(value).any():
            raise ValueError(
                f"{intake.owner} needs the {name} of step {steps} to forecast it: give "
                f"predict({name}=...), with no missing value"
            )
    pair = model.reference()
    fresh = pair.fresh()
    if belief is None:
        return Forecast(model, 0, np.zeros(1), fresh, np.full(model.lags, np.nan), record)
    rates = log_rates_at(hazard.log_rates, steps - belief.mean_starts, record.change_prior)
    ends, survives = np.maximum(belief.log_probabilities + rates, DEAD)
    held = pair.wait(belief.stats, record)
    stats = {name: np.concatenate([held[name], fresh[name]]) for name in fresh}
    return Forecast(model, steps, np.append(survives, log_sum(ends)), stats, belief.past, record)
