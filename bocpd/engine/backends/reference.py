"""The NumPy backend."""

import threading
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np
from bocpd_reference import AlarmRule, Filter, Hindsight, Merge, Prices
from bocpd_reference.runs import Runs, nearest

from ...plumbing.checks import Floats, Indices
from ..models import Stats
from .base import Backend, Settings, State, holding, section
from .merging import TERMS
from .outlook import Ahead
from .results import Alarm, Belief, Smoothed
from .twin import pack, unpack

_MOST_CELLS = 2**29  # the smoother keeps one number for each run at each step


def _merge(settings: Settings) -> Merge | None:
    rule, hazard = settings.merging, settings.hazard
    if rule is None:
        return None
    prices = Prices(**dict(zip(TERMS, rule.prices, strict=True)))
    rates = None if hazard.constant_rate else hazard.log_rates
    return Merge(rule.budget, rule.opening, rule.tolerance, prices, rates, settings.foreseen)


class _Hindsight(Hindsight):
    def smoothed(self) -> Any:
        return self._smoothed

    @cached_property
    def _smoothed(self) -> Smoothed:
        return Smoothed(**vars(super().smoothed()))


class ReferenceBackend(Backend):
    """Wraps `bocpd_reference`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.pair, self.layout = settings.model.reference(), self.intake.layout
        self.filter = Filter(self.pair, settings.hazard.log_rates, _merge(settings))
        self.rule: AlarmRule | None = None
        self.lock = threading.Lock()

    def locked(self) -> AbstractContextManager[None]:
        return holding(self.lock)

    @property
    def steps(self) -> int:
        return self.filter.t

    @property
    def log_evidence(self) -> float:
        return self.filter.log_evidence

    @property
    def map_start(self) -> int:
        return int(nearest(self.filter.runs.start)[self.filter.runs.likeliest()])

    def belief(self) -> Belief:
        runs = self.filter.runs
        return Belief(runs.start, runs.log_weight, lambda: runs.stats, self.filter.past)

    def posterior(self) -> tuple[Indices, Floats]:
        return self.filter.posterior()

    def run(self, xs: Floats) -> Floats:
        return np.array([self.filter.update(x) for x in unpack(self.layout, xs)], dtype=np.float64)

    def ahead(self, row: Floats) -> Ahead:
        (record,) = unpack(self.layout, row)
        runs, _ = self.filter._turn_over(record, True)
        return Ahead(runs.log_weight, runs.stats, self.filter.past, row)

    def arm(self, threshold: float) -> None:
        self.rule = AlarmRule(self.filter, threshold)

    def watch(self, xs: Floats) -> list[Alarm]:
        rule = self.rule
        return [Alarm(*a) for x in unpack(self.layout, xs) if rule and (a := rule.update(x))]

    def state(self) -> State:
        f, rule = self.filter, self.rule
        state = {"t": f.t, "log_evidence": f.log_evidence, "past": f.past}
        sections = {"runs.": f.runs.columns(), "stats.": f.runs.stats}
        if rule:
            state |= {"last": rule.last, "pending": pack(self.layout, rule.pending)}
            sections["settled."] = rule.settled
        state |= {prefix + k: v for prefix, part in sections.items() for k, v in part.items()}
        return {key: np.array(value, dtype=np.float64) for key, value in state.items()}

    def _check(self, state: State) -> None:
        """The same arrays as a fresh state, of the same shapes but for the number of runs."""
        own, count = self.state(), np.size(state.get("runs.start", ()))
        for key in own.keys() | state.keys():
            sound = key in own and key in state
            if sound:
                shape, value = own[key].shape, state[key]
                if key.startswith(("runs.", "stats.")):
                    shape = (count, *shape[1:])
                elif key == "pending":
                    row = (self.layout.width,) if self.layout.is_full(value) else self.layout.shape
                    shape = (*value.shape[:1], *row)
                gaps = key in ("past", "pending") and np.isnan(value)
                sound = value.shape == shape and bool((gaps | np.isfinite(value)).all())
            if not sound:
                raise ValueError(f"the saved state's {key} is damaged, or not of this model")
        t, places = float(state["t"]), np.r_[state["runs.start"], state["runs.origin"]]
        if (
            not 0 <= state.get("last", 0) <= t <= 2**52
            or (t > 0) != (count > 0)
            or ((places < 0) | (places > t - 1)).any()
            or len(state["pending" if self.rule else "past"]) < self.pair.lags
        ):
            raise ValueError("the saved state's steps and run lengths do not fit together")

    def restore(self, state: State) -> None:
        state = {key: value for key, value in state.items() if not key.startswith("cache.")}
        self._check(state)
        f, rule = self.filter, self.rule
        f.t, f.log_evidence, f.past = int(state["t"]), float(state["log_evidence"]), state["past"]
        f.runs = Runs(**section(state, "runs."), stats=section(state, "stats."))
        if rule:
            rule.last, rule.pending = int(state["last"]), unpack(self.layout, state["pending"])
            rule.settled = section(state, "settled.")

    def look_back(self, xs: Floats, settings: Settings) -> _Hindsight:
        if len(xs) * min(len(xs), settings.budget or len(xs)) > _MOST_CELLS:
            raise ValueError(
                f"the reference backend would need over 4 GiB for {len(xs):,} steps at "
                f"max_hypotheses={settings.budget}: use fewer of either, or backend='c'"
            )
        rates, merging = settings.hazard.log_rates, _merge(settings)
        return _Hindsight(self.pair, rates, unpack(self.layout, xs), merging)

    def fold(self, xs: Floats, first: Indices, last: Indices) -> Stats:
        pair, padded = self.pair, unpack(self.layout, self.layout.with_history(xs, self.pair.lags))
        runs = [
            pair.fold(None, padded[a : b + pair.lags]) for a, b in zip(first, last, strict=True)
        ]
        return {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
