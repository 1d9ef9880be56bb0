"""Categories that come as text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...plumbing.checks import Floats, NotNumericError
from ..observations import is_missing


def _has_text(items: Any) -> bool:
    return any(isinstance(item, str) for item in items)


def is_labelled(data: Any) -> bool:
    """Whether `data` is one label, or a sequence that holds one. Numbers are codes, not labels."""
    if isinstance(data, str) or hasattr(dtype := getattr(data, "dtype", None), "categories"):
        return True
    if dtype is None:
        return isinstance(data, Sequence) and _has_text(data)
    return getattr(dtype, "kind", "") in ("O", "U", "T") and data.ndim == 1 and _has_text(data)


def factorised(data: Any) -> tuple[Any, list[str], bool]:
    """Each step's place among the labels, or -1 if it is missing; the labels; and whether their
    order is the data's own, as a pandas categorical's is, and not that of first appearance."""
    held = getattr(data, "array", data)  # what a Series or an index holds
    if hasattr(held, "categories"):
        return held.codes, list(map(str, held.categories.tolist())), True
    items = [data] if isinstance(data, str) else data.tolist() if hasattr(data, "tolist") else data
    try:
        places = dict.fromkeys(items, -1)
    except TypeError as error:
        raise NotNumericError(f"the data has an {error}: give one label a step") from None
    labels = [item for item in places if not is_missing(item)]
    places |= zip(labels, range(len(labels)), strict=True)
    return np.fromiter(map(places.__getitem__, items), int), list(map(str, labels)), False


def coded(data: Any, labels: tuple[str, ...], owner: str, first: int) -> Floats:
    """Each step's place among `labels`, or NaN if it is missing."""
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
    return codes.reshape(()) if isinstance(data, str) else codes
