"""A state as JSON and a list of arrays.

Scalars and lists stand as they are. Anything else is an object of one member, `{tag: contents}`.
A tag can name only the classes listed here, whose constructors check their arguments.
"""

import json
import math
from dataclasses import fields
from typing import Any

import numpy as np

from ...plumbing.checks import Floats, check_integer
from ..hazard import ConstantHazard, DurationHazard
from ..models import CLASSES

_RECORDS = CLASSES | {"ConstantHazard": ConstantHazard}


def unsaveable(name: str) -> TypeError:
    return TypeError(
        f"{name} is code of your own, and a saved file holds no code: use pickle instead of save"
    )


def encode(value: Any, arrays: list[Floats]) -> Any:
    """The JSON form of `value`. Its arrays are appended to `arrays`."""
    kind = type(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if kind in (list, tuple, range):
        return [encode(item, arrays) for item in value]
    if kind is np.ndarray:
        arrays.append(value)
        return {"array": value.shape}
    if kind is dict:
        tag, members = "dict", value
    elif kind is DurationHazard:
        tag, members = "DurationHazard", _describe(value.distribution)
    elif kind in _RECORDS.values():
        tag = kind.__name__
        members = {f.name: getattr(value, f.name) for f in fields(value) if f.init}
    else:
        raise unsaveable(kind.__name__)
    return {tag: {name: encode(member, arrays) for name, member in members.items()}}


def parse(text: bytes, numbers: Floats) -> tuple[str, dict[str, Any]]:
    """The kind of object and its state."""
    used = 0

    def decode(value: Any) -> Any:
        nonlocal used
        if type(value) is list:
            return [decode(item) for item in value]
        if type(value) is not dict:
            return value
        ((tag, contents),) = value.items()
        if tag == "array":
            shape = [check_integer("an array's length", n, 0) for n in contents[:32]]
            first, used = used, used + math.prod(shape)
            return numbers[first:used].astype(np.float64).reshape(shape)
        make: Any = (_RECORDS | {"dict": dict, "DurationHazard": _duration_hazard})[tag]
        return make(**{name: decode(member) for name, member in contents.items()})

    header = json.loads(text)
    state = decode(header["state"])
    if used != len(numbers):
        raise ValueError(f"the header describes {used:,} of {len(numbers):,} numbers")
    return header["kind"], state


def _describe(distribution: Any) -> dict[str, Any]:
    """A SciPy distribution as its name or its table of values, and its arguments."""
    from scipy import stats

    family = getattr(distribution, "dist", distribution)
    name: Any = family.name
    if type(family) is type(stats.rv_discrete(values=([1], [1]))):
        described = {"family": [family.xk, family.pk]}
    elif type(family) is type(vars(stats).get(name)):
        described = {"family": name}
    else:
        raise unsaveable(f"the distribution {type(family).__name__}")
    args, kwds = getattr(distribution, "args", ()), getattr(distribution, "kwds", {})
    return described | {"args": args, "kwds": kwds}


def _duration_hazard(family: Any, args: list[Any], kwds: dict[str, Any]) -> DurationHazard:
    from scipy import stats

    made = vars(stats).get(family) if type(family) is str else stats.rv_discrete(values=family)
    if not isinstance(made, stats.rv_discrete):
        raise ValueError(f"this SciPy has no discrete distribution named {family!r}")
    return DurationHazard(made(*args, **kwds) if args or kwds else made)
