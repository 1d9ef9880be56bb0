"""The inputs that a model may declare."""

from .engine.steps import *  # noqa: F403
from .engine.steps import __all__ as __all__
