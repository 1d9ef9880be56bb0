"""Every model on every regime and seed, with confidence intervals."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checks import check_choice, check_instance, check_integer, check_number
from ..hazard import DEFAULT_HAZARD, Hazard, check_hazard
from ..metrics import accuracy, cover
from ..models import Model, check_model
from ..models.intake import whole_series
from ..offline import detect
from ..parallel import Failure, map_in_order
from ..regimes import REGIMES, Regime
from ..tables import Table
from .entries import maker_of, named

if TYPE_CHECKING:
    import pandas as pd

MAX_RUNS = 10**7
Measure = Callable[[Model, Hazard, Regime], Mapping[str, float]]
_CELL = ["regime", "model", "metric"]


def offline_scores(
    model: Model, hazard: Hazard, regime: Regime, *, margin: int = 5
) -> dict[str, float]:
    """The precision, recall, F1, cover and number of the changepoints that `detect` finds."""
    found, truth = detect(regime.data, model=model, hazard=hazard).changepoints, regime.changepoints
    scores = asdict(accuracy(found, truth, margin=margin))
    return scores | {"cover": cover(found, truth, len(regime.data)), "changes": len(found)}


def intervals(results: "pd.DataFrame", by: list[str], level: float = 0.95) -> "pd.DataFrame":
    """For each group, the `mean` of `value`, Student's `low` and `high`, and the `seeds` used."""
    from scipy.special import stdtrit

    check_number("level", level, 1e-6, 1 - 1e-12)
    groups = results.groupby(by, sort=False)["value"]
    mean, count = groups.mean(), groups.count()
    half = groups.sem() * stdtrit(np.maximum(count - 1, 1), (1 + level) / 2)
    return (
        mean.to_frame("mean").assign(low=mean - half, high=mean + half, seeds=count).reset_index()
    )


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The outcome of `study`.

    Attributes:
        results: One row for each `regime`, `model`, `seed` and `metric`, with its `value`.
        excluded: The `regime`, `model`, `seed` and `reason` where a model refused the data.
    """

    results: "pd.DataFrame"
    excluded: "pd.DataFrame"

    def summary(self, level: float = 0.95) -> "pd.DataFrame":
        """Each regime, model and metric's mean over seeds, with a confidence interval."""
        return intervals(self.results, _CELL, level)

    def paired(self, baseline: str, level: float = 0.95) -> "pd.DataFrame":
        """Like `summary`, for each other model's difference from `baseline` on the same seed."""
        check_choice("model", baseline, list(self.results["model"].unique()))
        own = self.results["model"] == baseline
        both = self.results[~own].merge(
            self.results[own], on=["regime", "seed", "metric"], suffixes=("", "_baseline")
        )
        return intervals(both.assign(value=both["value"] - both["value_baseline"]), _CELL, level)

    def table(
        self, metric: str, *, baseline: str | None = None, level: float = 0.95, digits: int = 2
    ) -> Table:
        """Regimes by models: one metric's means, or with a `baseline` its paired differences."""
        check_choice("metric", metric, list(self.results["metric"].unique()))
        frame = self.summary(level) if baseline is None else self.paired(baseline, level)
        frame = frame[frame["metric"] == metric].dropna(subset="mean")
        spec = f"{'' if baseline is None else '+'}z.{check_integer('digits', digits, 0, 17)}f"
        cells = {
            (regime, model): f"{mean:{spec}} ± {high - mean:.{digits}f}".removesuffix(" ± nan")
            for regime, model, mean, high in frame[["regime", "model", "mean", "high"]].to_numpy()
        }
        models = list(frame["model"].unique())
        rows = [[r, *(cells.get((r, m), "") for m in models)] for r in frame["regime"].unique()]
        what = metric if baseline is None else f"{metric} less that of {baseline} on the same seed"
        notes = [f"Mean {what}, with a {100 * level:g}% confidence interval."]
        if len(self.excluded):
            notes.append("A series outside a model's support is left out; blank means all were.")
        return Table(["regime", *models], rows, notes)

    def __repr__(self) -> str:
        sizes = (f"{self.results[key].nunique()} {key}s" for key in (*_CELL, "seed"))
        return f"Study({', '.join(sizes)})"


