"""From what a user passes to a model's records."""

from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from ...plumbing.checks import Floats, UnsuitedError
from ..observations import Support, as_series, as_step
from ..steps import Clock, Inputs, Layout, in_time_order
from ..steps.inputs import KEYWORDS, present
from ..steps.layout import ELAPSED
from ..steps.stamps import stamps_of
from .model import Model

M = TypeVar("M", bound=Model)


class Intake(NamedTuple):
    """What reading a stream depends on: the model, with any names that it has noted, and the clock.

    Reading changes nothing. It returns the intake to go on with, once the steps have been taken.
    """

    model: Model
    layout: Layout
    clock: Clock
    owner: str
    """For messages."""
    plain: Support | None
    """The model's support, if data that comes alone needs no other check."""

    @classmethod
    def of(cls, model: Model, owner: str = "") -> Self:
        layout, spacing = model.layout(), getattr(model, "spacing", None) if model.timed else None
        plain = (
            None if layout.required or type(model).numbers is not Model.numbers else model.support
        )
        return cls(model, layout, Clock.of(spacing), owner or type(model).__name__, plain)

    def at(self, clock: Clock) -> Self:
        """With another clock."""
        return type(self)(self.model, self.layout, clock, self.owner, self.plain)

    def read(
        self, data: Any, inputs: Inputs, step: int, single: bool = False
    ) -> tuple[Floats, Self]:
        """The records of a series that begins at the stream's `step`, or of a `single` observation.

        Errors count positions from the start of a series, and of the stream for a single one.
        """
        if self.plain and not (inputs or single):
            return self.plain.series(data, self.owner, self.layout.shape), self
        given, first = present(inputs), step * single
        model, owner = self.model.adapted(data, given), self.owner
        after = self if model is self.model else self._replace(model=model)
        data, numbers = model.numbers(data, given, first)
        shape = self.layout.shape
        values = as_step(data, shape, owner, first) if single else as_series(data, shape, owner)
        columns = self._columns(numbers, len(values), first) if given else {}
        if "times" in given:
            elapsed, clock = self._elapsed(given["times"], len(values), step, first)
            after = after.at(clock)
            if model.timed and (elapsed != 1).any():
                columns["elapsed"] = ELAPSED.column(elapsed, len(values), first)
        self._require(values, columns, first)
        if not columns:
            model.support.check(values, owner, first)
            return values, after
        own = any(each.name in columns for each in self.layout.own)
        (model.widest_support if own else model.support).check(values, owner, first)
        records = self.layout.join(values, columns)
        for each in self.layout.own:
            each.check_ceiling(values, self.layout.column(records, each.name), owner, first)
        return records, after

    def _columns(self, given: Inputs, steps: int, first: int) -> dict[str, Floats]:
        taken = self.layout.taken
        for name in given.keys() - taken.keys() - {"times"}:
            raise UnsuitedError(
                f"{self.owner} does not take {name}: leave it out, or use {KEYWORDS[name]}"
            )
        return {
            name: taken[name].column(given[name], steps, first) for name in given if name in taken
        }

    def _elapsed(self, times: Any, steps: int, step: int, first: int) -> tuple[Floats, Clock]:
        stamps = stamps_of(times, first)
        if len(stamps.at) != steps:
            raise ValueError(
                f"times has {len(stamps.at):,} values, but the data has {steps:,}: give one a step"
            )
        return self.clock.read(stamps, step, first)

    def _require(self, values: Floats, columns: Inputs, first: int) -> None:
        for name in self.layout.required:
            if name not in columns and not np.isnan(values).all():
                position = first + int(np.isnan(values).argmin()) // self.layout.dim
                raise UnsuitedError(
                    f"{self.owner} needs {name} beside the observation at position "
                    f"{position}: give {name}="
                )


def whole_series(model: M, data: Any, inputs: Inputs) -> tuple[Floats, M]:
    """The records of a whole series in time order, and the model with any names that it noted."""
    data, given = in_time_order(data, inputs)
    if not model.timed:
        given.pop("times", None)
    records, intake = Intake.of(model).read(data, given, 0)
    return records, intake.model  # type: ignore[return-value]
