"""Every built-in model, and the classes behind them."""

from typing import TYPE_CHECKING

from .engine.models import *  # noqa: F403
from .engine.models import __all__ as _names
from .engine.models import base as base
from .engine.models import poisson_gamma as poisson_gamma
from .engine.models.registry import *  # noqa: F403
from .plumbing.lazy import on_first_use

if TYPE_CHECKING:
    from .engine.models.custom import CustomPair
else:
    __getattr__, __dir__ = on_first_use(__name__, {"..engine.models.custom": "CustomPair"})

__all__ = ["CustomPair"]
__all__ += _names
__path__: list[str] = []  # pickles name submodules: see plumbing/moved.py
