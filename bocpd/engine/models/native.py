"""A model in the form that C reads."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from bocpd_kernels import LEVELS, doubles, ffi, lib, simd_level

from ...plumbing.checks import Floats, Indices
from ..steps import Layout
from .model import Compiled, Model, Stats

_INTEGERS, _DOUBLES, _MODEL = map(ffi.typeof, ("int64_t[]", "double[]", "bocpd_model *"))
_NOTHING = 1, 0, False  # the support of an observation that comes without an input it needs


integers: Callable[[Indices], Any] = partial(ffi.from_buffer, _INTEGERS)
"""A C view of a contiguous int64 array."""


def split_log(log_weight: Floats) -> tuple[Floats, Floats]:
    """The mantissa, from 1 to below 2, and the exponent in which C holds a weight."""
    power = np.maximum(log_weight / np.log(2), lib.bocpd_dead)
    exponent = np.floor(power)
    return np.minimum(np.exp2(power - exponent), np.nextafter(2, 0)), exponent


def width_of(records: Floats) -> int:
    """The numbers in each."""
    return records.shape[1] if records.ndim > 1 else 1


@cache
def _pair_named(name: str) -> int:
    if (index := lib.bocpd_find_pair(name.encode())) < 0:
        raise ValueError(
            f"no kernel is named {name!r}: write c_kernels/src/pairs/{name}.h, and build again"
        )
    return index


def record_members(model: Model, layout: Layout) -> dict[str, Any]:
    """The members of a `bocpd_model` that say which records it takes. They point into `layout`."""
    support = model.support.native()
    return {
        "dim": layout.dim,
        "lags": model.lags,
        "partial": model.partial,
        "width": layout.width,
        "usual": layout.native[0],
        "support": _NOTHING if layout.required else support,
        "widest": model.widest_support.native() if layout.own else support,
        "supports": layout.native[1],
        "ceiling": layout.own[0].ceiling if layout.own else 0,
    }


class NativeModel:
    """A `bocpd_model`, with the arrays that it points to."""

    def __init__(self, model: Compiled, layout: Layout | None = None) -> None:
        kernel, self.model = model.kernel(), model
        self.layout = layout = layout or model.layout()
        self.arrays = ffi.new(_DOUBLES, kernel.prior), ffi.new(_DOUBLES, kernel.constants)
        members: dict[str, Any] = {
            "pair": _pair_named(kernel.name),
            "level": LEVELS.index(simd_level()),
            "n_stats": len(kernel.prior),
            "n_constants": len(kernel.constants),
            "prior": self.arrays[0],
            "constants": self.arrays[1],
            **record_members(model, layout),
        }
        self.pointer = ffi.new(_MODEL, members)
        lib.bocpd_prepare(self.pointer)

    def fold(self, records: Floats, first: Indices, last: Indices) -> Stats:
        """The statistics of each run `records[first[k]:last[k]]`."""
        xs = self.layout.with_history(records, self.model.lags)
        first, last = (np.ascontiguousarray(v, dtype=np.int64) for v in (first, last))
        out = np.empty((len(first), self.pointer.n_stats))
        bounds = integers(first), integers(last), len(out)
        if lib.bocpd_fold(self.pointer, doubles(xs), width_of(xs), *bounds, doubles(out)):
            raise MemoryError("no memory for the model's statistics")
        return self.model.decode(out.T)
