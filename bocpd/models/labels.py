"""Categories that come as text."""

from typing import Any

import numpy as np

from ..checks import Floats


def _has_text(items: Any) -> bool:
    return any(isinstance(item, str) for item in items)


def is_labelled(data: Any) -> bool:
    """Whether `data` is one label, or a sequence that holds one. Numbers are codes, not labels."""
    if isinstance(data, str) or getattr(getattr(data, "dtype", None), "name", "") == "category":
        return True
    if hasattr(data, "dtype"):
        return data.dtype.kind in "OUT" and data.ndim == 1 and _has_text(data)
    return isinstance(data, list | tuple) and _has_text(data)


def factorised(data: Any) -> tuple[Any, list[str], bool]:
    """Each step's place among the labels, or -1 if it is missing; the labels; and whether their
    order is the data's own, as a pandas categorical's is, and not that of first appearance."""
    import pandas as pd

    series = pd.Series([data] if isinstance(data, str) else data)
    if isinstance(series.dtype, pd.CategoricalDtype):
        return series.cat.codes.to_numpy(), list(map(str, series.cat.categories)), True
    places, labels = pd.factorize(series)
    return places, list(map(str, labels)), False


def coded(data: Any, labels: tuple[str, ...], owner: str, first: int) -> Floats:
    """Each step's place among `labels`, or NaN if it is missing."""
    if isinstance(data, str) and data in labels:
        return np.array(float(labels.index(data)))
    places, found, _ = factorised(data)
    known = {label: k for k, label in enumerate(labels)}
    codes = np.array([*(known.get(label, -1) for label in found), np.nan])[places]
    if (unknown := codes < 0).any():
        i = int(unknown.argmax())
        raise ValueError(
            f"{owner} cannot take {found[places[i]]!r} at position {first + i}: its categories are "
            f"{', '.join(map(repr, labels[:20]))}{', ...' * (len(labels) > 20)}; give it one more, "
            "or None for a missing step"
        )
    return codes
