"""A detector fed by the lines of a stream, with its alarms as records."""

from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ..alarms import Changepoint, OnlineChangeDetector
from ..filter import BOCPD
from ..hazard import Hazard
from .models import Choice

if TYPE_CHECKING:
    from ..reading.stream import Batch

SAMPLE = 50
"""Observed steps from which a model given by name alone takes its prior."""
KEPT_LABELS = 100_000


class Monitor:
    """`detector` is `None` while a model given by name still waits for its sample."""

    def __init__(
        self,
        detector: OnlineChangeDetector | None,
        choice: Choice | None,
        hazard: Hazard,
        settings: dict[str, Any],
    ) -> None:
        self.detector, self.choice, self.hazard, self.settings = detector, choice, hazard, settings
        self.held: list[Batch] = []
        self.sample: list[Any] = []
        self.labels: deque[str | None] = deque(maxlen=KEPT_LABELS)
        if detector is None and choice is None:
            self.detector = OnlineChangeDetector(**settings)
        elif detector is None and choice and choice.is_complete:
            self._begin()

    def _begin(self) -> None:
        if self.choice:
            model = self.choice(np.array(self.sample))
            self.detector = OnlineChangeDetector(BOCPD(model, self.hazard), **self.settings)

    def feed(self, batch: "Batch") -> Iterator[dict[str, Any]]:
        """The alarms that `batch` raises."""
        self.held.append(batch)
        if self.detector is None:
            observed = ~np.isnan(batch.values.reshape(len(batch.values), -1)).any(axis=1)
            self.sample += list(batch.values[observed][: SAMPLE - len(self.sample)])
            if len(self.sample) < SAMPLE:
                return
        yield from self._drain()

    def finish(self) -> Iterator[dict[str, Any]]:
        """The alarms that would have waited for more input."""
        yield from self._drain()
        if self.detector is not None:
            yield from self._records(self.detector.pending(), [], self.detector.steps)

    def _drain(self) -> Iterator[dict[str, Any]]:
        """The alarms of the steps held back, with a prior from however many there are."""
        if self.detector is None and self.sample:
            self._begin()
        while self.detector is not None and self.held:
            yield from self._run(self.detector, self.held.pop(0))

    def _run(self, detector: OnlineChangeDetector, batch: "Batch") -> Iterator[dict[str, Any]]:
        try:
            alarms = detector.batch_update(batch.values)
        except ValueError:  # which changed nothing, so the steps before the bad one can be retaken
            for value, line, label in zip(batch.values, batch.lines, batch.labels, strict=True):
                try:
                    alarms = detector.batch_update(value[None])
                except ValueError as error:
                    reason = str(error).replace(" at position 0", "")
                    raise ValueError(f"line {line}: {reason}") from error
                yield from self._records(alarms, [label], detector.steps)
        else:
            yield from self._records(alarms, batch.labels, detector.steps)

    def _records(
        self, alarms: list[Changepoint], labels: list[str | None], steps: int
    ) -> Iterator[dict[str, Any]]:
        """`labels` are those of the latest steps, and `steps` counts them too."""

        def label(step: int, detected_at: int) -> str | None:
            at = step - (steps - len(labels))
            if detected_at - step >= KEPT_LABELS or at < -len(self.labels):
                return None
            return labels[at] if at >= 0 else self.labels[at]

        for alarm in alarms:
            record = {name: value for name, value in vars(alarm).items() if name != "metadata"}
            if (labels or self.labels)[0] is not None:
                record["label"] = label(alarm.index, alarm.detected_at)
                record["detected_label"] = label(alarm.detected_at, alarm.detected_at)
            yield record
        self.labels.extend(labels)
