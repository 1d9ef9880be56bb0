"""One series under watch: its detector, and its alarms as records."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...engine.filter import BOCPD
from ...engine.hazard import DEFAULT_HAZARD, ConstantHazard
from ...reading.steps import Steps
from ..alarms import Changepoint, OnlineChangeDetector
from ..choice import Choice, parse_model
from ..defaults.timeline import Period
from .held import Held
from .seen import Seen, texts

SAMPLE = 50
"""Observed steps from which a model given by name alone takes its prior."""
FREE_CODES = 64, 16
"""For each order: the categories that a stream may bring, which no sample can tell."""


@dataclass(frozen=True)
class Recipe:
    """How each detector is made, as the command line gave it."""

    model: str | None = None
    mean_length: float | None = None
    threshold: float | None = None
    period: Period = None
    min_size: str | None = None

    @cached_property
    def choice(self) -> Choice | None:
        choice = None if self.model is None else parse_model(self.model)
        if choice and choice.is_labelled and not choice.is_complete:
            size = (
                len(choice.given.get("labels", ())) or FREE_CODES[bool(choice.given.get("order"))]
            )
            return Choice(choice.kind, choice.given | {"alpha0": [min(4 / size, 1)] * size})
        return choice

    def detector(self, data: Any = None, **inputs: Any) -> OnlineChangeDetector | None:
        """A new detector, or `None` if its model needs a sample and there is none."""
        hazard = DEFAULT_HAZARD if self.mean_length is None else ConstantHazard(self.mean_length)
        given: Any = {"period": self.period, "min_size": self.min_size}
        given |= {} if self.threshold is None else {"threshold": self.threshold}
        plain = OnlineChangeDetector(**given)  # which checks those
        if self.choice is None:
            return plain
        if data is None and not self.choice.is_complete:
            return None
        return OnlineChangeDetector(BOCPD(self.choice(data, **inputs), hazard), **given)


class Watched:
    """`detector` is `None` while a model given by name waits for its sample, in the rows `held`."""

    def __init__(
        self, settings: Recipe, detector: OnlineChangeDetector | None, saved: dict[str, Any]
    ) -> None:
        self.settings, self.detector = settings, detector or settings.detector()
        self.seen = Seen(saved.get("history", {}))
        self.held = Held(saved["held"], saved.get("form", {})) if saved.get("held") else None

    @property
    def begun(self) -> bool:
        return bool(self.held or (self.detector and self.detector.steps))

    def state(self) -> dict[str, Any]:
        held = {"held": self.held.numbers, "form": self.held.form} if self.held else {}
        return {"history": self.seen.state(), **held}

    def take(self, steps: Steps, kept: int) -> list[tuple[int, dict[str, Any]]]:
        """Each alarm that `steps` raise, after its line. Steps that are refused change nothing."""
        detector, rows = self.detector, Held.of(steps)
        alarms = detector.batch_update(**rows.arguments()) if detector else self._warm(rows)
        labels = texts(steps.labels) if alarms and steps.labels is not None else None
        first = self.detector.steps - len(steps.lines) if self.detector else 0
        lines = sorted(steps.lines[max(alarm.detected_at - first, 0)] for alarm in alarms)
        records = [self._record(alarm, labels, first, kept) for alarm in alarms]
        self.seen.add(steps, kept)
        return list(zip(lines, records, strict=True))

    def _warm(self, rows: Held, least: int = SAMPLE) -> list[Changepoint]:
        """Hold the rows until `least` are observed. A trial keeps out what the model refuses."""
        rows = self.held + rows if self.held else rows
        sample = rows.observed()[:SAMPLE]
        first = rows.take(slice(sample[-1] + 1)).arguments() if len(sample) else None
        detector = self.settings.detector(**first) if first else None
        alarms = detector.batch_update(**rows.arguments()) if detector else []
        if len(sample) < least:
            self.held = rows
            return []
        self.detector, self.held = detector, None
        return alarms

    def finish(self, kept: int) -> list[dict[str, Any]]:
        """The alarms that would have waited for more input."""
        alarms = self._warm(self.held.take(slice(0)), 1) if self.held else []
        if self.detector is None:
            return []
        labels: list[str] | None = [] if self.seen.labels else None
        alarms += self.detector.pending()
        return [self._record(alarm, labels, self.detector.steps, kept) for alarm in alarms]

    def _record(
        self, alarm: Changepoint, labels: list[str] | None, first: int, kept: int
    ) -> dict[str, Any]:
        """`labels` are those of the steps from `first` on, which `seen` has yet to get."""
        record = {name: value for name, value in vars(alarm).items() if name != "metadata"}
        if labels is not None:
            for name, step in ("label", alarm.index), ("detected_label", alarm.detected_at):
                source, at = (labels if step >= first else self.seen.labels), step - first
                known = alarm.detected_at - step < kept and at >= -len(source)
                record[name] = source[at].strip() if known else None
        return record
