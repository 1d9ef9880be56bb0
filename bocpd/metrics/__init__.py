"""Scores of changepoints, alarms and probabilities against the truth."""

from .alarms import Delays, detection_delay, steps_between_false_alarms
from .probabilities import Calibration, calibration, indicator, log_score
from .segmentation import Accuracy, accuracy, cover

__all__ = [
    "Accuracy",
    "Calibration",
    "Delays",
    "accuracy",
    "calibration",
    "cover",
    "detection_delay",
    "indicator",
    "log_score",
    "steps_between_false_alarms",
]
