"""Speed, with its error beside it: what `bocpd bench` measures and prints."""

from .cases import CASES, TABLE, Case
from .report import Report, run
from .throughput import Settings

__all__ = ["CASES", "TABLE", "Case", "Report", "Settings", "run"]
