"""What a study measures by default, and what is known of those metrics."""

import math
from dataclasses import asdict
from typing import Literal, NamedTuple

from ...answers.offline import detect
from ...engine.hazard import Hazard
from ...engine.models import Model
from ...plumbing.checks import Indices, check_choice
from ..metrics import accuracy, cover, window_tally
from ..regimes import Regime
from .datasets import Labelled
from .methods import Method

Best = Literal["high", "low"]
Bounds = tuple[float, float]


class Metric(NamedTuple):
    """How to print a metric, which end of it is good, and the values that it can take."""

    label: str
    best: Best | None = None
    bounds: Bounds = (-math.inf, math.inf)


_KNOWN = {
    **{name: Metric(name, "high", (0, 1)) for name in ("precision", "recall", "cover")},
    "f1": Metric("F1", "high", (0, 1)),
    "changes": Metric("number of changes", None, (0, math.inf)),
    "points": Metric("NAB points", "high"),
    "caught": Metric("windows caught", "high", (0, math.inf)),
    "false_alarms": Metric("false alarms", "low", (0, math.inf)),
}


def metric_of(name: str, best: Best | None = None, bounds: Bounds | None = None) -> Metric:
    """What is known of a metric, or has been said of it."""
    if best is not None:
        check_choice("best", best, ("high", "low"))
    if bounds is not None and not (len(bounds) == 2 and bounds[0] < bounds[1]):
        raise ValueError(f"bounds is {bounds!r}: give the lowest value and the highest, as (0, 1)")
    known = _KNOWN.get(name, Metric(name))
    return Metric(known.label, best or known.best, known.bounds if bounds is None else bounds)


def scores(found: Indices, series: Regime | Labelled, *, margin: int = 5) -> dict[str, float]:
    """Precision, recall, F1, cover and the number found; or against windows, NAB's tally."""
    n = len(series.data)
    if isinstance(series, Regime):
        series = Labelled(series.name, series.data, series.changepoints)
    if series.truth is None:
        return asdict(window_tally(found, series.windows, n)) | {"changes": len(found)}
    matched = accuracy(found, series.truth, margin=margin, include_start=series.include_start)
    return asdict(matched) | {"cover": cover(found, series.truth, n), "changes": len(found)}


def offline_scores(
    model: Model | Method, hazard: Hazard, series: Regime | Labelled, *, margin: int = 5
) -> dict[str, float]:
    """The `scores` of a method's changepoints, or of those that `detect` finds with a model."""
    if isinstance(model, Method):
        return scores(model(series.data), series, margin=margin)
    return scores(detect(series.data, model, hazard).changepoints, series, margin=margin)
