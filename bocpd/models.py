"""Every built-in model, and the classes behind them."""

from .engine.models import *  # noqa: F403
from .engine.models import __all__ as __all__
from .engine.models import base as base
from .engine.models import poisson_gamma as poisson_gamma
from .engine.models.registry import *  # noqa: F403

__path__: list[str] = []  # pickles name submodules: see plumbing/moved.py
