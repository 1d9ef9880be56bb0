"""Chooses a model and a hazard for a whole series."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..checks import Floats, Indices
from ..hazard import ConstantHazard
from ..models import BernoulliBeta, GaussianNIG, Model, PoissonGamma
from ..observations import LARGEST_COUNT
from .outliers import sparing_a_new_level
from .priors import Family, Levels, Lines, Vectors
from .profile import FAR, Profile
from .residuals import Residuals, residuals_of
from .trials import Trial, best_trial, default_hazard, inflated, stiffened

FLOOR = 0.002
"""In a series that wanders: `beta0` as a share of the whole sum of squares."""
REVERTS = 20
"""The independent observations that show a series to keep returning to one line."""
_SKEW = 3.0  # the most inflation that Student-t noise needs, for noise that is skewed
_GROSS = 3 * FAR  # where even Student-t noise would sooner give a value its own segment
_TIES = 0.25  # more repeats than this, as at the end of a scale, are no continuous noise
_CHANGES_A_MISTAKE = 10  # with many changes, each ten may bring a whole series' false alarms


@dataclass(frozen=True)
class Choice:
    """A model and a hazard, what they take the series for, and the steps to treat as missing."""

    model: Model
    hazard: ConstantHazard
    reason: str
    outliers: Indices


def _noise_in_words(noise: Residuals) -> str:
    kind = "heavy-tailed " * noise.heavy
    if noise.memory == 1:
        return f"independent {kind}noise"
    return f"{kind}noise with a memory of {noise.memory:.1f} steps"


def _discrete(x: Floats, levels: Levels, noise: Residuals) -> tuple[Model, float, str] | None:
    """A model of outcomes or counts, if one fits, with the overdispersion left and its name."""
    if x[0] % 1 or not noise.variance or x.min() < 0 or x.max() > LARGEST_COUNT or (x % 1).any():
        return None
    if x.max() == 1:
        return BernoulliBeta.from_data(x), 1.0, "outcomes of 0 or 1"
    dispersion = noise.variance * levels.noise**2 / levels.profile.centre
    if abs(math.log(dispersion)) > min(max(0.2, 3 * math.sqrt(2 / len(x))), 0.7):
        return None
    return PoissonGamma.from_data(x), max(dispersion, 1.0), "Poisson counts"


def _as_a_whole(trial: Trial, widest: Family, times: Indices) -> Residuals | None:
    """The residuals about one line, if the trial has only followed their cycles or swings."""
    if not trial.changes or (trial.settled and not trial.family.lines):
        return None
    whole = residuals_of(widest.columns, times, times[:0], widest.lines)
    reverts = not trial.settled and len(times) > REVERTS * whole.memory
    return whole if whole.cyclic or reverts else None


def choose(values: Floats, sensitivity: float, stiffen: bool = True) -> Choice:
    """For checked steps, of which at least one is observed, in useful columns.

    Without `stiffen` the hazard will not be used, so the prior allows for the noise if it can.
    """
    table = values.reshape(len(values), -1)
    seen = np.flatnonzero(~np.isnan(table).any(axis=1))
    score = np.max([sparing_a_new_level(x) for x in table[seen].T], axis=0)
    outliers, times = seen[score > FAR], seen[score <= FAR]
    hazard, kept = default_hazard(len(values), sensitivity), table[times]
    if (kept == kept[:1]).all(axis=0).any():
        if values.ndim == 1:
            return Choice(GaussianNIG.from_data(kept[:, 0]), hazard, "a constant", outliers)
        outliers, times, kept = seen[:0], seen, table[seen]
    if len(outliers):
        values = values.copy()
        values[outliers] = np.nan

    x, profiles = kept[:, 0], [Profile.of(column) for column in kept.T]
    levels = Levels(x, *profiles) if values.ndim == 1 else None
    families: list[Family] = [levels, Lines(x, *profiles)] if levels else [Vectors(kept, profiles)]
    trial = best_trial(values, times, families, sensitivity)

    if whole := _as_a_whole(trial, families[-1], times):
        trial = replace(trial, family=families[-1], noise=whole, changes=0)
    elif not trial.settled:
        model = trial.family.coarse(FLOOR / math.sqrt(sensitivity))
        reason = "a series that wanders, so only changes that are large against its range count"
        return Choice(model, hazard, reason, outliers)

    family, noise = trial.family, trial.noise
    words = _noise_in_words(noise)
    if noise.memory == 1:
        steps = len(values) / max(trial.changes / _CHANGES_A_MISTAKE, 1)
        hazard = default_hazard(steps, sensitivity)
    if levels and family is levels:
        if discrete := _discrete(x, levels, noise):
            model, dispersion, name = discrete
            hazard = stiffened(hazard, noise.memory * dispersion)
            return Choice(model, hazard, name + f", in {words}" * (noise.memory > 1), outliers)
        heavy = noise.heavy or len(outliers) > 2 + len(x) / 200
        tied = levels.alpha > 1 or np.mean(x[1:] == x[:-1]) > _TIES
        if heavy and not tied and noise.memory < 2:  # ties would shrink its scale to 0
            hazard = stiffened(hazard, min(noise.inflation, _SKEW))
            reason = "levels in heavy-tailed noise"
            return Choice(levels.robust(), hazard, reason, seen[score > _GROSS])
    reason = f"{family.name} in {words}" + ", which repeats in cycles" * noise.cyclic
    return Choice(*inflated(family, noise, hazard, noise.inflation, stiffen), reason, outliers)
