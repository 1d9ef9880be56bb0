"""The result of `study`: its summaries, tables and file."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...engine.saving.container import refusal, write_whole
from ...plumbing.checks import FilePath, check_choice, check_integer, check_number
from ...plumbing.tables import Table
from .measures import Best, Bounds, Metric, metric_of
from .ranks import Ranks, Test, rank

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CELL = ["regime", "model", "metric"]
_RUN = ["regime", "model", "seed"]
_FORMAT, _VERSION = "bocpd study", 1


def frames(
    results: Sequence[Sequence[Any]], excluded: Sequence[Sequence[Any]]
) -> tuple["pd.DataFrame", "pd.DataFrame"]:
    """A study's two tables from their rows. A fixed series has `None` for its seed."""
    import pandas as pd

    def frame(rows: Sequence[Sequence[Any]], columns: list[str]) -> "pd.DataFrame":
        seeds = [row[2] for row in rows]
        found = pd.DataFrame(rows, columns=[*_RUN, *columns])
        return found.assign(seed=pd.array(seeds, "Int64")) if None in seeds else found

    return frame(results, ["metric", "value"]).astype({"value": float}), frame(excluded, ["reason"])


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


def _limits(metric: Metric, paired: bool) -> Bounds:
    low, high = metric.bounds
    return (low - high, high - low) if paired else (low, high)


def _cut(frame: "pd.DataFrame", paired: bool, bounds: Bounds | None = None) -> "pd.DataFrame":
    """The intervals, within their metrics' bounds. A mean outside shows that they do not apply."""
    limits = [_limits(metric_of(name, bounds=bounds), paired) for name in frame["metric"]]
    low, high = np.reshape(limits, (-1, 2)).T
    within = frame["mean"].between(low, high)
    cut = {end: frame[end].mask(within, frame[end].clip(low, high)) for end in ("low", "high")}
    return frame.assign(**cut)


