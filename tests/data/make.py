"""Writes the fixtures of the current format: `python tests/data/make.py`.

A folder that exists is never written again, as its files stand for what users have saved.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import bocpd
from bocpd.engine.saving.migrations import VERSION
from bocpd.models import PAIRS
from bocpd.workbench.validation.cases import random_cases

STEPS, CUT = 60, 30


def cases():
    """A name, a filter, data and inputs."""
    for pair in PAIRS:
        for inputs in False, True:
            (case,) = random_cases(pair, STEPS, 1, inputs=inputs)
            yield pair + "_inputs" * inputs, bocpd.BOCPD(case.model, case.hazard), *case.part(...)
    rng, hazard = np.random.default_rng(0), bocpd.DurationHazard(stats.nbinom(5, 0.2))
    line, data = bocpd.LinearTrendNIG(0, 0.01, 1, 1), rng.normal(np.repeat([0, 9] * 2, STEPS // 4))
    days = pd.bdate_range("2024", periods=STEPS + 2).delete([5, 40]).to_numpy()
    for backend in "c", "reference":
        yield f"dates_{backend}", bocpd.BOCPD(line, hazard, backend=backend), data, {"times": days}
    words = np.array(["ok", "slow", "down"])[(data > 5) * 2 + (data < -0.5)]
    yield "labels", bocpd.BOCPD(bocpd.CategoricalDirichlet([0.5] * 4), hazard), words, {}


def write(folder):
    """`NAME.bocpd` has taken the first `CUT` steps of `NAME` in series.npz.

    Under a pair's own name it is a filter, and otherwise a detector.
    """
    folder.mkdir()
    series = {}
    for name, f, data, inputs in cases():
        series |= {f"{name}.{key}": values for key, values in {"data": data, **inputs}.items()}
        thing = f if name in PAIRS else bocpd.OnlineChangeDetector(f, 0.8)
        thing.batch_update(data[:CUT], **{key: values[:CUT] for key, values in inputs.items()})
        thing.save(folder / f"{name}.bocpd")
    np.savez_compressed(folder / "series.npz", **series)


def write_no_filter(folder):
    """It has taken 400 of 700 hourly steps. They have a daily cycle, and steps at 250 and 550."""
    t, rng = np.arange(700), np.random.default_rng(0)
    data = rng.normal(100 + 20 * np.sin(2 * np.pi * t / 24) + 10 * (t >= 250) + 10 * (t >= 550))
    times = pd.date_range("2024", periods=len(t), freq="h").to_numpy()
    detector = bocpd.OnlineChangeDetector(min_size="2%")
    detector.batch_update(data[:400], times=times[:400])
    detector.save(folder / "no_filter.state")
    np.savez_compressed(folder / "no_filter.npz", data=data, times=times)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / f"v{VERSION}"
    if folder.exists():
        sys.exit(f"{folder} exists, and is never written again: a new format needs a new VERSION")
    write(folder)
    write_no_filter(folder)
