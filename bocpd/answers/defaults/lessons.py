"""From what the learner finds in a stream's window, to the habit that its monitor follows."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...engine.models import RegressionNIG
from ...engine.models.model import Model
from ...plumbing.checks import Floats
from . import constants as tuned
from .conditional import learn_rate, learn_regression
from .excursions import brief, runs_of
from .fits import trusted
from .habits import Habit
from .learner import learn
from .ordinary import Ordinary
from .readings import LEAST_NOISE, STUCK, holds_of, lines_of
from .robust import dot, middle, moves_of, ranked, running_median
from .schedule import OPENING
from .swell import carried
from .timeline import Periods, climbs_by_row
from .trials import LEVELS, LINES, Trial
from .window import Stretch


def _echoes(shocks: Floats) -> bool:
    """Whether sums of four vary too much, as they do if the memory skips a step."""
    sums = moves_of(shocks.cumsum(), 4)
    return len(sums) > 0 and dot(sums, sums) / 4 > (1.2 + 4 / math.sqrt(len(sums))) * dot(
        shocks, shocks
    )


def _only_steps(trial: Trial) -> bool:
    """Whether it is of lasting levels in much the same noise, which differ by more than its sd."""
    if (
        trial.kind != LEVELS
        or not len(trial.cuts)
        or len(trial.track.y) < OPENING
        or not trial.settled
        or trial.unevenness >= 0.1
    ):
        return False
    jump = middle(np.abs(moves_of(trial.pieces.levels))) * math.sqrt(1 - trial.phi**2)
    return bool(jump > trial.noise / 2 and brief(trial.pieces.counts[:-1]).mean() < 0.1)


def _usual_jumps(y: Floats) -> tuple[float, ...]:
    """Downwards and upwards, a little beyond the third largest move. One or two may be changes."""
    moves = moves_of(y)
    moves -= running_median(moves, tuned.LASTING)
    return tuple(1.5 * ranked(side, len(side) - 3) for side in (-moves, moves))


def _habit(o: Ordinary, rows: Stretch) -> Habit:
    trial = o.trial
    lines = trial.kind == LINES and not o.wanders
    slope = float(trial.pieces.slopes[trusted(trial.pieces.counts)]) if lines else 0.0
    fits = max(trial.dependence, trial.allowed) < 1.2 and o.sawtooth is None
    fits = fits and not _echoes(trial.shocks)
    few_spikes = int(o.aside.sum()) <= 2 + len(o.aside) / 1000
    heavy = not few_spikes or trial.tails >= 1.5 or o.rough
    normal = fits and not heavy
    # A step in every few turns is more likely a cycle of uneven size.
    uneven = o.cycles and tuned.TURNS * (len(trial.cuts) - 1) * o.cycles[0].period > len(o.aside)
    steps = normal and not o.wanders and not uneven and _only_steps(trial)
    first, end = runs_of(o.aside)
    bursts = np.count_nonzero(end - first > 1) > 2
    heights = np.abs(o.level[first] - o.level[first - 1])
    phi = 1.0 if o.wanders and o.curve is None else trial.phi
    slow = trial.phi and not (o.rough or steps or trial.noiseless) and o.curve is None
    swell, gain = (slow and carried(trial.pieces)) or (0.0, 1.0)
    jumpy = o.sawtooth is not None or (heavy and phi > 0.5 and len(o.level) > 8 * tuned.LASTING)
    return Habit(
        o.noise,
        o.scale,
        tuple(map(replace, o.cycles)),  # without what they have cached
        o.spread,
        o.hold,
        burst=2 * min(int((end - first).max()), tuned.LASTING) if bursts else 0,
        reach=middle(heights) if len(first) > 2 and not normal else 0.0,
        resolution=o.noise * trial.noiseless,
        grain=trial.track.grain,
        stuck=STUCK * int(holds_of(o.level).max()) if trial.track.grain else 0,
        slope=slope,
        origin=float(rows.positions[-1]),
        phi=phi,
        gain=gain,
        swell=swell,
        jumps=_usual_jumps(o.level) if jumpy else (0.0, 0.0),
        curved=o.curve is not None,
        heavy=heavy,
        normal=normal,
        tidy=normal or (fits and not trial.phi),
        contested=trial.contested and not heavy,
        changes=tuple((rows.first + o.segmented[trial.cuts]).tolist()) if steps else (),
    )


def _without_lines(x: Floats) -> dict[str, Any]:
    """If x is interpolated, blank all but the first value of each line, and describe those."""
    seen = np.flatnonzero(x == x)
    if not (lines := lines_of(x[seen])):
        return {}
    x[seen[2:][~lines.bent]] = np.nan
    return {"straight": lines.straight, "hold": lines.hold}


def learn_habit(
    rows: Stretch, column: int, periods: Periods, recent: int
) -> tuple[Habit, Model] | None:
    """With the model of its last trial, or `None` if the column has too few values.

    Only so many `recent` values show what it now does, beside its cycles.
    """
    x, positions, own = rows.values[:, column].copy(), rows.positions, dict[str, Any]()
    for beside in rows.input.T if rows.kind else ():
        x[np.isnan(beside) | ((beside == 0) & (rows.kind != "covariates"))] = np.nan
    if rows.weights is not None:
        x[~(rows.weights > 0)] = np.nan
    if np.count_nonzero(x == x) < 4:
        return None
    if rows.first and np.ptp(x[x == x]) < LEAST_NOISE:  # it has died away, which is no bad input
        x[x == x] = np.nanmin(x)
    if rows.times is not None and climbs_by_row(positions, x):
        periods = periods.scaled(middle(holds_of(positions)))
        learnt = learn_habit(replace(rows, times=None), column, periods, recent)
        return learnt and (replace(learnt[0], by_row=True), learnt[1])
    if rows.kind == "covariates":
        fit = learn_regression(
            x, rows.input, RegressionNIG.from_data(x, covariates=rows.input), positions, periods
        )
        own["coefficients"] = fit.coefficients
        x -= (rows.input * fit.coefficients).sum(axis=1)
    elif rows.kind:
        size = rows.input[:, 0]
        rates = learn_rate(x, size, rows.kind == "trials", positions, periods)
        dispersion, rate = rates.dispersion, np.array(np.nansum(x) / size[x == x].sum())
        assert dispersion
        own["dispersion"] = dispersion.steady, dispersion.wobble * float(dispersion.unit(rate))
        y = dispersion.stabilised(x / np.where(x == x, size, 1))
        o = learn(y, positions, periods, plain=True, recent=recent)
        habit = replace(_habit(o, rows), **own, noise=1.0, spread=None, hold=1)
        return replace(habit, normal=False), rates.model
    lines = {} if own else _without_lines(x[-recent:])
    o = learn(x, positions, periods, plain=bool(own), recent=recent)
    return replace(_habit(o, rows), **own, **lines), o.trial.model()
