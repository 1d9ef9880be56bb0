"""Scores of changepoints, alarms and probabilities against the truth."""

from .workbench.metrics import *  # noqa: F403
from .workbench.metrics import __all__ as __all__

__path__: list[str] = []  # pickles name submodules: see plumbing/moved.py
