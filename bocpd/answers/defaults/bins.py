"""Noise with several modes, which can move clear of where it was and hardly move its mean."""

import math
from typing import NamedTuple

import numpy as np

from ...engine.models import CategoricalDirichlet
from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .robust import dot
from .trials import Trial, best_path, default_hazard

BINS = 16


class Binned(NamedTuple):
    """Which of `BINS` equally common ranges each value falls in, and where their shares change."""

    codes: Floats
    model: CategoricalDirichlet
    cuts: Indices


def in_bins(y: Floats, trial: Trial, rough: bool) -> Binned | None:
    """If that is surely a better account than the `trial` of these values, or of their ranks."""
    n, seen = len(y), trial.track.y
    if n < 2 * BINS * tuned.SURE or not (rough or 0 < trial.tails < 0.75):
        return None
    if trial.lasting > tuned.ROUGH:
        return None
    edges = np.unique(np.sort(y)[np.arange(1, BINS) * n // BINS])
    codes = (y >= edges[:, None]).sum(axis=0, dtype=np.uint8)  # quicker than a search
    shares = np.maximum(np.bincount(codes), 1e-9) / n
    model = CategoricalDirichlet((np.maximum(shares, 1 / n) * BINS / 2).tolist())
    cuts, evidence = best_path(values := codes.astype(float), {}, model, default_hazard(n))
    # Each over that of the same kind of noise with no change.
    binned = evidence - n * dot(shares, np.log(shares))
    normal = trial.evidence + len(seen) * math.log(2 * math.pi * math.e * seen.var() + 1e-300) / 2
    better = binned > max(normal, 0) + tuned.SURE and len(cuts) <= len(trial.cuts) + 2
    return Binned(values, model, cuts) if better else None
