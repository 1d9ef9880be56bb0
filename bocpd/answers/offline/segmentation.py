"""The result of `detect`."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from ...engine.backends import AUTO, Budget, open_backend
from ...engine.backends.band import Segments
from ...engine.backends.base import Backend
from ...engine.hazard import Hazard
from ...engine.models import Model, Stats
from ...engine.models.intake import whole_series
from ...engine.steps import Layout
from ...plumbing.checks import Floats, Indices, check_integer, check_number, distinct
from ..defaults.sizes import MinSize
from . import posterior, tables
from .estimates import Differences, by_column, differences, estimate, fitted
from .intervals import Located, confirm, locate, onward
from .posterior import Counted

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
        records: What the engine saw, if that is more than `data` and `inputs` tell.
        max_hypotheses: As given to `detect`.
        backend: As given to `detect`.
        begun: From the smoother, for each change's own probability.
        thinned: Whether changes were dropped for their size.
        foreseen: What the engine's last pass expected, so that `sample` and others repeat only it.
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
    records: Floats | None = None
    max_hypotheses: Budget = AUTO
    backend: str = "c"
    begun: Floats | None = None
    thinned: bool = False
    foreseen: Floats | None = None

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
        return np.array([0, *self.changepoints.tolist(), len(self.data)], np.int64)

    @cached_property
    def _records(self) -> Floats:
        if self.records is not None:
            return self.records
        return whole_series(self.model, self.data, self.inputs)[0] if self.inputs else self.data

    @cached_property
    def _stats(self) -> Stats:
        engine, bounds = open_backend(self.model, self.hazard, AUTO, "c"), self.bounds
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

    @property
    def kinds(self) -> np.ndarray:
        """For each changepoint, `"change"`, or `"turn"` if it only describes a wandering path."""
        return np.full(len(self.changepoints), "change")

    @cached_property
    def _sure(self) -> Floats:
        begun = self.begun
        if begun is None:  # a pickle of version 0.1
            begun = self._engine().smooth(self._records).begun
        return confirm(self._located, self.probability, self.changepoints, begun)

    @cached_property
    def _most(self) -> Differences:
        return differences(self.model, self._stats, self.estimates, self.bounds, self._positions)

    def _without(self, dropped: NDArray[np.bool_]) -> Self:
        """Less those changepoints, and the probability around them."""
        probability = self._located.cleared(self.probability, dropped)
        any_change = min(self.any_change, float(probability.sum()))
        return replace(
            self,
            changepoints=self.changepoints[~dropped],
            probability=probability,
            any_change=any_change,
            thinned=True,
        )

    def at_least(self, min_size: MinSize) -> Self:
        """Less the changes that are too small. The least go first, so small steps can add up."""
        found = self
        while min_size.size and len(found.changepoints):
            share = min_size.share(found._most.gap, found._most.level)
            around = np.r_[np.inf, share, np.inf]
            if not (dropped := (share < 1) & (share < around[:-2]) & (share <= around[2:])).any():
                break
            found = found._without(dropped)
        return found

    @cached_property
    def changes(self) -> "pd.DataFrame":
        """One row a changepoint.

        The columns are `index`, `label`, `probability` (that there is a change near here),
        `earliest` and `latest` (its interval), `quantity` (the estimate that changed most), that
        quantity's `before`, `after`, `size`, `direction` and `percent`, and `kind`. With vector
        observations, `column` says whose it is.
        """
        parts = self._sure, self.intervals, self._most, self.kinds
        return tables.changes(
            self.changepoints, *parts, self.index, self.columns, self.data.ndim > 1
        )

    @cached_property
    def segments(self) -> "pd.DataFrame":
        """One row a segment: `start`, `end` (exclusive), `length` and the model's estimates.

        With a pandas index, `start_label` and `end_label` name its first and last step.
        """
        return tables.segments(self.bounds, self.estimates, self.index, self.columns)

    def _engine(self) -> Backend:
        return open_backend(self.model, self.hazard, self.max_hypotheses, self.backend)

    def _counted(self, steps: NDArray[np.bool_]) -> Counted:
        return Counted(self._engine(), self._records, steps, self.foreseen)

    def _views(self) -> list[Counted]:
        return [self._counted(self.probability > 0)]

    def sample(self, n: int, seed: int = 0) -> list[Indices]:
        """`n` segmentations drawn from the posterior, each as an array of changepoints.

        They are independent, and each step is in a share of them that tends to its `probability`.
        """
        most = posterior.MOST_DRAWN // (int(self.probability.sum()) + 32)
        n, seed = check_integer("n", n, 0, most), check_integer("seed", seed, 0, np.inf)
        return posterior.sample(self._views(), n, np.random.default_rng(seed)) if n else []

    @cached_property
    def change_counts(self) -> Floats:
        """Entry `k` is the probability of exactly `k` changes. Those past its end are 0."""
        return posterior.change_counts(self._views())

    def _drawn_segments(self) -> Segments:
        n = len(self.data)
        return posterior.segments_of(self.sample(posterior.draws_for(n)), n)

    def _band(self, tail: float) -> Floats:
        found = (
            self._drawn_segments() if self.thinned else posterior.weighed_segments(*self._views())
        )
        unit = [*self.inputs.keys() & {"trials", "exposure"}]
        return posterior.model_band(self.model, self._records, found, tail, unit, self.backend)

    def curve(self, level: float = 0.95) -> "pd.DataFrame":
        """The series' mean at each step, averaged over segmentations, with a credible band.

        The columns are `mean`, `low` and `high`, each followed by `_NAME` for vector observations.
        The band holds the true mean with the probability `level`. It is no band for the data.
        """
        bands = self._band((1 - check_number("level", level, 0, 1 - 1e-12)) / 2)
        return posterior.curve_table(bands, self.data.shape[1:], self.index, self.columns)

    def plot(self, axes: Any = None) -> "Figure":
        """Draw the data with its segments above the change probability, on two `axes` if given."""
        from ..plots import plot_result  # Matplotlib is slow to load

        return plot_result(self, axes)


def _past_gaps(at: Indices, records: Floats, layout: Layout, partial: bool) -> Indices:
    """Each moved to the next observed step, unless a change prior has a say on the way."""
    if not len(at) or layout.informs(records[at], partial).all():
        return at
    free = np.isnan(layout.column(records, "change_prior")[:, 0])
    later = onward(at, np.flatnonzero(layout.informs(records, partial) | ~free))
    return distinct(np.where(free[later], later, at))


def segment(
    records: Floats,
    model: Model,
    hazard: Hazard,
    max_hypotheses: Budget,
    backend: str,
    index: Any,
    columns: Any,
    inputs: dict[str, Any],
) -> Segmentation:
    """Smooth and segment one or more checked records, which came with `inputs`. It keeps them."""
    engine = open_backend(model, hazard, max_hypotheses, backend)
    engine.check_room(len(records))
    hindsight, foreseen = engine.settle(records)
    found = hindsight.smoothed()
    probability = found.probability.clip(0, 1, out=found.probability)
    any_change = max(1 - found.no_change, 0.0)
    layout, at = engine.intake.layout, found.changepoints
    # Then one change in a gap is as likely at any of its steps, but for the error of merging.
    if 0 < hazard.constant_rate < 0.5 and not model.ages:
        at = _past_gaps(at, records, layout, model.partial)
    return Segmentation(
        at,
        probability,
        any_change,
        found.log_evidence,
        model,
        hazard,
        layout.values(records),
        index,
        columns,
        inputs=inputs,
        records=records if layout.is_full(records) else None,
        max_hypotheses=max_hypotheses,
        backend=backend,
        begun=found.begun,
        foreseen=foreseen,
    )