def _cell(row: Any, limits: Bounds, sign: str, digits: int) -> str:
    """The mean and its interval, which stays within `limits` even once it is rounded."""
    text, shown = f"{row.mean:{sign}z.{digits}f}", round(row.mean, digits)
    if math.isnan(row.high):
        return text
    room = (
        (limits[1] - shown, shown - limits[0])
        if limits[0] <= shown <= limits[1]
        else (math.inf,) * 2
    )
    up, down = (
        f"{min(side, most):z.{digits}f}"
        for side, most in zip((row.high - row.mean, row.mean - row.low), room, strict=True)
    )
    return f"{text} ± {up}" if up == down else f"{text} (+{up}, -{down})"


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The outcome of `study`.

    For a metric of your own, `best` says whether `"high"` or `"low"` is, and `bounds` gives its
    lowest and highest possible values.

    Attributes:
        results: One row for each `regime`, `model`, `seed` and `metric`, with its `value`. A fixed
            series has no seed.
        excluded: The `regime`, `model`, `seed` and `reason` where a model refused the data.
        provenance: The entries, seeds, versions and commit with which it ran.
    """

    results: "pd.DataFrame"
    excluded: "pd.DataFrame"
    provenance: dict[str, Any] = field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"provenance": {}} | state)  # which a pickle of 0.1.0 lacks

    def summary(self, level: float = 0.95) -> "pd.DataFrame":
        """Each regime, model and metric's mean over seeds, with a confidence interval."""
        return _cut(intervals(self.results, _CELL, level), paired=False)

    def paired(self, baseline: str, level: float = 0.95) -> "pd.DataFrame":
        """Like `summary`, for each other model's difference from `baseline` on the same seed."""
        check_choice("model", baseline, list(self.results["model"].unique()))
        own = self.results["model"] == baseline
        both = self.results[~own].merge(
            self.results[own], on=["regime", "seed", "metric"], suffixes=("", "_baseline")
        )
        gaps = both.assign(value=both["value"] - both["value_baseline"])
        return _cut(intervals(gaps, _CELL, level), paired=True)

    def _in_order(self, kind: str, kept: Iterable[str] = ()) -> list[str]:
        """The models or regimes as they were given, with those that never ran."""
        names = [*self.provenance.get(f"{kind}s", ()), *kept, *self.excluded[kind]]
        return list(dict.fromkeys(names))

    def _cells(
        self, metric: str, baseline: str | None, level: float, bounds: Bounds | None
    ) -> tuple["pd.DataFrame", list[str], list[str]]:
        """One metric's rows, with `of`, the runs that each should rest on; and both axes' names."""
        if self.results.empty:
            raise ValueError("the study has no results: see why in its `excluded`")
        check_choice("metric", metric, list(self.results["metric"].unique()))
        frame = self.summary(level) if baseline is None else self.paired(baseline, level)
        frame = _cut(frame[frame["metric"] == metric], baseline is not None, bounds)
        runs = {*zip(self.results["regime"], self.results["seed"].astype(str), strict=True)}
        runs |= {*zip(self.excluded["regime"], self.excluded["seed"].astype(str), strict=True)}
        counts = Counter(regime for regime, _ in runs)
        measured = {*frame["regime"], *self.excluded["regime"]}
        regimes = [r for r in self._in_order("regime", frame["regime"]) if r in measured]
        models = [m for m in self._in_order("model", frame["model"]) if m != baseline]
        return frame.assign(of=frame["regime"].map(counts)).dropna(subset="mean"), regimes, models

    def table(
        self,
        metric: str,
        *,
        baseline: str | None = None,
        level: float = 0.95,
        digits: int = 2,
        best: Best | None = None,
        bounds: Bounds | None = None,
    ) -> Table:
        """Regimes by models: one metric's means, or with a `baseline` its paired differences.

        Each row's best mean is marked. A mean that lacks some seeds says so, and cannot be best.
        """
        check_integer("digits", digits, 0, 17)
        about, paired = metric_of(metric, best, bounds), baseline is not None
        frame, regimes, models = self._cells(metric, baseline, level, bounds)
        rows = [[regime, *[""] * len(models)] for regime in regimes]
        merits: list[dict[int, float]] = [{} for _ in regimes]
        row_of, column_of = ({name: i for i, name in enumerate(axis)} for axis in (regimes, models))
        row: Any
        for row in frame.itertuples():
            i, k = row_of[row.regime], column_of[row.model] + 1
            rows[i][k] = _cell(row, _limits(about, paired), "+" * paired, digits)
            if row.seeds < row.of:
                rows[i][k] += f" ({row.seeds} of {row.of})"
            elif about.best:
                merits[i][k] = round(row.mean, digits) * (1 if about.best == "high" else -1)
        marked = {
            (i, k)
            for i, merit in enumerate(merits)
            if len(merit) + paired > 1
            for k in merit
            if merit[k] == max(merit.values()) and (merit[k] > 0 or not paired)
        }

        what = about.label + (f" less that of {baseline} on the same series" if paired else "")
        if frame["high"].notna().any():
            notes = [f"Mean {what}, with a {100 * level:g}% confidence interval over seeds."]
        else:
            notes = [f"Each entry is the {what}."]
        notes += ["The best in each row is marked."] * bool(marked)
        if (frame["seeds"] < frame["of"]).any():
            notes.append("Brackets count the seeds that gave a value, where some gave none.")
        if len(frame) < len(regimes) * len(models):
            notes.append("Blank means that the model refused the data, or gave no value.")
        fixed = self.results["seed"].isna().any()
        return Table(["series" if fixed else "regime", *models], rows, notes, marked)

    def plot(
        self,
        metric: str = "f1",
        *,
        baseline: str | None = None,
        level: float = 0.95,
        bounds: Bounds | None = None,
        math: bool = False,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Draw `table`'s numbers as points with intervals. `math` typesets any `$...$` in names."""
        from .figures import plot_cells

        label = metric_of(metric).label + ("" if baseline is None else f" less that of {baseline}")
        cells = self._cells(metric, baseline, level, bounds)
        return plot_cells(*cells, label, zero=baseline is not None, math=math, ax=ax)

    def ranks(
        self,
        metric: str = "f1",
        *,
        level: float = 0.95,
        best: Best | None = None,
        test: Test = "wilcoxon",
    ) -> Ranks:
        """Compare the models across series, each of which counts once, by its mean over seeds.

        Args:
            test: For each pair of models: Wilcoxon's signed ranks with Holm's correction, or
                `"nemenyi"`.
        """
        about = metric_of(metric, best)
        frame, regimes, models = self._cells(metric, None, level, None)
        if about.best is None:
            raise ValueError(
                f"which end of {metric!r} is good is not known: give best='high' or 'low'"
            )
        whole = frame[frame["seeds"] == frame["of"]]
        means = whole.pivot(index="regime", columns="model", values="mean")
        return rank(means.reindex(index=regimes, columns=models), about, level, test)

    def save(self, path: FilePath) -> None:
        """Write the results, the exclusions and the provenance as JSON, for `Study.load`."""
        results, excluded = (
            frame.astype(object).where(frame.notna(), None).to_dict("records")
            for frame in (self.results, self.excluded)
        )
        for row in results:  # strict JSON has no infinity
            row["value"] = str(v) if (v := row["value"]) in (math.inf, -math.inf) else v
        head = {"format": _FORMAT, "version": _VERSION, "provenance": self.provenance}
        document = head | {"results": results, "excluded": excluded}
        write_whole(path, [json.dumps(document, allow_nan=False, indent=1).encode()])

    @classmethod
    def load(cls, path: FilePath) -> "Study":
        """A study that `save` wrote. Nothing is run again."""
        try:
            document = json.loads(Path(path).read_bytes())
            if document["format"] != _FORMAT:
                raise ValueError("another kind of file")
            if (version := document["version"]) == _VERSION:
                results, excluded = (
                    [[row[key] for key in (*_RUN, *rest)] for row in document[part]]
                    for part, rest in (("results", ("metric", "value")), ("excluded", ("reason",)))
                )
                return cls(*frames(results, excluded), dict(document["provenance"]))
        except (KeyError, TypeError, ValueError):
            raise refusal(
                path, "is not a whole study", "give a file that Study.save wrote"
            ) from None
        fault = f"has format version {version}, but this bocpd reads studies of {_VERSION}"
        raise refusal(path, fault, "upgrade bocpd-workbench")

    def __repr__(self) -> str:
        sizes = (f"{self.results[key].nunique()} {key}s" for key in (*_CELL, "seed"))
        return f"Study({', '.join(sizes)})"
