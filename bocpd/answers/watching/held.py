"""A stream's rows as arrays of floats, which a state can hold, and as a detector's arguments."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...plumbing.checks import Floats, Indices
from ...reading.steps import Steps

_MICROSECOND = np.timedelta64(1, "us")


@dataclass(frozen=True)
class Held:
    """`numbers` has the data and each input by its keyword, and `form` what they stand for."""

    numbers: dict[str, Floats]
    form: dict[str, Any]

    @classmethod
    def of(cls, steps: Steps) -> "Held":
        numbers = {"data": steps.values} | steps.beside
        form: dict[str, Any] = {"categories": steps.categories, "covariates": steps.covariates}
        if "covariate" in numbers:
            numbers["covariates"] = numbers.pop("covariate")
        if (times := steps.times) is not None:
            if times.dtype.kind == "M":
                times = times.astype("M8[us]").view("m8[us]") / _MICROSECOND
                form |= {"dated": True, "zone": steps.zone and str(steps.zone)}
            numbers["times"] = times.astype(float)
        return cls(numbers, form)

    def __add__(self, later: "Held") -> "Held":
        """What only one of them has is missing in the other."""
        parts = self.numbers, later.numbers
        joined = {
            name: np.concatenate(
                [
                    part.get(name, np.full((len(part["data"]), *like.shape[1:]), np.nan))
                    for part in parts
                ]
            )
            for name, like in (self.numbers | later.numbers).items()
        }
        return Held(joined, self.form | later.form)

    def take(self, at: slice) -> "Held":
        return Held({name: values[at] for name, values in self.numbers.items()}, self.form)

    def observed(self) -> Indices:
        """The rows in which nothing but the time is missing."""
        parts = [values for name, values in self.numbers.items() if name != "times"]
        return np.flatnonzero(~np.isnan(np.column_stack(parts)).any(axis=1))

    def arguments(self) -> dict[str, Any]:
        """Of `batch_update` and `from_data`."""
        given: dict[str, Any] = dict(self.numbers)
        if (labels := self.form.get("categories")) is not None:
            codes = np.nan_to_num(given["data"], nan=-1).astype(int)
            given["data"] = np.array([*labels, None], object)[codes]
        if self.form.get("dated"):
            given["times"] = np.datetime64(0, "us") + given["times"] * _MICROSECOND
        if (zone := self.form.get("zone")) or "covariates" in given:
            import pandas as pd

            if zone:
                given["times"] = pd.DatetimeIndex(given["times"], tz="UTC").tz_convert(zone)
            if "covariates" in given:
                names = self.form["covariates"]
                given["covariates"] = pd.DataFrame(given["covariates"], columns=names)
        return given
