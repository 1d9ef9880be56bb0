"""Whether a prior came from the data in hand."""

import hashlib
import inspect
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from ...engine.steps import Inputs
from ...plumbing.checks import Floats

# The live models that `fit` made, by identity and data: an equal one may have been chosen blind.
_FITTED: WeakValueDictionary[tuple[int, str], object] = WeakValueDictionary()


def digest(values: Floats) -> str:
    """The same for the same numbers, whatever the bits of their NaNs."""
    return hashlib.sha256(np.where(np.isnan(values), np.inf, values).tobytes()).hexdigest()


def note_fitted(model: object, values: Floats) -> None:
    """Remember, for as long as `model` lives, that it was tuned to `values`."""
    _FITTED[id(model), digest(values)] = model


def from_data_options(kind: Any) -> list[inspect.Parameter]:
    """What `from_data` takes after the data, such as `n_trials`."""
    _, *rest = inspect.signature(kind.from_data).parameters.values()
    return [p for p in rest if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def for_from_data(kind: Any, inputs: Inputs) -> Inputs:
    """The inputs to pass to it: none, if it is a user's own that takes none."""
    parameters = inspect.signature(kind.from_data).parameters
    if any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
        return inputs
    return {name: value for name, value in inputs.items() if name in parameters}


def weak_twin(model: Any, values: Any, inputs: Inputs) -> Any:
    """`from_data(values)` with the constants of `model`, or `None` if it has no such thing."""
    if not hasattr(model, "from_data"):
        return None
    constants = {
        p.name: getattr(model, p.name) for p in from_data_options(model) if hasattr(model, p.name)
    }
    try:
        return model.from_data(values, **constants, **for_from_data(model, inputs))
    except (TypeError, ValueError):
        return None


def came_from(model: object, data: Any, values: Floats, inputs: Inputs) -> bool:
    """Whether `fit` or `from_data` made `model` from this very `data`, which is `values`."""
    if (id(model), digest(values)) in _FITTED:
        return True
    twin = weak_twin(model, data, inputs)
    return (
        twin is not None
        and vars(twin).keys() == vars(model).keys()
        and all(np.array_equal(value, vars(model)[name]) for name, value in vars(twin).items())
    )
