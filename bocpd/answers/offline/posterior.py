"""The posterior over segmentations, of one or several independent views of a series."""

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...engine.backends.band import EXACT_STEPS, Segments, band
from ...engine.backends.base import Backend
from ...engine.backends.results import Hindsight
from ...engine.forecast.table import by_column
from ...engine.models import GaussianNIG, IndependentNIG, Model
from ...plumbing.checks import Floats, Indices, distinct

if TYPE_CHECKING:
    import pandas as pd

MOST_DRAWN = 2**27
"""Changepoints in all the samples of one call, which take 1 GiB."""


class Counted(NamedTuple):
    """A view's fresh engine and records, and the steps at which its changes count."""

    engine: Backend
    records: Floats
    steps: NDArray[np.bool_]
    foreseen: Floats | None

    def hindsight(self) -> Hindsight:
        return self.engine.hindsight(self.records, foreseen=self.foreseen)


def sample(views: Sequence[Counted], n: int, rng: np.random.Generator) -> list[Indices]:
    """Each draw joins one from every view."""
    each = [[at[view.steps[at]] for at in view.hindsight().sample(n, rng)] for view in views]
    return [distinct(*parts) for parts in zip(*each, strict=True)]


def change_counts(views: Sequence[Counted]) -> Floats:
    """The views' counts add up."""
    each = (view.hindsight().counts(view.steps) for view in views)
    return reduce(np.convolve, each)[: len(views[0].steps)]


def draws_for(steps: int) -> int:
    """How many segmentations a curve averages. Its cost a step grows with those that differ."""
    return max(2**22 // max(steps, 2**10), 256)


def weighed_segments(view: Counted) -> Segments:
    """Stratified draws give a segment its probability to within about one draw."""
    n = 2**44 if len(view.steps) <= EXACT_STEPS else draws_for(len(view.steps))
    return view.hindsight().segments(n, np.random.default_rng(0))


def segments_of(samples: Sequence[Indices], steps: int) -> Segments:
    """With the share of the samples that hold each."""
    keys = [np.append(0, at) * (steps + 1) + np.append(at, steps) for at in samples]
    different, counts = np.unique(np.concatenate(keys), return_counts=True)
    first, end = np.divmod(different, steps + 1)
    return first, end, counts / len(samples)


def model_band(
    model: Model, records: Floats, segments: Segments, tail: float, unit: list[str], backend: str
) -> Floats:
    """`band`. If the pair does not say what its level is, each segment's average stands in, with
    the doubt that Normal noise would leave."""
    try:
        return band(model, records, segments, tail, unit, backend)
    except NotImplementedError:
        layout = model.layout()
        values = layout.values(records)
        for name in unit:
            size = layout.column(records, name)[:, 0]
            values = values / np.where(size > 0, size, np.nan)
        normal = (IndependentNIG if layout.shape else GaussianNIG).from_data(values)
        return band(normal, np.ascontiguousarray(values), segments, tail, [], backend)


def curve_table(bands: Floats, shape: tuple[int, ...], index: Any, columns: Any) -> "pd.DataFrame":
    import pandas as pd

    names = by_column(["mean", "low", "high"], shape, columns)
    return pd.DataFrame(bands.reshape(len(bands), -1), index, names, copy=False)
