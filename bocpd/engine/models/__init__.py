"""Observation models, one conjugate pair a file."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import registry
from .base import KernelModel
from .model import Model, Stats, check_model
from .registry import *  # noqa: F403

CLASSES: dict[str, Any] = {k: v for k, v in vars(registry).items() if isinstance(v, type)}
"""The built-in classes by name."""

PAIRS: "dict[str, Callable[[np.random.Generator], KernelModel]]" = {
    name: maker for kind in CLASSES.values() for name, maker in kind.makers().items()
}
"""Every kernel, with a maker of random models for it. Tests and validation run over this."""

__all__ = ["CLASSES", "PAIRS", "KernelModel", "Model", "Stats", "check_model"]
__all__ += list(CLASSES)
