"""Evidence of correctness that anyone can rerun: what `bocpd validate` measures and prints."""

from .findings import Finding, Report
from .run import validate
from .text import as_text
from .tolerances import TOLERANCES

__all__ = ["TOLERANCES", "Finding", "Report", "as_text", "validate"]
