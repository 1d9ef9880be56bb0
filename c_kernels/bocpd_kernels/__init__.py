"""The compiled engine, and the choice of instruction set. `src/api.h` documents `lib`."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._native import ffi, lib

__all__ = [
    "COMPILER",
    "LEVELS",
    "doubles",
    "ffi",
    "forced",
    "lib",
    "simd_level",
    "update",
    "vector_math",
    "watch",
]

lib.add_steps()
update, watch = _native.update, _native.watch

LEVELS: tuple[str, ...] = tuple(
    ffi.string(lib.bocpd_level_name(level)).decode() for level in range(lib.bocpd_level_count())
)
"""The instruction sets that this CPU runs, lowest first."""

COMPILER: str = ffi.string(lib.bocpd_compiler()).decode().strip()

doubles: Callable[[NDArray[np.float64]], Any] = partial(ffi.from_buffer, ffi.typeof("double[]"))
"""A C view of a contiguous float64 array, which keeps the array alive."""


def simd_level() -> str:
    """The instruction set that new filters use: the best one, unless `BOCPD_SIMD` names another."""
    asked = os.environ.get("BOCPD_SIMD", "").strip().lower() or LEVELS[-1]
    if asked == "baseline":
        return LEVELS[0]
    if asked not in LEVELS:
        raise ValueError(
            f"BOCPD_SIMD is {asked!r}, which this CPU does not offer; "
            f"unset it or use one of baseline, {', '.join(LEVELS)}"
        )
    return asked


def _route_learner() -> None:
    with suppress(ValueError):  # the first filter will say so
        lib.bocpd_learn_at(LEVELS.index(simd_level()))


_route_learner()


@contextmanager
def forced(level: str) -> Iterator[None]:
    """Set `BOCPD_SIMD` within the block, for the whole process."""
    previous = os.environ.get("BOCPD_SIMD", "")
    os.environ["BOCPD_SIMD"] = level
    _route_learner()
    try:
        yield
    finally:
        os.environ["BOCPD_SIMD"] = previous
        _route_learner()


def vector_math(name: str, a: ArrayLike, b: ArrayLike = 0.0) -> NDArray[np.float64]:
    """One of the routines in `src/math/probe.h`, element by element."""
    a, b = (np.array(v, dtype=np.float64, order="C") for v in np.broadcast_arrays(a, b))
    out = np.empty_like(a)
    level = LEVELS.index(simd_level())
    if not lib.bocpd_math(level, name.encode(), doubles(a), doubles(b), doubles(out), out.size):
        raise ValueError(f"there is no math routine {name!r}; src/math/probe.h lists them")
    return out
