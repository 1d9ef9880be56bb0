"""Speed, with its error beside it: what `bocpd bench` measures and prints."""

from .cases import CASES, TABLE, BenchCase
from .report import BenchReport, run
from .throughput import BenchSettings

__all__ = ["CASES", "TABLE", "BenchCase", "BenchReport", "BenchSettings", "run"]
