"""A change in the noise's memory, which passes for many changes of level or for none."""

import math

import numpy as np

from ...plumbing.checks import Floats
from . import constants as tuned
from .excursions import Flags
from .robust import moves_of, rms
from .search import best_levels, climb, enriched
from .trials import MEMORIES, Track, Trial

_BLOCK = 2 * tuned.LASTING


def _uneven_memory(y: Floats) -> bool:
    """A quick look: whether blocks that are alike in their lag-one correlation lie together."""
    if (k := len(y) // _BLOCK) < 2 * tuned.TURNS:
        return False
    blocks = y[: k * _BLOCK].reshape(k, _BLOCK)
    blocks = blocks - np.einsum("ij->i", blocks)[:, None] / _BLOCK
    pairs = (blocks[:, 1:], blocks[:, :-1]), (blocks, blocks)
    lagged, squares = (np.einsum("ij,ij->i", *pair) for pair in pairs)
    phi = lagged / (squares + 1e-300)
    return rms(phi - phi.sum() / k) > math.sqrt(0.5 + k**-0.5) * rms(moves_of(phi))


def as_memories(track: Track, aside: Flags, rival: Trial) -> Trial | None:
    """Segments with a memory each, if they leave plain noise and are surely better than levels."""
    if rival.noiseless or track.grain or not _uneven_memory(track.y):
        return None
    track = track[~aside]
    trial = Trial(track, MEMORIES, rival.cuts[:0], 0.0).again()
    if trial.shortest >= tuned.LASTING:  # or else it has cut out bursts, and would cut out more
        trial = climb(trial)
    if not len(trial.cuts) or trial.inflation > 1.5 or trial.shortest < _BLOCK:
        return None
    phis = trial.pieces.slopes
    grows = ((phis - 1) * trial.pieces.counts).max() > tuned.FAR
    # A cycle's misfit has memory too, which comes and goes.
    misfit = track.swing is not None and len(trial.cuts) >= len(rival.cuts)
    if grows or misfit or np.ptp(phis) < 0.25:
        return None
    return trial if trial.evidence > enriched(best_levels(track)).evidence + tuned.SURE else None
