"""Short, repeatable calls over the whole public interface, for the gate and both suites."""

import copy
import hashlib
import inspect
import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import cycle
from typing import Any

import numpy as np

import bocpd

from . import cases, defaults
from .defaults import SERIES, Call

STEPS = 1500  # one cycle of the Gaussian workload's means
LONG_STEPS = 7500  # for profiles, in which the first, unmerged steps should weigh little
GAUSSIAN = cases.CASES["gaussian"]


@dataclass(frozen=True)
class Benchmark:
    """One call to measure.

    Attributes:
        prepare: Makes the call, which may be used any number of times.
        repeats: Calls in one instruction count, for those whose cost varies from call to call.
        gated: False if it is long, or other libraries or threads do most of the work.
    """

    prepare: Callable[[], Call]
    repeats: int = 1
    gated: bool = True

    @property
    def version(self) -> str:
        """Changes with an edit of `prepare`, its arguments or `repeats`, but not of its helpers."""
        definition = f"{_source(self.prepare)} {self.repeats}"
        return "v" + hashlib.sha256(definition.encode()).hexdigest()[:8]


def _source(part: Any) -> str:
    if isinstance(part, partial):
        return " ".join(map(_source, (part.func, *part.args)))
    if inspect.isfunction(part):
        return inspect.getsource(part)
    return repr(part) if isinstance(part, int | float | str) else ""


def _data(n: int = STEPS) -> Any:
    return GAUSSIAN.series(n).data


def _whole(interface: Any, case: Any, n: int, regime: str = "table") -> Call:
    data = case.series(n, regime).data
    return lambda: interface(case, data)()


def _used() -> Any:
    used = GAUSSIAN.filter()
    used.batch_update(_data(400))
    return used


def _one_at_a_time(method: Callable[[Any], object], items: Any) -> Call:
    stream = cycle(items)
    return lambda: method(next(stream))


def _update() -> Call:
    return _one_at_a_time(_used().update, _data().tolist())


def _watch() -> Call:
    return _one_at_a_time(bocpd.OnlineChangeDetector(_used()).update, _data().tolist())


def _small_batch() -> Call:
    return _one_at_a_time(_used().batch_update, _data().reshape(-1, 10))


def _alarm_batch() -> Call:
    data = _data()
    return lambda: bocpd.OnlineChangeDetector(GAUSSIAN.filter()).batch_update(data)


def _duration_hazard() -> Call:
    lengths = import_module("scipy.stats").nbinom(5, 5 / cases.MEAN_LENGTH, loc=1)
    warm = bocpd.BOCPD(GAUSSIAN.model(), bocpd.DurationHazard(lengths))
    return partial(warm.batch_update, _data(600))


def _age_hazard() -> Call:
    """The engine's work under a `DurationHazard`, without SciPy, which valgrind is slow to load."""
    scale = float(cases.MEAN_LENGTH)
    survive = -np.diff((np.arange(2**12) / scale) ** 2)  # Weibull
    end = np.log(-np.expm1(survive))

    class Weibull(bocpd.Hazard):
        spread = scale

        def log_rates(self, lengths: Any) -> tuple[Any, Any]:
            return end.take(lengths - 1, mode="clip"), survive.take(lengths - 1, mode="clip")

        def draw_length(self, rng: np.random.Generator) -> int:
            return 1 + int(scale * rng.weibull(2))

    return partial(bocpd.BOCPD(GAUSSIAN.model(), Weibull()).batch_update, _data(600))


def _predict(question: Callable[[Any], object]) -> Call:
    used = _used()
    return lambda: question(used.predict())


def _round_trip() -> Call:
    used = _used()
    return lambda: pickle.loads(pickle.dumps(used))


def _beside(kind: str) -> tuple[Any, Any, dict[str, Any]]:
    """A case, its data and one kind of input."""
    rng = np.random.default_rng(0)
    times, sizes = rng.integers(1, 4, STEPS).cumsum(), rng.integers(10, 30, STEPS)
    name, inputs = {
        "trials": ("binomial", {"trials": sizes}),
        "exposure": ("poisson", {"exposure": sizes / 20}),
        "weights": ("gaussian", {"weights": sizes / 30}),
        "change_prior": ("gaussian", {"change_prior": sizes / 3000}),
        "times": ("linear_trend", {"times": times}),
        "dates": ("linear_trend", {"times": np.datetime64("2020-01-01T00") + times}),
        "labels": ("categorical", {}),
    }[kind]
    case = cases.CASES[name]
    data = case.series(STEPS).data
    return case, np.array(list("abcd"))[data.astype(int)] if kind == "labels" else data, inputs


