"""One run of the benchmarks."""

import json
import statistics
from collections.abc import Callable
from dataclasses import asdict, dataclass

from .cases import CASES
from .detectors import Detection, detections
from .machine import Platform
from .peers import require_peers
from .scaling import STUDIES, Cost
from .throughput import COMPARISONS, BenchSettings, Measurement, measure


@dataclass(frozen=True)
class Summary:
    """The median ratios of one comparison, over the models measured."""

    comparison: str
    models: int
    lowest: float
    geometric_mean: float


@dataclass(frozen=True)
class BenchReport:
    """Measurements, with what is needed to repeat them."""

    machine: Platform
    settings: BenchSettings
    measurements: tuple[Measurement, ...]
    scaling: tuple[Cost, ...] = ()
    detections: tuple[Detection, ...] = ()

    def rows(self, comparison: str) -> list[Measurement]:
        """Each model's measurement in one of `COMPARISONS`."""
        return [m for m in self.measurements if m.comparison == comparison]

    def summaries(self) -> list[Summary]:
        """One for each comparison in which a peer ran."""
        found = []
        for key in COMPARISONS:
            if ratios := [m.ratio.median for m in self.rows(key) if m.ratio]:
                lowest, mean = min(ratios), statistics.geometric_mean(ratios)
                found.append(Summary(key, len(ratios), lowest, mean))
        return found

    def to_json(self) -> str:
        """Every field, and the summaries."""
        summaries = [asdict(summary) for summary in self.summaries()]
        return json.dumps(asdict(self) | {"summaries": summaries}, indent=2)


def run(
    settings: BenchSettings, *, scaling: bool = False, progress: Callable[[str], object] = str
) -> BenchReport:
    """Measure throughput, and if asked the costs at scale. `progress` gets a line a stage."""
    if settings.peers:
        require_peers()
    machine, studies = Platform.current(), STUDIES if scaling else {}
    stages = len(settings.models) + len(studies) + settings.peers
    measurements: list[Measurement] = []
    findings: list[Cost] = []
    for stage, name in enumerate(settings.models, 1):
        progress(f"[{stage}/{stages}] {CASES[name].label}")
        measurements += measure(name, settings)
    for stage, (name, study) in enumerate(studies.items(), len(settings.models) + 1):
        progress(f"[{stage}/{stages}] {name}")
        findings += study(settings)
    if settings.peers:
        progress(f"[{stages}/{stages}] the defaults beside other methods")
    beside = tuple(detections(settings)) if settings.peers else ()
    return BenchReport(machine, settings, tuple(measurements), tuple(findings), beside)
