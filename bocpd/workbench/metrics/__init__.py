"""Scores of changepoints, alarms and probabilities against the truth."""

from .alarms import Delays, detection_delay, steps_between_false_alarms
from .probabilities import Calibration, calibration, indicator, log_score
from .segmentation import Accuracy, accuracy, cover
from .windows import WindowTally, nab_score, window_tally

__all__ = [
    "Accuracy",
    "Calibration",
    "Delays",
    "WindowTally",
    "accuracy",
    "calibration",
    "cover",
    "detection_delay",
    "indicator",
    "log_score",
    "nab_score",
    "steps_between_false_alarms",
    "window_tally",
]
