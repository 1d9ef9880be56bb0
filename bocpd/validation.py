"""Evidence of correctness that anyone can rerun: what `bocpd validate` measures and prints."""

from .workbench.validation import *  # noqa: F403
from .workbench.validation import __all__ as __all__

__path__: list[str] = []  # pickles name submodules: see plumbing/moved.py
