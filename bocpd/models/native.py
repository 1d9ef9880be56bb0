"""A model in the form that C reads."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from bocpd_kernels import LEVELS, doubles, ffi, lib, simd_level
from bocpd_reference import Stats

from ..checks import Floats, Indices
from ..observations import with_history

if TYPE_CHECKING:
    from .base import KernelModel

_INTEGERS = ffi.typeof("int64_t[]")


def integers(array: Indices) -> Any:
    """A C view of a contiguous int64 array."""
    return ffi.from_buffer(_INTEGERS, array)


class NativeModel:
    """A `bocpd_model`, with the arrays that it points to."""

    def __init__(self, model: "KernelModel") -> None:
        kernel, support = model.kernel(), model.support
        self.model = model
        self.arrays = [ffi.new("double[]", list(v)) for v in (kernel.prior, kernel.constants)]
        self.pointer = ffi.new("bocpd_model *")
        self.pointer[0] = {
            "pair": lib.bocpd_find_pair(kernel.name.encode()),
            "level": LEVELS.index(simd_level()),
            "dim": math.prod(model.observation_shape),
            "lags": model.lags,
            "n_stats": len(kernel.prior),
            "n_constants": len(kernel.constants),
            "prior": self.arrays[0],
            "constants": self.arrays[1],
            "support": (support.lower, support.upper, support.integral),
        }
        if self.pointer.pair < 0:
            raise ValueError(f"no kernel is named {kernel.name!r}: add it to pairs/registry.h")
        lib.bocpd_prepare(self.pointer)

    def fold(self, xs: Floats, first: Indices, last: Indices) -> Stats:
        """The statistics of each run `xs[first[k]:last[k]]`."""
        xs = with_history(xs, self.model.lags)
        first, last = (np.ascontiguousarray(v, dtype=np.int64) for v in (first, last))
        out = np.empty((len(first), self.pointer.n_stats))
        if lib.bocpd_fold(
            self.pointer, doubles(xs), integers(first), integers(last), len(out), doubles(out)
        ):
            raise MemoryError("no memory for the model's statistics")
        return self.model.decode(out.T)
