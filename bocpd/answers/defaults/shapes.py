"""What the steps of a stream with no model hold, which its first observed step decides."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from bocpd_kernels import ffi, lib

from ...engine.models import Model
from ...engine.models.intake import Intake
from ...engine.models.native import record_members
from ...engine.models.poisson_gamma import COUNTS
from ...engine.observations import REAL, Support, as_floats
from ...engine.steps import EXPOSURE, TRIALS, WEIGHTS, Input, Inputs
from ...plumbing.checks import Floats, check_integer
from .window import Native, Stretch

OWNER = "OnlineChangeDetector with no filter"
_KINDS = "trials", "exposure", "covariates"


@dataclass(frozen=True)
class Shape(Model):
    """Stands in for a model in reading a stream's steps: so many `columns`, or 0 for one number,
    and `width` numbers of one `kind` of input."""

    columns: int = 0
    kind: str = ""
    width: int = 1

    timed = True
    partial = True

    @classmethod
    def of(cls, data: Any, inputs: Inputs, single: bool) -> "Shape | None":
        """`None` if no step is observed."""
        values, kinds = as_floats(data), [k for k in _KINDS if inputs.get(k) is not None]
        if np.isnan(values).all() and values.ndim == 1 - single and not kinds:
            return None
        if kinds[1:]:
            raise ValueError(f"no model takes both {kinds[0]} and {kinds[1]}: give one of them")
        columns = values.shape[-1] if values.ndim == 2 - single and not kinds else 0
        sizes = np.shape(inputs["covariates"])[1 - single :] if kinds == ["covariates"] else ()
        for name, size in ("columns", columns), ("covariates", max(sizes, default=1)):
            if size > lib.BOCPD_MAX_WIDTH:
                raise ValueError(
                    f"{OWNER} takes at most {lib.BOCPD_MAX_WIDTH} {name}, not {size:,}: give "
                    "several steps to batch_update, with time on axis 0"
                )
        return cls(columns, "".join(kinds), max((*sizes, 1)))

    @property
    def observation_shape(self) -> tuple[int, ...]:
        return (self.columns,) * bool(self.columns)

    @property
    def support(self) -> Support:
        return COUNTS if self.kind in _KINDS[:2] else REAL

    @property
    def inputs(self) -> tuple[Input, ...]:
        own = {
            "trials": TRIALS,
            "exposure": EXPOSURE,
            "covariates": Input("covariates", REAL, width=self.width),
        }
        return (own[self.kind], WEIGHTS) if self.kind else (WEIGHTS,)

    def reference(self) -> Any:
        raise TypeError(f"{OWNER} has no one model: give it a filter")

    def numbers(self, data: Any, inputs: Inputs, first: int = 0) -> tuple[Any, Inputs]:
        for name in inputs.keys() - {self.kind, "times", "weights"}:
            why = "give it a filter" if name == "change_prior" else "give it from the first step on"
            raise ValueError(f"{OWNER} cannot take {name} at position {first}: {why}")
        return data, inputs

    def intake(self) -> Intake:
        intake = Intake.of(self, OWNER)
        return intake if intake.layout.required else intake._replace(plain=self.support)

    @cached_property
    def native(self) -> Native:
        """What C needs to check a record."""
        layout = self.layout()
        return Native(ffi.new("bocpd_model *", record_members(self, layout)), layout)

    def missing(self, rows: Stretch) -> Stretch:
        """The same steps, of which none is observed, in this shape."""
        values, own = (np.full((len(rows), n), np.nan) for n in (max(self.columns, 1), self.width))
        return replace(rows, values=values, kind=self.kind, input=own if self.kind else None)

    def rows(self, records: Floats, earlier: Stretch) -> Stretch:
        """Checked records, as the rows that follow `earlier`."""
        layout = self.layout()
        values = layout.values(records).reshape(len(records), max(self.columns, 1))
        own = layout.column(records, self.kind) if self.kind else None
        if not layout.is_full(records):
            return earlier.following(values, None, None, own)
        both = (layout.column(records, name)[:, 0] for name in ("elapsed", "weights"))
        elapsed, weights = (v if (v != 1).any() else None for v in both)
        return earlier.following(values, elapsed, weights, own)

    @classmethod
    def restored(cls, state: dict[str, Any]) -> tuple["Shape", Stretch]:
        """From a saved state's `first`, `values` and any `times`, `weights`, `kind` and `input`."""
        values, kind = state["values"], state.get("kind", "")
        columns = values.shape[1] if values.ndim > 1 else 0
        check_integer("columns", columns, 0, lib.BOCPD_MAX_WIDTH)
        shape = cls(columns, kind, state["input"].shape[1] if kind else 1)
        values = shape.support.series(values, "the saved state", shape.observation_shape)
        first = check_integer("first", state["first"], 0, 2**52)
        times, n = state.get("times"), len(values)
        if times is not None and not (
            times.shape == (n + 1,) and (np.diff(times) >= 0).all() and np.isfinite(times).all()
        ):
            raise ValueError("the saved state's times are damaged")
        weights = WEIGHTS.column(state["weights"], n)[:, 0] if "weights" in state else None
        own = shape.inputs[0].column(state["input"], n) if kind else None
        return shape, Stretch(first, values.reshape(n, max(columns, 1)), times, weights, kind, own)
