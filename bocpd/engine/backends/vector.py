"""Between the C engine's state vector and its meaning, which is the reference's state.

`c_kernels/src/state.c` has the vector's layout, and docs/saving.md the names of the meaning.
"""

import math

import numpy as np
from bocpd_kernels import lib

from ...plumbing.checks import Floats
from ..models.native import NativeModel, split_log
from .base import State, section

CACHE = f"cache.{lib.BOCPD_LAYOUT}"
"""The vector itself. The meaning is enough, but only this gives a continuation the same bits."""
_HEADER, _OWN = lib.bocpd_header, lib.bocpd_saved_columns


def meaning_of(vector: Floats, native: NativeModel, armed: bool, log_evidence: float) -> State:
    model, layout, n_stats = native.model, native.layout, native.pointer.n_stats
    t, count, total, _, _, last, held = vector[:_HEADER].tolist()
    first = _HEADER + (model.lags + 1) * layout.dim
    end = first + (_OWN + n_stats) * int(count)
    columns = vector[first:end].reshape(_OWN + n_stats, int(count))
    mantissa, exponent, _, start, peak, origin = columns[:_OWN]
    with np.errstate(divide="ignore"):
        log_weight = np.maximum(np.log(mantissa / total) + exponent * math.log(2), lib.bocpd_dead)
        log_peak = np.maximum(np.log(peak), lib.bocpd_dead)
    state = {
        "t": np.array(t),
        "log_evidence": np.array(log_evidence),
        "past": vector[first - model.lags : first],
        "runs.log_weight": log_weight,
        "runs.start": start,
        "runs.log_peak": log_peak,
        "runs.origin": origin,
    } | {f"stats.{name}": v for name, v in model.decode(columns[_OWN:]).items()}
    if armed:
        settled, pending = model.decode(vector[end : end + n_stats, None]), vector[end + n_stats :]
        rows = int(held) + model.lags
        shape = layout.shape if len(pending) == rows * layout.dim else (layout.width,)
        state |= {"last": np.array(last), "pending": pending.reshape(rows, *shape)}
        state |= {f"settled.{name}": v for name, v in settled.items()}
    return state


def vector_of(state: State, native: NativeModel, armed: bool, rate: float) -> Floats:
    """`rate` is that of a constant hazard, or 0. The engine checks the result."""
    model, t = native.model, float(state["t"])
    mantissa, exponent = split_log(state["runs.log_weight"])
    weight = mantissa * np.exp2(exponent)
    total = weight.sum() if t else 1.0
    # The engine leaves out the 1 - h that a constant hazard gives to every run.
    offset = (state["log_evidence"] - (t - 1) * math.log1p(-rate)) / math.log(2) - np.log2(total)
    last, held = (state["last"], len(state["pending"]) - model.lags) if armed else (0, 0)
    parts = [
        [t, len(weight), total, offset if t else 0, 1, last, held],
        [math.nan] * native.layout.dim,
        state["past"],
        *(mantissa, exponent, weight, state["runs.start"]),
        *(np.exp(state["runs.log_peak"]), state["runs.origin"]),
        *model.encode(section(state, "stats.")),
    ]
    if armed:
        parts += [*model.encode(section(state, "settled.")), state["pending"]]
    return np.concatenate(parts, axis=None, dtype=np.float64)
