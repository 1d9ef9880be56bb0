"""Whether a prior came from the data in hand."""

import hashlib
import inspect
from typing import Any

import numpy as np

from ..checks import Floats

_FITTED_TO = "_fitted_to"


def _digest(values: Floats) -> str:
    return hashlib.sha256(np.where(np.isnan(values), np.inf, values).tobytes()).hexdigest()


def mark_fitted(result: object, values: Floats) -> None:
    """Record on a model or a `Fit` that it was tuned to `values`. Its fields stay as they are."""
    object.__setattr__(result, _FITTED_TO, _digest(values))


def from_data_options(kind: Any) -> list[inspect.Parameter]:
    """What `from_data` takes after the data, such as `n_trials`."""
    return list(inspect.signature(kind.from_data).parameters.values())[1:]


def weak_twin(model: Any, values: Floats) -> Any:
    """`from_data(values)` with the constants of `model`, or `None` if it has no such thing."""
    if not hasattr(model, "from_data"):
        return None
    constants = {
        p.name: getattr(model, p.name) for p in from_data_options(model) if hasattr(model, p.name)
    }
    try:
        return model.from_data(values, **constants)
    except (TypeError, ValueError):
        return None


def came_from(model: object, values: Floats) -> bool:
    """Whether `fit` or `from_data` made `model` from these very values."""
    if getattr(model, _FITTED_TO, None) == _digest(values):
        return True
    twin = weak_twin(model, values)
    return (
        twin is not None
        and vars(twin).keys() == vars(model).keys()
        and all(np.array_equal(value, vars(model)[name]) for name, value in vars(twin).items())
    )
