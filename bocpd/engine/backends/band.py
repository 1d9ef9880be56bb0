"""The posterior of a series' level at each step, mixed over weighted segments."""

from typing import cast

import numpy as np
from bocpd_kernels import doubles, ffi, lib

from ...plumbing.checks import Floats, Indices
from ...plumbing.stopping import stop_if_asked
from ..models import Model
from ..models.native import NativeModel, integers, width_of
from .outlook import with_law

EXACT_STEPS = 128
"""Up to here a curve weighs every segment, and its quantiles are worked out in full."""

Segments = tuple[Indices, Indices, Floats]
"""First steps, ascending, with ends and probabilities. Those that hold any one step add up to 1."""


def _in_c(
    native: NativeModel, records: Floats, segments: Segments, tail: float, unit: list[str]
) -> Floats:
    model, layout, n_stats = native.model, native.layout, native.pointer.n_stats
    first, end, weight = cast(Segments, map(np.ascontiguousarray, segments))
    ended = np.searchsorted(np.sort(end), first, side="right")
    room = (int((np.arange(len(first)) - ended).max()) + 16) // 8 * 8
    xs, out = layout.with_history(records, model.lags), np.empty((len(records), layout.dim, 3))
    sloped = any(np.size(v) for k, v in model.decode(model.kernel().prior).items() if k == "slopes")
    members = {  # which keeps the arrays alive
        "model": native.pointer,
        "xs": doubles(xs),
        "width": width_of(xs),
        "inputs": doubles(np.ones(1)) if unit else ffi.NULL,
        "first": integers(first),
        "end": integers(end),
        "weight": doubles(weight),
        "steps": len(records),
        "segments": len(first),
        "steady": not (sloped or model.lags or (layout.own and layout.is_full(xs) and not unit)),
        "tail": tail,
        "tolerance": 1e-6 if len(records) <= EXACT_STEPS else 0.01,
        "out": doubles(out),
        "room": room,
        "columns": doubles(np.zeros((2 + n_stats) * room + 8 * n_stats)),
    }
    sweep = ffi.new("bocpd_band *", members)
    while sweep.step < sweep.steps:
        stop_if_asked()
        if lib.bocpd_trace_band(sweep):
            raise MemoryError("no memory for the curve")
    return out


def band(
    model: Model, records: Floats, segments: Segments, tail: float, unit: list[str], backend: str
) -> Floats:
    """For each step and column: the level's mean, and its quantiles at `tail` and `1 - tail`.

    It is for one of each input named in `unit`. Raises `NotImplementedError` if the pair does not
    say what its level is.
    """
    if native := with_law(model, backend):
        return _in_c(native, records, segments, tail, unit)
    from . import twin

    return twin.band(model, records, segments, tail, unit)
