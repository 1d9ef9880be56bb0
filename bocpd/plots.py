"""Matplotlib pictures of results. Each draws on the axes that it is given, or on a new figure."""

from .answers.plots import *  # noqa: F403
from .answers.plots import __all__ as __all__

__path__: list[str] = []  # pickles name submodules: see plumbing/moved.py
