"""`study`: models and methods, by their scores on many series."""

from .outcome import Study
from .studies import study

__all__ = ["Study", "study"]
