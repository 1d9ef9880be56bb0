"""Checks on arguments, shared by every layer."""

from collections.abc import Collection
from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
FilePath = str | PathLike[str]

MAX_VALUES = 10**9  # 8 GB of float64


class NotNumericError(TypeError, ValueError):
    """Text, or another non-number, where a number belongs. Catch it as either kind of error."""


class UnsuitedError(ValueError):
    """Data that a model or a method cannot explain. A study or a comparison leaves that one out."""


def check_number(name: str, value: Any, low: float, high: float) -> float:
    """Refuse anything but a number from `low` to `high`."""
    number: Any = value
    if type(value) is not float and type(value) is not int:  # an abstract class is slow to test
        if isinstance(value, bool) or not isinstance(value, Real):
            raise NotNumericError(f"{name} must be a number, not {value!r}")
        number = value.item() if isinstance(value, np.generic) else value
    if not low <= number <= high:
        raise ValueError(f"{name} is {value}: give a value from {low:,} to {high:,}")
    return float(value)


def distinct(*parts: Any) -> Indices:
    """The integers in `parts`, ascending. `np.unique` hashes them, which is far slower."""
    values = np.sort(np.concatenate(parts))
    return np.delete(values, np.flatnonzero(values[1:] == values[:-1]))


def check_integer(name: str, value: Any, low: int = 1, high: float = MAX_VALUES) -> int:
    """Refuse anything but an integer from `low` to `high`."""
    if type(value) is int and low <= value <= high:
        return value
    if not isinstance(value, Integral):
        raise NotNumericError(f"{name} must be an integer, not {value!r}")
    check_number(name, value, low, high)
    return int(value)


def check_numbers(
    name: str, values: Any, low: float, high: float, size: int | None = None
) -> tuple[float, ...]:
    """Refuse anything but a flat sequence of such numbers. One number stands for `size` of them."""
    if isinstance(values, str) or not np.iterable(values):
        return (check_number(name, values, low, high),) * (size or 1)
    checked = tuple(check_number(f"{name}[{i}]", v, low, high) for i, v in enumerate(values))
    if not checked or len(checked) != (size or len(checked)):
        raise ValueError(f"{name} has {len(checked)} values: give {size or 'at least 1'}")
    return checked


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    """Refuse anything but one of `choices`."""
    if value not in choices:
        raise ValueError(f"unknown {name} {value!r}: choose one of {', '.join(choices)}")


def check_instance(name: str, value: object, kind: type, example: str) -> None:
    """Refuse anything but an instance of `kind`."""
    if not isinstance(value, kind):
        raise TypeError(f"{name} is {value!r}: give a {kind.__name__}, such as {example}")