def _batch_with(kind: str) -> Call:
    case, data, inputs = _beside(kind)
    return lambda: case.filter().batch_update(data, **inputs)


def _update_with(kind: str) -> Call:
    case, data, inputs = _beside(kind)
    rows = [{name: values[t] for name, values in inputs.items()} for t in range(300)]
    return lambda: cases.each(case.filter().update, data[:300], rows)


def _read() -> Call:
    read_series = import_module("bocpd.reading").read_series
    text = "step,value\n" + "".join(f"{t},{x:.4f}\n" for t, x in enumerate(_data()))
    return lambda: read_series(io.BytesIO(text.encode()))


def _many() -> Call:
    given, series = GAUSSIAN.filter(), list(_data(16 * STEPS).reshape(16, -1))
    return partial(bocpd.detect_many, series, model=given.model, hazard=given.hazard, workers=2)


def _plot() -> Call:
    result = cases.detect(GAUSSIAN, _data())()
    pyplot = import_module("matplotlib.pyplot")
    pyplot.switch_backend("agg")

    def draw() -> None:
        figure = result.plot()
        figure.savefig(io.BytesIO(), format="png")
        pyplot.close(figure)

    return draw


_RUNS = {
    "batch": (cases.batch, STEPS),
    "online": (cases.online, 400),
    "exact": (cases.exact, 200),
    "stationary": (cases.batch, 800, "stationary"),
    "long": (cases.batch, LONG_STEPS),
}
_INPUTS = "trials", "exposure", "weights", "change_prior", "times", "dates", "labels"

BENCHMARKS = {
    f"{run}/{name}": Benchmark(partial(_whole, interface, case, *size), gated=run != "long")
    for run, (interface, *size) in _RUNS.items()
    for name, case in cases.CASES.items()
} | {
    "filter/construct": Benchmark(lambda: GAUSSIAN.filter, 20),
    "filter/update": Benchmark(_update, 600),
    "filter/batch_of_10": Benchmark(_small_batch, 60),
    "filter/duration_hazard": Benchmark(_duration_hazard, gated=False),
    "filter/age_hazard": Benchmark(_age_hazard),
    "filter/posterior": Benchmark(lambda: _used().posterior, 20),
    "filter/pickle": Benchmark(_round_trip, 10),
    "filter/copy": Benchmark(lambda: partial(copy.copy, _used()), 10),
    **{f"batch_with/{kind}": Benchmark(partial(_batch_with, kind)) for kind in _INPUTS},
    **{f"update_with/{kind}": Benchmark(partial(_update_with, kind)) for kind in _INPUTS},
    "alarms/update": Benchmark(_watch, 600),
    "alarms/batch": Benchmark(_alarm_batch),
    "predict/mean": Benchmark(partial(_predict, lambda p: p.mean), 3),
    "predict/quantile": Benchmark(partial(_predict, lambda p: p.quantile(0.95))),
    "detect/given": Benchmark(partial(_whole, cases.detect, GAUSSIAN, STEPS)),
    **{f"detect/{kind}": Benchmark(partial(defaults.detect, SERIES[kind])) for kind in SERIES},
    "detect/trials": Benchmark(partial(defaults.detect_with, "trials")),
    "detect/times": Benchmark(partial(defaults.detect_with, "times")),
    "default/batch": Benchmark(partial(defaults.detector_batch, SERIES["cycle"])),
    "default/update": Benchmark(partial(defaults.detector_update, SERIES["levels"])),
    "track/one": Benchmark(partial(defaults.track, 1, 0.01, 0)),
    "track/suite": Benchmark(partial(defaults.track, 6, 0.01, 0.05)),
    "track/no_noise": Benchmark(partial(defaults.track, 3, 0, 0)),
    "detect/many": Benchmark(_many, gated=False),
    "detect/plot": Benchmark(_plot, gated=False),
    "read/csv": Benchmark(_read, gated=False),
}
