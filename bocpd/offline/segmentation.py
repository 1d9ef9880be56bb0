"""The result of `detect`."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from bocpd_reference import Stats

from ..backends import DEFAULT_BUDGET, open_backend
from ..checks import Floats, Indices
from ..hazard import Hazard
from ..models import Model
from ..models.intake import whole_series
from . import tables
from .estimates import by_column, differences, estimate, fitted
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
        inputs: What came beside `data`, by keyword and in the same order.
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
    inputs: dict[str, Any] = field(default_factory=dict)

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update({"inputs": {}} | saved)  # a pickle of version 0.1 has none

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
    def _records(self) -> Floats:
        return whole_series(self.model, self.data, self.inputs)[0] if self.inputs else self.data

    @cached_property
    def _stats(self) -> Stats:
        engine, bounds = open_backend(self.model, self.hazard, DEFAULT_BUDGET, "c"), self.bounds
        return engine.fold(self._records, bounds[:-1], bounds[1:])

    def _input(self, name: str) -> Floats:
        return self.model.layout().column(self._records, name)

    @property
    def _positions(self) -> Floats:
        """Each step's time, in steps."""
        return self._input("elapsed")[:, 0].cumsum()

    def drawn(self) -> tuple[Floats, Floats]:
        """The data and its segment's mean at every step, by column, as the plot shows them.

        Successes are for each trial, and counts for each unit of exposure, where those were given.
        """
        data, estimates = self.data, self.estimates
        for name in self.inputs.keys() & {"trials", "exposure"}:
            size = self._input(name)[:, 0]
            data = data / np.where(size > 0, size, np.nan)
            estimates = {"mean": estimates.get("p", estimates["mean"])}
        covariates = self._input("covariates") if "covariates" in self.inputs else None
        return by_column(data), fitted(estimates, self.bounds, self._positions, covariates)

    @cached_property
    def estimates(self) -> Stats:
        """The model's estimates by name, each an array with one row a segment."""
        return estimate(self._stats, self.data, self.bounds, self.model)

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
        sure = confirm(
            self._located, self.probability, bounds, self._records, self.model, self.hazard
        )
        most = differences(self.model, self._stats, self.estimates, bounds, self._positions)
        return tables.changes(
            bounds, sure, self.intervals, most, self.index, self.columns, self.data.ndim > 1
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
    records: Floats,
    model: Model,
    hazard: Hazard,
    max_hypotheses: int | None,
    backend: str,
    index: Any,
    columns: Any,
    inputs: dict[str, Any],
) -> Segmentation:
    """Smooth and segment one or more checked records, which came with `inputs`."""
    engine = open_backend(model, hazard, max_hypotheses, backend, offline=True)
    engine.check_room(len(records))
    found = engine.smooth(records)
    probability = np.clip(found.probability, 0, 1, out=found.probability)
    any_change = max(1 - found.no_change, 0.0)
    return Segmentation(
        found.changepoints,
        probability,
        any_change,
        found.log_evidence,
        model,
        hazard,
        engine.intake.layout.values(records).copy(),
        index,
        columns,
        inputs=inputs,
    )
