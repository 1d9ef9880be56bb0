"""The models and regimes that a user lists."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from ...engine.models import CLASSES, Model
from ...engine.models.intake import whole_series
from ...engine.models.labels import is_labelled
from ...engine.steps import Inputs
from ...plumbing.checks import Floats, UnsuitedError
from .priors import for_from_data, from_data_options


def _needs(kind: Any) -> list[str]:
    return [p.name for p in from_data_options(kind) if p.default is p.empty]


def built_in(data: Any, inputs: Inputs) -> list[Model]:
    """A model of each built-in class that suits `data`, and can make a prior from it alone."""
    suited = []
    for kind in CLASSES.values():
        # Numbers could be codes, but only labels are sure to be categories.
        if not _needs(kind) and hasattr(kind, "labels") == is_labelled(data):
            with suppress(ValueError):
                suited.append(kind.from_data(data, **for_from_data(kind, inputs)))
    shape = np.shape(data)
    # A memory within three standard errors of none would only repeat the plain Gaussian.
    distinct = (model for model in suited if getattr(model, "phi", np.inf) ** 2 * shape[0] > 9)
    return [model for model in distinct if model.observation_shape == shape[1:]]


def maker_of(name: str, entry: Any, inputs: Inputs | None = None) -> Callable[[Any], Model]:
    """From a model, a class or a function of the data: a function that gives the model."""
    if isinstance(entry, Model):
        return lambda values: entry
    if isinstance(entry, type) and issubclass(entry, Model):
        if not (from_data := getattr(entry, "from_data", None)) or _needs(entry):
            raise TypeError(
                f"{entry.__name__} cannot make a prior from the data alone: give an instance"
            )
        return partial(from_data, **for_from_data(entry, inputs or {}))
    if not callable(entry):
        raise TypeError(
            f"model {name!r} is {entry!r}: give a model, a model class such as GaussianNIG, "
            "or a function from the data to a model"
        )
    kind: Any = getattr(getattr(entry, "func", entry), "__self__", None)  # of Model.from_data
    if inputs and hasattr(kind, "from_data") and getattr(entry, "func", entry) == kind.from_data:
        return partial(entry, **for_from_data(kind, inputs))
    return entry


def model_for(name: str, entry: Any, data: Any, inputs: Inputs) -> tuple[Model, Floats]:
    """The entry's model for `data`, and its records.

    Raises `UnsuitedError` if the model refuses the data. Any other error is a mistake in the entry.
    """
    try:
        model = maker_of(name, entry, inputs)(data)
    except ValueError as error:
        if any(entry is kind for kind in CLASSES.values()):  # no code of the user's has run
            raise UnsuitedError(str(error)) from error
        raise
    if not isinstance(model, Model):
        raise TypeError(
            f"model {name!r} gave a {type(model).__name__}: return a model, such as "
            "GaussianNIG.from_data(data), or in a study wrap a detector in bocpd.Method"
        )
    try:
        return model, whole_series(model, data, inputs)[0]
    except ValueError as error:
        raise UnsuitedError(str(error)) from error


def _label(entry: Any) -> str:
    entry = entry[0] if isinstance(entry, tuple) and entry else entry  # with its hazard or marks
    if isinstance(name := getattr(entry, "name", None), str):  # a Method, or a series
        return name
    entry = getattr(entry, "func", entry)  # a partial
    entry = getattr(entry, "__self__", entry)  # Model.from_data
    entry = getattr(entry, "model", entry)  # a Fit
    return entry if isinstance(entry, str) else getattr(entry, "__name__", type(entry).__name__)


def named(what: str, entries: Any) -> dict[str, Any]:
    """A mapping's items; or a list's, under their own names, numbered where those repeat."""
    if isinstance(entries, str) or not isinstance(entries, Iterable):
        raise TypeError(f"{what} is {entries!r}: give a list, or a mapping from names")
    if isinstance(entries, Mapping):
        labels, items = list(map(str, entries)), list(entries.values())
    else:
        items = list(entries)
        labels = list(map(_label, items))
    if not items:
        raise ValueError(f"{what} is empty: give at least one")
    counts, seen, found = Counter(labels), Counter[str](), {}
    for label, item in zip(labels, items, strict=True):
        seen[label] += 1
        found[f"{label} ({seen[label]})" if counts[label] > 1 else label] = item
    return found
