"""The online filter."""

from typing import TYPE_CHECKING, Any

from numpy import float64

from ..plumbing.checks import Floats, Indices
from .backends import AUTO, Budget, open_backend
from .backends.base import Backend
from .forecast import Forecast, check_quantiles, forecast_table, look_ahead
from .hazard import Hazard
from .models import Model
from .observations import PLAIN_NUMBERS
from .saving import Saveable
from .saving.migrations import upgraded
from .steps import Clock
from .steps.inputs import present

if TYPE_CHECKING:
    import pandas as pd


class BOCPD(Saveable, kind="filter"):
    """The posterior over run lengths, updated one observation at a time.

    The run length counts the earlier steps in the current segment, so 0 says that the latest
    observation opened one. NaN, `None`, `pandas.NA` and masked values are missing steps.

    `update`, `batch_update`, `predict` and `batch_predict` take inputs beside the observations, as
    keywords: `trials`, `exposure` or `covariates` if the model has them, and `times`, `weights`
    and `change_prior`.

    Args:
        model: Such as `GaussianNIG.from_data(sample)`.
        hazard: Such as `ConstantHazard(250)`.
        max_hypotheses: The most run lengths to hold; similar ones are merged. `"auto"` holds as
            many as the data needs, up to 1,024, or 2,048 under a `DurationHazard`. `None` is
            exact, at a cost that grows with every step.
        backend: `"c"`, or `"reference"` for the slow NumPy twin.
    """

    def __init__(
        self,
        model: Model,
        hazard: Hazard,
        *,
        max_hypotheses: Budget = AUTO,
        backend: str = "c",
    ) -> None:
        self._backend = open_backend(model, hazard, max_hypotheses, backend)
        self._backend_name = backend
        self._quick, self._address = self._backend.quick_step(), self._backend.address

    @property
    def model(self) -> Model:
        """The observation model, with its prior."""
        return self._backend.model

    @property
    def hazard(self) -> Hazard:
        """The prior on segment lengths."""
        return self._backend.settings.hazard

    @property
    def max_hypotheses(self) -> int | None:
        """The most run lengths that it may hold, as a number under `"auto"` too."""
        return self._backend.settings.budget

    @property
    def backend(self) -> str:
        """`"c"` or `"reference"`."""
        return self._backend_name

    def __repr__(self) -> str:
        return (
            f"BOCPD({self.model!r}, {self.hazard!r}, "
            f"max_hypotheses={self._backend.settings.max_hypotheses!r}, backend={self.backend!r})"
        )

    def update(self, x: Any, **inputs: Any) -> float:
        """Take in one observation, and return the probability that it opened a segment."""
        try:
            if inputs:
                probability = self._backend.quick_inputs(x, inputs)
            elif (kind := type(x)) is float64 or kind is float or kind in PLAIN_NUMBERS:
                quick = self._quick  # CPython is slower at `self._quick(...)`
                probability = quick(self._address, x)
            else:
                probability = self._backend.quick_other(x)
            if probability >= 0.0:
                return probability
        except OverflowError:  # an int beyond any float, which the checks below explain
            pass
        return float(self._backend.take(self._backend.run, x, inputs, single=True)[0])

    def batch_update(self, data: Any, **inputs: Any) -> Floats:
        """`update` for each step of `data`, with the same bits.

        A batch that is refused, or stopped by Ctrl-C, leaves the filter as it was.
        """
        return self._backend.take(self._backend.run, data, inputs)

    def batch_predict(self, data: Any, quantiles: Any = (), **inputs: Any) -> "pd.DataFrame":
        """`batch_update`, as a table that adds what `predict` would have said before each step.

        The columns are `change_probability`, `log_predictive` (what the step added to
        `log_evidence`), `mean`, and for each of `quantiles` a column such as `q0.95`. With vector
        observations those last end in the column's name, as in `mean_cpu`. They are NaN at a step
        whose lags or inputs are missing.
        """
        levels, engine = check_quantiles(quantiles), self._backend

        def work(records: Floats) -> "pd.DataFrame":
            rows = engine.predict(records, levels)
            return forecast_table(rows, levels, engine.intake.layout.shape, data, present(inputs))

        return engine.take(work, data, inputs)

    def posterior(self) -> tuple[Indices, Floats]:
        """Run lengths, ascending, and their probabilities.

        A merged entry stands for a range of run lengths, and is listed at their mean.
        """
        with self._backend.locked():
            return self._backend.posterior()

    def predict(self, **inputs: Any) -> Forecast:
        """The next observation's distribution, mixed over run lengths and a possible change.

        `inputs` are that step's.
        """
        with self._backend.locked():
            return look_ahead(self._backend, self.backend, inputs)

    @property
    def steps(self) -> int:
        """Steps taken so far, missing ones included."""
        return self._backend.steps

    @property
    def map_run_length(self) -> int:
        """The most probable run length; 0 before any data. A merged entry competes with the
        probability of its likeliest member, not their sum."""
        with self._backend.locked():
            steps = self._backend.steps
            return steps and steps - 1 - self._backend.map_start

    @property
    def log_evidence(self) -> float:
        """The log probability, or density, of all the data so far."""
        with self._backend.locked():
            return self._backend.log_evidence

    def reset(self) -> None:
        """Forget all the data."""
        fresh = open_backend(**self._arguments())
        self._backend.resume(fresh.state(), fresh.intake.clock)

    def _arguments(self) -> dict[str, Any]:
        given = self._backend.settings.max_hypotheses
        own = {"model": self.model, "hazard": self.hazard}
        return own | {"max_hypotheses": given, "backend": self.backend}

    def _copy_backend(self) -> Backend:
        """For a detector to go on with."""
        with self._backend.locked():
            state, clock = self._backend.state(), self._backend.intake.clock
        twin = open_backend(**self._arguments())
        twin.resume(state, clock)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return self._arguments() | self._backend.described()

    def __setstate__(self, saved: dict[str, Any]) -> None:
        arguments = upgraded(saved)
        state, clock = arguments.pop("state"), Clock.restored(arguments.pop("clock"))
        BOCPD.__init__(self, **arguments)
        self._backend.resume(state, clock)