def _generator(name: str, entry: Any) -> Callable[..., Regime]:
    if isinstance(entry, str):
        check_choice("regime", entry, REGIMES)
        return REGIMES[entry]
    if not callable(entry):
        raise TypeError(f"regime {name!r} is {entry!r}: give a name, or a function of n and seed")
    return entry


def _run(n: int, hazard: Hazard, measure: Measure, task: tuple[Any, Any, int]) -> Any:
    """The metrics, or the reason why the model refuses the series."""
    (_, generate), (name, entry), seed = task
    regime = generate(n, seed=seed)
    check_instance("the generator's result", regime, Regime, "Regime(name, data, changepoints)")
    try:
        model = maker_of(name, entry)(regime.data)
        check_model(model, f"model {name!r}")
        whole_series(model, regime.data, {})
    except ValueError as error:
        return str(error)
    return {metric: float(value) for metric, value in measure(model, hazard, regime).items()}


def study(
    models: Iterable[Any] | Mapping[str, Any],
    regimes: Iterable[Any] | Mapping[str, Any] = REGIMES,
    seeds: int | Iterable[int] = 20,
    *,
    hazard: Hazard = DEFAULT_HAZARD,
    n: int = 1000,
    measure: Measure = offline_scores,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Study:
    """Run each model on each regime and seed. For one regime and seed, all see the same series.

    Args:
        models: A list, or a mapping from names, of models, of classes (for their `from_data`) or
            of functions from the data to a model.
        regimes: Likewise, of names in `regimes.REGIMES` or functions called as `f(n, seed=seed)`.
        seeds: How many, or which.
        measure: A function from a model, the hazard and a `Regime` to numbers by name.
        workers: Threads to use, by default one for each core. The results do not depend on it.
        executor: Runs the work instead, such as Dask's `client.get_executor()`.
        progress: Show a bar, if stderr is a terminal.
    """
    import pandas as pd

    entries = named("models", models)
    for name, entry in entries.items():
        maker_of(name, entry)
    sources = {name: _generator(name, entry) for name, entry in named("regimes", regimes).items()}
    check_hazard(hazard)
    check_integer("n", n)
    chosen = list(seeds) if isinstance(seeds, Iterable) else range(check_integer("seeds", seeds))
    if not 1 <= (runs := len(sources) * len(entries) * len(chosen)) <= MAX_RUNS:
        raise ValueError(f"the study has {runs:,} runs: give seeds for 1 to {MAX_RUNS:,}")
    if len({check_integer("seed", seed, 0, np.inf) for seed in chosen}) < len(chosen):
        raise ValueError("a seed is repeated, which would narrow the intervals: give each once")

    tasks = list(product(sources.items(), entries.items(), chosen))
    work, label = partial(_run, n, hazard, measure), "study" if progress else None
    outcomes = map_in_order(work, tasks, workers=workers, executor=executor, progress=label)
    results, excluded = [], []
    for ((regime, _), (model, _), seed), outcome in zip(tasks, outcomes, strict=True):
        if isinstance(outcome, Failure):
            outcome.error.add_note(f"In the study of {model!r} on {regime!r}, with seed {seed}.")
            raise outcome.error
        if isinstance(outcome, str):
            excluded.append((regime, model, seed, outcome))
        else:
            results += [(regime, model, seed, *item) for item in outcome.items()]
    keys = ["regime", "model", "seed"]
    return Study(
        pd.DataFrame(results, columns=[*keys, "metric", "value"]).astype({"value": float}),
        pd.DataFrame(excluded, columns=[*keys, "reason"]),
    )
