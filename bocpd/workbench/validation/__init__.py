"""Evidence of correctness that anyone can rerun: what `bocpd validate` measures and prints."""

from .conventions import Convention
from .findings import Finding, Validation
from .others import Agreement, Departure, check_against
from .run import validate
from .text import as_text
from .tolerances import TOLERANCES

__all__ = [
    "TOLERANCES",
    "Agreement",
    "Convention",
    "Departure",
    "Finding",
    "Validation",
    "as_text",
    "check_against",
    "validate",
]
