"""asv: the filter. Lower is better, so speed is tracked as time an observation."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import bocpd

from . import cases

MODELS = list(cases.CASES)
REGIMES = ["table", "stationary", "subtle"]


def nanoseconds(prepare: Callable[[], Callable[[], object]], units: float) -> float:
    """The median CPU time a unit, over as many fresh calls as fit in a fifth of a second."""
    samples: list[float] = []
    while sum(samples) < 0.2:
        call, start = prepare(), time.thread_time()
        call()
        samples.append(time.thread_time() - start)
    return round(1e9 * statistics.median(samples) / units, 3)


def unit(name: str) -> Callable[[Any], Any]:
    """Set the unit that asv shows."""

    def label(benchmark: Any) -> Any:
        benchmark.unit = name
        return benchmark

    return label


def case_of(model: str) -> Any:
    """The case. asv skips a benchmark whose set-up raises `NotImplementedError`."""
    case = cases.CASES[model]
    if not hasattr(bocpd, case.kind):
        raise NotImplementedError(f"{case.kind} is newer than this commit")
    return case


class Throughput:
    params = MODELS, ["online", "batch"], [10**3, 10**4, 10**5, 10**6], REGIMES
    param_names = "model", "interface", "steps", "regime"
    timeout = 300

    def setup(self, model: str, interface: str, steps: int, regime: str) -> None:
        case = case_of(model)
        self.prepare = partial(getattr(cases, interface), case, case.series(steps, regime).data)

    @unit("ns/observation")
    def track_time(self, model: str, interface: str, steps: int, regime: str) -> float:
        return nanoseconds(self.prepare, steps)


class Exact:
    params = MODELS, [cases.EXACT_STEPS, 5000]
    param_names = "model", "steps"

    def setup(self, model: str, steps: int) -> None:
        case = case_of(model)
        self.prepare = partial(cases.exact, case, case.series(steps).data)

    @unit("ns/cell")
    def track_time(self, model: str, steps: int) -> float:
        return nanoseconds(self.prepare, steps * (steps + 1) / 2)


class Reference:
    params, param_names = [MODELS], ["model"]
    steps = 600

    def setup(self, model: str) -> None:
        case = case_of(model)
        self.prepare = partial(cases.batch, case, case.series(self.steps).data, backend="reference")
        self.prepare()()  # loads SciPy

    @unit("ns/observation")
    def track_time(self, model: str) -> float:
        return nanoseconds(self.prepare, self.steps)


class Accuracy:
    """Speed that is bought with accuracy shows here."""

    params, param_names = (MODELS, REGIMES), ("model", "regime")
    floor = 1e-12  # below it the ratio of two errors is rounding

    def setup(self, model: str, regime: str) -> None:
        case = case_of(model)
        self.error = cases.error(case, case.series(10_000, regime).data, against="c")

    @unit("probability")
    def track_probability_error(self, model: str, regime: str) -> float:
        return max(self.error.probability, self.floor)

    @unit("nats/step")
    def track_evidence_error(self, model: str, regime: str) -> float:
        return max(self.error.evidence, self.floor)


class Memory:
    params, param_names = (["batch", "detect"], [10**4, 10**6]), ("interface", "steps")

    def setup_cache(self) -> None:
        """In a process of its own, since making the data would set the peak."""
        for steps in self.params[1]:
            np.save(f"{steps}.npy", cases.CASES["gaussian"].series(steps).data)

    def peakmem_run(self, interface: str, steps: int) -> None:
        getattr(cases, interface)(cases.CASES["gaussian"], np.load(f"{steps}.npy"))()
