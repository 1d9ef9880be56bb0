"""The reader and scorer of the Numenta Anomaly Benchmark, and the experiment that uses them."""

import json
import math
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

EXPERIMENTS = Path(__file__).resolve().parents[1] / "experiments"
if not EXPERIMENTS.is_dir():
    pytest.skip("needs a checkout", allow_module_level=True)
with pytest.MonkeyPatch.context() as patch:
    patch.setattr(sys, "path", [str(EXPERIMENTS), *sys.path])
    nab = import_module("nab")

SERIES = nab.Series(np.zeros(1000), [(300, 310), (600, 619)])


def sigmoid(y):
    return 2 / (1 + math.exp(5 * y)) - 1


@pytest.mark.parametrize(
    ("alarms", "points", "caught", "false"),
    [
        ([], -2, 0, 0),
        ([300, 600], 2, 2, 0),
        ([605, 600, 300, 310], 2, 2, 0),  # only a window's first alarm counts
        ([610], sigmoid(-10 / 20) / sigmoid(-1) - 1, 1, 0),
        ([619], sigmoid(-1 / 20) / sigmoid(-1) - 1, 1, 0),
        ([149], -2, 0, 0),  # the unscored start
        ([150, 299, 299], -2.22, 0, 2),
        ([311], 0.11 * sigmoid(1 / 10) - 2, 0, 1),
        ([341], -2.11, 0, 1),
        ([638], 0.11 * sigmoid(19 / 19) - 2, 0, 1),  # by the latest window
    ],
)
def test_alarms_earn_the_standard_profiles_points(alarms, points, caught, false):
    expected = {"points": points, "windows": 2, "caught": caught, "false": false}
    assert nab.tally(SERIES, alarms) == pytest.approx(expected, abs=1e-12)


def test_the_score_runs_from_silence_to_perfection():
    assert [nab.score(points, 4) for points in (-4, 0, 4, -6)] == [0, 50, 100, -25]
    assert math.isnan(nab.score(-0.11, 0))


def test_the_unscored_start_is_at_most_750_rows():
    assert nab.Series(np.zeros(9000), []).probation == 750


def checkout(root, window=("2020-01-09 07:00:00.000000", "2020-01-10 00:00:00.000000")):
    """Hourly values that step at row 205. Rows 0 and 1 have the same time."""
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.r_[0, 0:299], "h")
    values = np.random.default_rng(0).normal(size=300) + 9 * (np.arange(300) >= 205)
    for folder in "data/made", "labels":
        (root / folder).mkdir(parents=True)
    frame = pd.DataFrame({"timestamp": times, "value": values})
    frame.to_csv(root / "data/made/step.csv", index=False)
    (root / nab.LABELS).write_text(json.dumps({"made/step.csv": [window], "made/absent.csv": []}))
    return values


def test_windows_are_read_as_rows(tmp_path):
    values = checkout(tmp_path)
    series = nab.read(tmp_path)
    assert list(series) == ["step"]
    assert series["step"].windows == [(200, 217)]
    np.testing.assert_allclose(series["step"].values, values)


def test_a_wrong_checkout_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="top folder"):
        nab.read(tmp_path)
    checkout(tmp_path, ("2020-01-09", "2021-01-01"))
    with pytest.raises(ValueError, match=r"made/step\.csv has no row at 2021-01-01"):
        nab.read(tmp_path)
    (tmp_path / "data/made/step.csv").unlink()
    with pytest.raises(FileNotFoundError, match="has no series"):
        nab.read(tmp_path)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (False, ["Skipped: set BOCPD_TCPD", "BOCPD_NAB"]),
        (True, ["skipped: set `BOCPD_TCPD`", "1 not used", "1 of 1"]),
    ],
)
def test_the_experiment_says_what_it_lacks(tmp_path, given, expected):
    checkout(tmp_path)
    names = {"BOCPD_TCPD": "", "BOCPD_NAB": str(tmp_path) * given, "MPLBACKEND": "Agg"}
    command = [sys.executable, EXPERIMENTS / "07_real_data.py"]
    done = subprocess.run(command, env=os.environ | names, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [words for words in expected if words not in done.stdout] == []
