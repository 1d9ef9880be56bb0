"""One series under watch: its detector, and its alarms as records."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..alarms import Changepoint, OnlineChangeDetector
from ..filter import BOCPD
from ..hazard import DEFAULT_HAZARD, ConstantHazard
from ..reading.steps import Steps
from .history import History, texts
from .models import Choice, parse_model

SAMPLE = 50
"""Observed steps from which a model given by name alone takes its prior."""
Rows = dict[str, Any]  # the arguments of `batch_update`


@dataclass(frozen=True)
class Recipe:
    """How each detector is made, as the command line gave it."""

    model: str | None = None
    mean_length: float | None = None
    threshold: float | None = None

    @cached_property
    def choice(self) -> Choice | None:
        return None if self.model is None else parse_model(self.model)

    def detector(self, sample: Any = None) -> OnlineChangeDetector | None:
        """A new detector, or `None` if its model needs a sample and there is none."""
        hazard = DEFAULT_HAZARD if self.mean_length is None else ConstantHazard(self.mean_length)
        given: Any = {} if self.threshold is None else {"threshold": self.threshold}
        plain = OnlineChangeDetector(**given)  # which checks the threshold
        if self.choice is None:
            return plain
        if sample is None and not self.choice.is_complete:
            return None
        return OnlineChangeDetector(BOCPD(self.choice(sample), hazard), **given)


def _rows(steps: Steps) -> Rows:
    return {"data": steps.values}


class Track:
    """`detector` is `None` while a model given by name waits for its sample, in the rows `held`."""

    def __init__(
        self, settings: Recipe, detector: OnlineChangeDetector | None, saved: dict[str, Any]
    ) -> None:
        self.settings, self.detector = settings, detector or settings.detector()
        self.history = History(saved.get("history", {}))
        self.held: Rows = saved.get("held", {})

    @property
    def begun(self) -> bool:
        return bool(self.held or (self.detector and self.detector.steps))

    def state(self) -> dict[str, Any]:
        return {"history": self.history.state(), "held": self.held}

    def take(self, steps: Steps, kept: int) -> list[tuple[int, dict[str, Any]]]:
        """Each alarm that `steps` raise, after its line. Steps that are refused change nothing."""
        detector = self.detector
        alarms = detector.batch_update(**_rows(steps)) if detector else self._warm(_rows(steps))
        labels = texts(steps.labels) if alarms and steps.labels is not None else None
        first = self.detector.steps - len(steps.lines) if self.detector else 0
        lines = sorted(steps.lines[max(alarm.detected_at - first, 0)] for alarm in alarms)
        records = [self._record(alarm, labels, first, kept) for alarm in alarms]
        self.history.add(steps, kept)
        return list(zip(lines, records, strict=True))

    def _warm(self, rows: Rows, least: int = SAMPLE) -> list[Changepoint]:
        """Hold the rows until `least` are observed. A trial keeps out what the model refuses."""
        held = {k: np.concatenate([self.held[k], v]) for k, v in rows.items() if k in self.held}
        data = (rows := rows | held)["data"]
        sample = data[~np.isnan(data.reshape(len(data), -1)).any(axis=1)][:SAMPLE]
        detector = self.settings.detector(sample) if len(sample) else None
        alarms = detector.batch_update(**rows) if detector else []
        if len(sample) < least:
            self.held = rows
            return []
        self.detector, self.held = detector, {}
        return alarms

    def finish(self, kept: int) -> list[dict[str, Any]]:
        """The alarms that would have waited for more input."""
        alarms = self._warm({k: v[:0] for k, v in self.held.items()}, 1) if self.held else []
        if self.detector is None:
            return []
        labels: list[str] | None = [] if self.history.labels else None
        alarms += self.detector.pending()
        return [self._record(alarm, labels, self.detector.steps, kept) for alarm in alarms]

    def _record(
        self, alarm: Changepoint, labels: list[str] | None, first: int, kept: int
    ) -> dict[str, Any]:
        """`labels` are those of the steps from `first` on, which the history has yet to get."""
        record = {name: value for name, value in vars(alarm).items() if name != "metadata"}
        if labels is not None:
            for name, step in ("label", alarm.index), ("detected_label", alarm.detected_at):
                source, at = (labels if step >= first else self.history.labels), step - first
                known = alarm.detected_at - step < kept and at >= -len(source)
                record[name] = source[at].strip() if known else None
        return record
