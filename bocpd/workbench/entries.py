"""The models and regimes that a user lists."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..checks import Floats
from ..models import CLASSES, Model
from .priors import from_data_options


def _needs(kind: Any) -> list[str]:
    return [p.name for p in from_data_options(kind) if p.default is p.empty and "*" not in str(p)]


def built_in(values: Floats) -> list[type[Model]]:
    """The built-in classes that can make a prior from `values` alone."""
    suited = []
    for kind in CLASSES.values():
        try:
            if not _needs(kind) and kind.from_data(values).observation_shape == values.shape[1:]:
                suited.append(kind)
        except ValueError:
            continue
    return suited


def maker_of(name: str, entry: Any) -> Callable[[Floats], Model]:
    """From a model, a class or a function of the data: a function that gives the model."""
    if isinstance(entry, Model):
        return lambda values: entry
    if isinstance(entry, type) and issubclass(entry, Model):
        if not hasattr(entry, "from_data") or _needs(entry):
            raise TypeError(
                f"{entry.__name__} cannot make a prior from the data alone: give an instance"
            )
        return entry.from_data  # type: ignore[attr-defined]
    if not callable(entry):
        raise TypeError(
            f"model {name!r} is {entry!r}: give a model, a model class such as GaussianNIG, "
            "or a function from the data to a model"
        )
    return entry


def _label(entry: Any) -> str:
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
