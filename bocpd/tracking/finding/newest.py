"""One run, judged against the runs before it."""

from dataclasses import dataclass

import numpy as np

from ...answers.defaults import constants as tuned
from ...answers.defaults.excursions import SPIKE, Flags
from ...engine.models.scales import MEDIAN_SIZE
from ...plumbing.checks import Floats
from .constants import EXACT
from .scales import middles
from .suite import Suite

_RARE = 0.975  # a suspect is worse than this share of earlier values, and a suspect run of runs
_FAR = 4.0  # noise sds
_MARGIN = 1.25  # times the excess that earlier runs seldom passed
_RUNS = 200  # older noise says little of today's


@dataclass(frozen=True)
class Judged:
    """For each column, on the suite's scales: its `level` so far, and how much worse the run is.

    Attributes:
        bar: The `excess` that its noise explains.
        past: The `excess` of the latest earlier runs, a row each.
    """

    level: Floats
    excess: Floats
    bar: Floats
    past: Floats

    def suspects(self, least: Floats) -> tuple[Flags, bool]:
        """The columns that are worse by `least` too, and whether earlier runs seldom did as badly.

        Among a thousand benchmarks, some are suspects in every run.
        """
        bar = np.maximum(self.bar, least)
        with np.errstate(invalid="ignore"):
            past, now = (np.nan_to_num(v / bar) for v in (self.past, self.excess))
        if not (found := now >= 1).any() or not len(past):
            return found, bool(found.any())
        counts, worst = (
            np.quantile(v, _RARE, method="lower") for v in ((past >= 1).sum(1), past.max(1))
        )
        return found, bool(found.sum() > counts or now.max() > worst)


def _bar(past: Floats, least: Floats | float = 0.0) -> Floats:
    """NaN where one value shows nothing of the noise."""
    counts = (past == past).sum(axis=0)
    sd = np.fmax(middles(np.abs(past)) / MEDIAN_SIZE, least)
    # A few values can agree by chance, so they lean on the noise of the other columns.
    usual = np.nan_to_num(middles(np.where(sd > EXACT, sd, np.nan)[:, None])[0])
    sd = np.fmax(sd, usual * (1 - counts / tuned.LASTING))
    sd = np.where((counts > 1) | (least > 0), sd, np.nan)
    few = 1 + tuned.LASTING / np.maximum(counts, 1) ** 1.5 * 2  # which measure it poorly
    # The last runs may be the start of the same change, and are no precedent.
    return np.maximum(
        _FAR * sd * few, np.fmax(_MARGIN * middles(past[: max(len(past) - SPIKE, 1)], _RARE), EXACT)
    )


def judge(suite: Suite, run: Floats, errors: Floats, end: int) -> Judged:
    """A `run` as it was measured, with its standard errors, against the rows before `end`."""
    y, levels = suite.y[:end], suite.fit.levels[:end]
    if not end:
        return Judged(run * np.nan, run * np.nan, run * np.nan, y)
    last = end - 1 - (levels == levels)[::-1].argmax(axis=0)
    level, past = levels[last, np.arange(len(run))], (y - levels)[-_RUNS:]
    own = np.nan_to_num(suite.scales.errors(run, errors))
    excess = suite.scales(np.where(suite.scales.knee > 0, run, run.clip(1e-300))[None])[0] - level
    for machine in suite.machines:
        if machine.runner:
            speed = machine.runner.speeds(excess[None, machine.columns])[0]
            passing = machine.passing[machine.rows < end][-_RUNS:, None]
            # A run that is slower than this machine has ever been may be slow for a reason.
            if not speed > _bar(passing)[0]:
                excess[machine.columns] -= speed * machine.runner.loadings
    bar = np.where(suite.fit.width > 0, _bar(past, np.fmax(own, suite.fit.least)), EXACT)
    return Judged(level, excess, bar, past)
