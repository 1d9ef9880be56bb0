"""The result of `detect`."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from bocpd_reference import Stats

from ..backends import open_backend
from ..checks import Floats, Indices
from ..hazard import Hazard
from ..models import Model
from . import tables
from .estimates import estimate
from .intervals import Located, confirm, locate

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_LISTED = 10  # changepoints in a repr


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """Where a series changes, and how sure that is.

    Attributes:
        changepoints: The most probable segmentation: each new segment's first index, ascending.
        probability: For each step, P(a segment starts here | all the data); 0 at step 0.
        any_change: The probability of at least one change.
        log_evidence: The log probability, or density, of `data`.
        model: The observation model.
        hazard: The prior on segment lengths.
        data: The series that was segmented, with NaN for missing steps.
        index: The input's pandas index, or `None`.
        columns: The names of the data's columns, or `None` to number them.
        reason: What `detect` took the series for, in words, if it chose the model.
        outliers: The steps that it set aside as lone outliers. They are NaN in `data`.
        outlier_values: Their values, or rows, as given.
    """

    changepoints: Indices
    probability: Floats
    any_change: float
    log_evidence: float
    model: Model
    hazard: Hazard
    data: Floats
    index: Any
    columns: Any = None
    reason: str = ""
    outliers: Indices = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    outlier_values: Floats = field(default_factory=lambda: np.empty(0))

    def __repr__(self) -> str:
        count = len(self.changepoints)
        listed = [*map(str, self.changepoints[:_LISTED]), *["..."] * (count > _LISTED)]
        reason = f", reason={self.reason!r}" if self.reason else ""
        return (
            f"Segmentation({count:,} changepoint{'s' * (count != 1)} in {len(self.data):,} steps: "
            f"[{', '.join(listed)}], any_change={self.any_change:.3g}{reason}, "
            f"log_evidence={self.log_evidence:.6g}, model={self.model!r}, hazard={self.hazard!r})"
        )

    @property
    def bounds(self) -> Indices:
        """0, the changepoints and the length: segment `j` is `data[bounds[j]:bounds[j + 1]]`."""
        return np.r_[0, self.changepoints, len(self.data)]

    @cached_property
    def estimates(self) -> Stats:
        """The model's estimates by name, each an array with one row a segment."""
        return estimate(self.data, self.bounds, self.model, self.hazard)

    @cached_property
    def _located(self) -> Located:
        return locate(self.probability, self.changepoints)

    @property
    def intervals(self) -> Indices:
        """For each changepoint, the first and last index of a 95% credible interval."""
        return self._located.intervals

    @cached_property
    def changes(self) -> "pd.DataFrame":
        """One row a changepoint.

        The columns are `index`, `label`, `probability` (that there is a change near here),
        `earliest` and `latest` (its interval), `quantity` (the estimate that changed most), and
        that quantity's `before`, `after`, `size` and `direction`. With vector observations,
        `column` says whose it is.
        """
        bounds = self.bounds
        sure = confirm(self._located, self.probability, bounds, self.data, self.model, self.hazard)
        return tables.changes(
            bounds, sure, self.intervals, self.estimates, self.index, self.columns
        )

    @cached_property
    def segments(self) -> "pd.DataFrame":
        """One row a segment: `start`, `end` (exclusive), `length` and the model's estimates.

        With a pandas index, `start_label` and `end_label` name its first and last step.
        """
        return tables.segments(self.bounds, self.estimates, self.index, self.columns)

    def plot(self, axes: Any = None) -> "Figure":
        """Draw the data with its segments above the change probability, on two `axes` if given."""
        from ..plots import plot_result  # the plots build on the results

        return plot_result(self, axes)


def segment(
    values: Floats,
    model: Model,
    hazard: Hazard,
    max_hypotheses: int | None,
    backend: str,
    index: Any,
    columns: Any = None,
) -> Segmentation:
    """Smooth and segment one or more checked steps."""
    engine = open_backend(model, hazard, max_hypotheses, backend, offline=True)
    engine.check_room(len(values))
    found = engine.smooth(values)
    probability = np.clip(found.probability, 0, 1, out=found.probability)
    any_change = max(1 - found.no_change, 0.0)
    return Segmentation(
        found.changepoints,
        probability,
        any_change,
        found.log_evidence,
        model,
        hazard,
        values,
        index,
        columns,
    )
