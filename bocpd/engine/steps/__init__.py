"""What a step holds beside its observation: inputs, and its time."""

from .clock import Clock
from .inputs import CHANGE_PRIOR, EXPOSURE, TRIALS, WEIGHTS, Input, Inputs
from .layout import Layout
from .order import in_time_order

__all__ = [
    "CHANGE_PRIOR",
    "EXPOSURE",
    "TRIALS",
    "WEIGHTS",
    "Clock",
    "Input",
    "Inputs",
    "Layout",
    "in_time_order",
]
