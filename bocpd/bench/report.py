"""One run of the benchmarks."""

import json
import statistics
from collections.abc import Callable
from dataclasses import asdict, dataclass

from .cases import CASES
from .machine import Machine
from .peers import require_peers
from .scaling import STUDIES, Finding
from .throughput import COMPARISONS, Measurement, Settings, measure


@dataclass(frozen=True)
class Summary:
    """The median ratios of one comparison, over the models measured."""

    comparison: str
    models: int
    lowest: float
    geometric_mean: float
    met: bool


@dataclass(frozen=True)
class Report:
    """Measurements, with what is needed to repeat them."""

    machine: Machine
    settings: Settings
    measurements: tuple[Measurement, ...]
    scaling: tuple[Finding, ...] = ()

    def rows(self, comparison: str) -> list[Measurement]:
        """Each model's measurement in one of `COMPARISONS`."""
        return [m for m in self.measurements if m.comparison == comparison]

    def summaries(self) -> list[Summary]:
        """One for each comparison in which a peer ran."""
        found = []
        for key, target in COMPARISONS.items():
            if ratios := [m.ratio.median for m in self.rows(key) if m.ratio]:
                lowest, mean = min(ratios), statistics.geometric_mean(ratios)
                met = lowest >= target.every_model and mean >= (target.geometric_mean or 0)
                found.append(Summary(key, len(ratios), lowest, mean, met))
        return found

    def to_json(self) -> str:
        """Every field, and the summaries."""
        summaries = [asdict(summary) for summary in self.summaries()]
        return json.dumps(asdict(self) | {"summaries": summaries}, indent=2)


def run(
    settings: Settings, *, scaling: bool = False, progress: Callable[[str], object] = str
) -> Report:
    """Measure throughput, and if asked the costs at scale. `progress` gets a line a stage."""
    if settings.peers:
        require_peers()
    machine, studies = Machine.current(), STUDIES if scaling else {}
    stages = len(settings.models) + len(studies)
    measurements: list[Measurement] = []
    findings: list[Finding] = []
    for stage, name in enumerate(settings.models, 1):
        progress(f"[{stage}/{stages}] {CASES[name].label}")
        measurements += measure(name, settings)
    for stage, (name, study) in enumerate(studies.items(), len(settings.models) + 1):
        progress(f"[{stage}/{stages}] {name}")
        findings += study(settings)
    return Report(machine, settings, tuple(measurements), tuple(findings))
