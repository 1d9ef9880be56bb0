"""Seeded synthetic series with known changepoints."""

from .workbench.regimes import *  # noqa: F403
from .workbench.regimes import __all__ as __all__

__path__: list[str] = []  # pickles name submodules: see plumbing/moved.py
